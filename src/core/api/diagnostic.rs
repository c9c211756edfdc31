//! Something wrong at a place in a package.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
}

impl Place {
    pub fn new(file: &str, line: usize) -> Self {
        Self { file: file.to_owned(), line: Some(line) }
    }

    pub fn file(file: &str) -> Self {
        Self { file: file.to_owned(), line: None }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.finding(Severity::Error, message)
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.finding(Severity::Warning, message)
    }

    pub fn finding(&self, severity: Severity, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, place: self.clone(), message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// The package cannot be used.
    Error,
    /// A Site with the default values would fail. That fails lint, but the operator serves the package, since
    /// other values may work.
    Trial,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.line {
            Some(line) => write!(out, "{}:{line}: {}", self.place.file, self.message),
            None => write!(out, "{}: {}", self.place.file, self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}
