//! `gsp` with a sign-in and no kubeconfig. `make e2e` has a provider, and real containers to enter.

use std::io::Read;

use crate::{
    common::Outcome,
    harness::{app::*, manifests::*, portal::*, *},
};

struct Laptop(tempfile::TempDir);

impl Laptop {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn of(person: &Person) -> Self {
        let laptop = Self::new();
        eventually(|| {
            let said = laptop.run(&format!("echo {} | gsp login {} --token -", person.token, *PORTAL)).ok();
            said.contains(&format!("Your project is {}.", person.project)).then_some(()).ok_or(said)
        });
        laptop
    }

    fn run(&self, script: &str) -> Outcome {
        api::shell(
            &format!("export HOME=$PWD; unset GSP_CONFIG_DIR XDG_CONFIG_HOME KUBECONFIG; {script}"),
            self.0.path().to_str().unwrap(),
            "",
        )
    }

    fn token(&self) -> String {
        let login: Value = serde_json::from_str(&self.run("cat .config/gsp/login.json").ok()).unwrap();
        login["token"].as_str().unwrap().to_owned()
    }
}

fn call(token: &str, host: &str, path: &str) -> Answer {
    fetch(
        "GET",
        &format!("{}{path}", *PORTAL),
        &[("host", host), ("authorization", &format!("Bearer {token}"))],
        String::new(),
    )
}

#[test]
fn a_members_commands_work_with_no_kubeconfig_until_the_sign_in_ends() {
    let project = Project::new();
    project.publish(
        "text: {default: a}, key: {hidden: true, default: k, reveal: true}",
        &[config_map("m", "{{ text }}"), object("Secret", "s", "stringData: {key: \"{{ key }}\"}")].concat(),
    );
    let [ada, bob, teacher] = [("ada", "gsp-member"), ("bob", "gsp-member"), ("teacher", "gsp-project-admin")]
        .map(|(name, role)| project.person(name, role));
    ada.wait_for(&project.name, "1");
    let (laptop, name) = (Laptop::of(&ada), &project.name);
    let said = laptop.run(&format!(
        "gsp whoami; gsp form {name}; gsp create {name} a --set key=first; gsp set a text=b key=second; gsp wait a; gsp reveal a key
        gsp list; gsp status a; gsp queue; gsp pools; gsp usage; gsp budget; gsp bill; gsp kept; gsp stop a; gsp start a; gsp restart a"
    )).ok();
    assert!(said.contains(&ada.name) && said.contains("\nsecond\n"), "{said}");
    assert_eq!(project.get("Site", "a")["spec"]["parameters"], json!({"text": "b"}));
    assert_has(&Laptop::of(&bob).run("gsp set a text=c").failed(), "may not change");
    assert_has(&Laptop::of(&teacher).run("gsp member list").ok(), &bob.name);
    assert_has(
        &laptop.run(&format!("gsp whoami --kubeconfig {}/kubeconfig", *api::FOLDER)).ok(),
        "commands use the kubeconfig",
    );
    laptop.run("gsp delete a").ok();

    let token = laptop.token();
    call(&token, "localhost", &format!("/api/v1/cluster/api/v1/namespaces/{name}/pods")).is(403);
    laptop.run("gsp logout").ok();
    call(&token, "localhost", "/api/v1/me").is(401);
    assert_eq!(laptop.run("gsp list").failed().lines().count(), 1);
    let laptop = Laptop::of(&ada);
    project.shell(&format!("gsp sign-out {}", ada.name)).ok();
    eventually(|| {
        Some(laptop.run("gsp list").stderr)
            .filter(|said| said.contains("run: gsp login"))
            .ok_or("still signed in".into())
    });
}

