//! The commands of those who write packages.

pub mod diff;
pub mod findings;
pub mod lint;
pub mod new;
pub mod offline;
pub mod pack;
pub mod render;
pub mod rules;
pub mod test;
