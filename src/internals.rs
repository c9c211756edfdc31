//! Ways in for the benchmark and the fuzz targets.

use crate::{
    api::{Files, Json, JsonMap, PlatformSpec, limits},
    jinja::{self, Node, Templates, Value, yaml},
    lint::lint,
    params::Identity,
    render::{Flavors, Input, UsedOutputs, render},
};

pub const STACK_BYTES: usize = limits::STACK_BYTES;

/// One Jinja file, compiled once.
pub struct Template(Templates);

impl Template {
    #[must_use]
    pub fn new(source: &str) -> Self {
        Self(Templates::single("site.yaml", source))
    }

    /// Its YAML documents, or nothing if it fails.
    #[must_use]
    pub fn render(&self, values: &JsonMap) -> Option<Vec<Json>> {
        let documents = self.0.render("site.yaml", &Value::from(jinja::context(values))).ok()?;
        Some(documents.iter().map(Node::to_json).collect())
    }
}

#[must_use]
pub fn load_yaml(text: &str) -> Option<Vec<Json>> {
    yaml::load_file("file.yaml", text).ok()
}

#[must_use]
pub fn write_yaml(value: &Json) -> Option<String> {
    yaml::write(value).ok()
}

/// Lints the package, checks the values against it, and renders them. Returns the objects if all of that passes.
#[must_use]
pub fn run_package(files: &Files, given: &JsonMap) -> Option<Vec<Json>> {
    let (package, identity) = (&lint(files).package?, &Identity::example());
    let schema = &package.schema(identity).ok()?;
    let values = &schema.accept(given, identity).values;
    let input = Input {
        package,
        schema,
        identity,
        values,
        flavors: &Flavors::new(),
        used: &UsedOutputs::new(),
        platform: &PlatformSpec::default(),
    };
    Some(render(&input).ok()?.objects.into_iter().map(|object| object.body).collect())
}
