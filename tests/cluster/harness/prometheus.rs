//! A real Prometheus that holds the chart's alerts.

use std::{fs, net::TcpListener};

use super::{Value, api, eventually, items, json};
use crate::common::ROOT;

pub struct Prometheus {
    folder: tempfile::TempDir,
    pub address: String,
}

impl Prometheus {
    /// `target` is the host and port to scrape.
    pub fn start(target: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let prometheus = Self { folder: tempfile::tempdir().unwrap(), address };
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [format!("{ROOT}/charts/gsp-operator/files/alerts.yaml")],
            "scrape_configs": [{"job_name": "gsp", "static_configs": [{"targets": [target]}]}],
        });
        fs::write(prometheus.folder.path().join("prometheus.yml"), config.to_string()).unwrap();
        let address = &prometheus.address;
        prometheus.shell(&format!(
            "spawn prometheus prometheus --web.listen-address {address}; await prometheus answers {address}/-/ready"
        ));
        prometheus
    }

    fn shell(&self, script: &str) -> String {
        api::shell(&format!("DIR=.; . {ROOT}/hack/lib.sh; {script}"), self.folder.path().to_str().unwrap(), "").ok()
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&self.shell(&format!("answers '{}/api/v1/{path}'", self.address))).unwrap()
    }

    pub fn wait_for(&self, query: &str) {
        let query = percent_encoding::utf8_percent_encode(query, percent_encoding::NON_ALPHANUMERIC);
        eventually(|| {
            let answer = self.get(&format!("query?query={query}"));
            (!items(&answer["data"]["result"]).is_empty()).then_some(()).ok_or(format!("{query}: {answer}"))
        });
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        self.shell("halt prometheus");
    }
}
