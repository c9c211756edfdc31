//! The commands that need no cluster.

mod common;

use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use common::{GSP, ROOT, assert_has, gsp, run};
use serde_json::Value;

/// A new package in a folder of its own, with the paths of both.
fn starter() -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("hello").to_str().unwrap().to_owned();
    gsp(&["new", &package]).ok();
    (folder, package)
}

fn edit(package: &str, file: &str, from: &str, to: &str) {
    let path = format!("{package}/{file}");
    let text = fs::read_to_string(&path).unwrap();
    assert_has(&text, from);
    fs::write(path, text.replacen(from, to, 1)).unwrap();
}

#[test]
fn a_new_package_is_clean_and_never_overwrites() {
    let (_folder, package) = starter();
    assert_has(&gsp(&["lint", "--strict", &package]).ok(), "hello: ok");
    assert_has(&gsp(&["new", &package]).failed(), "already exists");
    assert_has(&gsp(&["new", "Not_A_Name"]).failed(), "cannot name a package");
}

#[test]
fn a_folder_an_archive_and_a_manifest_render_alike() {
    let (folder, package) = starter();
    let (archive, manifest) = (format!("{package}.gsp"), format!("{package}.yaml"));
    run(Command::new("tar").args(["czf", &archive, "hello"]).current_dir(folder.path()), "").ok();
    fs::write(&manifest, gsp(&["pack", &archive]).ok()).unwrap();
    let render =
        |source: &str| gsp(&["render", source, "--set", "replicas=3", "--set", "message=a: b", "-o", "json"]).ok();
    let list: Value = serde_json::from_str(&render(&package)).unwrap();
    assert_eq!([&list["kind"], &list["items"][0]["data"]["index.html"]], ["List", "<h1>a: b</h1>"]);
    assert_eq!(list["items"][1]["spec"]["replicas"], 3);
    assert_eq!([render(&archive), render(&manifest)], [render(&package), render(&package)]);
    assert_has(&gsp(&["pack", &manifest, "--name", "other"]).ok(), "name: other");
}

#[test]
fn an_error_shows_its_file_line_source_and_near_miss() {
    let (_folder, package) = starter();
    edit(&package, "site.yaml", "default: Hello", "label: pull_secrets");
    for command in ["lint", "render", "pack"] {
        let errors = gsp(&[command, &package]).failed();
        assert_has(&errors, "site.yaml:4: there is no label `pull_secrets`; did you mean `pull_secret`?");
        assert_has(&errors, "4 | label: pull_secrets");
    }
}

#[test]
fn warnings_fail_only_a_strict_lint() {
    let (_folder, package) = starter();
    edit(&package, "metadata.yaml", "title", "titel");
    assert_has(&gsp(&["lint", &package]).ok(), "0 errors, 1 warning");
    assert_has(&gsp(&["lint", "--strict", &package]).failed(), "did you mean `title`?");
}

#[test]
fn render_takes_a_site_and_lets_set_fill_automatic_values() {
    let arguments = [
        "render",
        "examples/web-server/package",
        "-f",
        "-",
        "-f",
        "examples/platform.yaml",
        "--set",
        "service=web",
        "--set",
        "replicas=4",
    ];
    let site = fs::read_to_string(format!("{ROOT}/examples/web-server/with-mounts/site.yaml")).unwrap();
    let objects =
        run(Command::new(GSP).args(arguments).current_dir(ROOT), &format!("\u{FEFF}{}", site.replace('\n', "\r\n")))
            .ok();
    for expected in
        ["name: docs-nginx", "name: web\n", "replicas: 4", "secretName: docs-readers", "claimName: gsp-project"]
    {
        assert_has(&objects, expected);
    }
}

