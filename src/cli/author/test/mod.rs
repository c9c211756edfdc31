//! `gsp test`.

mod case;
mod comparison;
mod update;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use case::Case;

use super::findings;
use crate::cli::output;
use crate::core::jinja::{line_at, yaml};
use crate::core::package::{Package, PackageFiles};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders or .gsp archives
    #[arg(required = true, value_name = "PACKAGE")]
    packages: Vec<PathBuf>,
    /// Rewrite each case's `objects` as what the package renders now
    #[arg(long)]
    update: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut failed = 0;
    for path in &arguments.packages {
        let has_passed = test_package(path, arguments.update).unwrap_or_else(|error| {
            eprintln!("error: {}", output::explained(&error));
            false
        });
        failed += usize::from(!has_passed);
    }
    ensure!(failed == 0, "{failed} of {} did not pass", arguments.packages.len());
    Ok(())
}

fn test_package(path: &Path, updates: bool) -> anyhow::Result<bool> {
    let source = PackageFiles::open(path)?;
    ensure!(!updates || path.is_dir(), "--update needs the package's folder");
    let package = findings::usable(path, &source.files, Package::read(&source.files))?;
    let (mut passed, mut failed) = (0, 0);
    for (name, text) in &source.tests {
        let file = path.join(name);
        let at = |offset| format!("{}:{}", file.display(), line_at(text, offset));
        let nodes = yaml::load(text).map_err(|error| anyhow!("{}: {}", at(error.offset), error.message))?;
        let mut replacements = Vec::new();
        for node in &nodes {
            let mut case = Case::read(node.to_json()).with_context(|| at(node.offset))?;
            let outcome = case.render(&package).with_context(|| at(node.offset))?;
            if let Some(key) = node.map().and_then(|keys| keys.get("objects")).filter(|_| updates)
                && let Some(objects) = case.take_objects(&outcome)
            {
                replacements.push((key.offset, objects));
            }
            let failures = case.failures(&outcome);
            *if failures.is_empty() { &mut passed } else { &mut failed } += 1;
            for failure in failures {
                eprintln!("{}\n", output::printable(&format!("{}: {}: {failure}", at(node.offset), case.name)));
            }
        }
        if !replacements.is_empty() {
            let rewritten = update::with_objects(text, &replacements).with_context(|| file.display().to_string())?;
            std::fs::write(&file, rewritten).with_context(|| format!("cannot write {}", file.display()))?;
            output::line(format!("Updated {}", file.display()))?;
        }
    }
    ensure!(passed + failed > 0, "{} has no case; write one in a file that ends in .test.yaml", path.display());
    output::line(format!("{}: {passed} passed, {failed} failed", path.display())).map(|()| failed == 0)
}
