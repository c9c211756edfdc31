//! `gsp lint`.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::{findings, output};
use crate::{api::Severity, lint::lint, package::PackageFiles};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders, .gsp archives or template manifests
    #[arg(required = true, value_name = "PACKAGE")]
    packages: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut failed = 0;
    for path in &arguments.packages {
        let (errors, warnings) = count_findings(path).unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            (1, 0)
        });
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let summary = if errors + warnings == 0 {
            "ok".to_owned()
        } else {
            format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"))
        };
        output::line(format!("{}: {summary}", path.display()))?;
        failed += usize::from(errors > 0 || (arguments.strict && warnings > 0));
    }
    ensure!(failed == 0, "{failed} of {} did not pass", arguments.packages.len());
    Ok(())
}

fn count_findings(path: &Path) -> anyhow::Result<(usize, usize)> {
    let files = PackageFiles::open(path)?.files;
    let found = lint(&files).findings;
    findings::show(path, &files, &found);
    let warnings = found.iter().filter(|finding| finding.severity == Severity::Warning).count();
    Ok((found.len() - warnings, warnings))
}
