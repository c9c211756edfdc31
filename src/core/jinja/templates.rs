//! A package's files, compiled once and rendered many times.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, value::Serde};

use super::{
    Node, SourceMap, bounds,
    explain::explain,
    filters, methods,
    prepare::{self, prepare},
    print,
    scan::{Mention, Scan},
    source_map::line_at,
    yaml,
};
use crate::core::api::{Diagnostic, Files, Json, Place, Severity, did_you_mean, limits};

const JINJA_NAMES: [&str; 8] = ["range", "dict", "namespace", "caller", "self", "super", "varargs", "kwargs"];

#[derive(Clone, Copy)]
pub enum Undefined {
    /// As in Python: empty, but an error to look into.
    Empty,
    /// For a file that is read before its values exist.
    Chainable,
}

pub struct Templates {
    env: Environment<'static>,
    files: Arc<Files>,
}

pub fn context<'a>(values: impl IntoIterator<Item = (&'a String, &'a Json)>) -> BTreeMap<String, Value> {
    values.into_iter().map(|(name, value)| (name.clone(), Value::from(Serde(value)))).collect()
}

impl Templates {
    /// A file is compiled when first used, so a script that is not Jinja may lie in the package unharmed.
    pub fn new(files: Arc<Files>, undefined: Undefined) -> Self {
        let mut env = Environment::new();
        env.set_syntax(prepare::syntax());
        env.set_debug(false);
        env.set_fuel(Some(limits::JINJA_FUEL));
        env.set_auto_escape_callback(|_| AutoEscape::Custom("yaml".into()));
        env.set_formatter(print::formatter);
        env.set_unknown_method_callback(methods::call);
        env.set_undefined_behavior(match undefined {
            Undefined::Empty => UndefinedBehavior::Lenient,
            Undefined::Chainable => UndefinedBehavior::Chainable,
        });
        filters::install(&mut env);
        let sources = files.clone();
        env.set_loader(move |name| {
            let prepared = sources.get(name).map(|source| prepare(name, source)).transpose();
            let prepared = prepared.map_err(|fault| bounds::refusal("cannot compile").with_source(fault))?;
            Ok(prepared.map(|prepared| prepared.source))
        });
        Self { env, files }
    }

    /// One file that includes no other.
    pub fn single(name: &str, source: &str) -> Self {
        Self::new(Arc::new([(name.to_owned(), source.to_owned())].into()), Undefined::Empty)
    }

    /// The file's YAML documents.
    pub fn render(&self, file: &str, context: &Value) -> Result<Vec<Node>, Diagnostic> {
        let text = self.text(file, context)?;
        yaml::load_rendered(&text)
            .map_err(|error| self.source_map(file, context).place(error.offset).error(error.message))
    }

    /// Whether the Jinja runs, whatever YAML it writes.
    pub fn runs(&self, file: &str, context: &Value) -> bool {
        self.text(file, context).is_ok()
    }

    fn text(&self, file: &str, context: &Value) -> Result<String, Diagnostic> {
        let (template, mut text) = (self.env.get_template(file), bounds::Text::default());
        let rendered = template.and_then(|template| template.render_captured_to(context.clone(), &mut text).map(drop));
        rendered.map_err(|error| explain(&error, file))?;
        String::from_utf8(text.0).map_err(|error| Place::file(file).error(error.to_string()))
    }

    /// Renders again, recording where each piece came from. That costs time, so it is asked for only to report.
    pub fn source_map(&self, file: &str, context: &Value) -> SourceMap {
        let rendered = self.env.get_template(file).and_then(|template| template.render_with_spans(context.clone()));
        let (output, spans) = rendered.unwrap_or_default();
        SourceMap { file: file.to_owned(), output, spans }
    }

    /// Reads the file, and those it pulls in, without running them.
    pub fn survey(&self, file: &str) -> Survey<'_> {
        let mut survey = Survey { files: &self.files, scans: BTreeMap::new(), faults: Vec::new() };
        let mut seen = BTreeSet::new();
        let mut pending = vec![file.to_owned()];
        while let Some(name) = pending.pop() {
            let Some(source) = self.files.get(&name).filter(|_| seen.insert(name.clone())) else { continue };
            match prepare(&name, source) {
                Ok(prepared) => {
                    pending.extend(prepared.scan.files.iter().map(|(file, _)| file.name.clone()));
                    survey.scans.insert(name, prepared.scan);
                }
                Err(fault) => survey.faults.push(fault),
            }
        }
        survey
    }
}