#[test]
fn bad_input_is_a_named_failure_and_bad_usage_is_code_two() {
    let (_folder, package) = starter();
    let errors = gsp(&["render", &package, "--set", "replicas=9", "--set", "mesage=x"]).failed();
    assert_has(&errors, "parameter `replicas`: \"9\" must be 0 to 5");
    assert_has(&errors, "did you mean `message`?");
    assert_has(&gsp(&["lint", "no/such/package"]).failed(), "cannot read no/such/package");
    assert_has(
        &gsp(&["render", &package, "-f", "examples/web-server/with-mounts/project.yaml"]).failed(),
        "holds no Site",
    );
    assert_has(&gsp(&["operator"]).failed(), "cannot find a cluster");
    fs::write(format!("{package}.gsp"), "not gzip").unwrap();
    assert_has(&gsp(&["lint", &format!("{package}.gsp")]).failed(), "not a whole gzip tar archive");
    fs::write(format!("{package}/forms.yaml"), b"\xa4\xa4\xa4\xe5").unwrap();
    assert_has(&gsp(&["lint", &package]).failed(), "forms.yaml is not UTF-8");
    assert_eq!(gsp(&["render", &package, "--set", "replicas"]).code, 2);
}

#[test]
fn pack_warns_of_a_template_too_large_for_client_side_apply() {
    let (_folder, package) = starter();
    fs::write(format!("{package}/data.txt"), "line\n".repeat(60_000)).unwrap();
    assert_has(&gsp(&["pack", &package]).stderr, "--server-side");
}

#[test]
fn a_failing_case_shows_a_diff_and_update_rewrites_only_its_objects() {
    let (_folder, package) = starter();
    assert_has(&gsp(&["test", &package]).ok(), "2 passed, 0 failed");
    edit(&package, "site.yaml", "replicas: {{ replicas }}", "replicas: 1");
    edit(&package, "site.yaml", "max: 5", "max: 9");
    let failures = gsp(&["test", &package]).failed();
    for part in ["site.test.yaml:2: ", "-  replicas: 2\n+  replicas: 1", "it was not refused with \"must be 0 to 5\""] {
        assert_has(&failures, part);
    }

    let (file, kept) = (format!("{package}/site.test.yaml"), "\r\n# 備註\r\nabsent: [Secret/a]\r\n---\r\nname: b\r\n");
    fs::write(&file, format!("\u{FEFF}name: 全部\r\nobjects:\r\n- old: 1\r\n{kept}objects:")).unwrap();
    assert_has(&gsp(&["test", &package]).failed(), "+- apiVersion: v1");
    assert_has(&gsp(&["test", "--update", &package]).ok(), "Updated");
    assert_has(&fs::read_to_string(&file).unwrap(), kept);
    assert_has(&gsp(&["test", &package]).ok(), "2 passed");

    for (case, fault) in [
        ("name: a", "either `refused`"),
        ("{name: a, contain: []}", "unknown field `contain`"),
        ("{name: a, site: {spec: {paramters: {}}}, refused: a}", "did you mean `parameters`?"),
        ("{name: a, absent: [deployment/example]}", "is not absent"),
        ("{name: a, refused: ''}", "needs some words"),
        ("", "has no case"),
    ] {
        fs::write(&file, case).unwrap();
        assert_has(&gsp(&["test", &package]).failed(), fault);
    }
}

#[test]
fn pack_writes_the_settings_and_leaves_them_and_the_cases_out_of_the_files() {
    let (_folder, package) = starter();
    edit(&package, "gsptemplate.yaml", "# rollout", "rollout");
    let manifest = gsp(&["pack", &package]).ok();
    assert_has(&manifest, "\n  rollout:\n    strategy: OnRestart");
    assert!(!manifest.contains("gsptemplate.yaml") && !manifest.contains("test.yaml"), "{manifest}");
    fs::write(format!("{package}.yaml"), format!("{manifest}namespaceSelector: {{}}\n")).unwrap();
    assert_has(&gsp(&["lint", "--strict", &format!("{package}.yaml")]).failed(), "it belongs under `spec`");
    edit(&package, "gsptemplate.yaml", "rollout:", "rolout:");
    assert_has(&gsp(&["pack", &package]).failed(), "gsptemplate.yaml:6: there is no field `rolout`");
}

