//! Every filter and test that a template may use: minijinja's, mended where they differ from Python's, and Ansible's pure ones.

mod collections;
mod documents;
mod layout;
mod predicates;
mod python;
mod regex;
mod text;

use minijinja::{
    Environment, Error, State, Value,
    value::{ArgType, Kwargs, Rest},
};

use super::{
    bounds,
    prepare::{AUTHOR_FILTER, BOUNDS_FILTER, BOUNDS_FUNCTION, COMPARABLE_FILTER},
};

/// For suggestions, and for checking a package before it runs.
pub const NAMES: &str = "abs attr b64dec b64decode b64enc b64encode basename batch bool capitalize chain checksum combine \
    count d default dict2items dictsort difference dirname e escape first flatten float forceescape format from_json \
    from_yaml from_yaml_all fromjson fromyaml groupby hash indent int intersect items items2dict join last length lines \
    list lower mandatory map max min nindent path_join pprint quote regex_escape regex_findall regex_replace regex_search \
    reject rejectattr replace required reverse round safe select selectattr sha1 sha256 sha256sum slice sort split \
    splitext string sum symmetric_difference ternary title to_json to_nice_json to_nice_yaml to_yaml tojson toyaml trim \
    truncate union unique upper urlencode zip";

pub fn install(env: &mut Environment<'static>) {
    env.remove_global("debug");
    env.add_filter(AUTHOR_FILTER, |text: String| Value::from_safe_string(text));
    env.add_filter(COMPARABLE_FILTER, super::named::comparable);
    env.add_filter(BOUNDS_FILTER, |state: &State, value: Value| bounds::check(state, &value).map(|()| value));
    env.add_function(BOUNDS_FUNCTION, |state: &State, values: Rest<Value>| {
        values.iter().try_for_each(|value| bounds::check(state, value))
    });
    for install in [
        collections::install,
        documents::install,
        layout::install,
        predicates::install,
        python::install,
        regex::install,
        text::install,
    ] {
        install(env);
    }
}

/// An argument given by position or by name.
fn argument<'a, T>(given: Option<T>, kwargs: &'a Kwargs, name: &'a str) -> Result<Option<T>, Error>
where
    T: ArgType<'a, Output = T>,
{
    Ok(given.or(kwargs.get::<Option<T>>(name)?))
}

/// The same for one that Python only tests for truth.
fn switch(given: Option<Value>, kwargs: &Kwargs, name: &str) -> Result<bool, Error> {
    Ok(argument(given, kwargs, name)?.is_some_and(|value| value.is_true()))
}
