//! Heat's constraints, and a version 3 component's pattern and bounds.

use fancy_regex::{Regex, RegexBuilder};

use crate::core::api::{Json, Unmet, text_of};

#[derive(Debug)]
pub struct Constraint {
    pub rule: Rule,
    /// The author's own words for the rule.
    pub description: Option<String>,
}

#[derive(Debug)]
pub enum Rule {
    Range { min: Option<f64>, max: Option<f64> },
    Length { min: Option<f64>, max: Option<f64> },
    Modulo { step: f64, offset: f64 },
    OneOf(Vec<String>),
    Matches(Pattern),
}

#[derive(Debug)]
pub struct Pattern {
    written: String,
    regex: Regex,
}

impl Pattern {
    /// Heat's `allowed_pattern`, which the whole value must match.
    pub fn whole(written: &str) -> Result<Self, String> {
        Self::new(written, &format!(r"\A(?:{written})\z"))
    }

    /// A form's `/regex/flags`, which may match anywhere, as in JavaScript.
    pub fn slashed(written: &str) -> Option<Result<Self, String>> {
        let (body, flags) = written.strip_prefix('/')?.rsplit_once('/')?;
        let flags: String = flags.matches(['i', 'm', 's']).collect();
        Some(Self::new(written, &if flags.is_empty() { body.to_owned() } else { format!("(?{flags}){body}") }))
    }

    fn new(written: &str, regex: &str) -> Result<Self, String> {
        let regex = RegexBuilder::new(regex)
            .build()
            .map_err(|error| format!("`{written}` is not a regular expression: {error}"))?;
        Ok(Self { written: written.to_owned(), regex })
    }
}

impl Constraint {
    /// What the value must be, if it is not that.
    pub fn check(&self, value: &Json) -> Result<(), Unmet> {
        self.rule.check(value).map_err(|unmet| match &self.description {
            Some(description) => Unmet::Described { rule: Box::new(unmet), description: description.clone() },
            None => unmet,
        })
    }
}

impl From<Rule> for Constraint {
    fn from(rule: Rule) -> Self {
        Self { rule, description: None }
    }
}

impl Rule {
    fn check(&self, value: &Json) -> Result<(), Unmet> {
        match (self, value) {
            (Self::Length { min, max }, _) => {
                let length = match value {
                    Json::Array(items) => items.len(),
                    Json::Object(map) => map.len(),
                    scalar => text_of(scalar).chars().count(),
                };
                let fits = is_within(u32::try_from(length).ok().map(f64::from), *min, *max);
                fits.then_some(()).ok_or(Unmet::Length { min: *min, max: *max })
            }
            (_, Json::Array(items)) => items.iter().try_for_each(|item| self.check(item)),
            (Self::Range { min, max }, _) => is_within(text_of(value).parse().ok(), *min, *max)
                .then_some(())
                .ok_or(Unmet::Range { min: *min, max: *max }),
            (Self::Modulo { step, offset }, _) => {
                let fits = text_of(value).parse().is_ok_and(|number: f64| (number - offset) % step == 0.0);
                let (step, offset) = (*step, *offset);
                fits.then_some(()).ok_or(if (step, offset) == (1.0, 0.0) {
                    Unmet::Whole
                } else {
                    Unmet::Modulo { step, offset }
                })
            }
            (Self::OneOf(allowed), _) => super::coerce::choose(value, allowed).map(drop),
            // A pattern that backtracks past its budget refuses the value.
            (Self::Matches(pattern), _) if pattern.regex.is_match(&text_of(value)).unwrap_or(false) => Ok(()),
            (Self::Matches(pattern), _) => Err(Unmet::Pattern { pattern: pattern.written.clone() }),
        }
    }
}

fn is_within(number: Option<f64>, min: Option<f64>, max: Option<f64>) -> bool {
    number.is_some_and(|number| min.is_none_or(|min| number >= min) && max.is_none_or(|max| number <= max))
}
