//! The operator's process, and what it has asked of the API server.

use std::{fs, process::Command};

use serde_json::Value;

use super::api::FOLDER;
use crate::common::{GSP, ROOT, run};

fn control(action: &str) {
    let mut script = Command::new(format!("{ROOT}/hack/operator.sh"));
    run(script.args([action, &FOLDER, GSP]).env("RUST_LOG", "debug,hyper_util=info,rustls=info,tower=info"), "").ok();
}

/// Returns once it is ready. A running one is stopped first.
pub fn start() {
    control("start");
}

pub fn kill() {
    control("kill");
}

pub fn log() -> String {
    fs::read_to_string(format!("{}/operator.log", *FOLDER)).unwrap()
}

/// Each request that mentions the text, as its verb and path, watches aside.
pub fn requests(mentioning: &str) -> Vec<String> {
    let audit = fs::read_to_string(format!("{}/audit.log", *FOLDER)).unwrap();
    (audit.lines().filter(|line| line.contains(mentioning)))
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|entry| entry["verb"] != "watch")
        .map(|entry| format!("{} {}", entry["verb"].as_str().unwrap(), entry["requestURI"].as_str().unwrap()))
        .collect()
}

/// Runs `work` while a second operator runs beside the first.
pub fn with_a_second(work: impl FnOnce()) {
    let control = |action: &str| {
        run(
            Command::new(format!("{ROOT}/hack/operator.sh"))
                .args([action, &FOLDER, GSP])
                .env("OPERATOR", "second-operator"),
            "",
        )
        .ok()
    };
    control("start");
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    control("stop");
    outcome.unwrap();
}

pub fn resident_kib() -> u64 {
    let recorded = fs::read_to_string(format!("{}/operator.pid", *FOLDER)).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", recorded.split(' ').next().unwrap())).unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse().ok()).unwrap()
}
