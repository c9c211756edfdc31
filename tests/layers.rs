//! Imports point down, as `docs/contributor/architecture.md` draws them.

use std::{fs, path::Path};

/// Lowest first. A module may import those before it.
const LAYERS: [&str; 20] = [
    "core/api",
    "core/jinja",
    "core/params",
    "core/package",
    "core/kinds",
    "core/render",
    "core/lint",
    "core/domain",
    "scheduler",
    "cluster/metrics",
    "cluster/runtime",
    "cluster/sources",
    "cluster/apply",
    "cluster/inputs",
    "operator/backend",
    "client",
    "service",
    "portal",
    "operator",
    "cli",
];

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

/// The layer of each path that follows `crate::`.
fn imports(text: &str) -> Vec<&'static str> {
    let layer = |path: &str| {
        let found = LAYERS.into_iter().find(|layer| path.starts_with(&layer.replace('/', "::")));
        found.unwrap_or_else(|| panic!("name one layer after each `crate::`, not: {}", path.lines().next().unwrap()))
    };
    text.split("crate::").skip(1).map(layer).collect()
}

#[test]
fn a_module_imports_only_those_below_it() {
    assert_eq!(imports("use crate::core::api::{b, c};\nlet x = crate::client::f();"), ["core/api", "client"]);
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
    for (file, text) in ["core", "scheduler"].into_iter().flat_map(module) {
        for word in ["Client", "::now()", "async fn", "tokio::"] {
            assert!(!text.contains(word), "{file} uses {word}");
        }
    }
}

#[test]
fn the_service_has_no_http_and_the_portals_chinese_is_in_one_folder() {
    for (file, text) in module("service") {
        assert!(!["axum", "StatusCode", "http::"].iter().any(|word| text.contains(word)), "{file}");
    }
    for (file, text) in ["service", "client", "portal"].into_iter().flat_map(module) {
        assert!(file.contains("portal/words") || !text.contains(|c| ('一'..='鿿').contains(&c)), "{file}");
    }
}
