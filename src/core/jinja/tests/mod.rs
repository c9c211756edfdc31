mod behaviour;
mod exhaustion;
mod expressions;
mod promise;
mod python;

use std::sync::Arc;

use super::{Node, Templates, Undefined, Value, context};
use crate::core::api::{Files, Json};

const INCLUDES: [(&str, &str); 3] = [
    ("sets.j2", "{% set w = 2 %}inner: {{ w }}"),
    ("macros.j2", "{% macro pair(key, value) %}{{ key }}: {{ value }}{% endmacro %}"),
    ("part.yaml", "inner: {{ x }}\nmore:\n  - {{ x }}\n"),
];

fn includes() -> Files {
    INCLUDES.into_iter().map(|(name, text)| (name.to_owned(), text.to_owned())).collect()
}

fn compiled(template: &str) -> Templates {
    let mut files = includes();
    files.insert("test.yaml".into(), template.into());
    Templates::new(Arc::new(files), Undefined::Empty)
}

fn run(templates: &Templates, values: &Json) -> Result<Json, String> {
    let documents = templates.render("test.yaml", &Value::from(context(values.as_object().unwrap())));
    match documents.map_err(|fault| fault.to_string())?.as_slice() {
        [one] => Ok(one.to_json()),
        several => Ok(several.iter().map(Node::to_json).collect()),
    }
}

fn render(template: &str, values: &Json) -> Result<Json, String> {
    run(&compiled(template), values)
}
