//! Admits a Site whole, oldest first, when its project's ResourceQuotas have room for it.

mod ledger;
mod limits;
mod line;
pub mod objects;
mod outlook;
mod owners;
mod usage;

pub use ledger::{Answer, Ending, Ledger, Request, Running};
pub use limits::{Limits, amounts, resource_named};
pub use line::Rank;
pub use outlook::Situation;
pub use owners::{Node, Owner};

/// A Site's name, within one project.
pub type Name = std::sync::Arc<str>;

#[cfg(test)]
mod tests;
