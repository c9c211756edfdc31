//! Shows a package's faults with their source lines.

use std::{
    io::{IsTerminal, Write},
    path::Path,
};

use anyhow::Context;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};

use crate::core::api::{Diagnostic, Files, Json, JsonMap, Place, Severity};
use crate::core::kinds::Rules;
use crate::core::lint::{lint_with, mismatches_of_ours, read_settings};
use crate::core::package::{Package, PackageFiles, Reading, SETTINGS, normalized};

/// Writes to standard error.
pub fn show(package: &Path, files: &Files, findings: &[Diagnostic]) {
    let coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let theme = if coloured { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(0);
    let files = normalized(files);
    for finding in findings {
        let mut text = String::new();
        if handler.render_report(&mut text, report(package, &files, finding).as_ref()).is_ok() {
            drop(writeln!(std::io::stderr(), "{text}"));
        }
    }
}

fn report(package: &Path, files: &Files, finding: &Diagnostic) -> Report {
    let (word, severity) = if finding.severity == Severity::Warning {
        ("warning", miette::Severity::Warning)
    } else {
        ("error", miette::Severity::Error)
    };
    let diagnostic = MietteDiagnostic::new(format!("{word}: {finding}")).with_severity(severity);
    let located = files.get(&finding.place.file).zip(finding.place.line).and_then(|(source, line)| {
        let start: usize = source.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        let text = source[start..].lines().next().filter(|text| text.len() < 1000)?;
        Some((source, start + text.len() - text.trim_start().len(), text.trim().len()))
    });
    let Some((source, start, length)) = located else { return diagnostic.into() };
    let name = package.join(&finding.place.file).display().to_string();
    Report::from(diagnostic.with_label(LabeledSpan::underline(start..start + length)))
        .with_source_code(NamedSource::new(name, source.clone()))
}

/// Shows all that lint finds in a package, its settings and the manifest that it came from. Returns the settings too.
pub fn lint_and_show(path: &Path, source: &PackageFiles, rules: Option<&Rules>, crds: &[Json]) -> (Reading, JsonMap) {
    let (mut reading, mut files) = (lint_with(&source.files, rules, crds), source.files.clone());
    files.extend(source.settings.clone().map(|text| (SETTINGS.to_owned(), text)));
    let settings = read_settings(source.settings.as_deref().unwrap_or_default()).unwrap_or_else(|faults| {
        reading.package = None;
        reading.findings.extend(faults);
        JsonMap::new()
    });
    let mismatches = source.manifest.iter().flat_map(mismatches_of_ours);
    reading.findings.extend(mismatches.map(|(_, message)| Place::file("GspTemplate").warning(message)));
    show(path, &files, &reading.findings);
    (reading, settings)
}

/// The package, or its errors shown.
pub fn usable(path: &Path, files: &Files, Reading { package, mut findings }: Reading) -> anyhow::Result<Package> {
    findings.retain(|finding| finding.severity == Severity::Error);
    show(path, files, &findings);
    package.with_context(|| format!("the package {} has errors", path.display()))
}
