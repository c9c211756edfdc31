//! Reads keys out of a rendered file, noting each fault at its line and carrying on.

use crate::core::api::{Diagnostic, Place, did_you_mean, near_miss};
use crate::core::jinja::{self, Kind, Node, SourceMap, Templates, Value};

pub struct Reader<'a> {
    source_map: SourceMap,
    findings: &'a mut Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    /// The file's one document, which must be a map. An empty file is an empty map.
    pub fn open(
        templates: &Templates,
        file: &str,
        context: &Value,
        findings: &'a mut Vec<Diagnostic>,
    ) -> Option<(Self, Node)> {
        let documents = templates.render(file, context).map_err(|fault| findings.push(fault)).ok()?;
        let mut reader = Self { source_map: templates.source_map(file, context), findings };
        let mut documents = documents.into_iter();
        let mut root = documents.next().unwrap_or(Node { offset: 0, kind: Kind::Map(indexmap::IndexMap::new()) });
        root.open_all();
        if let Some(second) = documents.next() {
            reader.error(&second, "the file must hold one YAML document");
        }
        reader.is_map(&root, "the file").then_some((reader, root))
    }

    pub fn place(&self, node: &Node) -> Place {
        self.source_map.place(node.offset)
    }

    pub fn error(&mut self, node: &Node, message: impl Into<String>) {
        self.findings.push(self.place(node).error(message));
    }

    pub fn warn(&mut self, node: &Node, message: impl Into<String>) {
        self.note(self.place(node).warning(message));
    }

    pub fn note(&mut self, finding: Diagnostic) {
        self.findings.push(finding);
    }

    pub fn is_map(&mut self, node: &Node, what: &str) -> bool {
        if node.map().is_none() {
            self.error(node, format!("{what} must be a map of keys and values"));
        }
        node.map().is_some()
    }

    /// Unknown keys are left alone, unless one looks like a slip for a known key.
    pub fn warn_of_slips(&mut self, map: &Node, known: &[&str]) {
        for (key, value) in map.map().into_iter().flatten().filter(|(key, _)| !known.contains(&key.as_str())) {
            if let Some(meant) = near_miss(key, known.iter().copied()) {
                self.warn(value, format!("the key `{key}` is ignored; did you mean `{meant}`?"));
            }
        }
    }

    pub fn text<'n>(&mut self, map: &'n Node, key: &str) -> Option<&'n str> {
        let node = map.get(key)?;
        if node.text().is_none() {
            self.error(node, format!("`{key}` must be text"));
        }
        node.text()
    }

    pub fn required_text<'n>(&mut self, map: &'n Node, key: &str) -> Option<&'n str> {
        if map.get(key).is_none_or(|node| node.text() == Some("")) {
            self.error(map, format!("`{key}` is required"));
            return None;
        }
        self.text(map, key)
    }

    pub fn flag(&mut self, map: &Node, key: &str) -> Option<bool> {
        self.scalar(map, key, "true or false", |text| jinja::typed(text).as_bool())
    }

    pub fn number(&mut self, map: &Node, key: &str) -> Option<f64> {
        self.scalar(map, key, "a number", |text| text.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    fn scalar<T>(&mut self, map: &Node, key: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let node = map.get(key)?;
        let value = node.text().and_then(parse);
        if value.is_none() {
            self.error(node, format!("`{key}` must be {expected}"));
        }
        value
    }

    pub fn one_of<T: Copy>(&mut self, map: &Node, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text(map, key)?;
        let found = choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value);
        if found.is_none() {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            let hint = did_you_mean(text, names.iter().copied().filter(|name| name.len() > 1));
            self.error(map.get(key)?, format!("`{key}` is `{text}`, but must be one of {}{hint}", names.join(", ")));
        }
        found
    }

    pub fn list<'n>(&mut self, map: &'n Node, key: &str) -> &'n [Node] {
        let Some(node) = map.get(key) else { return &[] };
        if node.list().is_none() {
            self.error(node, format!("`{key}` must be a list"));
        }
        node.list().unwrap_or_default()
    }

    /// The maps in a list.
    pub fn maps<'n>(&mut self, map: &'n Node, key: &str) -> Vec<&'n Node> {
        self.list(map, key).iter().filter(|item| self.is_map(item, &format!("each item of `{key}`"))).collect()
    }

    /// The scalars in a list, as they were written.
    pub fn texts(&mut self, map: &Node, key: &str) -> Vec<String> {
        let items = self.list(map, key);
        for item in items.iter().filter(|item| item.text().is_none()) {
            self.error(item, format!("each item of `{key}` must be text or a number"));
        }
        items.iter().filter_map(Node::text).map(str::to_owned).collect()
    }
}
