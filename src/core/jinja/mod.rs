//! Jinja and YAML, joined so that no value can change the structure around it.
//!
//! A printed value has its punctuation swapped for stand-ins that mean nothing to YAML ([`standin`]). The text is
//! parsed, and only then is each scalar restored ([`yaml`]).

mod bounds;
mod explain;
mod filters;
mod head;
mod methods;
mod named;
mod node;
mod prepare;
mod print;
mod scalar;
mod scan;
mod scopes;
mod source_map;
mod standin;
mod templates;
pub mod yaml;

pub use head::parameters_head;
pub use minijinja::Value;
pub use named::Named;
pub use node::{Kind, Node};
pub use scalar::typed;
pub use source_map::{SourceMap, line_at};
pub use standin::is_reserved;
pub use templates::{Templates, Undefined, context};

#[cfg(test)]
mod tests;
