//! Finds passwords in manifests. One that a package spells out is the same in every Site, and every member can read it.

use std::{ops::Range, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex_automata::meta::Regex;

use super::samples::Samples;
use crate::core::api::{Diagnostic, Json, Place, items_of, text_of};
use crate::core::jinja::line_at;
use crate::core::package::Package;
use crate::core::render::Rendered;

const NAME: &str = concat!(
    r"(?:password|passwd|passphrase|(?:(?-u:\b)|_)(?:pass|pwd|salt)|requirepass|masterauth|cli_auth|secret|token|erlang[-_]?cookie",
    r"|(?:secret|api|auth|access|encryption|signing|master|app)[-_.]?key(?:[-_]base)?)"
);
const VALUE: &str = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`,;&-][^\s"'`,;&]*))"#;

/// Whether a variable or a Secret's key of this name holds a password.
pub fn names_a_password(name: &str) -> bool {
    static ENDING: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("(?i){NAME}$")).ok());
    ENDING.as_ref().is_some_and(|ending| ending.is_match(name))
}

/// Not a switch, a file, or a reference to a variable.
pub fn may_be_a_password(value: &str) -> bool {
    let is_switch = ["", "true", "false", "yes", "no", "on", "off", "null", "0", "1"].contains(&&*value.to_lowercase());
    !is_switch
        && !value.starts_with(['/', '$', '{', '%', '<', '|', '>'])
        && !value.starts_with("--")
        && !value.contains('\n')
        && !value.contains("://")
}

/// The passwords inside a URL, a command line or a file of settings, in order.
pub fn passwords_in(text: &str) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let forms = [
            r"://[^\s:/@]*:([^\s/@]+)@".to_owned(),
            format!(r"{NAME}[ \t]*=[ \t]*{VALUE}"),
            format!(r"^[ \t-]*[\w.-]*?{NAME}:[ \t]+{VALUE}[ \t\r]*$"),
            format!(r#"{NAME}": ?"([^"\n]+)""#),
            format!(r"(?:^[ \t]*(?:requirepass|masterauth)|--[\w-]*?{NAME})[ \t]+{VALUE}"),
            r"(?:password|identified by)[ \t]+'([^'\n]+)'".to_owned(),
        ];
        Regex::new(&format!("(?im){}", forms.join("|"))).ok()
    });
    let found = PATTERN.iter().flat_map(|pattern| pattern.captures_iter(text));
    let found = found.filter_map(|groups| groups.iter().skip(1).flatten().next()).map(|span| span.range());
    // A call or an index is a program that fetches the password.
    found.filter(|at| may_be_a_password(&text[at.clone()]) && !text[at.clone()].contains(['(', '['])).collect()
}

/// Whether the next argument is a password.
pub fn is_password_flag(argument: &Json) -> bool {
    argument.as_str().is_some_and(|flag| flag.starts_with("--") && names_a_password(flag))
}

/// A Secret's values by their keys. One that is not text stays as it is encoded.
pub fn values_of(secret: &Json) -> Vec<(String, Result<String, String>)> {
    let values =
        |field: &str| secret[field].as_object().into_iter().flatten().map(|(key, it)| (key.clone(), text_of(it)));
    let decoded = |text: String| {
        let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
        bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).ok_or(text)
    };
    let plain = values("stringData").map(|(key, text)| (key, Ok(text)));
    values("data").map(|(key, text)| (key, decoded(text))).chain(plain).collect()
}

fn add_passwords(name: &str, value: &Json, found: &mut Vec<String>) {
    match value {
        Json::String(text) if text.contains("PRIVATE KEY-----") => found.push(text.clone()),
        Json::String(text) if names_a_password(name) && may_be_a_password(text) => found.push(text.clone()),
        Json::String(text) => found.extend(passwords_in(text).into_iter().map(|range| text[range].to_owned())),
        Json::Object(fields) => {
            for (key, inner) in fields {
                let is_variable = name == "env" && key == "value";
                let name = if is_variable { text_of(&value["name"]) } else { key.clone() };
                // A field that is called `secret` names one.
                add_passwords(
                    if inner.is_string() && !is_variable && key.ends_with("ecret") { "" } else { &name },
                    inner,
                    found,
                );
            }
        }
        _ => {
            let mut follows_flag = false;
            for item in items_of(value) {
                add_passwords(if follows_flag { "password" } else { name }, item, found);
                follows_flag = is_password_flag(item);
            }
        }
    }
}

pub(super) fn constants(package: &Package, rendered: &Rendered, samples: &Samples) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for object in &rendered.objects {
        let mut found = Vec::new();
        if object.id.group_kind() == ("", "Secret") {
            for (key, text) in values_of(&object.body).into_iter().filter_map(|(key, it)| Some((key, it.ok()?))) {
                add_passwords(&key, &text.into(), &mut found);
            }
        } else {
            add_passwords("", &object.body, &mut found);
        }
        found.retain(|it| !samples.has_guessed(it) && rendered.objects.iter().all(|object| object.id.name != *it));
        findings.extend(found.iter().filter_map(|password| place_of(package, password)).map(|place| {
            place.warning(format!(
                "a constant password in a {}: every Site has it, and every member can read it; use a parameter with `label: generated_secret`",
                object.id.kind
            ))
        }));
    }
    findings
}

/// Where the package has it as a whole word, plain or encoded.
fn place_of(package: &Package, password: &str) -> Option<Place> {
    let line = password.lines().find(|line| !line.starts_with("-----"))?;
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    package.files.iter().find_map(|(file, text)| {
        let find = |word: &str| {
            let is_whole =
                |at: &usize| !text[..*at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word);
            text.match_indices(word).map(|(at, _)| at).find(is_whole)
        };
        Some(Place::new(file, line_at(text, find(&BASE64_STANDARD.encode(password)).or_else(|| find(line))?)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_known_by_its_name() {
        for name in
            ["admin-password", "DB_PASS", "adminPassword", "SECRET_KEY_BASE", "jwt-secret", "HF_TOKEN", "api-key"]
        {
            assert!(names_a_password(name), "{name}");
        }
        for name in ["PASSWORD_FILE", "username", "TOKEN_TTL", "bypass", "key", "SECRET_NAME"] {
            assert!(!names_a_password(name), "{name}");
        }
    }

    #[test]
    fn passwords_are_found_inside_other_text() {
        for (text, expected) in [
            ("postgres://app:s3cret@db:5432/app", &["s3cret"][..]),
            ("redis://:s3cret@cache", &["s3cret"]),
            ("--password=one --user=app", &["one"]),
            ("user = app\r\npassword = \"one\"\r\napi_key: two\r\n", &["one", "two"]),
            (r#"{"password":"one"}"#, &["one"]),
            ("requirepass one\nmasterauth two", &["one", "two"]),
            ("run --password one --token --verbose", &["one"]),
            ("CREATE USER a PASSWORD 'one';", &["one"]),
            ("  password: \"my pass; phrase\"\n  auth_key: two", &["my pass; phrase", "two"]),
            ("echo Missing password: please set one", &[]),
            ("password=$(PASSWORD) token: /run/token secret = os.environ['A'] http://db:80/a@b", &[]),
        ] {
            assert_eq!(passwords_in(text).into_iter().map(|range| &text[range]).collect::<Vec<_>>(), expected);
        }
    }
}
