//! The operator's process, and what it has asked of the API server.

use std::{fs, process::Command};

use serde_json::Value;

use super::api::FOLDER;
use crate::common::{GSP, ROOT, run};

/// One operator process, by the name of its files in the cluster's folder.
pub struct Replica(&'static str);

pub const FIRST: Replica = Replica("operator");
pub const SECOND: Replica = Replica("second-operator");

impl Replica {
    pub fn control(&self, action: &str, options: &[&str]) {
        run(self.script(action).args(options), "").ok();
    }

    pub fn script(&self, action: &str) -> Command {
        self.script_for(GSP, action)
    }

    pub fn script_for(&self, program: &str, action: &str) -> Command {
        let mut script = Command::new(format!("{ROOT}/hack/operator.sh"));
        script.args([action, &FOLDER, program]).env("OPERATOR", self.0);
        script.env("RUST_LOG", "debug,gsp_operator=trace,hyper_util=info,rustls=info,tower=info");
        script
    }

    pub fn file(&self, extension: &str) -> String {
        fs::read_to_string(format!("{}/{}.{extension}", *FOLDER, self.0)).unwrap()
    }

    /// The log of the process that runs now.
    pub fn log_since_start(&self) -> String {
        self.file("log").rsplit("::operator: starting").next().unwrap().to_owned()
    }

    /// Runs `cause`, and returns once the log has one more line with this text.
    #[track_caller]
    pub fn logs_after(&self, text: &str, cause: impl FnOnce()) {
        let count = || self.file("log").matches(text).count();
        let before = count();
        cause();
        super::eventually(|| (count() > before).then_some(()).ok_or_else(|| format!("nothing new says {text:?}")));
    }

    pub fn process(&self) -> String {
        self.file("pid").split(' ').next().unwrap().to_owned()
    }

    pub fn signal(&self, signal: &str) {
        run(Command::new("kill").args(["-s", signal, &self.process()]), "").ok();
    }

    /// The code and the text of its answer.
    pub fn get(&self, path: &str) -> (String, String) {
        let url = format!("{}{path}", self.file("address").trim());
        let answer = super::api::shell(&format!("curl -s --noproxy '*' -w '%{{http_code}}' {url}"), ROOT, "").stdout;
        let (text, code) = answer.split_at(answer.len() - 3);
        (code.to_owned(), text.to_owned())
    }

    pub fn leads(&self) -> bool {
        self.get("/metrics").1.contains("\ngsp_leader 1")
    }
}

/// A second replica. When it is dropped, the first runs alone again.
pub struct Second;

impl Second {
    pub fn start(options: &[&str]) -> Self {
        SECOND.control("start", options);
        Self
    }
}

impl Drop for Second {
    fn drop(&mut self) {
        SECOND.control("stop", &[]);
        start();
    }
}

/// Returns once it is ready. A running one is stopped first.
pub fn start() {
    FIRST.control("start", &[]);
}

pub fn kill() {
    FIRST.control("kill", &[]);
}

pub fn log() -> String {
    FIRST.file("log")
}

/// Each request that mentions the text, as its verb and path, watches aside. So are those for the record of usage and
/// for the places in the queue, which follow a change by some seconds, unless the text names them.
pub fn requests(mentioning: &str) -> Vec<String> {
    let audit = fs::read_to_string(format!("{}/audit.log", *FOLDER)).unwrap();
    (audit.lines().filter(|line| line.contains(mentioning)))
        .filter(|line| {
            ["/gspusages", "/gspqueues"].iter().all(|kind| mentioning.contains(&kind[1..]) || !line.contains(kind))
        })
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|entry| entry["verb"] != "watch")
        .map(|entry| format!("{} {}", entry["verb"].as_str().unwrap(), entry["requestURI"].as_str().unwrap()))
        .collect()
}

/// A line of the process's status, such as `VmRSS`.
pub fn memory_kib(measure: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", FIRST.process())).unwrap();
    status.lines().find_map(|line| line.strip_prefix(measure)?[1..].trim().strip_suffix(" kB")?.parse().ok()).unwrap()
}
