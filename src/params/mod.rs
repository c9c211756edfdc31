//! Parameters: their labels and types, and what a Site may give for them.

mod constraint;
mod label;
mod lists;
mod parameter;
mod schema;

pub use constraint::{Constraint, Pattern, Rule};
pub use label::{Automatic, LABELS, Label, Shape, Source};
pub use parameter::{Parameter, Type, canonical_name};
pub use schema::{Identity, Schema};

#[cfg(test)]
mod tests;
