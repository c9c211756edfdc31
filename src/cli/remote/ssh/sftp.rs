//! SFTP, which scp also speaks, as lines for the container's shell. GNU's and `BusyBox`'s programs both take them.

use std::collections::HashMap;

use russh_sftp::{
    protocol::{Attrs, Data, File, FileAttributes, Handle, Name, OpenFlags, Status, StatusCode},
    server::{Handler, StatusReply},
};

use super::files::Files;
use crate::cli::remote::{quoted, quoted_path};

/// Clients read and write 32 KiB at a time. Each exchange with the container moves up to this many MiB.
const BATCH_MIB: usize = 8;
const BATCH: usize = BATCH_MIB << 20;
/// An answer must fit the 256 KiB that OpenSSH takes.
const MOST_BYTES: usize = 128 << 10;
const MOST_NAMES: usize = 100;
/// No name holds two slashes, though one may hold a line break.
const STAT: &str = "-c '%f %s %u %g %X %Y %n//'";

type Answer<T> = Result<T, StatusReply>;

pub struct Sftp {
    files: Files,
    open: HashMap<String, Open>,
    opened: u64,
}

#[derive(Default)]
struct Open {
    /// Quoted.
    path: String,
    /// Each with its offset.
    unwritten: (u64, Vec<u8>),
    read_ahead: (u64, Vec<u8>),
    unlisted: Vec<File>,
    /// A write that was acknowledged has failed. scp goes by the answer to `close`.
    failure: Option<StatusReply>,
    /// The mode of a new file that its owner may not write, to be set when it is closed.
    last_mode: Option<u32>,
}

