use serde_json::json;

use super::{compiled, render};
use crate::core::jinja::parameters_head;

#[test]
fn the_added_filters_work() {
    let cases = [
        ("x | b64encode", json!("aXQncyBhOmI=")),
        ("'aGk=' | b64dec", json!("hi")),
        ("'abc' | sha256 | truncate(8, true, '')", json!("ba7816bf")),
        ("x | quote", json!(r"'it'\''s a:b'")),
        ("'k: [1, no]' | fromyaml", json!({"k": [1, false]})),
        ("('{\"k\": 2}' | from_json).k", json!(2)),
        ("x | regex_replace('(\\\\w):(\\\\w)', '\\\\2\\\\1')", json!("it's ba")),
        ("x | ternary('full', 'empty')", json!("full")),
        ("x | required('give x')", json!("it's a:b")),
        ("[1] | chain([2]) | list", json!([1, 2])),
        ("'a\\nb' | lines", json!(["a", "b"])),
        ("(x | b64enc, 'abc' | sha256sum | length, '1' | fromjson, 1 | pprint)", json!(["aXQncyBhOmI=", 64, 1, "1"])),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            render(&format!("a: {{{{ {expression} }}}}"), &json!({"x": "it's a:b"})),
            Ok(json!({"a": expected})),
            "{expression}"
        );
    }
    assert_eq!(render("a: {{ x | required('give x') }}", &json!({})), Err("test.yaml:1: give x".into()));
}

#[test]
fn every_listed_filter_exists() {
    for name in crate::core::jinja::filters::NAMES.split(' ') {
        assert_eq!(render(&format!("{{{{ '{name}' is filter }}}}"), &json!({})), Ok(json!(true)), "{name}");
    }
}

#[test]
fn toyaml_is_text_in_a_block_and_structure_when_alone() {
    let values = json!({"m": {"k": ["a", "b: c"], "mode": "0644"}});
    let rendered =
        render("file: |\n  top:\n    {{ m | toyaml | indent(4) }}\nall:\n  own: 1\n  <<: {{ m | toyaml }}\n", &values)
            .unwrap();
    assert_eq!(render(rendered["file"].as_str().unwrap(), &json!({})), Ok(json!({"top": values["m"]})));
    assert_eq!(rendered["all"], json!({"own": 1, "k": ["a", "b: c"], "mode": "0644"}));
}

#[test]
fn the_differences_from_python_are_errors_or_text() {
    assert!(render("a: [{{ x }}]", &json!({"x": "b,c"})).unwrap_err().contains("comma"));
    assert_eq!(render("a: {{ x }}", &json!({"x": "[b, c]"})), Ok(json!({"a": "[b, c]"})));
    assert_eq!(render("a: 1\n{{ x }}: 2", &json!({"x": "a"})), Err("test.yaml:2: the key `a` is given twice".into()));
    assert!(render("{% autoescape false %}{% endautoescape %}", &json!({})).unwrap_err().contains("autoescape"));
}

#[test]
fn what_python_does_otherwise_names_its_cure() {
    for (template, cure) in [
        ("a:\n  - one\n  {{ l | toyaml | indent(2) }}\nb: 1", "`{% for item in x %}`"),
        ("a:\n  own: 1\n  {{ m | to_nice_yaml | indent(2) }}\nb: 1", "`<<: {{ x }}`"),
        ("a:\n  {{ m | to_nice_yaml | indent(2) }}\n  own: 1", "`<<: {{ x }}`"),
        ("{{ l.append(1) }}", "`namespace`"),
        ("{{ '%s' % 1 }}", "format(x)"),
    ] {
        let fault =
            render(template, &json!({"l": [1, 2, 3, 4, 5], "m": {"a": 1, "b": 2, "c": 3, "d": 4}})).unwrap_err();
        assert!(fault.contains(cure), "{template}: {fault}");
    }
    let inspecting = compiled(
        "{% macro m() %}{% endmacro %}{{ x | split }}\n{{ m() | replace(':', '') }}\n{% with a = 1, b = a %}{% endwith %}",
    );
    let warnings = inspecting.survey("test.yaml").differences();
    assert_eq!(warnings.iter().map(|warning| warning.place.line).collect::<Vec<_>>(), [Some(2), Some(3)]);
}

#[test]
fn a_fault_is_placed_at_its_source_line() {
    let place =
        |template: &str| render(template, &json!({"x": "a\nb\nc"})).unwrap_err().split(": ").next().unwrap().to_owned();
    assert_eq!(place("a: 1\nb: {{ 1 / 0 }}"), "test.yaml:2");
    assert_eq!(place("a: 1\n\n{% if %}"), "test.yaml:3");
    assert_eq!(place("{% for i in range(9) %}\nk{{ i }}: {{ x }}\n{% endfor %}\nk3: 1"), "test.yaml:4");
    assert_eq!(place("more: 1\n{% include 'part.yaml' %}"), "part.yaml:2");
    assert_eq!(place("中文: 中文\nb: c: d\ne: 1"), "test.yaml:2");
}

#[test]
fn only_names_that_nothing_declares_or_checks_are_errors() {
    let template = "{{ imgae }}\n{{ a | default(1) }}{% if b %}{{ b }}{% endif %}\n{% for i in image %}{{ i }}{{ loop.index }}{% endfor %}{{ i }}\n\
                    {% if image %}{% set s = 1 %}{% endif %}{{ s }}{% for x in [] %}{% include 'part.yaml' %}{% endfor %}";
    let found: Vec<_> = compiled(template)
        .survey("test.yaml")
        .undeclared(&["image"])
        .iter()
        .map(|found| format!("{:?} {found}", found.severity))
        .collect();
    let starts = [
        "Error test.yaml:1: nothing declares `imgae`; did you mean `image`?",
        "Error test.yaml:3: nothing declares `i`",
        "Warning test.yaml:2: nothing declares `a`",
        "Warning test.yaml:2: nothing declares `b`",
    ];
    assert!(
        found.len() == starts.len() && found.iter().zip(starts).all(|(found, start)| found.starts_with(start)),
        "{found:#?}"
    );
}

#[test]
fn the_parameters_block_is_cut_out_wherever_it_stands() {
    let sources = [
        "parameters:\n  n: {default: 2}\nresources:\n- {{ n + 1 }}\n",
        "{% set two = 2 %}\nparameters:\n# note: this\n  n:\n    default: {{ two }}\n{% set m = n + 1 %}\nresources: []\n",
        "resources:\n- {{ n + 1 }}\nparameters:\n  n: {default: 2}\n",
        "parameters:\n{%- for name in ['n'] %}\n  {{ name }}: {default: 2}\n{%- endfor %}\n{% if n + 1 %}\nresources: []\n{% endif %}",
        "parameters:\n  n: {default: 2}\n{% macro m() %}\nkind: {{ n + 1 }}\n{% endmacro %}\n{%- set k = m() %}\nresources: []",
        "---\n\"parameters\": {n: {default: 2}}\n---\nkind: {{ n + 1 }}",
    ];
    for source in sources {
        assert_eq!(
            render(&parameters_head(source).unwrap(), &json!({})),
            Ok(json!({"parameters": {"n": {"default": 2}}})),
            "{source}"
        );
    }
    assert_eq!(parameters_head("resources:\n- spec:\n    parameters: {}"), None);
}

#[test]
fn a_pasted_no_break_space_is_named() {
    assert!(render("a:\u{A0}1\nb: 2", &json!({})).unwrap_err().contains("no-break space"));
}
