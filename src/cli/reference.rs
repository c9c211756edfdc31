//! Writes the references of the commands and the kinds from the code, and fails while those in `docs/` are stale.

use std::{fmt::Write, fs};

use clap::{Arg, Command, CommandFactory};

use super::Arguments;
use crate::core::api::{self, Json};

fn argument(it: &Arg) -> String {
    let values =
        it.get_possible_values().into_iter().map(|value| value.get_name().to_owned()).collect::<Vec<_>>().join("|");
    let name = it.get_value_names().and_then(<[_]>::first).map(ToString::to_string).unwrap_or_default();
    let value =
        if it.get_action().takes_values() { if values.is_empty() { name } else { values } } else { String::new() };
    let flags = it
        .get_short()
        .map(|short| format!("-{short}"))
        .into_iter()
        .chain(it.get_long().map(|long| format!("--{long}")));
    let usage = [flags.collect::<Vec<_>>().join("/"), value]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("=");
    let default = it.get_default_values().first().filter(|_| it.get_action().takes_values());
    let default = default.map(|value| format!(" [default: {}]", value.display())).unwrap_or_default();
    let help = it.get_help().map(|help| format!(": {help}")).unwrap_or_default();
    format!("- `{usage}`{help}{default}\n").replace("[default:", "\\[default:")
}

/// An argument is explained where it first occurs. `seen` has those so far.
fn command(path: &str, it: &Command, seen: &mut Vec<String>, page: &mut String) {
    let (mut new, mut known) = (String::new(), Vec::new());
    for line in it
        .get_arguments()
        .filter(|it| !it.is_hide_set() && it.get_id() != "help" && it.get_help_heading() != Some("Cluster"))
        .map(argument)
    {
        if seen.contains(&line) {
            known.push(format!("`{}`", line.split('`').nth(1).unwrap()));
        } else {
            new += &line;
            seen.push(line);
        }
    }
    let known = if known.is_empty() { String::new() } else { format!("- As above: {}\n", known.join(", ")) };
    let list = if new.is_empty() && known.is_empty() { String::new() } else { format!("\n{new}{known}") };
    write!(page, "\n## {path}\n\n{}.\n{list}", it.get_about().unwrap()).unwrap();
    for inner in it.get_subcommands().filter(|it| it.get_name() != "help") {
        command(&format!("{path} {}", inner.get_name()), inner, seen, page);
    }
}

fn commands() -> String {
    let (mut gsp, mut seen) = (Arguments::command(), Vec::new());
    gsp.build();
    let mut page = "# Commands\n\n`make manifests` writes this page from the code. [Using the commands](cli.md) has what they share.\n".to_owned();
    for it in gsp.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help") {
        command(it.get_name(), it, &mut seen, &mut page);
    }
    page
}

fn fields(schema: &Json, indent: &str, depth: usize, page: &mut String) {
    let schema = if schema["type"] == "array" { &schema["items"] } else { schema };
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let Some(words) = field["description"].as_str() else { continue };
        writeln!(page, "{indent}- `{name}`: {}", words.replace('\n', " ").replace('<', "\\<")).unwrap();
        // Kubernetes describes its own selectors.
        if depth > 0
            && field["properties"]["matchLabels"].is_null()
            && field["items"]["properties"]["matchLabels"].is_null()
            && name != "tolerations"
        {
            fields(field, &format!("{indent}  "), depth - 1, page);
        }
    }
}

fn kinds() -> String {
    let mut page = "# Kinds\n\n`make manifests` writes this page from the code. All are in `gsp.io/v1alpha1`, and `kubectl explain` has their types.\n".to_owned();
    for crd in api::crds() {
        let (spec, kind) = (&crd["spec"], crd["spec"]["names"]["kind"].as_str().unwrap());
        let schema = &spec["versions"][0]["schema"]["openAPIV3Schema"];
        let scope = if spec["scope"] == "Cluster" { "Cluster-scoped." } else { "Namespaced." };
        write!(page, "\n## {kind}\n\n{} {scope}\n", schema["description"].as_str().unwrap().replace('\n', " "))
            .unwrap();
        // The operator writes these, and commands show them.
        if ["GspQueue", "GspUsage", "GspTemplateRevision"].contains(&kind) {
            continue;
        }
        for (part, depth) in [("spec", usize::MAX), ("status", 0)] {
            let mut list = String::new();
            fields(&schema["properties"][part], "", depth, &mut list);
            if !list.is_empty() {
                write!(page, "\n`{part}`:\n\n{list}").unwrap();
            }
        }
    }
    page
}

#[test]
fn the_references_are_current() {
    for (name, page) in [("commands", commands()), ("kinds", kinds())] {
        let path = format!("{}/docs/reference/{name}.md", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("WRITE_REFERENCES").is_some() {
            fs::write(&path, &page).unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap() == page, "{path} is stale; run: make manifests");
    }
}