/// What `stat` prints with `STAT`.
pub fn read_listing(listing: &[u8]) -> Vec<File> {
    let file = |record: &str| {
        let [mode, size, uid, gid, atime, mtime, path] = record.splitn(7, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let [uid, gid, atime, mtime] = [uid, gid, atime, mtime].map(|number| Some(number.parse().unwrap_or_default()));
        let permissions = Some(u32::from_str_radix(mode, 16).ok()?);
        let attributes =
            FileAttributes { size: size.parse().ok(), uid, user: None, gid, group: None, permissions, atime, mtime };
        Some(File::new(path.rsplit('/').next()?, attributes))
    };
    String::from_utf8_lossy(listing).split_terminator("//\n").filter_map(file).collect()
}

fn done(id: u32) -> Status {
    Status { id, status_code: StatusCode::Ok, error_message: "Ok".into(), language_tag: "en".into() }
}

fn unknown_handle() -> StatusReply {
    StatusCode::Failure.with_message("no such handle")
}

impl Sftp {
    pub fn new(files: Files) -> Self {
        Self { files, open: HashMap::new(), opened: 0 }
    }

    fn keep(&mut self, id: u32, open: Open) -> Handle {
        self.opened += 1;
        self.open.insert(self.opened.to_string(), open);
        Handle { id, handle: self.opened.to_string() }
    }

    /// Returns the file's quoted path.
    async fn flush(&mut self, handle: &str) -> Answer<String> {
        let open = self.open.get_mut(handle).ok_or_else(unknown_handle)?;
        let ((offset, data), path) = (std::mem::take(&mut open.unwritten), &open.path);
        if !data.is_empty() && open.failure.is_none() {
            let write = format!("dd of={path} bs=1048576 seek={offset} oflag=seek_bytes conv=notrunc");
            let line = format!("head -c {} | {{ {write} || {{ cat >/dev/null; exit 1; }}; }}", data.len());
            open.failure = self.files.run_with(&line, &data).await.err();
        }
        open.failure.clone().map_or_else(|| Ok(path.clone()), Err)
    }

    async fn act(&mut self, id: u32, line: &str) -> Answer<Status> {
        self.files.run(line).await.map(|_| done(id))
    }

    async fn attributes(&mut self, id: u32, option: &str, path: &str) -> Answer<Attrs> {
        let file = read_listing(&self.files.run(&format!("stat {option} {STAT} {path}")).await?).pop();
        Ok(Attrs { id, attrs: file.ok_or(StatusCode::Failure)?.attrs })
    }

    async fn set(
        &mut self,
        id: u32,
        path: &str,
        FileAttributes { size, uid, gid, permissions, mtime, .. }: FileAttributes,
    ) -> Answer<Status> {
        let steps = [
            size.map(|size| format!("dd if=/dev/null of={path} bs=1 seek={size}")),
            uid.zip(gid).map(|(uid, gid)| format!("chown {uid}:{gid} {path}")),
            permissions.map(|mode| format!("chmod {:o} {path}", mode & 0o7777)),
            mtime.map(|time| format!("touch -c -d @{time} {path}")),
            Some(":".to_owned()),
        ];
        self.act(id, &steps.into_iter().flatten().collect::<Vec<_>>().join(" && ")).await
    }

    async fn name(&mut self, id: u32, line: &str) -> Answer<Name> {
        let printed = self.files.run(line).await?;
        let name = String::from_utf8_lossy(printed.strip_suffix(b"\n").unwrap_or(&printed)).into_owned();
        Ok(Name { id, files: vec![File::dummy(name)] })
    }
}

impl Handler for Sftp {
    type Error = StatusReply;

    fn unimplemented(&self) -> StatusReply {
        StatusCode::OpUnsupported.into()
    }

    async fn open(&mut self, id: u32, path: String, flags: OpenFlags, attributes: FileAttributes) -> Answer<Handle> {
        let (path, has) = (quoted_path(&path), |flag| flags.contains(flag));
        let mode = attributes.permissions.unwrap_or(0o666) & 0o755;
        let writable = mode | 0o600;
        let steps = [
            (has(OpenFlags::EXCLUDE), format!("[ ! -e {path} ]")),
            (
                has(OpenFlags::CREATE),
                format!(
                    "{{ [ -e {path} ] || {{ (umask 77; : >>{path}) && chmod {writable:o} {path} && echo new; }}; }}"
                ),
            ),
            (true, format!("stat -L {path} >/dev/null && [ ! -d {path} ]")),
            (has(OpenFlags::READ), format!(": <{path}")),
            (has(OpenFlags::WRITE), format!(": {}{path}", if has(OpenFlags::TRUNCATE) { ">" } else { ">>" })),
        ];
        let steps: Vec<_> = steps.into_iter().filter_map(|(is_needed, step)| is_needed.then_some(step)).collect();
        let is_new = !self.files.run(&steps.join(" && ")).await?.is_empty();
        let last_mode = Some(mode).filter(|_| is_new && mode != writable);
        Ok(self.keep(id, Open { path, last_mode, ..Open::default() }))
    }

    async fn close(&mut self, id: u32, handle: String) -> Answer<Status> {
        let flushed = self.flush(&handle).await;
        let (open, path) = (self.open.remove(&handle), flushed?);
        match open.and_then(|open| open.last_mode) {
            Some(mode) => self.act(id, &format!("chmod {mode:o} {path}")).await,
            None => Ok(done(id)),
        }
    }

    async fn read(&mut self, id: u32, handle: String, offset: u64, length: u32) -> Answer<Data> {
        let path = self.flush(&handle).await?;
        let (start, ahead) = &mut self.open.get_mut(&handle).ok_or_else(unknown_handle)?.read_ahead;
        let skipped = |start: u64| usize::try_from(offset.checked_sub(start)?).ok();
        let has_the_end = (1..BATCH).contains(&ahead.len());
        if skipped(*start).is_none_or(|skipped| skipped >= ahead.len() && !has_the_end) {
            let read = format!("dd if={path} bs=1048576 count={BATCH_MIB} skip={offset} iflag=skip_bytes,fullblock");
            (*start, *ahead) = (offset, self.files.run(&read).await?);
        }
        let rest = skipped(*start)
            .and_then(|skipped| ahead.get(skipped..))
            .filter(|rest| !rest.is_empty())
            .ok_or(StatusCode::Eof)?;
        Ok(Data { id, data: rest[..rest.len().min(length as usize).min(MOST_BYTES)].to_vec() })
    }

    async fn write(&mut self, id: u32, handle: String, offset: u64, data: Vec<u8>) -> Answer<Status> {
        let (start, unwritten) = &self.open.get(&handle).ok_or_else(unknown_handle)?.unwritten;
        if unwritten.len() >= BATCH || start.checked_add(unwritten.len() as u64) != Some(offset) {
            self.flush(&handle).await?;
        }
        let Open { unwritten: (start, unwritten), read_ahead, .. } =
            self.open.get_mut(&handle).ok_or_else(unknown_handle)?;
        if unwritten.is_empty() {
            *start = offset;
        }
        unwritten.extend(data);
        *read_ahead = Default::default();
        Ok(done(id))
    }

    async fn stat(&mut self, id: u32, path: String) -> Answer<Attrs> {
        self.attributes(id, "-L", &quoted_path(&path)).await
    }

    async fn lstat(&mut self, id: u32, path: String) -> Answer<Attrs> {
        self.attributes(id, "", &quoted_path(&path)).await
    }

    async fn fstat(&mut self, id: u32, handle: String) -> Answer<Attrs> {
        let path = self.flush(&handle).await?;
        self.attributes(id, "-L", &path).await
    }

    async fn setstat(&mut self, id: u32, path: String, attributes: FileAttributes) -> Answer<Status> {
        self.set(id, &quoted_path(&path), attributes).await
    }

    async fn fsetstat(&mut self, id: u32, handle: String, attributes: FileAttributes) -> Answer<Status> {
        let path = self.flush(&handle).await?;
        if let Some(open) = self.open.get_mut(&handle).filter(|_| attributes.permissions.is_some()) {
            open.last_mode = None;
        }
        self.set(id, &path, attributes).await
    }

    async fn opendir(&mut self, id: u32, path: String) -> Answer<Handle> {
        let path = quoted_path(&path);
        let listing =
            self.files.run(&format!("cd {path} && find . -mindepth 1 -maxdepth 1 -exec stat {STAT} {{}} +")).await?;
        Ok(self.keep(id, Open { path, unlisted: read_listing(&listing), ..Open::default() }))
    }

    async fn readdir(&mut self, id: u32, handle: String) -> Answer<Name> {
        let unlisted = &mut self.open.get_mut(&handle).ok_or_else(unknown_handle)?.unlisted;
        let files = unlisted.split_off(unlisted.len().saturating_sub(MOST_NAMES));
        if files.is_empty() { Err(StatusCode::Eof.into()) } else { Ok(Name { id, files }) }
    }

    async fn remove(&mut self, id: u32, path: String) -> Answer<Status> {
        self.act(id, &format!("rm {} </dev/null", quoted_path(&path))).await
    }

    async fn mkdir(&mut self, id: u32, path: String, attributes: FileAttributes) -> Answer<Status> {
        let mask = !attributes.permissions.unwrap_or(0o777) & 0o777 | 0o022;
        self.act(id, &format!("umask {mask:o}; mkdir {}", quoted_path(&path))).await
    }

    async fn rmdir(&mut self, id: u32, path: String) -> Answer<Status> {
        self.act(id, &format!("rmdir {}", quoted_path(&path))).await
    }

    async fn rename(&mut self, id: u32, old: String, new: String) -> Answer<Status> {
        let [old, new] = [old, new].map(|path| quoted_path(&path));
        self.act(id, &format!("[ ! -d {new} ] && mv -f {old} {new}")).await
    }

    async fn realpath(&mut self, id: u32, path: String) -> Answer<Name> {
        let path = quoted_path(&path);
        self.name(id, &format!("readlink -f {path} || stat -L {path}")).await
    }

    async fn readlink(&mut self, id: u32, path: String) -> Answer<Name> {
        self.name(id, &format!("readlink {}", quoted_path(&path))).await
    }

    /// OpenSSH sends these two in the other order than the draft has them, and all clients follow it.
    async fn symlink(&mut self, id: u32, target: String, link: String) -> Answer<Status> {
        self.act(id, &format!("ln -s -- {} {}", quoted(&target), quoted_path(&link))).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_keeps_spaces_and_line_breaks_in_names() {
        let files = read_listing(b"81a4 3 1000 100 1 2 ./a b//\n41ed 0 0 0 1 2 ./\nc//\n");
        let seen: Vec<_> = files.iter().map(|file| (&*file.filename, file.attrs.is_dir(), file.attrs.size)).collect();
        assert_eq!(seen, [("a b", false, Some(3)), ("\nc", true, Some(0))]);
    }
}
