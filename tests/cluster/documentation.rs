//! Runs every example, and every code block of the README and the docs.

use std::{fs, path::Path};

use crate::{
    common::{ROOT, gsp, pages},
    harness::*,
};

fn entries(folder: &str) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(format!("{ROOT}/{folder}"))
        .unwrap()
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
        .collect();
    names.sort();
    names
}

#[test]
fn every_example_is_clean_and_gives_a_ready_site() {
    let admin = Project::alone();
    admin.shell("kubectl apply -f examples/platform.yaml").ok();
    let examples: Vec<_> = entries("examples").into_iter().filter(|path| Path::new(ROOT).join(path).is_dir()).collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let project = admin.neighbour();
        gsp(&["lint", "--strict", &format!("{example}/package")]).ok();
        gsp(&["test", &format!("{example}/package")]).ok();
        project.edit(
            "Namespace",
            &project.name,
            json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
        );
        project.shell(&format!("gsp pack {example}/package | kubectl apply -f -")).ok();
        let owned = "sed '/^  owner:/,+1d; s/^spec:/&\\n  owner: {username: ada}/'";
        let apply = |file| project.as_member(&format!("{owned} {example}/{file} | kubectl apply -f -"));
        apply("site.yaml");
        let name = project.list("Site").last().unwrap()["metadata"]["name"].as_str().unwrap().to_owned();
        // `make test-openstack` takes it further.
        if example.ends_with("virtual-machine") {
            project.expect(&name, "ReferenceNotFound", false, "GspPlatform/default has no spec.openstack");
            project.delete("Site", &name);
            project.wait_gone("Site", &name);
            continue;
        }
        // `make test-kinds` takes it further.
        if example.ends_with("ray-job") {
            project.expect(&name, "ApplyFailed", false, "install its CustomResourceDefinition");
            project.delete("Site", &name);
            continue;
        }
        if example.ends_with("training") || example.ends_with("/job") {
            project.wait("Site", &name, |site| {
                project.set_pods(&json!({"phase": "Succeeded"})) == 0 && site["status"]["phase"] == "Completed"
            });
        }
        project.ready(&name);
        if example.ends_with("web-server") {
            project.shell(&format!("kubectl apply -f {example}/with-mounts/project.yaml")).ok();
            apply("with-mounts/site.yaml");
            project.ready(&name);
        }
    }
}

#[test]
fn the_demo_ends_with_a_ready_site() {
    let project = Project::alone();
    let folder = tempfile::tempdir().unwrap();
    let demo = format!(
        "export DEMO_DIR={}; trap 'hack/demo.sh stop' EXIT; hack/demo.sh start \"$(command -v gsp)\" | tee \"$DEMO_DIR/said\"",
        folder.path().display()
    );
    let output = project
        .shell(&format!(
            "{demo}; source \"$DEMO_DIR/env\"; kubectl get site docs -o jsonpath='phase={{.status.phase}}'
            curl -sSL --noproxy '*' -b '' \"$(grep -o 'http://127[^ ]*' \"$DEMO_DIR/said\")\""
        ))
        .ok();
    for expected in [
        "a simulator marks pods",
        "make demo-stop",
        "phase=Ready",
        "GPUs are held for it",
        "href=\"/projects/default/sites/docs\"",
    ] {
        assert_has(&output, expected);
    }
}

#[test]
fn every_code_block_in_the_docs_runs() {
    let admin = Project::alone();
    let is_page = |path: &String| Path::new(path).extension().is_some_and(|extension| extension == "md");
    let within = |path: String| if Path::new(ROOT).join(&path).is_dir() { entries(&path) } else { vec![path] };
    for page in entries("docs").into_iter().flat_map(within).filter(is_page).chain(["README.md".to_owned()]) {
        let script = pages::script_of(&page);
        if script.lines().count() == 1
            || pages::NEED_A_NODE.contains(&page.as_str())
            || pages::NEED_GPUS.contains(&page.as_str())
            || page == pages::NEEDS_A_CLOUD
        {
            continue;
        }
        let (project, folder) = (admin.neighbour(), tempfile::tempdir().unwrap());
        let api = format!("{}/api/v1/projects/{}", *portal::PORTAL, project.name);
        let token = project.person("reader", "gsp-member").token;
        let prelude = format!(
            "export API={api} TOKEN={token} no_proxy='*'; cp -r {ROOT}/examples {ROOT}/charts .; setsid {ROOT}/hack/simulate-node.sh >/dev/null 2>&1 & trap \"kill -- -$!\" EXIT"
        );
        let outcome = project.shell_in(folder.path().to_str().unwrap(), &format!("{prelude}\n{script}"));
        assert_eq!(outcome.code, 0, "{page}: {}", outcome.stderr);
    }
}

#[test]
fn troubleshooting_has_a_cure_for_every_reason() {
    let read = |path: &str| fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    let (source, page) = (read("src/core/api/fault.rs"), read("docs/member/troubleshooting.md"));
    let reasons = source.split_once("pub enum Reason {").unwrap().1.split_once('}').unwrap().0;
    for reason in reasons.split_terminator(',').map(str::trim).filter(|reason| !reason.is_empty()) {
        assert_has(&page, &format!("| `{reason}` |"));
    }
}
