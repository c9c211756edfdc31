//! Finds the manifests and the outputs among the rendered YAML documents.

use super::Flaw;
use crate::core::api::{JsonMap, near_miss};
use crate::core::jinja::{Kind, Node};

pub fn split(documents: Vec<Node>, template_version: u8, flaws: &mut Vec<Flaw>) -> (Vec<Node>, JsonMap) {
    let mut found = Found { manifests: Vec::new(), outputs: JsonMap::new(), flaws };
    for (index, mut document) in documents.into_iter().enumerate() {
        document.open();
        let only_outputs = document.map().is_some_and(|keys| keys.len() == 1 && keys.contains_key("outputs"));
        if only_outputs || (template_version < 3 && index == 0) {
            found.sections(document);
        } else {
            found.manifest(document);
        }
    }
    (found.manifests, found.outputs)
}

struct Found<'a> {
    manifests: Vec<Node>,
    outputs: JsonMap,
    flaws: &'a mut Vec<Flaw>,
}

impl Found<'_> {
    fn sections(&mut self, document: Node) {
        let is_manifest = document.get("apiVersion").is_some();
        let (Kind::Map(sections), false) = (document.kind, is_manifest) else {
            let message = "in versions 1 and 2 the manifests go under `resources:`; plain manifests need `goc_template_version: 3`";
            return self.flaws.push(Flaw::malformed(document.offset, message));
        };
        for (key, mut section) in sections {
            section.open();
            match key.as_str() {
                "resources" => match section.kind {
                    Kind::Map(named) if named.get("apiVersion").and_then(Node::text).is_none() => {
                        named.into_values().for_each(|node| self.manifest(node));
                    }
                    _ => self.manifest(section),
                },
                "outputs" => self.outputs(section),
                "parameters" => {}
                _ => {
                    let meant = near_miss(&key, ["parameters", "resources", "outputs"]);
                    self.flaws.extend(meant.map(|meant| {
                        Flaw::malformed(section.offset, format!("`{key}` is not a section; did you mean `{meant}`?"))
                    }));
                }
            }
        }
    }

    fn manifest(&mut self, mut node: Node) {
        node.open();
        let is_list = node.get("kind").and_then(Node::text) == Some("List");
        match node.kind {
            Kind::Null => {}
            Kind::Plain(text) if text.is_empty() => {}
            Kind::List(items) => items.into_iter().for_each(|item| self.manifest(item)),
            Kind::Map(mut keys) if is_list => {
                keys.swap_remove("items").into_iter().for_each(|items| self.manifest(items));
            }
            Kind::Map(_) => self.manifests.push(node),
            _ => self.flaws.push(Flaw::malformed(
                node.offset,
                "expected a manifest, with apiVersion, kind and metadata, but found text",
            )),
        }
    }

    fn outputs(&mut self, mut section: Node) {
        section.open_all();
        if section.map().is_none() && !section.is_null() {
            self.flaws.push(Flaw::malformed(section.offset, "`outputs` must map each name to `{value: ...}`"));
        }
        for (name, output) in section.map().into_iter().flatten() {
            match output.map().and_then(|keys| keys.get("value")).map(Node::to_json) {
                // The API server would drop a null, and the status would then never match.
                Some(value) => self.outputs.extend((!value.is_null()).then(|| (name.clone(), value))),
                None => self.flaws.push(Flaw::malformed(output.offset, format!("output `{name}` needs a `value`"))),
            }
        }
    }
}
