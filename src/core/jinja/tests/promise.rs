//! No value changes the YAML around it.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::json;

use super::{compiled, run};
use crate::core::api::Json;
use crate::core::jinja::typed;

type Expected = fn(&str) -> Json;

/// Each place where a value can stand, under the key `it`, and what must be read there.
const POSITIONS: &[(&str, Expected)] = &[
    ("it: {{ x }}", typed),
    ("it: a{{ x }}z", |x| json!(format!("a{x}z"))),
    ("it: a:{{ x }}#z", |x| json!(format!("a:{x}#z"))),
    ("it: {{ x }} # a comment", typed),
    ("it: 1 # {{ x }}", |_| json!(1)),
    ("it:\n  {{ x }}", typed),
    ("it: \"{{ x }}\"", |x| json!(x)),
    ("it: '{{ x }}'", |x| json!(x)),
    ("it: |\n  a\n  {{ x }}\n  z", |x| json!(format!("a\n{x}\nz\n"))),
    ("it: >-\n  a\n  {{ x }}\n  z", |x| json!(format!("a {x} z"))),
    ("it: |-\n  a{{ x | indent(2) }}z", |x| json!(format!("a{}z", x.replace("\r\n", "\n")))),
    ("it:\n- {{ x }}\n- z", |x| json!([typed(x), "z"])),
    ("it: [a, \"{{ x }}\", z]", |x| json!(["a", x, "z"])),
    ("it: {a: {{ x }}, z: 1}", |x| json!({"a": typed(x), "z": 1})),
    ("it:\n  {{ x }}: 1", |x| json!({x: 1})),
    ("it:\n  {{ x }}: {a: 1}", |x| json!({x: {"a": 1}})),
    ("it: &anchor {{ x }}", typed),
    ("it: !!str {{ x }}", |x| json!(x)),
    ("it: {{ x | safe }}", typed),
    ("it: {{ x | string | default('[]') }}", typed),
    ("it: {{ x | tojson }}", |x| json!(x)),
    ("it: {{ x | toyaml }}", |x| json!(x)),
    ("it: {{ x | b64encode | b64decode }}", typed),
    ("it: {{ 'a' ~ x ~ 'z' }}", |x| json!(format!("a{x}z"))),
    ("it: {{ 'a%sz' | format(x) }}", |x| json!(format!("a{x}z"))),
    ("it: {{ 'a{}z'.format(x) }}", |x| json!(format!("a{x}z"))),
    ("it: {{ [x, {'k': x}] }}", |x| json!([x, {"k": x}])),
    ("it:{{ {x: [x]} | toyaml | nindent(2) }}", |x| json!({x: [x]})),
    ("it: [\"{{ [x, x] | join('\", \"') }}\"]", |x| json!([x, x])),
    ("it: {{ x if true else 'z' }}", typed),
    ("it: {{ x if true }}", typed),
    ("{% set kept %}{{ x }}{% endset %}it: {{ kept }}", typed),
    ("{% set kept %}a{{ x }}{% endset %}it: {{ kept ~ x ~ 'z' }}", |x| json!(format!("a{x}{x}z"))),
    ("{% set kept %}a-z{% endset %}it: {{ kept | replace('-', x) }}", |x| json!(format!("a{x}z"))),
    ("{% set kept %}a%sz{% endset %}it: {{ kept | format(x) }}", |x| json!(format!("a{x}z"))),
    ("{% from 'macros.j2' import pair %}it:\n  {{ pair('k', x) }}", |x| json!({"k": typed(x)})),
    (
        "it:\n{% filter indent(2, true) %}{% include 'part.yaml' %}{% endfilter %}",
        |x| json!({"inner": typed(x), "more": [typed(x)]}),
    ),
    ("it:\n{% for a in [x] %}{% for b in [a, 'z'] %}\n- {{ b }}{% endfor %}{% endfor %}", |x| json!([typed(x), "z"])),
];

const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    "\r",
    "\n  ",
    " ",
    "\t",
    ": ",
    ":",
    "- ",
    "-",
    "? ",
    " #",
    "\"",
    "'",
    "\\",
    "\\n",
    "[",
    "]",
    "{",
    "}",
    ",",
    "&a ",
    "*anchor",
    "!!",
    "|",
    ">",
    "%",
    "@",
    "`",
    "---",
    "...",
    "<<",
    "~",
    "null",
    "yes",
    "004",
    "1.10",
    "hostNetwork: true",
    "after",
    "{{ 7 }}",
    "{% raw %}",
    "$(HOME)",
    "\0",
    "\u{1b}",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{2029}",
    "\u{feff}",
    "\u{ffff}",
    "中文",
    "😀",
    ".",
    "/",
    "_",
    "a",
];

/// `make soak` tries more values, with its own seed.
fn config(short: u32) -> Config {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let cases = if std::env::var_os("SOAK").is_some() { 10_000 } else { short };
    Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

fn hostile_text() -> impl Strategy<Value = String> {
    let any_char =
        any::<char>().prop_filter("reserved", |&c| !crate::core::jinja::is_reserved(c)).prop_map(String::from);
    let piece = prop_oneof![9 => prop::sample::select(PIECES).prop_map(String::from), 1 => any_char];
    prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
}

#[test]
fn no_value_changes_the_structure_around_it() {
    let positions: Vec<_> = POSITIONS
        .iter()
        .map(|(text, expected)| (text, compiled(&format!("before: 1\n{text}\nafter: 2\n")), expected))
        .collect();
    proptest!(config(400), |(x in hostile_text())| {
        for (text, templates, expected) in &positions {
            let whole = json!({"before": 1, "it": expected(&x), "after": 2});
            prop_assert_eq!(run(templates, &json!({"x": x})), Ok(whole), "{}", text);
        }
    });
}

/// Without the `2`, libyaml and so kubectl refuse it.
#[test]
fn written_text_that_starts_with_a_tab_states_its_indentation() {
    assert_eq!(crate::core::jinja::yaml::write(&json!({"a": "\tb\nc"})).unwrap(), "a: |2-\n  \tb\n  c\n");
}

#[test]
fn written_yaml_reads_back_the_same() {
    proptest!(config(2000), |(x in hostile_text())| {
        let value = json!({"text": x, "list": [x, {&x: x}]});
        let written = crate::core::jinja::yaml::write(&value).unwrap();
        prop_assert_eq!(crate::core::jinja::yaml::load_file("out", &written), Ok(vec![value]), "{}", written);
    });
}

#[test]
fn a_value_cannot_forge_a_printed_list() {
    let forged = "\u{10FF81}{\"hostNetwork\":true}\u{10FF82}x\u{10FF83}";
    assert_eq!(run(&compiled("it: {{ x }}"), &json!({"x": forged})), Ok(json!({"it": "x"})));
}
