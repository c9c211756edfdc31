//! The commands for members.

use std::{
    io::{Read, Write},
    process::{Command, Stdio},
    time::Duration,
};

use crate::{
    common::{GSP, gsp},
    harness::{manifests::*, *},
};

fn published() -> Project {
    let project = Project::new();
    let parameters =
        "size: {type: number, constraints: [range: {max: 3}]}, login: {label: pull_secret}, password: {hidden: true}";
    project.publish(
        parameters,
        &(config_map("m", "{{ size }} {{ login }} {{ password }}")
            + "outputs: {url: {value: 'http://{{ site_name }}'}}"),
    );
    project.add_login("registry.example", "a", "b");
    project
}

#[test]
fn create_asks_on_a_terminal_and_keeps_hidden_values_in_a_secret() {
    let project = published();
    let mut terminal = Command::new("script")
        .args([
            "--quiet",
            "--return",
            "--flush",
            "--command",
            &format!("timeout --foreground 60 {GSP} create {} a", project.name),
            "/dev/null",
        ])
        .envs([("KUBECONFIG", project.kubeconfig("").as_str()), ("TERM", "xterm")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
    for (prompt, answer) in
        [("size: ", "9\r"), ("must be at most 3", "2\r"), ("> ", "\r"), ("password: ", "hunter22\r"), ("http://a", "")]
    {
        let mut shown = Vec::new();
        while !shown.ends_with(prompt.as_bytes()) {
            let mut byte = [0];
            assert_eq!(screen.read(&mut byte).unwrap(), 1, "no {prompt:?} in {}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        // A prompt throws away what was typed before it was ready.
        std::thread::sleep(Duration::from_millis(300));
        drop(keys.write_all(answer.as_bytes()));
    }
    assert!(terminal.wait().unwrap().success());
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], "2 login hunter22");
    assert!(!project.get("Site", "a").to_string().contains("hunter22"));
    project.delete("Site", "a");
    project.wait_gone("Secret", "a-gsp-values");
}

#[test]
fn a_member_is_told_of_choices_that_they_may_not_list_and_of_each_sites_state() {
    let project = published();
    let as_ada =
        |arguments: &str| project.shell_as("ada", &format!("gsp {}", arguments.replace("TEMPLATE", &project.name)));
    let form = as_ada("form TEMPLATE");
    assert_has(&form.stderr, "you may not list the choices for `login`");
    assert_has(&form.ok(), "PARAMETER");
    assert_has(&as_ada("create TEMPLATE a --set size=9").failed(), "parameter `login` is required");
    assert_eq!(project.find("Site", "a"), None);

    let create = |name| {
        let values = "--set size=1 --set login=login --set password=hunter22";
        project.shell(&format!("gsp create {} {name} --owner ada {values}", project.name))
    };
    assert_has(&create("a").ok(), "http://a");
    assert_has(&create("b").failed(), "Conflict: ConfigMap/m already exists");
    assert_has(&as_ada("status a").ok(), "ConfigMap/m   Healthy");
    assert_has(&as_ada("status b").ok(), "belongs to Site/a");
    assert_has(&as_ada("list").ok(), "Conflict");
    assert!(!as_ada("status a -o json; gsp list -o json").ok().contains("hunter22"));
    assert_has(&as_ada("status c").failed(), "there is no Site \"c\"");
    assert_has(&as_ada("form TEMPLATEx").failed(), "did you mean");
    assert_has(&as_ada("list -n default").failed(), "cannot list resource \"sites\"");
}

#[test]
fn completions_know_the_commands() {
    assert_has(&gsp(&["completions", "bash"]).ok(), "--kubeconfig");
}

#[test]
fn a_time_that_cannot_be_read_is_refused_and_would_stop_no_watch() {
    let project = Project::alone();
    project.publish("", &config_map("m", "1"));
    project.site_of("ada", "a", json!({}));
    let patch = r#"--type json -p '[{"op": "replace", "path": "/metadata/managedFields/0/time", "value": "9999-12-31T23:59:59Z"},
        {"op": "add", "path": "/metadata/labels", "value": {"changed": "too"}}]'"#;
    assert_has(
        &project.shell_as("ada", &format!("kubectl patch site a {patch}")).failed(),
        "managedFields is out of range",
    );
    // No policy guards a template, and the same code reads both.
    assert_has(
        &project
            .shell(&format!("kubectl patch gsptemplate {} {patch} -o yaml --show-managed-fields", project.name))
            .ok(),
        "9999-12-31",
    );
    operator::start();
    project.site("b", json!({}));
    project.expect("b", "Conflict", true, "ConfigMap/m");
    project.delete("GspTemplate", &project.name);
}
