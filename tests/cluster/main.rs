//! The operator, as a process with only its own rights, against a real control plane. Run these with `make test`.

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod deletion;
mod documentation;
mod drift;
mod faults;
mod health;
mod kinds;
mod labels;
mod ownership;
mod restarts;
mod templates;
