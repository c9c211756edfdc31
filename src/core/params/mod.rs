//! Parameters: their labels and types, and what a Site may give for them.

mod choice;
mod coerce;
mod constraint;
mod form;
mod label;
mod language;
mod lists;
mod parameter;
mod schema;

pub use choice::{Choice, Options};
pub use constraint::{Constraint, Pattern, Rule};
pub use form::{Field, Form, Group};
pub use label::{Automatic, CloudList, LABELS, Label, Shape, Source, VM_LABELS};
pub use language::Language;
pub use parameter::{Parameter, Type, canonical_name};
pub use schema::{Identity, Schema};

#[cfg(test)]
mod tests;
