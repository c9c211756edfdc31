//! Whatever headers a visitor or a member's app sends, the app neither gets nor sets a cookie of the portal's.
#![no_main]

use gsp_operator::internals::{from_app, to_app};
use http::{HeaderMap, HeaderName, HeaderValue};

fn is_ours(cookie: &[u8]) -> bool {
    cookie.trim_ascii().starts_with(b"__Host-gsp-")
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let header = |line: &[u8]| {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
        Some((HeaderName::from_bytes(name).ok()?, HeaderValue::from_bytes(&value[1..]).ok()?))
    };
    let mut request: HeaderMap = bytes.split(|&byte| byte == b'\n').filter_map(header).collect();
    let mut response = request.clone();
    to_app(&mut request);
    from_app(&mut response);
    assert!(!request.get_all("cookie").iter().flat_map(|line| line.as_bytes().split(|&it| it == b';')).any(is_ours));
    assert!(!response.get_all("set-cookie").iter().any(|line| is_ours(line.as_bytes())));
});
