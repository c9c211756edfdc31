//! Working in a Site from one's own machine: shells, files, ports and jobs.

pub mod archive;
pub mod copy;
pub mod job;
pub mod port_forward;
pub mod ssh;

use std::net::IpAddr;

use kube::ResourceExt;

use super::{connection::Connection, member::session::Session};
use crate::client::tunnel::{self, Exec, Far, Forward, Input, Output};
use crate::core::api::Site;
use crate::service::Error;

/// It ends with either side.
const DIAL: &str = r#"[ -n "$BASH_VERSION" ] || exec nc "$host" "$port"
exec 3<>"/dev/tcp/$host/$port" 4<&0 || exit
cat <&4 >&3 2>&- &
cat <&3 &
wait -n; kill $(jobs -p) 2>&-; exit 0"#;

/// A Site, and the pod of it that was asked for.
pub struct Remote {
    session: Session,
    site: Site,
    pod: Option<String>,
}

impl Remote {
    async fn find(connection: &Connection, name: &str, pod: Option<String>) -> anyhow::Result<Self> {
        let session = connection.patient_session().await?;
        Ok(Self { site: session.member.site(name).await?.0, session, pod })
    }

    /// Fails with the cause if no shell could be opened now.
    async fn check_shell(&self) -> anyhow::Result<()> {
        let (shells, name) = (self.session.shells(&self.site).await?, self.site.name_any());
        anyhow::ensure!(!shells.is_empty(), "{}; see: gsp status {name}", Error::NoRunningPod(Vec::new()));
        Ok(())
    }

    async fn exec(&self, command: Option<String>, terminal: Option<String>) -> anyhow::Result<(Input, Output)> {
        Ok(tunnel::split(self.session.exec(&self.site, &Exec { pod: self.pod.clone(), command, terminal }).await?))
    }

    fn port(&self, port: &str) -> Forward {
        Forward { pod: self.pod.clone(), port: port.to_owned() }
    }

    async fn forward(&self, port: &str) -> anyhow::Result<Far> {
        self.session.forward(&self.site, &self.port(port)).await.map(Far::Port)
    }

    /// A connection to any host, which starts in the container.
    async fn dial(&self, host: &str, port: u32) -> anyhow::Result<Far> {
        if host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            return self.forward(&port.to_string()).await;
        }
        anyhow::ensure!(!host.starts_with('-'), "that is no host's name");
        let command = Some(format!("host={} port={port}\n{DIAL}", quoted(host)));
        self.session.exec(&self.site, &Exec { pod: self.pod.clone(), command, terminal: None }).await.map(Far::Command)
    }
}

/// One word for the shell, which no program takes for an option. A relative path starts in the home folder.
pub fn quoted_path(path: &str) -> String {
    let path = if path == "~" { "" } else { path.strip_prefix("~/").unwrap_or(path) };
    quoted(&if path.starts_with('/') { path.to_owned() } else { format!("./{path}") })
}

/// One word for the shell.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_shell_reads_a_quoted_word_as_it_was() {
        for text in ["", "a b", "it's", "$HOME `id` \\ \"", "{a,b} * ~ !x", "line\nbreak", "資料"] {
            let said = std::process::Command::new("bash").args(["-c", &format!("printf %s {}", quoted(text))]).output();
            assert_eq!(said.unwrap().stdout, text.as_bytes());
        }
        assert_eq!(["-rf", "~/a", "~", "/b"].map(quoted_path), ["'./-rf'", "'./a'", "'./'", "'/b'"]);
    }
}
