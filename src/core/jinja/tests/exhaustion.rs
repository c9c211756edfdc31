//! Templates built to exhaust memory, the stack or time are refused.

use serde_json::json;

use super::render;
use crate::core::api::limits;

#[test]
fn each_bomb_is_refused_by_a_named_limit() {
    let repeat = |times: usize, step: &str, end: &str| {
        format!(
            "{{% set ns = namespace(v=['x']) %}}{{% for i in range({times}) %}}{{% set ns.v = {step} %}}{{% endfor %}}a: {{{{ {end} }}}}"
        )
    };
    let aliases = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(30_000));
    let laughs = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .fold("a0: &a0 x\n".to_owned(), |all, line| all + &line);
    let bombs = [
        "a: {{ 'x' * 99999999 }}{{ 'x' * 99999999 }}".to_owned(),
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}".to_owned(),
        "a: {{ '{:>1000000000}'.format('a') }}".to_owned(),
        "a: {{ ('{0}' * 9999).format('a' * 99999) }}".to_owned(),
        "a: {{ [1] | tojson(indent=10**9) }}".to_owned(),
        "a: {{ 'a\nb' | indent(10**9) }}".to_owned(),
        "a: {{ [[1] * 9999] * 9999 }}".to_owned(),
        "a: {{ ([[1] * 9999] * 9999) | upper }}".to_owned(),
        "a: {{ (['x' * 99999] * 99999) | string }}".to_owned(),
        "a: {{ ('a' * 9999) | regex_replace('a', 'b' * 9999) }}".to_owned(),
        "{% set ns = namespace() %}{% set ns.me = ns %}a: {{ ns ~ '' }}".to_owned(),
        "{% macro m(v, n) %}{{ m([v, v], n - 1) if n else v ~ '' }}{% endmacro %}a: {{ m(1, 40) }}".to_owned(),
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".to_owned(),
        "{% include 'test.yaml' %}".to_owned(),
        repeat(40, "[ns.v, ns.v]", "ns.v"),
        repeat(40, "ns.v + ns.v", "ns.v | string"),
        repeat(20_000, "[ns.v]", "ns.v | tojson"),
        format!("a: {{{{ 'x'{} }}}}", " | upper".repeat(50_000)),
        format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(50_000)),
        format!("a: {}{}", "[".repeat(65), "]".repeat(65)),
        aliases,
        laughs,
    ];
    let run = move || {
        for bomb in bombs {
            let refusal = render(&bomb, &json!({})).map(drop).unwrap_err();
            assert!(refusal.contains("limit"), "{}: {refusal}", &bomb[..bomb.len().min(80)]);
        }
    };
    std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(run).unwrap().join().unwrap();
}
