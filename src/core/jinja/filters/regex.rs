//! Ansible's filters and tests with regular expressions, which match as Python's do.

#![expect(clippy::needless_pass_by_value, reason = "minijinja's signatures")]

use fancy_regex::{Captures, Expander, Regex, RegexBuilder};
use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, Rest, ValueOrKwargs, from_args},
};

use super::{argument, switch};
use crate::core::jinja::{
    bounds::{self, refusal},
    print,
};

pub fn install(env: &mut Environment<'static>) {
    env.add_filter("regex_replace", replace);
    env.add_filter("regex_search", search);
    env.add_filter("regex_findall", find_all);
    env.add_filter("regex_escape", |state: &State, value: &Value| {
        let escaped = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\u{b}\u{c}".contains(c).then_some('\\').into_iter().chain([c]);
        print::text(state, value).map(|text| text.chars().flat_map(escaped).collect::<String>())
    });
    for (name, is_anchored) in [("match", true), ("search", false), ("regex", false)] {
        env.add_test(name, move |state: &State, value: &Value, pattern: &Value, kwargs: Kwargs| {
            let search = Search::new(state, value, pattern, [None, None], &kwargs)?;
            let found = search.matches().next().transpose()?;
            Ok::<_, Error>(found.and_then(|groups| groups.get(0)).is_some_and(|it| !is_anchored || it.start() == 0))
        });
    }
}

struct Search {
    regex: Regex,
    text: String,
}

fn failed(error: fancy_regex::Error) -> Error {
    refusal(format!("the regular expression: {error}"))
}

/// In Python `$` also matches before a last line break, and `\Z` does not.
fn with_pythons_ends(pattern: &str) -> String {
    let (mut out, mut class_length, mut chars) = (String::new(), None, pattern.chars());
    while let Some(c) = chars.next() {
        match (c, class_length) {
            ('\\', _) => {
                out.extend([c].into_iter().chain(chars.next().map(|next| if next == 'Z' { 'z' } else { next })));
            }
            ('$', None) => out.push_str(r"(?:$|(?=\n\z))"),
            _ => out.push(c),
        }
        class_length = match (c, class_length) {
            ('[', None) | ('^', Some(0)) => Some(0),
            (']', Some(1..)) => None,
            (_, length) => length.map(|length: usize| length + 1),
        };
    }
    out
}

impl Search {
    /// It takes the last of the named arguments.
    fn new(
        state: &State,
        value: &Value,
        pattern: &Value,
        [ignores_case, is_multiline]: [Option<Value>; 2],
        kwargs: &Kwargs,
    ) -> Result<Self, Error> {
        let (text, pattern) = (print::text(state, value)?, print::text(state, pattern)?);
        state.consume_fuel(1000 + text.len() as u64)?;
        // The rewritten pattern needs the slower engine, so it is used only where it can matter.
        let mut builder = RegexBuilder::new(&if text.ends_with('\n') { with_pythons_ends(&pattern) } else { pattern });
        builder.case_insensitive(switch(ignores_case, kwargs, "ignorecase")?);
        builder.multi_line(switch(is_multiline, kwargs, "multiline")?);
        kwargs.assert_all_used()?;
        Ok(Self { regex: builder.build().map_err(failed)?, text })
    }

    /// Unlike Rust's, these include an empty match right after another match.
    fn matches(&self) -> impl Iterator<Item = Result<Captures<'_, str>, Error>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let found = self.regex.captures_from_pos(self.text.as_str(), next.take()?).map_err(failed).transpose()?;
            if let Some(whole) = found.as_ref().ok().and_then(|groups| groups.get(0)) {
                let after_next = self.text[whole.end()..].chars().next().map(|c| whole.end() + c.len_utf8());
                next = if whole.range().is_empty() { after_next } else { Some(whole.end()) };
            }
            Some(found)
        })
    }
}

/// `\1` in the replacement is the first group.
fn replace(state: &State, value: &Value, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (pattern, replacement, ignores_case, is_multiline, kwargs): (_, Option<Value>, _, _, Kwargs) =
        from_args(&arguments)?;
    let pattern = argument::<Value>(pattern, &kwargs, "pattern")?.unwrap_or_default();
    let replacement = print::text(state, &argument(replacement, &kwargs, "replacement")?.unwrap_or_default())?;
    let replacement: Vec<_> =
        replacement.split(r"\\").map(|part| part.replace(r"\n", "\n").replace(r"\t", "\t")).collect();
    let replacement = replacement.join(r"\\");
    let most = kwargs.get::<Option<usize>>("count")?.filter(|count| *count > 0).unwrap_or(usize::MAX);
    let search = Search::new(state, value, &pattern, [ignores_case, is_multiline], &kwargs)?;
    let (mut out, mut done) = (String::new(), 0);
    for groups in search.matches().take(most) {
        let groups = groups?;
        let Some(found) = groups.get(0) else { continue };
        out.push_str(search.text.get(done..found.start()).unwrap_or_default());
        bounds::check_size(out.len() + replacement.len() + replacement.matches('\\').count() * found.as_str().len())?;
        Expander::python().append_expansion(&mut out, &replacement, &groups);
        done = found.end();
    }
    Ok(out + &search.text[done..])
}

/// The first match, or a list of the groups that are asked for as `\1` or `\g<name>`.
fn search(state: &State, value: &Value, pattern: &Value, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (wanted, kwargs): (&[Value], Kwargs) = from_args(&arguments)?;
    let search = Search::new(state, value, pattern, [None, None], &kwargs)?;
    bounds::check_size(wanted.len() * search.text.len())?;
    let Some(groups) = search.matches().next().transpose()? else { return Ok(().into()) };
    let group = |wanted: &Value| {
        let reference = wanted.as_str().unwrap_or_default();
        let by_name = reference.strip_prefix(r"\g<").and_then(|rest| rest.strip_suffix('>'));
        let by_number = reference.strip_prefix('\\').and_then(|digits| digits.parse().ok());
        let found = by_name.map(|name| groups.name(name)).or_else(|| Some(groups.get(by_number?)));
        let found = found.ok_or_else(|| refusal(r"regex_search: name a group as '\\1' or '\\g<name>'"))?;
        Ok(Value::from(found.map(|it| it.as_str())))
    };
    if wanted.is_empty() { Ok(groups.get(0).map(|it| it.as_str()).into()) } else { wanted.iter().map(group).collect() }
}

fn find_all(state: &State, value: &Value, pattern: &Value, kwargs: Kwargs) -> Result<Value, Error> {
    let (search, mut bytes) = (Search::new(state, value, pattern, [None, None], &kwargs)?, 0);
    let item = |groups: Result<Captures<'_, str>, Error>| {
        let groups = groups?;
        let texts: Vec<_> = groups.iter().map(|group| group.map_or("", |it| it.as_str())).collect();
        bytes += texts.iter().map(|text| text.len() + 8).sum::<usize>();
        bounds::check_size(bytes)?;
        Ok(match texts.as_slice() {
            [only] | [_, only] => Value::from(*only),
            all => all.iter().skip(1).copied().collect(),
        })
    };
    search.matches().map(item).collect()
}
