//! Opens a package by its path: a folder, an archive or a `GspTemplate` manifest.

use std::{fs, path::Path};

use anyhow::Context;

use super::{SETTINGS, archive, files::PackageFiles};

impl PackageFiles {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let name = path.to_string_lossy();
        let mut package = Self::default();
        let outcome = if path.is_dir() {
            package.add_folder(path, "")
        } else if [".gsp", ".tgz", ".tar.gz"].iter().any(|ending| name.ends_with(ending)) {
            fs::File::open(path).map_err(Into::into).and_then(|file| archive::unpack(file, &mut package))
        } else {
            return Self::from_manifest(path);
        };
        outcome.with_context(|| format!("cannot read the package {name}"))?;
        package.settings = package.files.remove(SETTINGS);
        Ok(package)
    }
}
