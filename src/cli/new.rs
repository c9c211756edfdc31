//! `gsp new`.

use std::{fs, path::PathBuf};

use anyhow::{Context, ensure};

use super::output;
use crate::{
    api::names,
    package::{FORMS, METADATA, SITE},
};

const STARTER: [(&str, &str); 3] = [
    (METADATA, include_str!("starter/metadata.yaml")),
    (SITE, include_str!("starter/site.yaml")),
    (FORMS, include_str!("starter/forms.yaml")),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make. Its name becomes the package's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> anyhow::Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let shown = folder.display();
    ensure!(
        names::is_dns_label(&name),
        "{name:?} cannot name a package: use lower-case letters, digits and hyphens, starting with a letter"
    );
    ensure!(
        !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()),
        "{shown} already exists and is not empty"
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot make {shown}"))?;
    for (file, text) in STARTER {
        fs::write(folder.join(file), text.replace("PACKAGE_NAME", &name))
            .with_context(|| format!("cannot write {file} in {shown}"))?;
    }
    output::line(format!(
        "Wrote {shown}. Next:\n  gsp lint {shown}\n  gsp render {shown} --set replicas=2\n  gsp pack {shown} | kubectl apply -f -"
    ))
}
