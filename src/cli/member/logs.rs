//! `gsp logs`.

use std::{io::Write, time::Duration};

use futures::{TryStreamExt, future::try_join_all};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{selection::Selection, session::Session};
use crate::cli::output;
use crate::client::{Container, Wanted};
use crate::core::api::Site;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    wanted: Wanted,
}

/// Where in one container's log the printing has come to, so that it goes on there after a proxy has cut it off.
#[derive(Default)]
pub struct Cursor {
    /// Before each line.
    prefix: String,
    /// The time of the last line that was begun, and how many of its bytes are printed.
    printed: Option<(Timestamp, usize)>,
    /// The same for the line that is coming in, once its time has been read.
    line: Option<(Timestamp, usize)>,
    stamp: Vec<u8>,
    /// What comes in is known to be new.
    has_caught_up: bool,
}

impl Cursor {
    pub fn with_prefix(site: &Site) -> Self {
        Self { prefix: format!("[{}] ", site.name_any()), ..Self::default() }
    }

    fn begin_again(&mut self) {
        (self.line, self.has_caught_up) = (None, false);
        self.stamp.clear();
    }

    /// Takes a piece of a log whose lines start with their times, and returns what is to be printed.
    fn read(&mut self, piece: &[u8], with_times: bool) -> Vec<u8> {
        let mut new = Vec::with_capacity(piece.len());
        for &byte in piece {
            let Some((time, count)) = self.line else {
                self.stamp.push(byte);
                if byte == b' ' {
                    let time = String::from_utf8_lossy(&self.stamp).trim().parse().ok();
                    // The node's own complaints have no time.
                    self.line =
                        time.or(self.printed.map(|(time, _)| time)).or(Some(Timestamp::MIN)).map(|time| (time, 0));
                    if time.is_some() && !with_times {
                        self.stamp.clear();
                    }
                }
                continue;
            };
            let place = (time, count + 1);
            self.has_caught_up |= self.printed.is_none_or(|printed| place > printed);
            if self.has_caught_up {
                if count == 0 {
                    new.extend(self.prefix.as_bytes().iter().chain(&self.stamp));
                }
                new.push(byte);
                self.printed = Some(place);
            }
            self.stamp.clear();
            self.line = (byte != b'\n').then_some(place);
        }
        new
    }

    /// From where it has come to. A log that is followed is taken up again whenever it breaks off.
    pub async fn print(
        &mut self,
        session: &Session,
        site: &Site,
        container: &Container,
        wanted: &Wanted,
    ) -> anyhow::Result<()> {
        loop {
            let (pod, name) = (Some(container.pod.clone()), Some(container.name.clone()));
            let mut exact = Wanted { pod, container: name, timestamps: true, ..wanted.clone() };
            if let Some((time, _)) = self.printed {
                // Kubernetes takes whole seconds.
                (exact.since, exact.tail) = (Timestamp::from_second(time.as_second()).ok(), None);
            }
            self.begin_again();
            let mut log = session.log(site, &exact).await?;
            let broken = loop {
                let bytes = match log.try_next().await {
                    Ok(Some(piece)) if container.saved => self.prefixed(&piece),
                    Ok(Some(piece)) => self.read(&piece, wanted.timestamps),
                    Ok(None) => return Ok(()),
                    Err(error) => break error,
                };
                let mut out = std::io::stdout();
                out.write_all(&bytes).and_then(|()| out.flush())?;
            };
            anyhow::ensure!(wanted.follow, broken);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    /// A saved log has no times, and comes in one piece.
    fn prefixed(&self, log: &[u8]) -> Vec<u8> {
        log.split_inclusive(|&byte| byte == b'\n')
            .flat_map(|line| [self.prefix.as_bytes(), line])
            .flatten()
            .copied()
            .collect()
    }
}

async fn of_one(session: &Session, site: &Site, wanted: &Wanted) -> anyhow::Result<()> {
    let containers = session.containers(site).await?;
    let (container, count) = (wanted.among(&containers).map_err(anyhow::Error::msg)?, containers.len());
    if container.saved {
        eprintln!("Pod {} has gone. This is as much of its log as could be saved.", container.pod);
    }
    if count > 1 && (wanted.pod.is_none() || wanted.container.is_none()) {
        eprintln!(
            "This is {}/{}, of {count} containers; choose with --pod and --container.",
            container.pod, container.name
        );
    }
    Cursor::default().print(session, site, container, wanted).await
}

/// Each line starts with the Site's name. A Site that has no log to give is passed over with a note.
pub async fn of_one_among_many(session: &Session, site: &Site, wanted: &Wanted) -> anyhow::Result<bool> {
    let mut cursor = Cursor::with_prefix(site);
    let print = async {
        let containers = session.containers(site).await?;
        cursor.print(session, site, wanted.among(&containers).map_err(anyhow::Error::msg)?, wanted).await
    };
    match print.await {
        Err(error) if output::is_unread(&error) => return Err(error),
        Err(error) => {
            eprintln!("note: {}: {}", site.name_any(), output::explained(&error));
            return Ok(false);
        }
        Ok(()) if cursor.line.is_some() => output::line("")?,
        Ok(()) => {}
    }
    Ok(true)
}

pub async fn run(Arguments { selection, wanted }: Arguments) -> anyhow::Result<()> {
    let (session, mut sites) = selection.find_patiently().await?;
    if let (Some(_), [site]) = (&selection.name, &sites[..]) {
        return of_one(&session, site, &wanted).await;
    }
    // So that an array's second comes before its tenth.
    sites.sort_by_key(|site| (site.name_any().len(), site.name_any()));
    let mut were_read = Vec::new();
    for together in sites.chunks(if wanted.follow { sites.len() } else { 1 }) {
        were_read.extend(try_join_all(together.iter().map(|site| of_one_among_many(&session, site, &wanted))).await?);
    }
    anyhow::ensure!(were_read.contains(&true), "no log could be read");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_is_cut_anywhere_and_read_again_is_printed_once() {
        let log = "2027-01-01T00:00:00.1Z one two\n2027-01-01T00:00:00.3Z \n2027-01-01T00:00:00.4Z 三\n2027-01-01T00:00:01Z end";
        for cut in 0..=log.len() {
            let mut cursor = Cursor { prefix: "> ".into(), ..Cursor::default() };
            let mut printed = cursor.read(&log.as_bytes()[..cut], false);
            cursor.begin_again();
            printed.extend(log.as_bytes().chunks(7).flat_map(|piece| cursor.read(piece, false)));
            assert_eq!(String::from_utf8(printed).unwrap(), "> one two\n> \n> 三\n> end", "{cut}");
        }
        assert_eq!(Cursor::default().read(log.as_bytes(), true), log.as_bytes());
        assert_eq!(Cursor::default().read(b"unable to read the log", false), b"unable to read the log");
    }
}
