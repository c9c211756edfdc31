//! Leads from a field of a rendered object back to its line in the package.

use super::{Input, Manifest, documents};
use crate::core::api::Place;
use crate::core::jinja::{Node, SourceMap};
use crate::core::package::SITE;

pub struct Places {
    documents: Vec<Node>,
    manifests: Vec<Node>,
    source_map: SourceMap,
}

impl Places {
    /// It renders again, so it is only for reporting.
    pub fn new(input: &Input) -> Self {
        let documents = input.package.templates.render(SITE, &input.context()).unwrap_or_default();
        let version = input.package.metadata.template_version;
        let (manifests, _) = documents::split(documents.clone(), version, &mut Vec::new());
        Self { documents, manifests, source_map: input.source_map() }
    }

    pub fn of_field(&self, object: &Manifest, path: &[String]) -> Place {
        let node = self.manifests.iter().find(|node| Manifest::offset_in(node) == object.offset);
        self.source_map.place(node.map_or(object.offset, |node| node.offset_of(path, &object.body)))
    }

    pub fn of_output(&self, name: &str) -> Place {
        let node = self.documents.iter().find_map(|document| document.get("outputs")?.get(name));
        node.map_or_else(|| Place::file(SITE), |node| self.source_map.place(node.offset))
    }
}
