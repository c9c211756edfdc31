//! Compares an object's fields with a schema, as the API server does before it looks at their values.

use crate::core::api::{Json, JsonMap, did_you_mean};

const MOST_MISMATCHES: usize = 50;

pub struct Mismatch {
    /// Keys, and positions in lists.
    pub path: Vec<String>,
    pub message: String,
    /// The value, if only its type is wrong.
    pub ill_typed: Option<Json>,
}

impl Mismatch {
    pub(super) fn at(field: &str, message: String) -> Self {
        Self { path: vec![field.to_owned()], message, ill_typed: None }
    }
}

pub(super) struct Walk<'a> {
    definitions: &'a JsonMap,
    path: Vec<String>,
    found: Vec<Mismatch>,
}

impl<'a> Walk<'a> {
    pub fn new(definitions: &'a JsonMap) -> Self {
        Self { definitions, path: Vec::new(), found: Vec::new() }
    }

    pub fn all(mut self, object: &Json, schema: &'a Json) -> Vec<Mismatch> {
        self.check(object, schema);
        self.found
    }

    fn resolved(&self, schema: &'a Json) -> &'a Json {
        schema["$ref"].as_str().and_then(|path| self.definitions.get(path.rsplit('/').next()?)).unwrap_or(schema)
    }

    fn field(&self) -> String {
        let step = |step: &String| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") };
        self.path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
    }

    fn report(&mut self, message: String, ill_typed: Option<&Json>) {
        if self.found.len() < MOST_MISMATCHES {
            self.found.push(Mismatch { path: self.path.clone(), message, ill_typed: ill_typed.cloned() });
        }
    }

    fn check(&mut self, value: &Json, schema: &'a Json) {
        let schema = self.resolved(schema);
        if let Some(wanted) = unmet_type(value, schema) {
            let cure = match value {
                Json::String(_) if ["a map", "a list"].contains(&wanted) => "text; `fromyaml` reads YAML in a value",
                Json::String(text) if !crate::core::jinja::typed(text).is_string() => "text; remove the quotes",
                Json::String(_) => "text",
                Json::Number(_) | Json::Bool(_) if wanted == "text" => &format!("{value}; quote it"),
                Json::Array(_) => "a list",
                Json::Object(_) => "a map",
                _ => &value.to_string(),
            };
            return self.report(format!("`{}` must be {wanted}, and not {cure}", self.field()), Some(value));
        }
        for (position, item) in value.as_array().into_iter().flatten().enumerate() {
            self.path.push(position.to_string());
            self.check(item, &schema["items"]);
            self.path.pop();
        }
        let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true
            || schema["x-kubernetes-embedded-resource"] == true
            || !schema["additionalProperties"].is_null();
        for (key, inner) in value.as_object().into_iter().flatten() {
            self.path.push(key.clone());
            match schema["properties"].as_object().map(|known| (known, known.get(key))) {
                Some((_, Some(declared))) => self.check(inner, declared),
                Some((known, None)) if !is_open => {
                    self.report(format!("there is no field `{}`{}", self.field(), self.hint(key, known)), None);
                }
                _ => self.check(inner, &schema["additionalProperties"]),
            }
            self.path.pop();
        }
    }

    fn hint(&self, key: &str, known: &'a JsonMap) -> String {
        let has_it = |(name, schema): &(&String, &'a Json)| {
            *name != "status" && self.resolved(schema)["properties"].get(key).is_some()
        };
        match (did_you_mean(key, known.keys().map(String::as_str)), known.iter().find(has_it)) {
            (none, Some((parent, _))) if none.is_empty() => format!("; it belongs under `{parent}`"),
            (hint, _) => hint,
        }
    }
}

/// A null is the same as no field.
fn unmet_type(value: &Json, schema: &Json) -> Option<&'static str> {
    let (wanted, is_met) = match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => {
            ("a number or text", value.is_number() || value.is_string())
        }
        Some("string") => ("text", value.is_string()),
        Some("integer") => ("a whole number", value.as_f64().is_some_and(|number| number.fract() == 0.0)),
        Some("number") => ("a number", value.is_number()),
        Some("boolean") => ("true or false", value.is_boolean()),
        Some("array") => ("a list", value.is_array()),
        Some("object") => ("a map", value.is_object()),
        _ => return None,
    };
    (!is_met && !value.is_null()).then_some(wanted)
}
