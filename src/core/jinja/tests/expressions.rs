//! Every filter and test, on values of every type, gives what Python gives or else an error.

use serde_json::json;

use super::{compiled, python::in_python, run};
use crate::core::api::Json;
use crate::core::jinja::filters::NAMES;

/// One expression on each line.
const EXPRESSIONS: &str = include_str!("expressions.txt");
/// Python has none of these, or they differ on purpose. `behaviour` tests them.
const OUR_OWN: &str =
    "b64dec b64enc chain fromjson fromyaml lines nindent pprint quote required sha256 sha256sum toyaml";

fn values() -> Json {
    json!([
        "", " ", "web", "false", "No", "TRUE", "on", "1", "0", " 12 ", "1_000", "-3", "1.5", "1e3", "0x1F", "1.10.2", "aGk=",
        "it's a-b_c D.e", "a,b,,c", "<a href=\"/?q=1&r\">", "中文 é", "/etc/app/", "/etc/app/x.tar.gz", ".rc", "x/\n",
        "one\n\ntwo", "k: [1, no]", "{\"k\": 2}", 0, 1, 2, -7, 1.0, 2.5, -0.5, true, false, null, [], [3, 1, 2, 1],
        ["b", "A", "a", "C"], [[1, [2, null]], 3], [{"key": "b", "value": 1}, {"key": "A", "value": 2}, {"key": "b", "value": 0}],
        {}, {"b": 1, "A": 2, "a": 0}, {"k": {"l": [1, 2]}, "m": [1]},
    ])
}

#[test]
fn no_expression_differs_from_python_without_an_error() {
    let template = |expression: &str| format!("a: {{{{ [{expression}] | tojson }}}}");
    let values: Vec<_> = values().as_array().unwrap().iter().map(|x| json!({"x": x})).collect();
    let cases = EXPRESSIONS.lines().flat_map(|line| values.iter().map(move |values| json!([template(line), values])));
    let (outcomes, mut faults) = (in_python(&cases.collect()), Vec::new());
    for (expression, outcomes) in EXPRESSIONS.lines().zip(outcomes.chunks(values.len())) {
        let (templates, mut agrees) = (compiled(&template(expression)), false);
        for (values, python) in values.iter().zip(outcomes) {
            if let (Ok(ours), Ok(python)) = (run(&templates, values), python) {
                agrees |= ours == *python;
                let [x, ours, python] = [&values["x"], &ours["a"], &python["a"]];
                faults.extend((ours != python).then(|| format!("{expression} with {x}: {ours}, not {python}")));
            }
        }
        faults.extend((!agrees).then(|| format!("{expression} never works: {:?}", run(&templates, &values[2]))));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_filter_is_compared() {
    let used: Vec<_> = EXPRESSIONS.split("| ").filter_map(|rest| rest.split([' ', '(', ')', '\n']).next()).collect();
    for name in NAMES.split(' ').filter(|name| !OUR_OWN.split(' ').any(|own| own == *name)) {
        assert!(used.contains(&name), "{name}");
    }
}
