//! How a package's parameters are shown to people, and the format's responses for a form.

use indexmap::IndexMap;
use serde_json::json;

use super::{Choice, Language, Options, Parameter};
use crate::core::api::{Json, JsonMap};

#[derive(Debug, Default)]
pub struct Form {
    pub groups: Vec<Group>,
    /// Whether the groups are version 3's, of components.
    pub has_components: bool,
}

#[derive(Debug)]
pub struct Group {
    pub label: String,
    pub fields: Vec<Field>,
    /// Version 3's group as written.
    pub written: Json,
}

/// A parameter that a Site may set.
#[derive(Clone, Debug)]
pub struct Field {
    pub parameter: String,
    pub label: String,
    pub description: String,
    pub format: String,
    /// Version 3's component as written.
    pub written: Json,
}

impl Field {
    pub fn plain(parameter: &str) -> Self {
        Self {
            parameter: parameter.to_owned(),
            label: parameter.to_owned(),
            description: String::new(),
            format: "txt".into(),
            written: Json::Null,
        }
    }
}

impl Form {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.groups.iter().flat_map(|group| &group.fields)
    }

    /// `{name: options}`.
    pub fn flat(&self, options: &Options) -> Json {
        self.fields().map(|field| (dashed(field), shown(field, options))).collect()
    }

    /// `site_extra_prop`, or version 3's `create`.
    pub fn response(&self, parameters: &IndexMap<String, Parameter>, options: &Options, language: &Language) -> Json {
        let hidden = |field: &Field| parameters.get(&field.parameter).is_some_and(|parameter| parameter.hidden);
        let required = |field: &Field| parameters.get(&field.parameter).is_some_and(|parameter| parameter.required);
        let component = |field: &Field| {
            let mut component: JsonMap =
                language.translate_all(&field.written).as_object().cloned().unwrap_or_default();
            let pair = |choice: &Choice| json!({"label": language.translate(&choice.label()), "value": choice.value});
            component.retain(|key, _| {
                (key != "default" || !hidden(field)) && (key != "options" || options.contains_key(&field.parameter))
            });
            component.extend(
                options.get(&field.parameter).map(|choices| ("options".to_owned(), choices.iter().map(pair).collect())),
            );
            Json::Object(component)
        };
        let parameter = |field: &Field| {
            json!({
                "display_name": language.translate(&field.label),
                "description": language.translate(&field.description),
                "format": field.format,
                "hidden": hidden(field),
                "name": dashed(field),
                "required": required(field),
                "value": shown(field, options),
            })
        };
        let group = |group: &Group| {
            if self.has_components {
                let mut written = language.translate_all(&group.written);
                written["components"] = group.fields.iter().map(component).collect();
                return written;
            }
            json!({"name": language.translate(&group.label), "parameters": group.fields.iter().map(parameter).collect::<Json>()})
        };
        let groups: Json = self.groups.iter().filter(|group| !group.fields.is_empty()).map(group).collect();
        let key = if self.has_components { "create" } else { "site_extra_prop" };
        json!({key: groups})
    }
}

fn dashed(field: &Field) -> String {
    field.parameter.replace('_', "-")
}

fn shown(field: &Field, options: &Options) -> Json {
    options
        .get(&field.parameter)
        .map_or_else(|| "".into(), |choices| choices.iter().map(|choice| choice.shown.clone()).collect())
}
