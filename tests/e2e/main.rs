//! The operator as a pod, installed and fed as in production. Run these with `make e2e`.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

#[path = "../services/browser.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod browser;

mod admin;
mod apart;
mod argocd;
mod course;
mod day;
mod distributed;
mod helm;
mod idle_stops;
mod laptop;
mod member;
mod notebook;
mod pools;
mod upgrade;
mod workloads;