/// What a file and its includes say, on every branch.
pub struct Survey<'a> {
    files: &'a Files,
    scans: BTreeMap<String, Scan>,
    faults: Vec<Diagnostic>,
}

impl Survey<'_> {
    pub fn uses(&self, name: &str) -> bool {
        self.scans.values().flat_map(|scan| scan.needed.iter().chain(&scan.tested)).any(|used| used.name == name)
    }

    fn place(&self, file: &str, mention: &Mention) -> Place {
        Place::new(file, self.files.get(file).map_or(1, |source| line_at(source, mention.offset)))
    }

    /// Bad syntax, unknown filters and missing files.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let mut faults = self.faults.clone();
        for (file, scan) in &self.scans {
            for filter in
                scan.filters.iter().filter(|filter| !filters::NAMES.split(' ').any(|known| known == filter.name))
            {
                let hint = did_you_mean(&filter.name, filters::NAMES.split(' '));
                faults.push(self.place(file, filter).error(format!("there is no filter `{}`{hint}", filter.name)));
            }
            for (other, _) in
                scan.files.iter().filter(|(other, must_exist)| *must_exist && !self.files.contains_key(&other.name))
            {
                let hint = did_you_mean(&other.name, self.files.keys().map(String::as_str));
                faults.push(self.place(file, other).error(format!("the package has no file `{}`{hint}", other.name)));
            }
        }
        faults
    }

    /// Where the template would do otherwise than in Python.
    pub fn differences(&self) -> Vec<Diagnostic> {
        let is_captured = |used: &&Mention| self.scans.values().any(|scan| scan.captured.contains(&used.name));
        let warn = |file: &str, used: &Mention| {
            self.place(file, used).warning(format!(
                "in the text of `{}`, a value's punctuation is not found and an empty value is not false; test or change the value itself",
                used.name
            ))
        };
        let inspected = self.scans.iter().flat_map(|(file, scan)| scan.inspected.iter().map(move |used| (file, used)));
        let chained = self.scans.iter().flat_map(|(file, scan)| scan.chained.iter().map(|used| self.place(file, used)));
        let chained =
            chained.map(|place| place.warning("in Python, a `with` does not see its own names; write two of them"));
        inspected.filter(|(_, used)| is_captured(used)).map(|(file, used)| warn(file, used)).chain(chained).collect()
    }

    /// Names that only an included file sets, and that so have no value where they are used.
    pub fn set_out_of_reach(&self) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        for (file, scan) in &self.scans {
            for used in scan.needed.iter().chain(&scan.tested).filter(|used| !scan.assigned.contains(&used.name)) {
                let (name, mut included) = (&used.name, scan.included.iter());
                let setter = included.find(|other| self.scans.get(*other).is_some_and(|it| it.assigned.contains(name)));
                findings.extend(setter.map(|other| {
                    let cure = format!("write `{{% from '{other}' import {name} with context %}}`");
                    self.place(file, used).warning(format!("what an included file sets stays there; {cure}"))
                }));
            }
        }
        findings
    }

    /// Where a value is printed through `quote`.
    pub fn quotes(&self) -> impl Iterator<Item = Place> {
        self.scans.iter().flat_map(|(file, scan)| scan.printed_quotes.iter().map(|quote| self.place(file, quote)))
    }

    /// An error for each name that is used but never declared, and a warning where it is only tested.
    pub fn undeclared(&self, declared: &[&str]) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        for (file, scan) in &self.scans {
            let mut known: BTreeSet<&str> = declared.iter().copied().chain(JINJA_NAMES).collect();
            for (other_file, other) in &self.scans {
                known.extend(other.assigned.iter().map(String::as_str));
                known.extend(other.scoped.iter().filter(|_| other_file != file).map(String::as_str));
            }
            for (mentions, severity) in [(&scan.needed, Severity::Error), (&scan.tested, Severity::Warning)] {
                for unknown in mentions.iter().filter(|used| !known.contains(used.name.as_str())).take(50) {
                    let hint = did_you_mean(&unknown.name, known.iter().copied());
                    findings.push(
                        self.place(file, unknown)
                            .finding(severity, format!("nothing declares `{}`{hint}", unknown.name)),
                    );
                }
            }
        }
        findings
    }
}
