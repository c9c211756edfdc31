//! Any roster is read or refused, and the names that it gives are valid and differ.
#![no_main]

use std::collections::HashSet;

use gsp_operator::internals::read_roster;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let files = [
        ("metadata.yaml", "{version: 1, container_type: docker, goc_template_version: 2}"),
        ("site.yaml", "parameters: {size: {type: number}}\nresources: []"),
    ];
    let names = read_roster(&files.map(|(name, text)| (name.to_owned(), text.to_owned())).into(), text);
    assert!(names.is_some() || text != "name\na\n");
    let mut seen = HashSet::new();
    for name in names.iter().flatten() {
        let is_valid = name.len() <= 63 && name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        assert!(is_valid && seen.insert(name), "{name}");
    }
});
