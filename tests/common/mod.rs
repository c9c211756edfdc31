//! Runs `gsp` as a user would.

#[allow(dead_code, reason = "not every test target runs pages")]
pub mod pages;

use std::{
    io::Write,
    process::{Command, Stdio},
};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const GSP: &str = env!("CARGO_BIN_EXE_gsp");

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.code, 1, "{self:#?}");
        self.stderr
    }
}

pub fn run(command: &mut Command, input: &str) -> Outcome {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Runs in the checkout, and never against the user's own cluster.
pub fn gsp(arguments: &[&str]) -> Outcome {
    run(
        Command::new(GSP)
            .args(arguments)
            .current_dir(ROOT)
            .envs([("KUBECONFIG", "/nonexistent"), ("GSP_CONFIG_DIR", "/nonexistent")]),
        "",
    )
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
