//! A Site whose pod is a server on loopback, and a visitor who keeps cookies as a browser does.

use std::{collections::HashMap, fmt::Write, io::Read, net::TcpStream, sync::LazyLock, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::Request,
    response::{Html, IntoResponse},
    routing::{any, get, put},
};
use futures::{StreamExt, TryStreamExt};

use super::{
    Project, Value, api, eventually, json,
    manifests::{annotated, deployment, object},
    portal::{Answer, PORTAL, Person, fetch},
};

/// It answers with the request's own lines.
static APP: LazyLock<String> = LazyLock::new(|| {
    let echo = async |request: Request| {
        let mut text = format!("{} {}\n", request.method(), request.uri());
        request
            .headers()
            .iter()
            .for_each(|(name, value)| writeln!(text, "{name}: {}", value.to_str().unwrap()).unwrap());
        text
    };
    let count = async |body: Body| {
        body.into_data_stream().try_fold(0, async |sum, piece| Ok(sum + piece.len())).await.unwrap().to_string()
    };
    let endless = async || {
        Body::from_stream(
            futures::stream::once(async { Ok::<_, std::io::Error>("first\n") }).chain(futures::stream::pending()),
        )
    };
    let socket = async |request: Request| {
        tokio::spawn(async {
            let (mut from, mut to) =
                tokio::io::split(hyper_util::rt::TokioIo::new(hyper::upgrade::on(request).await.unwrap()));
            tokio::io::copy(&mut from, &mut to).await
        });
        (http::StatusCode::SWITCHING_PROTOCOLS, [("connection", "upgrade"), ("upgrade", "websocket")]).into_response()
    };
    let routes = Router::new()
        .route("/cookie", get([("set-cookie", "own=1; Domain=localhost")]))
        .route("/page", get(Html("<h1>The app</h1>")))
        .route("/upload", put(count))
        .route("/endless", get(endless))
        .route("/socket", any(socket));
    api::serve(routes.fallback(echo)).replace("127.0.0.1:", "")
});

impl Project {
    /// The member's value `selects` is the Service's selector. With `guarded`, the portal sends the app a password.
    pub fn publish_app(&self) {
        self.publish_app_on(&APP);
    }

    pub fn publish_app_on(&self, port: &str) {
        self.open_to_portal();
        let spec = format!(
            "spec: {{selector: {{app: '{{{{ selects or site_name }}}}'}}, ports: [{{name: web, port: 80, targetPort: {port} }}] }}"
        );
        let annotations =
            "gsp.io/expose: web{% if guarded %}, gsp.io/expose-authorization: '{{ site_name }}/header'{% endif %}";
        let resources = [
            deployment("{{ site_name }}", "1", ""),
            annotated("Service", "{{ site_name }}", annotations, &spec),
            object("Secret", "{{ site_name }}", "stringData: {header: 'token {{ password }}', other: '{{ unseen }}'}"),
        ];
        let parameters = "selects: {default: ''}, guarded: {type: boolean, default: false}, unseen: {label: generated_secret}, \
            password: {label: generated_secret, reveal: true}, unused: {label: generated_secret, reveal: true}";
        let mut files = self.files(parameters, &resources.concat());
        files["forms.yaml"] =
            "create_site: [{parameter: selects, required: false}, parameter: guarded, parameter: password]".into();
        self.publish_spec(&json!({"files": files}));
    }

