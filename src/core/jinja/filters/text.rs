//! Filters from text to text: encodings, digests and paths.

use base64::{Engine, prelude::BASE64_STANDARD};
use minijinja::{Environment, Error, State, Value, value::ValueKind};
use sha2::Digest;

use crate::core::jinja::{
    bounds::{self, refusal},
    print,
};

type Filter = fn(&str) -> Result<String, Error>;

pub fn install(env: &mut Environment<'static>) {
    let filters: [(_, Filter); 8] = [
        ("escape e forceescape", |text| Ok(escape_html(text))),
        ("b64encode b64enc", |text| Ok(BASE64_STANDARD.encode(text))),
        ("b64decode b64dec", decode_base64),
        ("sha256 sha256sum", |text| digest(text, "sha256")),
        ("sha1 checksum", |text| digest(text, "sha1")),
        ("quote", |text| Ok(format!("'{}'", text.replace('\'', r"'\''")))),
        ("basename", |text| Ok(split_path(text).1.to_owned())),
        ("dirname", |text| Ok(split_path(text).0.to_owned())),
    ];
    for (names, filter) in filters {
        for name in names.split(' ') {
            env.add_filter(name, move |state: &State, value: &Value| filter(&print::text(state, value)?));
        }
    }
    env.add_filter("hash", |state: &State, value: &Value, kind: Option<&str>| {
        digest(&print::text(state, value)?, kind.unwrap_or("sha1"))
    });
    env.add_filter("splitext", |state: &State, value: &Value| print::text(state, value).map(|path| splitext(&path)));
    env.add_filter("path_join", path_join);
}

fn escape_html(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")]
        .iter()
        .fold(text.to_owned(), |text, (from, to)| text.replace(*from, to))
}

fn decode_base64(text: &str) -> Result<String, Error> {
    let bytes = BASE64_STANDARD.decode(text.trim()).map_err(|_| refusal("b64decode: the value is not base64"))?;
    String::from_utf8(bytes).map_err(|_| refusal("b64decode: the result is not UTF-8 text"))
}

fn digest(text: &str, kind: &str) -> Result<String, Error> {
    Ok(match kind {
        "sha1" => hex::encode(sha1::Sha1::digest(text)),
        "sha256" => hex::encode(sha2::Sha256::digest(text)),
        "sha512" => hex::encode(sha2::Sha512::digest(text)),
        _ => return Err(refusal(format!("hash: there is no {kind}; use sha1, sha256 or sha512"))),
    })
}

/// As Python's `os.path.split`. Rust's paths would drop a last slash.
fn split_path(path: &str) -> (&str, &str) {
    let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    (Some(folder.trim_end_matches('/')).filter(|rest| !rest.is_empty()).unwrap_or(folder), file)
}

fn splitext(path: &str) -> Vec<String> {
    let file = split_path(path).1.trim_start_matches('.');
    let (stem, ending) = path.split_at(path.len() - file.rfind('.').map_or(0, |dot| file.len() - dot));
    vec![stem.to_owned(), ending.to_owned()]
}

fn path_join(state: &State, parts: &Value) -> Result<String, Error> {
    if parts.kind() == ValueKind::String {
        return print::text(state, parts);
    }
    bounds::check(state, parts)?;
    parts.try_iter()?.try_fold(String::new(), |path, part| {
        Ok(match print::text(state, &part)? {
            absolute if absolute.starts_with('/') => absolute,
            part if path.is_empty() || path.ends_with('/') => path + &part,
            part => path + "/" + &part,
        })
    })
}
