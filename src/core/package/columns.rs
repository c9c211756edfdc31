//! The `list:` of a version 3 form: a table's columns, with their values for one object.

use super::{FORMS, Package, reader::Reader};
use crate::core::api::{Diagnostic, Json, text_of};
use crate::core::jinja::{self, Node, Value};
use crate::core::params::Identity;

pub struct Column {
    pub key: String,
    pub label: String,
    pub value: String,
}

impl Package {
    /// If so, the whole `list:` may stand under `{% if raw is mapping %}`, and show only once there is an object.
    pub fn form_reads_raw(&self) -> bool {
        self.metadata.template_version == 3 && self.declarations.survey(FORMS).uses("raw")
    }

    /// `raw` is the Site's first rendered object as it stands in the cluster, or null.
    pub fn columns(&self, identity: &Identity, mut raw: Json) -> Result<Vec<Column>, Vec<Diagnostic>> {
        if self.metadata.template_version < 3 || !self.files.contains_key(FORMS) {
            return Ok(Vec::new());
        }
        if raw["kind"] == "Secret" {
            raw["data"] = Json::Null;
            // kubectl may have left a copy of the data there.
            raw["metadata"]["annotations"] = Json::Null;
        }
        let mut values = identity.values();
        values.extend(raw.is_object().then(|| ("raw".to_owned(), raw)));
        let mut findings = Vec::new();
        let Some((_, root)) =
            Reader::open(&self.declarations, FORMS, &Value::from(jinja::context(&values)), &mut findings)
        else {
            return Err(findings);
        };
        let column = |node: &Node| {
            let text =
                |key| node.get(key).map(|value| value.text().map_or_else(|| text_of(&value.to_json()), str::to_owned));
            Some(Column {
                key: text("key")?,
                label: text("label").or_else(|| text("key"))?,
                value: text("value").unwrap_or_default(),
            })
        };
        Ok(root.get("list").and_then(Node::list).unwrap_or_default().iter().filter_map(column).collect())
    }
}
