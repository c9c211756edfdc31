//! `gsp lint`.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::{findings, rules};
use crate::cli::output;
use crate::core::api::{Json, Severity};
use crate::core::kinds::Rules;
use crate::core::package::PackageFiles;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders, .gsp archives or template manifests
    #[arg(required = true, value_name = "PACKAGE")]
    packages: Vec<PathBuf>,
    /// A file with CRDs or GspKinds, for the custom kinds that the packages make; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (mut failed, (rules, crds)) = (0, rules::read(&arguments.files)?);
    for path in &arguments.packages {
        let (errors, warnings) = count_findings(path, &rules, &crds).unwrap_or_else(|error| {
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

fn count_findings(path: &Path, rules: &Rules, crds: &[Json]) -> anyhow::Result<(usize, usize)> {
    let found = findings::lint_and_show(path, &PackageFiles::open(path)?, Some(rules), crds).0.findings;
    let warnings = found.iter().filter(|finding| finding.severity == Severity::Warning).count();
    Ok((found.len() - warnings, warnings))
}
