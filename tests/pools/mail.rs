//! A real SMTP server on loopback.

use crate::{common::ROOT, harness::*};

pub struct Mailpit {
    folder: tempfile::TempDir,
    pub smtp: String,
    web: String,
}

impl Mailpit {
    pub fn start(flags: &str) -> Self {
        let mut server = Self { folder: tempfile::tempdir().unwrap(), smtp: String::new(), web: String::new() };
        [server.smtp, server.web] = [(); 2].map(|()| server.shell("echo -n 127.0.0.1:$(free_port)"));
        server.run(flags);
        server
    }

    pub fn run(&self, flags: &str) {
        let Self { smtp, web, .. } = self;
        self.shell(&format!(
            "spawn mailpit {ROOT}/.local/mail-tools/bin/mailpit --smtp {smtp} --listen {web} --disable-version-check --smtp-disable-rdns {flags}
            await mailpit answers {web}/readyz"
        ));
    }

    pub fn shell(&self, script: &str) -> String {
        api::shell(&format!("DIR=.; . {ROOT}/hack/lib.sh; {script}"), self.folder.path().to_str().unwrap(), "").ok()
    }

    pub fn settings(&self) -> Value {
        json!({"server": self.smtp, "from": "GPUs <gpu@example.edu>", "domain": "example.edu"})
    }

    /// Each as its subject and its text.
    pub fn messages_to(&self, name: &str) -> Vec<String> {
        let get = |path: &str| {
            serde_json::from_str::<Value>(&self.shell(&format!("answers '{}/api/v1/{path}'", self.web))).unwrap()
        };
        let all = get("messages?limit=1000");
        let own = items(&all["messages"]).iter().filter(|it| it["To"][0]["Address"] == format!("{name}@example.edu"));
        own.map(|it| format!("{} {}", it["Subject"], get(&format!("message/{}", it["ID"].as_str().unwrap()))["Text"]))
            .collect()
    }

    #[track_caller]
    pub fn expect(&self, name: &str, words: &str) {
        eventually(|| {
            let all = self.messages_to(name).join("\n");
            all.contains(words).then_some(()).ok_or(format!("{name} has not been told {words:?}: {all}"))
        });
    }
}

impl Drop for Mailpit {
    fn drop(&mut self) {
        self.shell("halt mailpit");
    }
}
