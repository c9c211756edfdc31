//! A `vm` package's render: a Heat template with its parameters and files.

use std::collections::BTreeMap;

use serde_json::json;

use super::Input;
use crate::core::api::{Diagnostic, Json, JsonMap, items_of, text_of};
use crate::core::params::canonical_name;

#[derive(Clone, Debug)]
pub struct Stack {
    pub template: Json,
    pub parameters: JsonMap,
    /// By the path that the template gives.
    pub files: BTreeMap<String, String>,
    /// Paths that the template gives and the package lacks.
    pub missing_files: Vec<String>,
}

impl Stack {
    /// The body of a request to Heat.
    pub fn request(&self) -> Json {
        let mut request = json!({"template": self.template, "parameters": self.parameters});
        if !self.files.is_empty() {
            request["files"] = json!(self.files);
        }
        request
    }

    /// Heat then shows these values to nobody.
    pub fn hide(&mut self, is_hidden: impl Fn(&str) -> bool) {
        let declared = self.template.get_mut("parameters").and_then(Json::as_object_mut).into_iter().flatten();
        for (_, declaration) in declared.filter(|(name, _)| is_hidden(&canonical_name(name))) {
            declaration["hidden"] = true.into();
        }
    }

    /// Each output as all that decides it here, so that one which a hidden value decides can be told from the rest.
    pub(super) fn outputs(&self) -> JsonMap {
        let with_values = |(name, output): (&String, &Json)| {
            let mut values = Vec::new();
            each_map(output, &mut |map| values.extend(self.parameter_read_by(map).cloned()));
            (name.clone(), json!([output, values]))
        };
        self.template["outputs"].as_object().into_iter().flatten().map(with_values).collect()
    }

    /// The value that a `get_param` reads.
    pub(super) fn parameter_read_by(&self, function: &JsonMap) -> Option<&Json> {
        let argument = function.get("get_param")?;
        self.parameters.get(&text_of(items_of(argument).first().unwrap_or(argument)))
    }
}

pub fn each_map<'a>(value: &'a Json, visit: &mut impl FnMut(&'a JsonMap)) {
    if let Some(map) = value.as_object() {
        visit(map);
        map.values().for_each(|inner| each_map(inner, visit));
    }
    for item in items_of(value) {
        each_map(item, visit);
    }
}

/// By default Heat meets a new image by wiping the server's disk. As a replacement, that can be refused.
pub(super) fn keep_disks(value: &mut Json) {
    let is_server = value["type"] == "OS::Nova::Server";
    if let Some(properties) = value.get_mut("properties").and_then(Json::as_object_mut).filter(|_| is_server) {
        properties.entry("image_update_policy").or_insert("REPLACE".into());
    } else if let Some(map) = value.as_object_mut() {
        map.values_mut().for_each(keep_disks);
    }
}

/// One of `resource_definitions`, with its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    /// Nothing for floating IPs.
    pub flavor: Option<String>,
    pub count: i64,
    pub zone: String,
}

impl Need {
    pub fn all(input: &Input) -> Result<Vec<Self>, Vec<Diagnostic>> {
        let counts = input.package.counts(&input.context())?.into_iter();
        let needs = counts.filter_map(|counted| {
            let value = text_of(input.values.get(&counted.parameter)?);
            let says_no =
                !counted.is_flavor && ["", "false", "0", "no", "none"].contains(&&*value.to_ascii_lowercase());
            let count = i64::try_from(counted.count.rounded_up()).unwrap_or(i64::MAX);
            (count > 0 && !says_no).then(|| Self {
                flavor: counted.is_flavor.then_some(value),
                count,
                zone: counted.zone,
            })
        });
        Ok(needs.collect())
    }
}
