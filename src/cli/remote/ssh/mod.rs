//! `gsp ssh`. OpenSSH starts `gsp ssh --stdio` as its proxy, and that is the SSH server: the container needs none.

mod files;
mod server;
pub mod sftp;

use std::{io::IsTerminal, os::unix::process::CommandExt};

use anyhow::{Context, bail};

use super::{Remote, quoted};
use crate::cli::{connection::Connection, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    #[arg(required_unless_present_any = ["config", "stdio"])]
    name: Option<String>,
    /// A program and its arguments, or one line for the shell [default: a shell]
    #[arg(last = true)]
    command: Vec<String>,
    /// The pod, such as NAME-1 for the second worker [default: the first]
    #[arg(long)]
    pod: Option<String>,
    /// Give the command a terminal
    #[arg(short, long)]
    tty: bool,
    /// Print the lines for ~/.ssh/config, after which the host NAME.PROJECT.gsp or POD.NAME.PROJECT.gsp is that Site
    #[arg(long, conflicts_with = "name")]
    config: bool,
    /// Only for those lines
    #[arg(long, value_name = "HOST", hide = true, conflicts_with_all = ["name", "config"])]
    stdio: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

/// The server is a child of ssh, and has a new key each time. HTTPS proves who is at the other end.
fn options(connection: &Connection) -> anyhow::Result<[(&'static str, String); 4]> {
    let words = [std::env::current_exe()?.display().to_string(), "ssh".into()].into_iter().chain(connection.flags()?);
    let words: Vec<_> = words.map(|word| quoted(&word).replace('%', "%%")).collect();
    Ok([
        ("ProxyCommand", format!("{} --stdio '%h'", words.join(" "))),
        ("StrictHostKeyChecking", "no".into()),
        ("UserKnownHostsFile", "/dev/null".into()),
        ("LogLevel", "ERROR".into()),
    ])
}

/// The pod, the Site and the project.
pub fn read_host(host: &str) -> anyhow::Result<(Option<&str>, &str, &str)> {
    match host.split('.').collect::<Vec<_>>()[..] {
        [name, project, "gsp"] => Ok((None, name, project)),
        [pod, name, project, "gsp"] => Ok((Some(pod), name, project)),
        _ => bail!("{host:?} names no Site; a host is NAME.PROJECT.gsp, or POD.NAME.PROJECT.gsp"),
    }
}

pub async fn run(
    Arguments { name, command, pod, tty, config, stdio, mut connection }: Arguments,
) -> anyhow::Result<()> {
    let options = options(&connection)?;
    if config {
        return output::line(format!(
            "\nHost *.gsp\n{}",
            options.map(|(name, value)| format!("  {name} {value}")).join("\n")
        ));
    }
    let (pod, name) = match stdio.as_deref().map(read_host).transpose()? {
        Some((pod, name, project)) => {
            connection.namespace = Some(project.to_owned());
            (pod.map(str::to_owned), name.to_owned())
        }
        None => (pod, name.unwrap_or_default()),
    };
    let remote = Remote::find(&connection, &name, pod).await?;
    remote.check_shell().await?;
    if stdio.is_some() {
        return server::serve(remote).await;
    }
    let pod = remote.pod.map(|pod| format!("{pod}.")).unwrap_or_default();
    let mut ssh = std::process::Command::new("ssh");
    ssh.args(options.map(|(name, value)| format!("-o{name}={value}")));
    ssh.arg(if tty || (command.is_empty() && std::io::stdin().is_terminal()) { "-tt" } else { "-T" });
    ssh.args(["--", &format!("{pod}{name}.{}.gsp", remote.session.member.project)]);
    ssh.args(if command.len() > 1 { command.iter().map(|word| quoted(word)).collect() } else { command });
    Err(ssh.exec()).context("cannot start ssh; install OpenSSH's client")
}
