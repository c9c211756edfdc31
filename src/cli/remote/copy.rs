//! `gsp cp`. A copy goes to a hidden folder beside its place, and moves there once it is whole.

use std::{
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use tokio::task::spawn_blocking;
use tokio_util::io::SyncIoBridge;

use super::{
    Remote,
    archive::{self, END, PAYLOAD},
    quoted, quoted_path,
};
use crate::cli::connection::Connection;
use crate::client::tunnel::PIECE_BYTES;
use crate::core::api::names;
use crate::service::random_text;

const STAGING: &str = ".gsp-partial-";

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or folder here, or NAME:PATH in a Site, where a relative path starts in the home folder
    source: String,
    /// The other of the two. If it is a folder, the copy goes into it
    destination: String,
    /// The pod [default: the first]
    #[arg(long)]
    pod: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

fn in_a_site(place: &str) -> Option<(&str, &str)> {
    place.split_once(':').filter(|(name, _)| names::is_dns_label(name))
}

pub async fn run(Arguments { source, destination, pod, connection }: Arguments) -> anyhow::Result<()> {
    let progress = ProgressBar::no_length();
    let copy = async {
        match (in_a_site(&source), in_a_site(&destination)) {
            (None, Some((name, path))) => {
                upload(&Remote::find(&connection, name, pod).await?, Path::new(&source), path, &progress).await
            }
            (Some((name, path)), None) => {
                download(&Remote::find(&connection, name, pod).await?, path, Path::new(&destination), &progress).await
            }
            _ => bail!("one of the two must be in a Site, as NAME:PATH, and the other here"),
        }
    };
    let copied = tokio::select! {
        copied = copy => copied,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("it was interrupted")),
    };
    progress.finish_and_clear();
    copied.with_context(|| format!("cannot copy {source}"))?;
    eprintln!("Copied {} in {:.1} s.", HumanBytes(progress.position()), progress.elapsed().as_secs_f64());
    Ok(())
}

fn check(code: u8, complaints: &[u8]) -> anyhow::Result<()> {
    ensure!(code == 0, "the container says: {}", String::from_utf8_lossy(complaints).trim());
    Ok(())
}

/// It reads an archive from `archive::pack`. Hard links merge two folders without a half-written file.
fn receiving_script(name: &str, path: &str) -> String {
    let (name, to, random) = (quoted(name), quoted_path(path), random_text(8));
    format!(
        r#"to={to}
case $to in */) mkdir -p "$to" || exit; esac
[ ! -d "$to" ] || to=$to/{name}
staging=${{to%/*}}/{STAGING}{random}
mkdir "$staging" || exit
trap 'rm -rf "$staging"' EXIT; trap 'exit 1' HUP PIPE TERM
tar -xof - -C "$staging"; code=$?
find "$staging" -type d -exec chmod u+rwx {{}} + 2>/dev/null
[ $code = 0 ] && [ -e "$staging/{END}" ] || exit
if [ -d "$to" ]; then cp -RPlf "$staging/{PAYLOAD}/." "$to"; else mv -f "$staging/{PAYLOAD}" "$to"; fi"#
    )
}

async fn upload(remote: &Remote, source: &Path, path: &str, progress: &ProgressBar) -> anyhow::Result<()> {
    let real = source.canonicalize()?;
    let name = source.file_name().or(real.file_name()).context("it has no name")?.to_string_lossy();
    progress
        .set_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left")?);
    progress.set_length(archive::size(&real)?);
    let (input, mut output) = remote.exec(Some(receiving_script(&name, path)), None).await?;
    let writer = BufWriter::with_capacity(PIECE_BYTES, progress.wrap_write(input.clone()));
    let send = async {
        let packed = spawn_blocking(move || archive::pack(&real, writer)).await?;
        // If that fails the container has gone, and may have said why.
        if input.close().await.is_ok() {
            packed?;
        }
        std::future::pending().await
    };
    let mut complaints = Vec::new();
    let code = tokio::select! {
        code = output.copy_to(tokio::io::sink(), &mut complaints) => code,
        failed = send => failed,
    };
    check(code?, &complaints)
}

async fn download(remote: &Remote, path: &str, destination: &Path, progress: &ProgressBar) -> anyhow::Result<()> {
    if destination.as_os_str().as_encoded_bytes().ends_with(b"/") {
        std::fs::create_dir_all(destination)?;
    }
    let destination: PathBuf = match (destination.is_dir(), Path::new(path).file_name()) {
        (true, Some(name)) if name != "~" => destination.canonicalize()?.join(name),
        (true, _) => destination.canonicalize()?,
        (false, _) => std::path::absolute(destination)?,
    };
    let beside = if destination.is_dir() { Some(&*destination) } else { destination.parent() }
        .context("it has no place to go")?;
    let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(beside);
    let staging = staging.with_context(|| format!("cannot write in {}", beside.display()))?;
    progress.set_style(ProgressStyle::with_template("{spinner} {bytes}, {bytes_per_sec}")?);
    let from = quoted_path(path);
    let script = format!(
        r#"[ -e {from} ] || {{ echo there is no such file or folder >&2; exit 1; }}
it=$(readlink -f {from}) && cd "${{it%/*}}/" && exec tar -cf - "./${{it##*/}}""#
    );
    let (_input, mut output) = remote.exec(Some(script), None).await?;
    let ((writer, reader), folder, mut complaints) =
        (tokio::io::duplex(4 * PIECE_BYTES), staging.path().to_owned(), Vec::new());
    let reader = progress.wrap_read(SyncIoBridge::new(reader));
    let unpacking =
        spawn_blocking(move || archive::unpack(std::io::BufReader::with_capacity(PIECE_BYTES, reader), &folder));
    match (output.copy_to(writer, &mut complaints).await, unpacking.await?) {
        (Err(cut), Err(unpacked)) if crate::cli::output::is_unread(&cut) => return Err(unpacked.into()),
        (code, unpacked) => check(code?, &complaints).and_then(|()| Ok(unpacked?))?,
    }
    archive::place(staging.path(), &destination)
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        io::Write,
        process::{Command, Stdio},
    };

    use super::*;

    #[test]
    fn an_archive_that_is_cut_anywhere_changes_nothing_and_a_whole_one_is_merged() {
        let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(here.path().join("a"), "new").unwrap();
        fs::write(here.path().join("b"), [7; 700]).unwrap();
        let old = there.path().join("it's");
        fs::create_dir(&old).unwrap();
        for name in ["a", "other"] {
            fs::write(old.join(name), "old").unwrap();
        }
        let mut whole = Vec::new();
        archive::pack(here.path(), &mut whole).unwrap();
        let receive = |bytes: &[u8]| {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &receiving_script("it's", "")])
                .current_dir(&there)
                .stdin(Stdio::piped())
                .stderr(Stdio::null());
            let mut shell = shell.spawn().unwrap();
            shell.stdin.take().unwrap().write_all(bytes).unwrap();
            let count = |folder: &Path| fs::read_dir(folder).unwrap().count();
            (
                shell.wait().unwrap().success(),
                count(there.path()),
                count(&old),
                fs::read_to_string(old.join("a")).unwrap(),
            )
        };
        for cut in (0..whole.len() - 1024).step_by(256) {
            assert_eq!(receive(&whole[..cut]), (false, 1, 2, "old".into()), "{cut}");
        }
        assert_eq!(receive(&whole), (true, 1, 3, "new".into()));
    }
}