#[test]
fn new_from_manifests_renames_references_keeps_braces_and_says_what_it_could_not_do() {
    const MANIFESTS: &str = r#"
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Service, metadata: {name: shop-db, namespace: prod}, spec: {clusterIP: 10.0.0.1, selector: {app: shop}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, data: {page: "{{ a }} {% b %} {#", user: shop, flag: "no", mode: "0644"}}
---
apiVersion: v1
kind: Pod
metadata: {name: shop, labels: {app: shop}}
spec:
  containers:
    - {name: shop, image: "shop:1", env: [{name: URL, value: "pg://shop-db:1@shop-db.prod.svc:5432/x,shop-db.other.svc"}], envFrom: [configMapRef: {name: fixed}]}
    - {name: side-car, image: "proxy:2", args: [shop-db], readinessProbe: {tcpSocket: {port: shop-db}}}
"#;
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("shop").to_str().unwrap().to_owned();
    let made = run(Command::new(GSP).args(["new", &package, "--from", "-"]), MANIFESTS);
    for note in ["Namespace/shop is left out", "ConfigMap/fixed keeps its name", "still has `shop` in data.user"] {
        assert_has(&made.stderr, note);
    }
    made.ok();
    gsp(&["lint", "--strict", &package]).ok();
    gsp(&["test", &package]).ok();
    let list = gsp(&["render", &package, "--set", "site_name=b", "--set", "image_side_car=proxy:3", "-o", "json"]).ok();
    let objects = &serde_json::from_str::<Value>(&list).unwrap()["items"];
    assert_eq!(objects[0]["spec"], serde_json::json!({"selector": {"app": "b"}}));
    assert_eq!(
        objects[1]["data"],
        serde_json::json!({"page": "{{ a }} {% b %} {#", "user": "shop", "flag": "no", "mode": "0644"})
    );
    let [main, side] = [0, 1].map(|at| &objects[2]["spec"]["containers"][at]);
    assert_eq!(
        [&main["name"], &main["image"], &main["env"][0]["value"]],
        ["shop", "shop:1", "pg://shop-db:1@b-db.default.svc:5432/x,shop-db.other.svc"]
    );
    assert_eq!(
        [&side["image"], &side["args"][0], &side["readinessProbe"]["tcpSocket"]["port"]],
        ["proxy:3", "b-db", "shop-db"]
    );
}

/// The objects of the Site `ann`, from a package that is made of these manifests and passes its checks.
fn converted(manifests: &str, values: &[&str]) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("store").to_str().unwrap().to_owned();
    run(Command::new(GSP).args(["new", &package, "--from", "-"]), manifests).ok();
    gsp(&["lint", "--strict", &package]).ok();
    gsp(&["test", &package]).ok();
    let list = gsp(&[&["render", &package, "--set", "site_name=ann", "-o", "json"], values].concat()).ok();
    let files = fs::read_dir(&package).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    (serde_json::from_str::<Value>(&list).unwrap()["items"].take(), files.collect())
}

#[test]
fn a_converted_chart_holds_no_password_and_its_parts_agree_on_each() {
    const MANIFESTS: &str = r#"
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Secret
    metadata: {name: store, annotations: {helm.sh/hook: pre-install}}
    data: {admin-password: aHVudGVyMjI=, signing-key: /////w==}
    stringData: {username: admin, url: "postgres://admin:hunter22@store:5432/store", tls.key: "-----BEGIN PRIVATE KEY-----\nMIIB\n"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: store}, data: {app.ini: "user = admin\npassword = hunter22\n", run: "login hunter22 existingSecret=store"}}
---
apiVersion: v1
kind: Pod
metadata: {name: store}
spec:
  containers:
    - name: main
      image: app
      env: [{name: CACHE_PASSWORD, value: sesame}, {name: ALLOW_EMPTY_PASSWORD, value: "no"}, {name: EXISTING_SECRET, value: store}]
      args: [--requirepass, sesame]
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: store}, spec: {podSelector: {matchLabels: {app: store}}, ingress: [{ports: [{port: 1}]}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: store-more}, stringData: {settings: "password: sesame\nhook: https://chat.example/x7Kq29LmPw4Zr\n"}}
"#;
    let values = ["admin_password=one", "cache_password=two", "tls_key=three", "signing_key=Zm91cg==", "settings=five"];
    let (objects, files) = converted(MANIFESTS, &values.map(|value| ["--set", value]).concat());
    for secret in ["hunter22", "aHVudGVyMjI", "sesame", "MIIB", "/////w", "x7Kq29"] {
        assert!(!files.contains(secret), "{secret} in {files}");
    }
    assert_eq!(files.matches("label: generated_secret").count(), 2);
    let decoded = |key: &str| {
        String::from_utf8(BASE64_STANDARD.decode(objects[0]["data"][key].as_str().unwrap()).unwrap()).unwrap()
    };
    assert_eq!(
        ["admin-password", "username", "url", "tls.key", "signing-key"].map(decoded),
        ["one", "admin", "postgres://admin:one@store:5432/store", "three", "four"]
    );
    assert_eq!(objects[1]["data"]["app.ini"], "user = admin\npassword = one\n");
    assert_eq!(objects[1]["data"]["run"], "login one existingSecret=ann");
    assert_eq!(objects[2]["spec"]["containers"][0]["args"][1], "two");
    assert_eq!(objects[3]["spec"]["ingress"], serde_json::json!([]));
    assert_eq!([0, 1, 2].map(|at| &objects[2]["spec"]["containers"][0]["env"][at]["value"]), ["two", "no", "ann"]);
}

