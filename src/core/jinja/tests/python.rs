//! An ordinary template renders as it does in Python's Jinja2 with PyYAML.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::json;

use super::{includes, render};
use crate::core::api::Json;

const TEMPLATES: &[&str] = &[
    "a: {{ x }}",
    "a: \"{{ x }}\"\nb: '{{ x }}'\nc: pre-{{ x }}-post",
    "a: |\n  one {{ x }}\n  two\n",
    "a: |\n  one\n  {{ x }}\n",
    "a: >\n  one {{ x }}\n  two\n",
    "k-{{ x }}: 1",
    "a: [one, \"{{ x }}\"]\nb: {c: \"{{ x }}\"}",
    "a: {{ x | upper }}\nb: {{ x | length }}\nc: x{{ x[:2] }}x\nd: \"{{ x | title }}\"",
    "a: \"{{ x | replace('.', '-') | lower | trim }}\"",
    "a: {{ x.split(':') }}\nb: {{ x == 'nginx:1.7' }}\nc: {{ x.startswith('ng') }}",
    "a: {{ x | default('none', true) }}\nb: {{ absent | default('[]') }}\nc: {{ absent | default('{k: 1}') }}",
    "a: {{ x or 'empty' }}\nb: {{ 'yes' if x else 'no' }}",
    "a: 1\n{{ 'b: 2' if x }}\n{{ 'c: 3' if not x }}\n",
    "a: v{{ x ~ ':' ~ n }}\nb: v{{ x + '/' + x }}",
    "a: {{ n + 1 }}\nb: {{ n * 1024 }}Mi\nc: {{ n / 2 }}\nd: {{ n // 2 }}\ne: {{ -n }}\nf: {{ n % 2 == 1 }}",
    "a: {{ (n + 1) * (2) * -n + 1 }}\nb: {{ 12 // n * 2 ** 2 }}\nc: {{ 2 * items | length }}\nd: {{ items[0 * n] * 2 if n * 1 == 3 }}",
    "a: {{ flag }}\nb: \"{{ flag }}\"\nc: {{ flag | lower }}\nd: {{ none }}",
    "a: {{ items }}\nb: {{ map }}\nc: \"{{ items }}\"",
    "a: {{ map | tojson }}\nb: '{{ map | tojson }}'\nc: {{ x | tojson }}\nd: '{{ x | tojson }}'",
    "a: |\n  {{ map | tojson(indent=2) | indent(2) }}\n",
    "a: |\n  {{ script | indent(2) }}\nb: |\n{{ script | indent(4, true) }}\n",
    "a: [{{ items | join(', ') }}]\nb: {{ items | join(',') }}\nc: {{ ' '.join(items) }}",
    "a: [{% for i in items %}{{ i }}{{ ', ' if not loop.last }}{% endfor %}]",
    "a:\n{% for i in range(n) %}\n- {{ i }}-{{ x }}z\n{% endfor %}",
    "a:\n{%- for i in items %}\n  {{ i }}:\n  {%- for j in range(2) %}\n  - {{ loop.index }}{{ i }}\n  {%- endfor %}\n{%- endfor %}",
    "{% for k, v in map.items() %}\n{{ k }}: {{ v }}\n{% else %}\nnone: 1\n{% endfor %}",
    "{% for k, v in map | dictsort %}\n{{ k }}: {{ v }}\n{% endfor %}",
    "{% set ns = namespace(sum=0, all=[]) %}{% for i in range(n) %}{% set ns.sum = ns.sum + i -%}\n{% set ns.all = ns.all + [i] %}{% endfor %}a: {{ ns.sum }}\nb: {{ ns.all }}",
    "{% set a, b = 1, x %}a: {{ a }}\nb: {{ b }}",
    "{% with y = x, z = 2 %}a: {{ y }}\nb: {{ z }}{% endwith %}",
    "{% macro m(v, w='z') -%}\nk: {{ v }}\nl: {{ w }}\n{%- endmacro %}a:\n  {{ m(x) | indent(2) }}\n{{ m(1, w=x) }}",
    "{% macro name() %}my-app.{{ n }}{% endmacro %}a: {{ name() | replace('-', '_') | upper }}\nb: {{ name() | length }}",
    "{% macro m(v) %}{{ v }}{% endmacro %}{% set kept = m(x) %}a: '{{ m(' ' ~ x ~ ' ') | trim }}'\nb: {{ m(x) | length }}\nc: '{{ m(x) | urlencode }}'\nd: '{{ m(x) | title }}'\ne: {{ kept == x }}",
    "{% macro wrap() %}a: {{ caller() }}{% endmacro %}{% call wrap() %}{{ x }}{% endcall %}",
    "{% import 'macros.j2' as lib %}{{ lib.pair('a', x) }}",
    "{% include 'part.yaml' %}\nb:\n{% filter indent(2, true) %}{% include 'part.yaml' %}{% endfilter %}",
    "{% for node in tree recursive %}{{ node.name }}: {{ loop.depth }}\n{{ loop(node.children) }}{% endfor %}",
    "{% raw %}a: '{{ kept }}'{% endraw %}\n{# gone #}b: 1",
    "a: {{ items | map('upper') | reject('eq', 'ONE') | list }}\nb: {{ items | first }}\nc: {{ items | sort | last }}",
    "a: {{ '%s-%03d' | format(items[0], n) }}\nb: {{ '{}-{:>3}'.format(n, 'z') }}",
    "a: \"{{ x | escape }}\"\nb: \"{{ 'one two three four' | truncate(12) }}\"\nc: \"{{ 'abcdefgh' | truncate(3, true, '', 0) }}\"",
    "base: &base {a: \"{{ x }}\", b: 1}\nmore:\n  <<: *base\n  b: 2",
    "{% set w = 'outer' %}{% set t %}{% set w = x %}{{ w }}{% endset %}a: {{ w }}\nb: {{ t }}",
    "{% set w = 1 %}{%- set t | upper -%}\n {% set w = 2 %}k{{ w }} \n{%- endset -%}\n a: {{ w }}{{ t }}",
    "{% set w = 1 %}{% filter upper %}{% set w = 2 %}a: {{ w }}{% endfilter %}\nb: {{ w }}",
    "{% set w = 1 %}{% include 'sets.j2' %}\na: {{ w }}",
    "{% set w = 1 %}{% for i in range(3) %}\nk{{ i }}: {{ w }}{% set w = w + 1 %}{% endfor %}\na: {{ w }}",
    "{% set w = 1 %}{% for i in [] %}{% else %}{% set w = 2 %}{% endfor %}a: {{ w }}",
    "{% set w = 1 %}{% if flag %}{% set w = 2 %}{% endif %}{% with w = 3 %}{% set w = 4 %}{% endwith %}a: {{ w }}",
    "{% set w = 1 %}{% for i in [] %}{% else %}{% if flag %}{% set w = 2 %}{% else %}{% endif %}b: {{ w }}\n{% endfor %}a: {{ w }}",
    "{% set w = 1 %}{% macro m() %}{% set w = w + 1 %}{{ w }}{{ caller() }}{% endmacro %}a: {% call m() %}{% set w = 7 %}{% endcall %}\nb: {{ w }}",
    "{% set w = 1 %}{% macro m() %}{{ w }}{% endmacro %}{% set w = 2 %}a: {{ m() }}",
    "{% set w = 1 %}{% block b %}{% set w = 2 %}a: {{ w }}{% endblock %}\nb: {{ w }}",
    "{% set ns = namespace(w=1) %}{% set t %}{% set ns.w = 2 %}{% endset %}a: {{ ns.w }}",
    "a:\n  {{ map | to_nice_yaml(indent=2) | indent(2) }}\nb:\n  {{ map | to_nice_yaml | indent(2) }}\nc: {{ items | to_yaml }}",
    "a: |\n  {{ map | to_nice_json | indent(2) }}\nb: |\n  {{ {'k': {'b': 1, 'a': 2}} | to_nice_yaml | indent(2) }}\n",
    "mode: 0644\nhex: 0x1F\nbig: 1_000\nflags: [yes, Off, y, n]\nfloats: [1.5, 1e3, 1.0e+3, .5]\nodd: [0o644, 08, ~, '']",
];

