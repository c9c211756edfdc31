//! Imports point down, as `docs/architecture.md` draws them.

use std::{fs, path::Path};

/// Lowest first. A module may import those before it.
const LAYERS: [&str; 22] = [
    "api",
    "metrics",
    "jinja",
    "params",
    "package",
    "kinds",
    "render",
    "lint",
    "domain",
    "scheduler",
    "runtime",
    "sources",
    "apply",
    "inputs",
    "backend",
    "member",
    "preview",
    "portal",
    "admission",
    "controller",
    "cli",
    "internals",
];
const PURE: [&str; 8] = ["api", "jinja", "params", "package", "kinds", "render", "lint", "domain"];

/// Each file of the module, with its text up to its tests.
fn sources(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let name = path.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display().to_string();
    let is_source = path.extension().is_some_and(|extension| extension == "rs") && !name.contains("tests");
    let text = is_source.then(|| fs::read_to_string(path).unwrap());
    text.map(|text| (name, text.split("#[cfg(test)]").next().unwrap().to_owned())).into_iter().collect()
}

fn module(name: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(name);
    sources(&if folder.is_dir() { folder } else { folder.with_extension("rs") })
}

/// The first name of each path that follows `crate::`, those in braces too.
fn imports(text: &str) -> Vec<&str> {
    let first_name = |path| str::trim_start(path).split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut names = Vec::new();
    for path in text.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_name(&path[at + 1..])),
                _ => {}
            }
        }
        names.push(first_name(path));
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn a_module_imports_only_those_below_it() {
    assert_eq!(imports("use crate::{a::{b, c}, d};\nlet x = crate::e::f();"), ["a", "d", "e"]);
    for (height, layer) in LAYERS.iter().enumerate() {
        for (file, text) in module(layer) {
            for import in imports(&text) {
                assert!(LAYERS[..=height].contains(&import), "{file} imports {import}");
            }
        }
    }
}

#[test]
fn the_pure_modules_have_no_client_clock_or_async() {
    for (file, text) in PURE.into_iter().flat_map(module) {
        for word in ["Client", "::now()", "async fn", "tokio::"] {
            assert!(!text.contains(word), "{file} uses {word}");
        }
    }
}
