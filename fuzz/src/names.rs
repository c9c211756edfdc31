//! No token names another Secret than a token's, no relayed path leaves its API, and no listed file has a path for a name.
#![no_main]

use gsp_operator::internals::{read_ssh_names, record_of_token, relayed_to};
use http::Method;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(record) = record_of_token(text) {
        let id = record.strip_prefix("gsp-cli-").or(record.strip_prefix("gsp-app-")).unwrap();
        assert!(id.bytes().all(|byte| byte.is_ascii_alphanumeric()), "{record}");
    }
    for method in [Method::GET, Method::POST, Method::DELETE] {
        if let Some(project) = relayed_to(&method, text) {
            assert!(!text.contains("/.") && !text.contains(['%', '?', '#']) && text.contains(&project));
            assert!(method != Method::DELETE || !project.is_empty());
        }
    }
    assert!(read_ssh_names(text).iter().all(|name| !name.contains('/')));
});
