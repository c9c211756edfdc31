//! What a browser sends for a form, as parameters.

use serde_json::json;

use crate::core::api::{Json, JsonMap, items_of, names, text_of};
use crate::core::params::{Parameter, Shape, Type};

/// Names and values in the form's order. A name comes once for each row or ticked box.
#[derive(Default)]
pub struct Entries(pub Vec<(String, String)>);

/// The column of a variable's row that says which saved variable it stands for. The page never has that one's value.
pub const SAVED: &str = "saved";

/// The keys of one row of a list label's value.
pub fn columns_of(shape: Shape) -> &'static [&'static str] {
    match shape {
        Shape::SecretMounts => &["secret", "mountPath", "readOnly"],
        Shape::ClaimMounts => &["persistent_volume", "mountPath"],
        Shape::BucketMounts => &["name", "mountpath"],
        _ => &["key", "value", "secret", SAVED],
    }
}

/// `part` is a column, `value`, `tick`, `forget`, or `was` and `had` for what the form first showed.
pub fn input_name(parameter: &Parameter, part: &str) -> String {
    let kind = if parameter.shape().is_list() && !["forget", "was", "had"].contains(&part) { "row" } else { "one" };
    format!("{kind}:{part}:{}", parameter.name)
}

pub fn is_blank(value: &Json) -> bool {
    value == "" || value.as_array().is_some_and(Vec::is_empty)
}

impl Entries {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = String> + 'a {
        self.0.iter().filter(move |(found, _)| found == name).map(|(_, value)| value.replace("\r\n", "\n"))
    }

    pub fn first(&self, name: &str) -> Option<String> {
        self.all(name).next()
    }

    pub fn value(&self, parameter: &Parameter) -> Json {
        if parameter.shape().is_list() {
            return self.rows(parameter);
        }
        let ticks = input_name(parameter, "tick");
        match self.first(&input_name(parameter, "value")) {
            Some(text) => text.into(),
            None if parameter.type_ == Type::Boolean => self.first(&ticks).is_some().into(),
            None if parameter.type_ == Type::List => self.all(&ticks).collect(),
            None => "".into(),
        }
    }

    fn rows(&self, parameter: &Parameter) -> Json {
        let mut rows = Vec::<JsonMap>::new();
        for column in columns_of(parameter.shape()) {
            for (index, cell) in self.all(&input_name(parameter, column)).enumerate() {
                rows.resize(rows.len().max(index + 1), JsonMap::new());
                rows[index].insert((*column).to_owned(), cell.into());
            }
        }
        rows.retain(|row| row.iter().any(|(column, cell)| column != "readOnly" && column != SAVED && cell != ""));
        for row in rows.iter_mut().filter(|row| row.get("secret").is_some_and(|secret| secret != "")) {
            // With a Secret, the format wants its key as `secret.<key>`.
            if let Some(value) = row.get_mut("value").filter(|value| !text_of(value).starts_with("secret.")) {
                *value = format!("secret.{}", text_of(value)).into();
            }
        }
        rows.into_iter().map(Json::Object).collect()
    }

    /// The saved variables with the rows' changes. One that has been added since the form was opened stays.
    pub fn variables(&self, parameter: &Parameter, saved: &[Json]) -> Json {
        let had: Vec<_> = self.all(&input_name(parameter, "had")).collect();
        let variable = |row: &Json| {
            let mut row = row.as_object()?.clone();
            let source = row.shift_remove(SAVED).filter(|key| key != "");
            if let Some(key) =
                source.filter(|_| ["value", "secret"].iter().all(|column| row.get(*column).is_none_or(is_blank)))
            {
                row.insert("value".into(), saved.iter().find(|it| it["key"] == key)?["value"].clone());
            }
            row.retain(|column, cell| column != "secret" || !is_blank(cell));
            Some(Json::Object(row))
        };
        let rows: Vec<_> = items_of(&self.rows(parameter)).iter().filter_map(variable).collect();
        let is_new = |it: &&Json| !had.contains(&text_of(&it["key"])) && rows.iter().all(|row| row["key"] != it["key"]);
        rows.iter().chain(saved.iter().filter(is_new)).cloned().collect()
    }
}

/// Saved variables as a form shows them: by name, with only a reference to a Secret in place of a value.
pub fn rows_of_variables(saved: &[Json]) -> Json {
    let row = |it: &Json| match it["secret"].as_str() {
        Some(secret) => json!({"key": it["key"], "value": it["value"], "secret": secret, SAVED: ""}),
        None => json!({"key": it["key"], "value": "", "secret": "", SAVED: it["key"]}),
    };
    saved.iter().map(row).collect()
}

/// The same for a value and for what a browser sends back of it, which has neither the order of ticked boxes nor how lines ended.
pub fn fingerprint(parameter: &Parameter, value: &Json, has_ticks: bool) -> String {
    let mut value = parameter.accept(value).ok().filter(|_| !is_blank(value)).unwrap_or_else(|| value.clone());
    match &mut value {
        value if is_blank(value) => *value = Json::Null,
        Json::Array(items) if has_ticks => items.sort_by_key(text_of),
        Json::String(text) => *text = text.replace("\r\n", "\n").replace('\r', "\n"),
        _ => {}
    }
    names::digest(value.to_string())
}
