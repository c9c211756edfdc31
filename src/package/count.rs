//! The arithmetic in a resource definition's `count`.

use minijinja::Environment;

use crate::api::did_you_mean;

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
