//! The arithmetic in a resource definition's `count`.

use std::collections::BTreeMap;

use minijinja::{Environment, Value};

use crate::core::api::{Quantity, did_you_mean};

const LONGEST: usize = 200;

/// Whether the expression is arithmetic over the given names.
pub fn check(expression: &str, names: &[&str]) -> Result<(), String> {
    let is_arithmetic = expression.chars().all(|c| c.is_ascii_alphanumeric() || " _.+-*/%()".contains(c));
    let env = Environment::empty();
    let compiled =
        (is_arithmetic && expression.len() <= LONGEST).then(|| env.compile_expression(expression).ok()).flatten();
    let compiled = compiled.ok_or(format!("must be arithmetic over `params`, of at most {LONGEST} characters"))?;
    match compiled.undeclared_variables(false).into_iter().filter(|name| !names.contains(&name.as_str())).min() {
        Some(name) => {
            Err(format!("uses `{name}`, which is not in `params`{}", did_you_mean(&name, names.iter().copied())))
        }
        None => Ok(()),
    }
}

pub fn evaluate(expression: &str, params: &BTreeMap<String, f64>) -> Result<Quantity, String> {
    check(expression, &params.keys().map(String::as_str).collect::<Vec<_>>())?;
    let context: BTreeMap<_, _> = params.iter().map(|(name, &number)| (name.clone(), Value::from(number))).collect();
    let env = Environment::empty();
    let count = env.compile_expression(expression).and_then(|compiled| compiled.eval(context));
    let count =
        count.map_err(|error| format!("cannot be worked out: {}", error.detail().unwrap_or("it is not arithmetic")))?;
    Quantity::parse(&count.to_string()).ok_or_else(|| format!("comes to {count}, but must be a number from 0 up"))
}
