//! The operator, as a process with only its own rights, against a real control plane. Run these with `make test`.

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod accounts;
mod allowances;
mod apps;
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
mod idle_stops;
mod kind_rules;
mod kinds;
mod labels;
mod leaders;
mod members;
mod monitoring;
mod ordering;
mod own_values;
mod ownership;
mod portal_api;
mod portal_pages;
mod quota;
mod quota_verdicts;
mod restarts;
mod restore;
mod roles;
mod rollouts;
mod run_times;
mod schedules;
mod secrets;
mod statefulsets;
mod stopping;
mod templates;
mod usage;
mod work;
