//! Requests straight to the real services, and what all tests find in them.

use std::{fs, sync::LazyLock};

use crate::harness::{portal::fetch, *};

pub const SERVICES: [&str; 7] = ["keystone", "heat", "nova", "placement", "neutron", "glance", "cinder"];

pub fn url(service: &str) -> String {
    let folder = std::env::var("GSP_TEST_CLOUD").expect("these tests need OpenStack: run `make test-openstack`");
    fs::read_to_string(format!("{folder}/{service}.url")).unwrap().trim().to_owned()
}

pub struct User {
    pub id: String,
    pub project_id: String,
    token: String,
}

/// With two public flavors, a public image and an external network in place.
pub static ADMIN: LazyLock<User> = LazyLock::new(|| {
    let admin = User::sign_in("admin", "test-admin");
    if admin.list("nova", "v2.1/flavors", "flavors").is_empty() {
        for (name, cores) in [("m1.small", 1), ("m1.large", 2)] {
            admin.make(
                "nova",
                "v2.1/flavors",
                "flavor",
                json!({"name": name, "vcpus": cores, "ram": 512 * cores, "disk": 1}),
            );
        }
        admin.make_image(json!({"name": "debian-12", "visibility": "public"}));
        admin.make_network(json!({"name": "public", "router:external": true}), "203.0.113.0/24");
    }
    admin
});

impl User {
    /// To the project of the same name.
    pub fn sign_in(name: &str, password: &str) -> Self {
        let domain = json!({"id": "default"});
        let user = json!({"user": {"name": name, "password": password, "domain": domain}});
        let auth = json!({"identity": {"methods": ["password"], "password": user}, "scope": {"project": {"name": name, "domain": domain}}});
        let (url, headers) = (format!("{}/v3/auth/tokens", url("keystone")), [("content-type", "application/json")]);
        let answer = fetch("POST", &url, &headers, json!({"auth": auth}).to_string());
        let token = answer.headers["x-subject-token"].to_str().unwrap().to_owned();
        let facts = answer.json(201);
        Self { id: id_of(&facts["token"]["user"]), project_id: id_of(&facts["token"]["project"]), token }
    }

    #[track_caller]
    fn send(&self, method: &str, service: &str, path: &str, content_type: &str, body: String) -> Value {
        let mut headers =
            vec![("x-auth-token", &*self.token), ("content-type", content_type), ("accept", "application/json")];
        headers.extend((service == "placement").then_some(("openstack-api-version", "placement 1.20")));
        let answer = fetch(method, &format!("{}/{path}", url(service)), &headers, body);
        assert!(answer.code < 300, "{method} {path}: {answer:?}");
        serde_json::from_str(&answer.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn call(&self, method: &str, service: &str, path: &str, body: &Value) -> Value {
        self.send(
            method,
            service,
            path,
            "application/json",
            if body.is_null() { String::new() } else { body.to_string() },
        )
    }

    #[track_caller]
    pub fn list(&self, service: &str, path: &str, key: &str) -> Vec<Value> {
        items(&self.call("GET", service, path, &Value::Null)[key]).to_vec()
    }

    /// Returns its id.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the fields in place")]
    pub fn make(&self, service: &str, path: &str, kind: &str, fields: Value) -> String {
        id_of(&self.call("POST", service, path, &json!({kind: fields}))[kind])
    }

    pub fn make_image(&self, mut fields: Value) -> String {
        (fields["disk_format"], fields["container_format"]) = ("raw".into(), "bare".into());
        let id = id_of(&self.call("POST", "glance", "v2/images", &fields));
        self.send("PUT", "glance", &format!("v2/images/{id}/file"), "application/octet-stream", "\0".repeat(4096));
        id
    }

    /// Returns its subnet's id.
    pub fn make_network(&self, fields: Value, cidr: &str) -> String {
        let network = self.make("neutron", "v2.0/networks", "network", fields);
        self.make("neutron", "v2.0/subnets", "subnet", json!({"network_id": network, "cidr": cidr, "ip_version": 4}))
    }

    pub fn heat(&self, method: &str, path: &str, body: &Value) -> Value {
        self.call(method, "heat", &format!("v1/{}/stacks{path}", self.project_id), body)
    }

    pub fn stacks(&self) -> Vec<Value> {
        let mut stacks = items(&self.heat("GET", "", &Value::Null)["stacks"]).to_vec();
        // Heat lists a deleted one for a moment longer.
        stacks.retain(|stack| stack["stack_status"] != "DELETE_COMPLETE");
        stacks
    }

    pub fn servers(&self) -> Vec<Value> {
        self.list("nova", "v2.1/servers/detail", "servers")
    }
}

pub fn id_of(object: &Value) -> String {
    object["id"].as_str().unwrap_or_default().to_owned()
}