#[test]
fn a_converted_chart_calls_its_own_sites_hosts() {
    const MANIFESTS: &str = r#"
{apiVersion: v1, kind: Service, metadata: {name: store}, spec: {selector: {app: store}, ports: [{port: 1}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: store-peers}, spec: {selector: {app: store}, ports: [{port: 1}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: store}, stringData: {host: store, secret-key: sixteen-letters1}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: main
          image: app
          args: [store, --host=store, --server, store, --user, store, "store-0.store-peers.default.svc", store-1.store]
          env: [{name: SERVER_HOST, value: store}, {name: DB_NAME, value: store}, {name: PEER, value: "http://store-0.store-peers:1"}]
"#;
    let (objects, _) = converted(MANIFESTS, &["--set", "project_name=lab"]);
    assert_eq!(objects[2]["data"]["host"], BASE64_STANDARD.encode("ann"));
    assert_eq!(objects[2]["data"]["secret-key"], BASE64_STANDARD.encode("generated-by-the"));
    let container = &objects[3]["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        container["args"],
        serde_json::json!([
            "store",
            "--host=ann",
            "--server",
            "ann",
            "--user",
            "store",
            "ann-0.ann-peers.lab.svc",
            "ann-1.ann"
        ])
    );
    assert_eq!([0, 1, 2].map(|at| &container["env"][at]["value"]), ["ann", "store", "http://ann-0.ann-peers:1"]);
}

#[test]
fn emptying_a_folder_follows_no_link_and_passes_read_only_folders() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "mkdir -p home/go/cache course; touch home/.profile home/go/cache/a course/data; ln -s ../course home/project
        ln -s ../../../course home/go/cache/link; chmod a-w home/go home/go/cache
        {GSP} empty-folder home; find . | sort"
    );
    let left = run(Command::new("sh").args(["-ec", &script]).current_dir(folder.path()), "").ok();
    assert_eq!(left, ".\n./course\n./course/data\n./home\n");
}

#[test]
fn simulate_meets_a_reservation_in_the_traces_own_seconds_and_names_a_bad_row() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, class] = ["trace.csv", "class.yaml"].map(|name| folder.path().join(name).display().to_string());
    let rows = "id,project,owner,submit,duration,gpus,limit\nwhole,lab,ada,0,9000,4,9000\nnb,course,bo,3600,60,2,60\n";
    std::fs::write(&trace, rows).unwrap();
    let spec = "{project: course, pool: a, gpus: 2, from: '2027-02-22T00:00:00Z', schedule: {start: '0 1 * * 1', stop: '0 2 * * 1'}}";
    std::fs::write(&class, format!("{{kind: GspReservation, metadata: {{name: class}}, spec: {spec}}}")).unwrap();
    let simulate = |rest: &[&str]| gsp(&[&["simulate", &trace, "--gpus", "4", "-f", &class], rest].concat());
    assert_eq!(simulate(&["-o", "csv"]).ok(), "id,start,expected,interruptions\nwhole,5400,5400,0\nnb,3600,3600,0\n");
    assert_eq!(simulate(&["-o", "csv", "--interruptible"]).ok().lines().nth(1), Some("whole,0,0,1"));
    assert!(simulate(&["--interruptible"]).ok().split_whitespace().rev().take(4).eq(["0", "1", "1", "class"]));
    std::fs::write(&trace, format!("{rows}bad,lab,ada,soon,1,1,1\n")).unwrap();
    assert!(simulate(&[]).failed().contains("row 4: submit is \"soon\""));
}
