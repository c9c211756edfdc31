//! Beside real outside programs: an OCI registry, a Ceph gateway, an OpenID provider, oauth2-proxy, Chromium and Schemathesis.
//! Run these with `make test-services`.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

mod browser;
mod buckets;
mod class;
mod forms;
mod headlines;
mod overview;
mod portal;
mod presses;
mod registry;
mod release;
mod sign_in;

use std::{fs, process::Command};

/// A service from a script in `hack/`, in a folder of its own, stopped when dropped.
struct Service {
    script: &'static str,
    folder: tempfile::TempDir,
}

impl Service {
    fn start(script: &'static str) -> Self {
        let service = Self { script, folder: tempfile::tempdir().unwrap() };
        service.control("start").ok();
        service
    }

    fn control(&self, action: &str) -> common::Outcome {
        common::run(
            Command::new(format!("{}/hack/{}", common::ROOT, self.script)).arg(action).arg(self.folder.path()),
            "",
        )
    }

    fn url(&self) -> String {
        fs::read_to_string(self.folder.path().join("url")).unwrap().trim().to_owned()
    }

    /// Runs a script in the service's folder, with its address in `url`.
    fn shell(&self, script: &str) -> String {
        harness::api::shell(&format!("url=$(<url)\n{script}"), self.folder.path().to_str().unwrap(), "").ok()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.control("stop");
    }
}
