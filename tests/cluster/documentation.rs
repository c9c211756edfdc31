//! Runs every example, and every code block of the README and the docs.

use std::{fs, path::Path};

use crate::{
    common::{ROOT, gsp},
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
        project.edit(
            "Namespace",
            &project.name,
            json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
        );
        project.shell(&format!("gsp pack {example}/package | kubectl apply -f - -f {example}")).ok();
        let name = project.list("Site")[0]["metadata"]["name"].as_str().unwrap().to_owned();
        if example.ends_with("training") {
            project.wait("Site", &name, |site| {
                project.set_pods(&json!({"phase": "Succeeded"})) == 0 && site["status"]["phase"] == "Completed"
            });
        }
        project.ready(&name);
    }
}

#[test]
fn the_demo_ends_with_a_ready_site() {
    let project = Project::alone();
    let folder = tempfile::tempdir().unwrap();
    let demo = format!(
        "export DEMO_DIR={}; trap 'hack/demo.sh stop' EXIT; hack/demo.sh start \"$(command -v gsp)\"",
        folder.path().display()
    );
    let output = project
        .shell(&format!(
            "{demo}; source \"$DEMO_DIR/env\"; kubectl get site docs -o jsonpath='phase={{.status.phase}}'"
        ))
        .ok();
    for expected in ["a simulator marks pods", "make demo-stop", "phase=Ready"] {
        assert_has(&output, expected);
    }
}

/// The blocks of one page, in order, as one script. A `sh` block is run. A block whose first line is `# PATH` is
/// written there. Any other `yaml` block is applied. Each line of a `text` block must be in the output before it.
fn script_of(page: &str) -> String {
    let mut script = vec!["last=$(mktemp -p .)".to_owned()];
    for block in page.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let file = body.lines().next().and_then(|line| line.strip_prefix("# ")).filter(|path| !path.contains(' '));
        script.push(match (language, file) {
            ("yaml", Some(path)) => format!("mkdir -p \"$(dirname {path})\"; cat >{path} <<'BLOCK'\n{body}BLOCK"),
            ("yaml", None) => format!("kubectl apply -f - <<'BLOCK'\n{body}BLOCK"),
            ("sh", _) => format!("bash -euo pipefail >\"$last\" 2>&1 <<'BLOCK' || {{ cat \"$last\" >&2; exit 1; }}\n{body}BLOCK"),
            ("text", _) => format!("while read -r line; do grep -qF -- \"$line\" \"$last\" || {{ echo \"no $line in\"; cat \"$last\"; exit 1; }} >&2; done <<'BLOCK'\n{body}BLOCK"),
            // `make` targets are what runs these tests, and a diagram is no example.
            ("console" | "mermaid", _) => continue,
            _ => panic!("a block of {language:?} would not be tested"),
        });
    }
    script.join("\n")
}

#[test]
fn every_code_block_in_the_docs_runs() {
    let admin = Project::alone();
    for page in entries("docs").into_iter().chain(["README.md".to_owned()]) {
        let script = script_of(&fs::read_to_string(format!("{ROOT}/{page}")).unwrap());
        if script.lines().count() == 1 {
            continue;
        }
        let (project, folder) = (admin.neighbour(), tempfile::tempdir().unwrap());
        let prelude = format!(
            "cp -r {ROOT}/examples {ROOT}/deploy .; setsid {ROOT}/hack/simulate-node.sh >/dev/null 2>&1 & trap \"kill -- -$!\" EXIT"
        );
        let outcome = project.shell_in(folder.path().to_str().unwrap(), &format!("{prelude}\n{script}"));
        assert_eq!(outcome.code, 0, "{page}: {}", outcome.stderr);
    }
}
