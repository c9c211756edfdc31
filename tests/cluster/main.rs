//! The operator, as a process with only its own rights, against a real control plane. Run these with `make test`.

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod accounts;
mod automatic;
mod changes;
mod chart;
mod deletion;
mod diff;
mod documentation;
mod drift;
mod faults;
mod flavors;
mod forms;
mod harbor;
mod health;
mod homes;
mod kind_rules;
mod kinds;
mod labels;
mod leaders;
mod members;
mod monitoring;
mod ordering;
mod ownership;
mod portal_api;
mod portal_pages;
mod quota;
mod quota_verdicts;
mod restarts;
mod restore;
mod roles;
mod rollouts;
mod secrets;
mod statefulsets;
mod stopping;
mod templates;
mod work;
