//! `gsp empty-folder`: what the operator's Job runs to erase a home, since the image has no shell.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::Context;

pub fn run(folder: &Path) -> anyhow::Result<()> {
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let (path, is_folder) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?.is_dir())))?;
        let removed =
            if is_folder { unlock(&path).and_then(|()| fs::remove_dir_all(&path)) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// Go's cache of modules, for one, is a tree that its own user may not write to.
fn unlock(top: &Path) -> io::Result<()> {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        // Someone else's folder cannot be changed, and may be writable all the same.
        drop(fs::set_permissions(&folder, Permissions::from_mode(0o770)));
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            folders.extend(entry.file_type()?.is_dir().then(|| entry.path()));
        }
    }
    Ok(())
}
