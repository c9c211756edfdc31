//! Reads a `.gsp` archive into memory. Nothing is ever written to disk.

use std::{io::Read, path::Component};

use anyhow::{Context, bail, ensure};
use flate2::read::GzDecoder;
use tar::EntryType;

use super::{METADATA, PackageFiles, files::is_clutter};
use crate::core::api::limits;

/// The files, and room for their headers and for clutter. It bounds what is skipped as well as what is kept.
const LARGEST_TAR: u64 = 4 * limits::PACKAGE_BYTES as u64;

pub fn unpack(gzip: impl Read, package: &mut PackageFiles) -> anyhow::Result<()> {
    let mut tar = GzDecoder::new(gzip).take(LARGEST_TAR);
    let outcome = add_entries(&mut tar, package);
    ensure!(tar.limit() > 0, "the archive unpacks past the limit of 1 MiB");
    outcome?;
    if !package.files.contains_key(METADATA) {
        let top = package
            .files
            .keys()
            .next()
            .and_then(|name| name.split_inclusive('/').next())
            .unwrap_or_default()
            .to_owned();
        let inside = |(name, text): (String, String)| {
            Some((name.strip_prefix(&top).filter(|_| top.ends_with('/'))?.to_owned(), text))
        };
        let files = std::mem::take(&mut package.files).into_iter().map(inside).collect::<Option<_>>();
        package.files = files.context("the archive must have one top folder, with metadata.yaml in it")?;
    }
    Ok(())
}

fn add_entries(tar: impl Read, package: &mut PackageFiles) -> anyhow::Result<()> {
    const DAMAGED: &str = "it is not a whole gzip tar archive";
    let mut archive = tar::Archive::new(tar);
    for entry in archive.entries().context(DAMAGED)? {
        let entry = entry.context(DAMAGED)?;
        let path = entry.path()?.into_owned();
        let mut parts = Vec::new();
        for component in path.components() {
            match component {
                Component::Normal(part) => parts.push(part.to_string_lossy()),
                Component::CurDir => {}
                _ => bail!("{} lies outside the archive", path.display()),
            }
        }
        let name = parts.join("/");
        match entry.header().entry_type() {
            _ if is_clutter(&name) => {}
            EntryType::Directory | EntryType::XGlobalHeader => {}
            EntryType::Regular => package.add(name, entry)?,
            _ => bail!("{name} is a link or a device; an archive may hold only files and folders"),
        }
    }
    // Reading to the end is what checks gzip's checksum.
    std::io::copy(&mut archive.into_inner(), &mut std::io::sink()).context(DAMAGED)?;
    Ok(())
}
