//! One control plane and one operator serve all tests; each test has a namespace and a template of its own.

pub mod api;
pub mod app;
pub mod custom_kinds;
mod idle;
mod managed;
pub mod manifests;
pub mod operator;
mod pods;
pub mod portal;
mod project;
pub mod prometheus;

use std::time::{Duration, Instant};

pub use project::Project;
pub use serde_json::{Value, json};

pub use crate::common::assert_has;

/// Polls until `check` is `Ok`. The last `Err` explains a timeout.
#[track_caller]
pub fn eventually<T>(check: impl FnMut() -> Result<T, String>) -> T {
    within(Duration::from_secs(45), check)
}

#[track_caller]
pub fn within<T>(limit: Duration, mut check: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + limit;
    loop {
        match check() {
            Ok(value) => return value,
            Err(why) => assert!(Instant::now() < deadline, "timed out: {why}"),
        }
        std::thread::sleep(Duration::from_millis(60));
    }
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap()
}
