//! Takes the passwords out of manifests, so that each Site gets its own and the package holds none.

use std::collections::BTreeMap;

use serde_json::json;

use super::conversion::{Converted, OPEN, each_map, id_of};
use crate::{
    api::{Json, JsonMap, text_of},
    lint::passwords::{may_be_a_password, names_a_password, passwords_in, values_of},
};

/// A Secret's keys that end so say whom or what a password is for.
const NOT_SECRET: [&str; 8] = ["user", "username", "database", "dbname", "host", "hostname", "port", "email"];

pub fn is_secret(object: &Json) -> bool {
    id_of(object).group_kind() == ("", "Secret")
}

/// Moves each value that is text to `stringData`, where its hosts and passwords can be seen.
pub fn decode(secret: &mut Json) {
    let (mut plain, mut encoded) = (JsonMap::new(), JsonMap::new());
    for (key, value) in values_of(secret) {
        match value {
            Ok(text) => plain.insert(key, text.into()),
            Err(text) => encoded.insert(key, text.into()),
        };
    }
    if let Some(fields) = secret.as_object_mut() {
        fields.extend([("data".to_owned(), encoded.into()), ("stringData".to_owned(), plain.into())]);
        fields.retain(|_, value| *value != json!({}));
    }
}

/// What is printed in the place of each password that has been found.
#[derive(Default)]
pub struct Passwords(BTreeMap<String, String>);

impl Passwords {
    fn generated(&mut self, password: &str, name: &str, converted: &mut Converted) -> String {
        let printed = self.0.entry(password.to_owned()).or_insert_with(|| {
            let mut parameter = json!({"label": "generated_secret", "reveal": true});
            // A program may need a key of just that length.
            if (16..=256).contains(&password.len()) {
                parameter["constraints"] = json!([{"length": {"min": password.len(), "max": password.len()}}]);
            }
            text_of(&converted.declare(name, "", parameter))
        });
        printed.clone()
    }

    /// Those that stand alone come first, so that they give their parameters' names.
    pub fn replace(&mut self, objects: &mut [Json], converted: &mut Converted) {
        let names: Vec<_> = objects.iter().map(|object| id_of(object).name).collect();
        for object in objects.iter_mut() {
            let is_secret = is_secret(object);
            each_map(object, "", &mut |under, fields| {
                let variable = fields.get("name").filter(|_| under == "env").map(text_of);
                for (key, value) in fields {
                    let name = variable.as_ref().filter(|_| key == "value").unwrap_or(key);
                    let may_name_an_object = !is_secret && names.contains(&text_of(value));
                    let is_reference = may_name_an_object || (!is_secret && name == key && key.ends_with("ecret"));
                    let is_password = |text: &&str| {
                        (is_secret && under == "stringData" && !text.is_empty() && !text.trim().contains('\n'))
                            || may_be_a_password(text)
                    };
                    if let Some(text) =
                        value.as_str().filter(is_password).filter(|_| names_a_password(name) && !is_reference)
                    {
                        *value = self.generated(text.trim_end(), name, converted).into();
                    }
                }
            });
        }
        for object in objects {
            self.replace_within(object, converted);
        }
    }

    fn replace_within(&mut self, value: &mut Json, converted: &mut Converted) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.replace_within(item, converted)),
            Json::Object(fields) => fields.values_mut().for_each(|field| self.replace_within(field, converted)),
            Json::String(text) => {
                for range in passwords_in(text)
                    .into_iter()
                    .rev()
                    .filter(|range| !text[range.clone()].contains(OPEN))
                    .collect::<Vec<_>>()
                {
                    let printed = self.generated(&text[range.clone()], "password", converted);
                    text.replace_range(range, &printed);
                }
                // A word such as `postgres` means other things too. What was drawn at random does not.
                let is_random =
                    |it: &str| it.len() >= 10 && it.contains(|c: char| c.is_ascii_digit() || c.is_uppercase());
                for (password, printed) in self.0.iter().filter(|(password, _)| is_random(password)) {
                    *text = text.replace(password, printed);
                }
            }
            _ => {}
        }
    }

    /// A Secret's other values cannot be made up, so each Site gives its own. `label` names the Secret in notes.
    pub fn hide_the_rest(&self, secret: &mut Json, label: &str, converted: &mut Converted) {
        for field in ["data", "stringData"] {
            for (key, value) in secret.get_mut(field).and_then(Json::as_object_mut).into_iter().flatten() {
                let text = text_of(value);
                let mut parameter = json!({"type": "string", "hidden": true});
                let words = if text.is_empty() {
                    continue;
                } else if self.0.values().any(|printed| *printed == text) {
                    "is generated for each Site; if it must match something outside, make the parameter `hidden: true` instead"
                } else if self.0.values().any(|printed| text.contains(printed)) && !text.contains("PRIVATE KEY-----") {
                    "holds a generated password; every member can read the rest of it"
                } else if field == "stringData" && NOT_SECRET.iter().any(|it| key.to_lowercase().ends_with(it)) {
                    parameter["default"] = text.into();
                    *value = converted.declare(key, "", parameter);
                    continue;
                } else {
                    *value = converted.declare(key, "", parameter);
                    if field == "data" {
                        "is left out, and each Site must give it in base64"
                    } else {
                        "is left out, and each Site must give it"
                    }
                };
                converted.notes.push(format!("{label}: `{key}` {words}"));
            }
        }
    }
}
