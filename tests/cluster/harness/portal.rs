//! The portal, with just the chart's rights, and people who call it.

use std::{fs, process::Command, sync::LazyLock};

use super::{Project, Value, api, eventually, json};
use crate::common::{GSP, ROOT, run};

pub static PORTAL: LazyLock<String> = LazyLock::new(|| {
    run(Command::new(format!("{ROOT}/hack/portal.sh")).args(["start", &api::FOLDER, GSP]), "").ok();
    format!("http://{}", fs::read_to_string(format!("{}/portal.address", *api::FOLDER)).unwrap().trim())
});

/// One more, with the same rights and these flags. It is stopped when dropped.
pub struct Replica {
    folder: tempfile::TempDir,
    pub url: String,
}

impl Replica {
    pub fn start(flags: &str) -> Self {
        LazyLock::force(&PORTAL);
        let mut replica = Self { folder: tempfile::tempdir().unwrap(), url: String::new() };
        let portal = format!(
            "gsp portal --listen $address --kubeconfig {}/portal.kubeconfig --host portal.example.com --cookie-secret gsp-portal-cookies --secrets-namespace gsp-system-portal",
            *api::FOLDER
        );
        replica.url = replica.shell(&format!(
            "address=127.0.0.1:$(free_port); spawn portal {portal} {flags}; await portal answers $address/readyz; printf http://$address"
        ));
        replica
    }

    /// In its folder, with the helpers of `hack/lib.sh`. A process that is spawned as `proxy` ends with it.
    pub fn shell(&self, script: &str) -> String {
        api::shell(&format!("DIR=.; . {ROOT}/hack/lib.sh; {script}"), self.folder.path().to_str().unwrap(), "").ok()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.shell("halt proxy portal");
    }
}

pub static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    #[expect(deprecated, reason = "kube uses ring")]
    drop(rustls::crypto::ring::default_provider().install_default());
    reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap()
});

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    pub headers: http::HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn is(self, code: u16) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn json(self, code: u16) -> Value {
        serde_json::from_str(&self.is(code).text).unwrap_or_default()
    }
}

pub fn fetch(method: &str, url: &str, headers: &[(&str, &str)], body: String) -> Answer {
    let request = CLIENT.request(method.parse().unwrap(), url).body(body);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value.as_bytes()));
    api::runtime().block_on(async {
        let response = request.send().await.unwrap();
        let (code, headers) = (response.status().as_u16(), response.headers().clone());
        Answer { code, headers, text: response.text().await.unwrap() }
    })
}

/// A service account, since the local control plane signs no other tokens.
pub struct Person {
    pub name: String,
    pub token: String,
    pub project: String,
}

impl Project {
    pub fn open_to_portal(&self) {
        if self.get("Namespace", &self.name)["metadata"]["labels"]["gsp.io/project"].is_null() {
            self.edit("Namespace", &self.name, json!({"metadata": {"labels": {"gsp.io/project": "true"}}}));
        }
        let ask = "kubectl auth can-i list secrets --as system:serviceaccount:gsp-system:gsp-portal";
        eventually(|| (self.shell(ask).code == 0).then_some(()).ok_or("the portal has no rights here".to_owned()));
    }

    pub fn person(&self, name: &str, role: &str) -> Person {
        self.open_to_portal();
        let username = format!("system:serviceaccount:{}:{name}", self.name);
        let make = format!(
            "kubectl create sa {name}; kubectl create rolebinding {name} --clusterrole {role} --user {username}"
        );
        self.shell(&make).ok();
        eventually(|| {
            (self.shell(&format!("kubectl auth can-i list sites --as {username}")).code == 0)
                .then_some(())
                .ok_or(make.clone())
        });
        Person {
            name: username,
            token: self.shell(&format!("kubectl create token {name}")).ok().trim().to_owned(),
            project: self.name.clone(),
        }
    }
}

impl Person {
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: String) -> Answer {
        let bearer = format!("Bearer {}", self.token);
        fetch(method, &format!("{}{path}", *PORTAL), &[headers, &[("authorization", &bearer)]].concat(), body)
    }

    /// A route of the API, within the person's project.
    pub fn call_with(&self, method: &str, route: &str, headers: &[(&str, &str)], body: &Value) -> Answer {
        let headers = [headers, &[("content-type", "application/json")]].concat();
        self.send(method, &format!("/api/v1/projects/{}{route}", self.project), &headers, body.to_string())
    }

    pub fn call(&self, method: &str, route: &str, body: &Value) -> Answer {
        self.call_with(method, route, &[], body)
    }

    pub fn get(&self, route: &str) -> Answer {
        self.call("GET", route, &json!({}))
    }

    pub fn page(&self, rest: &str) -> Answer {
        self.send("GET", &format!("/projects/{}{rest}", self.project), &[], String::new())
    }

    pub fn submit(&self, rest: &str, entries: &[(&str, &str)]) -> Answer {
        let escaped =
            |text: &str| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string();
        let body: Vec<_> =
            entries.iter().map(|(name, value)| format!("{}={}", escaped(name), escaped(value))).collect();
        let headers = [("content-type", "application/x-www-form-urlencoded")];
        self.send("POST", &format!("/projects/{}{rest}", self.project), &headers, body.join("&"))
    }

    /// Returns once the portal's own watch has shown it this version of the template.
    pub fn wait_for(&self, solution: &str, version: &str) {
        eventually(|| {
            let solutions = self.get("/solutions").json(200);
            let is_it = |item: &Value| item["name"] == solution && item["version"] == version;
            super::items(&solutions["items"]).iter().any(is_it).then_some(()).ok_or(solutions.to_string())
        });
    }
}
