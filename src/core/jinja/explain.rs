//! Turns Jinja's error into a finding at a line of the package.

use minijinja::{Error, ErrorKind};

use super::yaml;
use crate::core::api::{Diagnostic, Place, limits};

/// The innermost cause, at the innermost place.
pub(super) fn explain(error: &Error, file: &str) -> Diagnostic {
    let cause = std::error::Error::source(error);
    if let Some(inner) = cause.and_then(|cause| cause.downcast_ref::<Diagnostic>()) {
        return inner.clone();
    }
    if let Some(inner) = cause.and_then(|cause| cause.downcast_ref::<Error>()).filter(|inner| inner.line().is_some()) {
        return explain(inner, file);
    }
    let message = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            format!("the template is past the limit on work ({} units of Jinja fuel)", limits::JINJA_FUEL)
        }
        (ErrorKind::WriteFailure, _) => yaml::TOO_LARGE.to_owned(),
        (ErrorKind::InvalidOperation, Some(detail)) if detail.contains("% operator on unsupported types string") => {
            format!("{detail}; write `'%s' | format(x)`")
        }
        (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    Place { file: error.name().unwrap_or(file).to_owned(), line: error.line() }.error(message)
}
