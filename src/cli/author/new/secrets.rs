//! Takes the passwords out of manifests, so that each Site gets its own and the package holds none.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::conversion::{CLOSE, Converted, OPEN, each_map, id_of};
use crate::core::api::{Json, JsonMap, text_of};
use crate::core::lint::passwords::{is_password_flag, may_be_a_password, names_a_password, passwords_in, values_of};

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

pub struct Passwords {
    /// What is printed in the place of each that has been found.
    printed: BTreeMap<String, String>,
    /// The names of objects, images, users and the like. A password such as `postgres` may be one of those too.
    names: BTreeSet<String>,
    objects: BTreeSet<String>,
}

fn names_a_user_or_host(key: &str) -> bool {
    NOT_SECRET.iter().any(|it| key.to_lowercase().ends_with(it))
}

/// Each run of letters and digits that `replacement` has something for.
fn replace_words(text: &str, mut replacement: impl FnMut(&str) -> Option<String>) -> String {
    let is_apart = |c: char| !c.is_ascii_alphanumeric();
    let replaced = |piece: &str| {
        let word = piece.trim_end_matches(is_apart);
        replacement(word).map_or_else(|| piece.to_owned(), |new| new + &piece[word.len()..])
    };
    text.split_inclusive(is_apart).map(replaced).collect()
}

impl Passwords {
    pub fn new(objects: &mut [Json]) -> Self {
        let mut names = BTreeSet::new();
        for object in objects.iter_mut() {
            each_map(object, "", &mut |under, fields| {
                let variable = fields.get("name").filter(|_| under == "env").map(text_of);
                for (key, value) in fields.iter().filter(|(_, value)| value.is_string()) {
                    let key = variable.as_ref().filter(|_| key == "value").unwrap_or(key);
                    let is_name = key == "name" || key == "image" || under == "labels" || names_a_user_or_host(key);
                    names.extend(is_name.then(|| text_of(value)));
                }
            });
        }
        Self { printed: BTreeMap::new(), names, objects: objects.iter().map(|object| id_of(object).name).collect() }
    }

    fn generated(&mut self, password: &str, name: &str, converted: &mut Converted) -> String {
        let printed = self.printed.entry(password.to_owned()).or_insert_with(|| {
            let mut parameter = json!({"label": "generated_secret", "reveal": true});
            // A program may need a key of just that length.
            if (16..=255).contains(&password.len()) {
                parameter["constraints"] = json!([{"length": {"min": password.len(), "max": password.len()}}]);
            }
            text_of(&converted.declare(name, "", parameter))
        });
        printed.clone()
    }

    /// Those that stand alone come first, so that they give their parameters' names.
    pub fn replace(&mut self, objects: &mut [Json], converted: &mut Converted) {
        for object in objects.iter_mut() {
            let is_secret = is_secret(object);
            each_map(object, "", &mut |under, fields| {
                // What is left there is not text, and so cannot be generated.
                if is_secret && under == "data" {
                    return;
                }
                let variable = fields.get("name").filter(|_| under == "env").map(text_of);
                for (key, value) in fields {
                    let name = variable.as_ref().filter(|_| key == "value").unwrap_or(key);
                    let may_name_an_object = !is_secret && self.objects.contains(&text_of(value));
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
            Json::Array(items) => {
                let mut follows_flag = false;
                for item in items {
                    if let Some(text) = item.as_str().filter(|text| follows_flag && may_be_a_password(text)) {
                        *item = self.generated(text, "password", converted).into();
                    }
                    self.replace_within(item, converted);
                    follows_flag = is_password_flag(item);
                }
            }
            Json::Object(fields) => fields.values_mut().for_each(|field| self.replace_within(field, converted)),
            Json::String(text) => {
                let mut found = passwords_in(text);
                found.retain(|at| !text[at.clone()].contains(OPEN) && !self.objects.contains(&text[at.clone()]));
                for range in found.into_iter().rev() {
                    let printed = self.generated(&text[range.clone()], "password", converted);
                    text.replace_range(range, &printed);
                }
                let means_nothing_else = |password: &str| {
                    password.len() >= 6
                        && !"password secret".contains(password)
                        && self.names.iter().all(|name| !name.contains(password))
                };
                for (password, printed) in self.printed.iter().filter(|(password, _)| means_nothing_else(password)) {
                    *text = if password.chars().all(|c| c.is_ascii_alphanumeric()) {
                        replace_words(text, |word| (word == password).then(|| printed.clone()))
                    } else {
                        text.replace(password, printed)
                    };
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
                } else if self.printed.values().any(|printed| *printed == text) {
                    "is generated for each Site; if it must match something outside, make the parameter `hidden: true` instead"
                } else if self.printed.values().any(|printed| text.contains(printed))
                    && !text.contains("PRIVATE KEY-----")
                {
                    let looks_random = |word: &str| {
                        let is_mixed =
                            word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
                        word.len() >= 12 && is_mixed && !word.contains(OPEN) && !word.contains(CLOSE)
                    };
                    let hidden = |word: &str| {
                        looks_random(word).then(|| text_of(&converted.declare(key, "part", parameter.clone())))
                    };
                    *value = replace_words(&text, hidden).into();
                    "holds a generated password; read the rest of it, which every member can"
                } else if field == "stringData" && names_a_user_or_host(key) {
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
