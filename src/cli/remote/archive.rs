//! The local half of a copy: packing an archive, and unpacking one that a container has made and that is not trusted.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::{Context, bail, ensure};

/// What is copied has this name in an archive for a container.
pub const PAYLOAD: &str = "it";
/// The last entry. Without it, the archive was cut off.
pub const END: &str = "end";

/// About that of its archive.
pub fn size(path: &Path) -> io::Result<u64> {
    let about = fs::symlink_metadata(path)?;
    let inside = if about.is_dir() {
        fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum::<io::Result<_>>()?
    } else {
        about.len()
    };
    Ok(512 + inside)
}

pub fn pack(source: &Path, writer: impl Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(writer);
    archive.follow_symlinks(false);
    // BusyBox's tar cannot read those.
    archive.sparse(false);
    if source.is_dir() {
        archive.append_dir_all(PAYLOAD, source)
    } else {
        archive.append_path_with_name(source, PAYLOAD)
    }?;
    let mut end = tar::Header::new_gnu();
    end.set_size(0);
    end.set_mode(0o600);
    archive.append_data(&mut end, END, io::empty())?;
    archive.into_inner()?.flush()
}

/// `tar` writes nothing outside the folder, by `..` or through a link.
pub fn unpack(mut reader: impl Read, staging: &Path) -> io::Result<()> {
    let unpacked = tar::Archive::new(&mut reader).unpack(staging);
    unlock(staging).and(unpacked)?;
    io::copy(&mut reader, &mut io::sink()).map(drop)
}

/// A read-only folder, as a dataset has, could be neither moved nor removed.
fn unlock(path: &Path) -> io::Result<()> {
    let about = fs::symlink_metadata(path)?;
    if !about.is_dir() {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(about.permissions().mode() | 0o700))?;
    fs::read_dir(path)?.try_for_each(|entry| unlock(&entry?.path()))
}

/// Moves the one thing in `staging` to its place, whatever name the archive gave it.
pub fn place(staging: &Path, destination: &Path) -> anyhow::Result<()> {
    let found: Vec<_> = fs::read_dir(staging)?.collect::<Result<_, _>>()?;
    let [only] = &found[..] else { bail!("the container sent {} files or folders in place of one", found.len()) };
    ensure!(!only.file_type()?.is_symlink(), "the container sent a link in place of a file or folder");
    merge(&only.path(), destination)
}

/// It follows no link, on either side.
fn merge(from: &Path, to: &Path) -> anyhow::Result<()> {
    let is_folder = |path: &Path| fs::symlink_metadata(path).is_ok_and(|it| it.is_dir());
    if is_folder(from) && is_folder(to) {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let entry = entry?;
            merge(&entry.path(), &to.join(entry.file_name()))
        });
    }
    fs::rename(from, to).with_context(|| format!("cannot write {}", to.display()))
}

#[cfg(test)]
mod tests {
    use tar::EntryType::{self, Directory, Link, Regular, Symlink};

    use super::*;

    /// With names that `tar` would refuse to write.
    fn archive(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        for (kind, name, target) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(*kind);
            header.set_mode(0o755);
            header.set_size(0);
            header.set_cksum();
            archive.append(&header, io::empty()).unwrap();
        }
        archive.into_inner().unwrap()
    }

    #[test]
    fn no_name_writes_outside_the_folder_even_in_a_second_copy() {
        let root = tempfile::tempdir().unwrap();
        let outside = root.path().join("outside");
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("kept"), "mine").unwrap();
        let (away, kept) = (outside.to_str().unwrap(), format!("{}/kept", outside.display()));
        let copy = |entries: &[_]| {
            let staging = tempfile::tempdir_in(root.path()).unwrap();
            unpack(&archive(entries)[..], staging.path()).is_ok()
                && place(staging.path(), &root.path().join("copy")).is_ok()
        };
        assert!(copy(&[(Directory, "a", ""), (Symlink, "a/link", away)]));
        for entries in [
            &[(Directory, "a", ""), (Regular, "a/link/kept", "")][..],
            &[(Regular, "../outside/kept", "")],
            &[(Regular, &kept, "")],
            &[(Symlink, "a", away), (Regular, "a/kept", "")],
            &[(Link, "a/hard", &kept), (Regular, "a/hard", "")],
            &[(Symlink, "a", away)],
        ] {
            copy(entries);
            assert_eq!(
                (fs::read_dir(&outside).unwrap().count(), fs::read(&kept).unwrap()),
                (1, b"mine".into()),
                "{entries:?}"
            );
        }
    }
}