const VALUES: &[&str] = &[
    "web",
    "my-app.v1",
    "nginx:1.7",
    "3",
    "0644",
    "1.10",
    "yes",
    "null",
    "",
    "hello world",
    "/mnt/data",
    "中文",
    "a=b",
    "http://host:80/p?q=1&r=2",
];

#[test]
fn ordinary_templates_render_as_in_python() {
    let values = |x: &str| {
        json!({
            "x": x, "n": 3, "flag": true, "items": ["one", "two-b"], "map": {"b": [1, 2.5], "a": "<text>"},
            "script": "set -e\n\nif true; then\n  echo \"a: b\" # c\nfi\n",
            "tree": [{"name": "a", "children": [{"name": "b", "children": []}]}],
        })
    };
    let cases: Vec<_> =
        TEMPLATES.iter().flat_map(|template| VALUES.iter().map(move |x| (template, values(x)))).collect();
    let differences: Vec<_> = (cases.iter().zip(in_python(&json!(cases))))
        .map(|((template, values), python)| (template, &values["x"], render(template, values), python))
        .filter(|(_, _, ours, python)| ours.is_err() || ours != python)
        .map(|(template, x, ours, python)| format!("{template:?} with {x}: {ours:?}, not {python:?}"))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Each case is a template and its values.
pub fn in_python(cases: &Json) -> Vec<Result<Json, String>> {
    let root = env!("CARGO_MANIFEST_DIR");
    let mut python = Command::new(format!("{root}/.local/test-tools/bin/python"))
        .arg(format!("{root}/tests/jinja2_oracle.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("Python is installed by `make test`");
    let request = json!({"files": includes(), "cases": cases}).to_string();
    python.stdin.take().unwrap().write_all(request.as_bytes()).unwrap();
    let outcomes: Vec<_> = serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(outcomes.len(), cases.as_array().unwrap().len());
    outcomes
}
