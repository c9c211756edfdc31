//! `gsp new`.

mod conversion;
mod renaming;
mod secrets;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};

use super::rules;
use crate::cli::output;
use crate::core::api::names;
use crate::core::package::{FORMS, METADATA, SETTINGS, SITE};

const CASES: &str = "site.test.yaml";
const STARTER: [(&str, &str); 5] = [
    (METADATA, include_str!("starter/metadata.yaml")),
    (SITE, include_str!("starter/site.yaml")),
    (FORMS, include_str!("starter/forms.yaml")),
    (SETTINGS, include_str!("starter/gsptemplate.yaml")),
    (CASES, include_str!("starter/site.test.yaml")),
];
const CATALOG: [(&str, &str); 3] = [
    ("Chart.yaml", include_str!("catalog/Chart.yaml")),
    ("templates/catalog.yaml", include_str!("catalog/catalog.yaml")),
    (".helmignore", ".git/\n"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make. Its name becomes the package's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Manifests to make the package of, such as the output of `helm template NAME CHART`; - is standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Make the folder a catalog: a Helm chart that publishes each package under packages/
    #[arg(long, conflicts_with = "from")]
    catalog: bool,
}

pub fn run(Arguments { folder, from, catalog }: &Arguments) -> anyhow::Result<()> {
    let (name, shown) = (folder.file_name().unwrap_or_default().to_string_lossy(), folder.display());
    if *catalog {
        write_new(folder, &CATALOG.map(|(file, text)| (file, text.to_owned())))?;
        return output::line(format!(
            "Wrote a chart in {shown}. Next:\n  gsp new {shown}/packages/hello\n  helm template {shown}"
        ));
    }
    ensure!(
        names::is_dns_label(&name),
        "{name:?} cannot name a package: use lower-case letters, digits and hyphens, starting with a letter"
    );
    ensure!(
        !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()),
        "{shown} already exists and is not empty"
    );
    let mut files = STARTER.map(|(file, text)| (file, text.replace("PACKAGE_NAME", &name)));
    if let Some(path) = from {
        let converted =
            conversion::convert(&name, rules::documents(path)?).with_context(|| path.display().to_string())?;
        for (file, text) in &mut files {
            *text = converted.instead_of(file, text);
        }
        for note in &converted.notes {
            eprintln!("note: {}", output::printable(note));
        }
    }
    write_new(folder, &files)?;
    output::line(format!(
        "Wrote {shown}. Next:\n  gsp lint {shown}\n  gsp test {shown}\n  gsp render {shown}\n  gsp pack {shown} | kubectl apply -f -"
    ))
}

fn write_new(folder: &Path, files: &[(&str, String)]) -> anyhow::Result<()> {
    for path in files.iter().map(|(file, _)| folder.join(file)) {
        ensure!(!path.exists(), "{} already exists", path.display());
    }
    for (file, text) in files {
        let path = folder.join(file);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
