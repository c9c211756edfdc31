//! Python's methods on strings, lists and maps.

use minijinja::{Error, State, Value, value::ValueKind};
use minijinja_contrib::pycompat;

use super::{bounds, print};

pub fn call(state: &mut State, value: &Value, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    match (value.kind(), method, arguments) {
        // The filter knows that the separator is the author's text and the items are not.
        (ValueKind::String, "join", [items]) => state.apply_filter("join", &[items.clone(), value.clone()]),
        (ValueKind::String, "strip", []) => state.apply_filter("trim", std::slice::from_ref(value)),
        (ValueKind::String | ValueKind::Plain, "title", []) => Ok(title(&print::text(state, value)?).into()),
        (ValueKind::String | ValueKind::Plain, ..) => {
            let text = print::text(state, value)?;
            if method == "format" {
                bounds::check_format(state, &text, arguments)?;
            }
            pycompat::unknown_method_callback(state, &text.into(), method, arguments)
        }
        // One edition of the format gives an `env_list` as a map.
        (ValueKind::Seq, "items", []) => {
            let pair = |item: Value| Ok(Value::from(vec![item.get_attr("key")?, item.get_attr("value")?]));
            value.try_iter()?.map(pair).collect()
        }
        (ValueKind::Seq | ValueKind::Map, "append" | "extend" | "insert" | "pop" | "remove" | "update", _) => {
            let cure = "keep it in a `namespace`, and set it anew with `+` or `combine`";
            Err(bounds::refusal(format!("`{method}` would change a list or a map, and those cannot change; {cure}")))
        }
        _ => pycompat::unknown_method_callback(state, value, method, arguments),
    }
}

/// In Python a word starts after anything that has no case.
fn title(text: &str) -> String {
    let word = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + &rest.to_lowercase()
    };
    text.split_inclusive(|c: char| !c.is_lowercase() && !c.is_uppercase()).map(word).collect()
}
