//! Gathers a package's files, within its limits.

use std::{fs, io::Read, path::Path};

use anyhow::{Context, bail, ensure};

use super::{FORMS, METADATA, SITE};
use crate::core::api::{Diagnostic, Files, GspTemplate, Json, Place, limits, near_miss};
use crate::core::jinja::yaml;

const LARGEST_MANIFEST: u64 = 8 << 20;

#[derive(Default)]
pub struct PackageFiles {
    pub files: Files,
    /// The `*.test.yaml` files, which no template holds.
    pub tests: Files,
    /// The text of `gsptemplate.yaml`.
    pub settings: Option<String>,
    /// Files that are not text, such as a logo.
    pub left_out: Vec<String>,
    /// The `GspTemplate` that the files came from, if they did.
    pub manifest: Option<Json>,
    bytes: usize,
}

impl PackageFiles {
    pub(super) fn from_manifest(path: &Path) -> anyhow::Result<Self> {
        let name = path.to_string_lossy();
        let mut templates = yaml::load_manifests(&name, &read_text(path)?)?;
        templates.retain(|document| document["kind"] == "GspTemplate");
        let Ok([manifest]) = <[Json; 1]>::try_from(templates) else {
            bail!("{name} is not a package: give a package's folder, a .gsp archive, or a manifest of one GspTemplate");
        };
        let template: GspTemplate =
            serde_json::from_value(manifest.clone()).with_context(|| format!("{name} is not a valid GspTemplate"))?;
        Ok(Self { files: template.spec.files, manifest: Some(manifest), ..Self::default() })
    }

    pub(super) fn add_folder(&mut self, folder: &Path, prefix: &str) -> anyhow::Result<()> {
        ensure!(prefix.matches('/').count() < 16, "{prefix} nests too deep");
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if is_clutter(&name) {
                continue;
            }
            if entry.path().is_dir() {
                self.add_folder(&entry.path(), &format!("{name}/"))?;
            } else {
                ensure!(entry.path().is_file(), "{name} is not a regular file");
                self.add(name.clone(), fs::File::open(entry.path()).context(name)?)?;
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, name: String, contents: impl Read) -> anyhow::Result<()> {
        if name.ends_with(".test.yaml") {
            let text =
                bounded(contents).and_then(|bytes| Ok(String::from_utf8(bytes)?)).with_context(|| name.clone())?;
            self.tests.insert(name, text);
            return Ok(());
        }
        ensure!(self.files.len() + self.left_out.len() < limits::PACKAGE_FILES, too_many_files());
        let mut bytes = Vec::new();
        contents.take((limits::PACKAGE_BYTES - self.bytes + 1) as u64).read_to_end(&mut bytes)?;
        self.bytes += bytes.len();
        ensure!(self.bytes <= limits::PACKAGE_BYTES, "{TOO_LARGE}, at {name}");
        match String::from_utf8(bytes) {
            Ok(text) => ensure!(self.files.insert(name.clone(), text).is_none(), "{name} is in the package twice"),
            Err(error) if Path::new(&name).extension().is_some_and(|ending| ending == "yaml") => {
                bail!("{name} is not UTF-8 text ({}); save it as UTF-8", error.utf8_error())
            }
            Err(_) => self.left_out.push(name),
        }
        Ok(())
    }
}

/// What Git, editors and macOS leave lying about.
pub(super) fn is_clutter(name: &str) -> bool {
    name.split('/').any(|part| part.starts_with('.') || part == "__MACOSX")
}

/// A file, or standard input for `-`.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    String::from_utf8(read_bytes(path)?).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let read = || if path == Path::new("-") { bounded(std::io::stdin()) } else { bounded(fs::File::open(path)?) };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn bounded(source: impl Read) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(LARGEST_MANIFEST + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_MANIFEST, "it is past the limit of 8 MiB");
    Ok(bytes)
}

/// The files without byte-order marks, and with Unix line ends.
pub fn normalized(files: &Files) -> Files {
    files
        .iter()
        .map(|(name, text)| {
            (name.clone(), text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
        })
        .collect()
}

const TOO_LARGE: &str = "the package is past the limit of 1 MiB";

fn too_many_files() -> String {
    format!("the package is past the limit of {} files", limits::PACKAGE_FILES)
}

/// The faults that make the files not worth reading.
pub(super) fn check(files: &Files) -> Vec<Diagnostic> {
    let whole = Place::file("package");
    if files.len() > limits::PACKAGE_FILES {
        return vec![whole.error(too_many_files())];
    }
    if files.values().map(String::len).sum::<usize>() > limits::PACKAGE_BYTES {
        return vec![whole.error(TOO_LARGE)];
    }
    let missing = |wanted: &str| {
        let others = files.keys().map(String::as_str).filter(|name| ![METADATA, SITE, FORMS].contains(name));
        match near_miss(wanted, others) {
            Some(found) => Some(Place::file(wanted).error(format!("the file is missing; rename {found}"))),
            None if wanted == FORMS => None,
            None => Some(Place::file(wanted).error("the file is missing")),
        }
    };
    [METADATA, SITE, FORMS].into_iter().filter(|name| !files.contains_key(*name)).filter_map(missing).collect()
}