    pub fn run_app(&self, name: &str) -> Value {
        self.wait("Site", name, |site| {
            self.set_pods(
                &json!({"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}),
            );
            site["status"]["phase"] == "Ready" && site["status"]["observedGeneration"] == site["metadata"]["generation"]
        })
    }

    /// Returns its host and port under `localhost`.
    pub fn app_of(&self, owner: &str, name: &str, parameters: Value) -> String {
        let mut spec = json!({"owner": {"username": owner}});
        spec["parameters"] = parameters;
        self.site_with(name, spec);
        let label = self.run_app(name)["status"]["exposed"]["label"].take();
        format!("{}.localhost:{}", label.as_str().unwrap(), PORTAL.rsplit(':').next().unwrap())
    }
}

/// A member with a Site `lab`, and its host.
pub fn lab() -> (Project, Person, String) {
    let project = Project::new();
    project.publish_app();
    let ada = project.person("ada", "gsp-member");
    let host = project.app_of(&ada.name, "lab", json!({}));
    (project, ada, host)
}

pub const NAVIGATION: [(&str, &str); 3] =
    [("sec-fetch-mode", "navigate"), ("sec-fetch-dest", "document"), ("sec-fetch-site", "cross-site")];

#[derive(Clone)]
pub struct Visitor {
    /// It goes to the portal's own host with each request, as from a sign-in proxy.
    pub token: String,
    /// The replica that it calls.
    pub portal: String,
    /// By host, and then by name.
    pub cookies: HashMap<String, HashMap<String, String>>,
    /// Every address that it has been led to.
    pub history: Vec<String>,
}

impl Visitor {
    pub fn new(person: &Person) -> Self {
        Self { token: person.token.clone(), portal: PORTAL.clone(), cookies: HashMap::new(), history: Vec::new() }
    }

    pub fn cookie(&self, host: &str) -> String {
        self.cookies
            .get(host)
            .into_iter()
            .flatten()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// Whatever the host's name, the request goes to the portal on loopback.
    pub fn send(&mut self, method: &str, host: &str, path: &str, headers: &[(&str, &str)]) -> Answer {
        self.send_body(method, host, path, headers, String::new())
    }

    /// From now on it has only its cookies.
    pub fn paste_token(&mut self, portal_host: &str, token: &str) {
        self.token.clear();
        let form = [("content-type", "application/x-www-form-urlencoded")];
        self.send_body("POST", portal_host, "/sign-in", &form, format!("token={token}")).is(303);
    }

    /// Returns once the answer has brought this text.
    pub fn connect(&self, host: &str, path: &str, more: &str, first: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.portal.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
        let request = format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nCookie: {}\r\n{more}\r\n", self.cookie(host));
        std::io::Write::write_all(&mut stream, request.as_bytes()).unwrap();
        let (mut seen, mut byte) = (String::new(), [0]);
        while !(seen.contains("\r\n\r\n") && seen.contains(first)) {
            stream.read_exact(&mut byte).unwrap_or_else(|error| panic!("{error} after {seen}"));
            seen.push(byte[0].into());
        }
        stream
    }

    pub fn socket(&self, host: &str, origin: &str, status: &str) -> TcpStream {
        self.connect(
            host,
            "/socket",
            &format!("Connection: Upgrade\r\nUpgrade: websocket\r\nOrigin: {origin}\r\n"),
            status,
        )
    }

    fn send_body(&mut self, method: &str, host: &str, path: &str, headers: &[(&str, &str)], body: String) -> Answer {
        let (cookie, bearer) = (self.cookie(host), format!("Bearer {}", self.token));
        let mut own = vec![("host", host), ("cookie", &cookie)];
        own.extend(
            ["localhost:", "portal."]
                .iter()
                .any(|name| host.starts_with(name) && !self.token.is_empty())
                .then_some(("authorization", bearer.as_str())),
        );
        let answer = fetch(method, &format!("{}{path}", self.portal), &[&own, headers].concat(), body);
        for line in answer.headers.get_all("set-cookie") {
            let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.entry(host.to_owned()).or_default().insert(name.to_owned(), value.to_owned());
        }
        answer
    }

    /// Goes to a page, and follows wherever that leads.
    pub fn go(&mut self, host: &str, path: &str) -> Answer {
        self.history.push(format!("{host}{path}"));
        assert!(self.history.len() < 5000, "a loop");
        let answer = self.send("GET", host, path, &NAVIGATION);
        let refresh = answer.headers.get("refresh").filter(|line| line.as_bytes().starts_with(b"0;"));
        let Some(next) = answer.headers.get("location").or(refresh) else { return answer };
        let next: http::Uri = next.to_str().unwrap().trim_start_matches("0;url=").parse().unwrap();
        self.go(next.authority().map_or(host, http::uri::Authority::as_str), next.path_and_query().unwrap().as_str())
    }

    /// Returns the app's answer, once the portal's watch has brought it the Site.
    #[track_caller]
    pub fn enter(&mut self, host: &str, path: &str) -> String {
        eventually(|| {
            let answer = self.go(host, path);
            answer.text.starts_with("GET ").then(|| answer.text.clone()).ok_or(answer.text)
        })
    }
}