#[test]
fn a_code_signs_in_only_the_command_that_asked_for_it_and_only_once() {
    let project = Project::new();
    let (ada, laptop) = (project.person("ada", "gsp-member"), Laptop::new());
    let login = format!(
        r#"mkfifo typed; gsp login {0} <typed 2>said & exec 3>typed; until page=$(grep -o 'http.*' said); do sleep 0.1; done
        code=$(curl -fsS --noproxy '*' -H 'Authorization: Bearer {1}' "$page" | grep -o '>[a-z0-9]\{{24\}}<' | tr -d '<>')
        if echo "$code" | gsp login {0} 2>other; then exit 1; fi; cat other; echo "$code" >&3; wait $!"#,
        *PORTAL, ada.token
    );
    let said = laptop.run(&login).ok();
    assert!(said.contains("not for this login") && said.contains(&format!("as {}", ada.name)), "{said}");
    let records = project.shell("kubectl -n gsp-system-portal get secrets -o name").ok();
    assert!(!records.contains("gsp-code-"), "{records}");
    assert_has(&ada.send("GET", "/laptop", &[], String::new()).is(200).text, &format!("gsp login {}", *PORTAL));
}

#[test]
fn a_token_opens_one_app_and_dies_with_its_site_or_its_makers_role() {
    let (project, ada, host) = lab();
    let (other, laptop) = (project.app_of(&ada.name, "other", json!({})), Laptop::of(&ada));
    Visitor::new(&ada).enter(&other, "/");
    let make = |site| laptop.run(&format!("gsp token create --site {site}")).ok().trim().to_owned();
    let (token, spare) = (make("lab"), make("other"));
    assert_has(&laptop.run("gsp token list").ok(), "never");
    assert!(!call(&token, &host, "/v1/models").is(200).text.contains(&token), "the app has seen it");
    call(&token, &other, "/").is(401);
    call(&token, "localhost", "/api/v1/me").is(401);
    call(&format!("{token}x"), &host, "/").is(401);
    let listed = || ada.get("/tokens").json(200)["items"].clone();
    eventually(|| listed()[0]["lastUsedAt"].as_str().map(drop).ok_or("no use is noted".into()));
    let (id, secret) = (listed()[0]["id"].as_str().unwrap().to_owned(), token.rsplit('_').next().unwrap());
    let read = format!("kubectl -n gsp-system-portal get secret gsp-app-{id} -o jsonpath={{.data.sign-in}}");
    assert!(!project.shell(&format!("{read} | base64 -d")).ok().contains(secret));

    let bob = project.person("bob", "gsp-member");
    bob.call("POST", "/tokens", &json!({"site": "lab"})).is(403);
    bob.call("DELETE", &format!("/tokens/{id}"), &json!({})).is(404);
    assert_has(&laptop.run("gsp token create --site lab --expires 400d").failed(), "within 180 days");

    let mut stream =
        Visitor::new(&ada).connect(&other, "/endless", &format!("Authorization: Bearer {spare}\r\n"), "first\n\r\n");
    laptop.run(&format!("gsp token delete {}", listed()[1]["id"])).ok();
    stream.read_to_end(&mut Vec::new()).unwrap();
    call(&spare, &other, "/").is(401);
    make("other");
    project.delete("Site", "lab");
    eventually(|| (project.shell(&read).code != 0).then_some(()).ok_or("its record is still there".into()));
    project.delete("RoleBinding", "ada");
    let owners = "kubectl -n gsp-system-portal get secrets -o custom-columns='N:.metadata.name,O:.metadata.annotations.gsp\\.io/owner'";
    let has_one =
        || project.shell(owners).ok().lines().any(|line| line.starts_with("gsp-app-") && line.ends_with(&ada.name));
    assert!(has_one());
    within(std::time::Duration::from_mins(2), || (!has_one()).then_some(()).ok_or("it has outlived her role".into()));
}

#[test]
fn no_other_page_opens_a_shell_and_a_template_names_what_it_opens() {
    let (project, ada, _) = lab();
    let upgrade = [("connection", "upgrade"), ("upgrade", "websocket"), ("sec-websocket-key", "a2V5")];
    let enter = |origin| {
        ada.call_with("GET", "/sites/lab/exec", &[&upgrade[..], &[("origin", origin)]].concat(), &json!({}))
            .is(403)
            .text
    };
    assert_has(&enter("http://app.localhost"), "another site");
    assert_has(&enter(&PORTAL), "opens no shell");
    let wrong = annotated("Deployment", "d", "gsp.io/shell: absent", &workload_spec("d", "", ""));
    let project = project.neighbour();
    project.publish("", &wrong);
    project.site("a", json!({}));
    project.wait("Site", "a", |site| site["status"].to_string().contains("which it does not have"));
}
