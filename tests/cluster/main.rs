//! The operator, as a process with only its own rights, against a real control plane. Run these with `make test`.

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod automatic;
mod deletion;
mod documentation;
mod drift;
mod faults;
mod flavors;
mod forms;
mod harbor;
mod health;
mod kinds;
mod labels;
mod members;
mod ownership;
mod quota;
mod restarts;
mod secrets;
mod templates;
