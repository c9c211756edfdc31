//! `gsp login`, `gsp logout` and `gsp whoami`, and the file that keeps the sign-in.

use std::{
    fs,
    io::{ErrorKind, IsTerminal},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use crate::cli::{connection::Connection, output};
use crate::client::{
    PortalClient,
    accounts::{CODE_PAGE, Claim, challenge_of},
};
use crate::service::random_text;

#[derive(clap::Args)]
pub struct Arguments {
    /// The portal's address [default: the last one]
    url: Option<String>,
    /// With -, read a token that the cluster accepts from standard input, in place of using a browser
    #[arg(long, value_name = "-", value_parser = ["-"], hide_possible_values = true)]
    token: Option<String>,
    /// The project that commands use unless they name another. Without an address, it changes only that
    #[arg(short, long)]
    namespace: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Login {
    pub url: String,
    token: String,
    pub project: Option<String>,
}

fn folder() -> anyhow::Result<PathBuf> {
    if let Some(given) = std::env::var_os("GSP_CONFIG_DIR").filter(|given| !given.is_empty()) {
        return Ok(given.into());
    }
    Ok(etcetera::choose_base_strategy()?.config_dir().join("gsp"))
}

const FILE: &str = "login.json";

impl Login {
    pub fn read() -> anyhow::Result<Option<Self>> {
        let Ok(path) = folder().map(|folder| folder.join(FILE)) else { return Ok(None) };
        match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            bytes => bytes
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .with_context(|| format!("cannot read your sign-in in {}; run: gsp login URL", path.display())),
        }
    }

    /// A temporary file is made for its owner alone, and takes the old one's place whole.
    fn write(&self) -> anyhow::Result<()> {
        let folder = folder()?;
        let write = || {
            fs::create_dir_all(&folder)?;
            let file = tempfile::NamedTempFile::new_in(&folder)?;
            serde_json::to_writer(&file, self)?;
            anyhow::Ok(file.persist(folder.join(FILE))?)
        };
        write().map(drop).with_context(|| format!("cannot keep your sign-in in {}", folder.display()))
    }

    pub fn portal(&self, project: &str) -> anyhow::Result<PortalClient> {
        PortalClient::signed_in(&self.url, Some(&self.token), project)
    }
}

/// People paste the address of whichever page they are on.
fn origin(address: &str) -> anyhow::Result<String> {
    let whole = if address.contains("://") { address.to_owned() } else { format!("https://{address}") };
    let url = reqwest::Url::parse(&whole).ok().filter(|url| url.origin().is_tuple());
    Ok(url
        .with_context(|| format!("{address:?} is no address, such as https://gsp.example.edu"))?
        .origin()
        .ascii_serialization())
}

fn read_line(what: &str) -> anyhow::Result<String> {
    let line = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    ensure!(!line.trim().is_empty(), "no {what} was given");
    Ok(line)
}

fn ask_for_a_code(url: &str) -> anyhow::Result<Claim> {
    let verifier = random_text(48);
    let page = format!("{url}{CODE_PAGE}?challenge={}", challenge_of(&verifier));
    eprint!(
        "Open this address in a browser, on this machine or on another:\n\n  {page}\n\nPaste the code that it shows: "
    );
    if std::io::stdin().is_terminal() && std::env::var_os("SSH_CONNECTION").is_none() {
        // The address is on the screen for those who have no browser here.
        drop(::open::that_detached(&page));
    }
    Ok(Claim::Code { code: read_line("code")?, verifier })
}

pub async fn login(Arguments { url, token, namespace }: Arguments) -> anyhow::Result<()> {
    let last = if url.is_some() { Login::read().unwrap_or_default() } else { Login::read()? };
    let mut login = match (url, last) {
        (None, Some(last)) if namespace.is_some() && token.is_none() => last,
        (url, last) => {
            let url = origin(
                &url.or(last.as_ref().map(|last| last.url.clone()))
                    .context("give your portal's address: gsp login URL")?,
            )?;
            let portal = PortalClient::signed_in(&url, None, "")?;
            let claim = if token.is_some() { Claim::Token(read_line("token")?) } else { ask_for_a_code(&url)? };
            let token = portal.sign_in(&claim).await?;
            if let Some(last) = &last {
                // Its file is about to go. If it cannot be ended now, it lapses.
                drop(last.portal("")?.sign_out().await);
            }
            Login { project: last.filter(|last| last.url == url).and_then(|last| last.project), url, token }
        }
    };
    login.write()?;
    let me = login.portal("")?.me().await?;
    let only = me.projects.first().filter(|_| me.projects.len() == 1).cloned();
    login.project = namespace.or(login.project.filter(|last| me.projects.contains(last))).or(only);
    login.write()?;
    let next = match (&login.project, me.projects.join(", ")) {
        (Some(project), _) if me.projects.contains(project) => format!("Your project is {project}."),
        (Some(project), all) => format!("Your project is {project}, though the portal lists only these for you: {all}"),
        (None, all) if all.is_empty() => {
            "You are in no project yet; ask a project's admin to add that name.".to_owned()
        }
        (None, all) => format!("Pick one of your projects with `gsp login -n PROJECT`: {all}"),
    };
    output::line(output::printable(&format!("Signed in to {} as {}. {next}", login.url, me.username)))
}

pub async fn logout() -> anyhow::Result<()> {
    let Some(login) = Login::read()? else { return output::line("You are not signed in") };
    let ended = login.portal("")?.sign_out().await;
    fs::remove_file(folder()?.join(FILE))?;
    ended.context("this machine has forgotten your sign-in, but the portal still has it until it lapses")?;
    output::line(format!("Signed out of {}", login.url))
}

pub async fn whoami(connection: Connection) -> anyhow::Result<()> {
    let (user, project, portal) = if let Some(login) = connection.login()? {
        (login.portal("")?.me().await?.username, connection.namespace.or(login.project), login.url)
    } else {
        let member = connection.session().await?.member;
        (member.caller.name().to_owned(), Some(member.project), "none; commands use the kubeconfig".to_owned())
    };
    output::line(output::printable(&format!(
        "User:     {user}\nProject:  {}\nPortal:   {portal}",
        project.as_deref().unwrap_or("none")
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_page_of_the_portal_gives_its_address() {
        for given in ["gsp.example.edu", "https://GSP.example.edu/", "https://gsp.example.edu/projects/a?b#c"] {
            assert_eq!(origin(given).unwrap(), "https://gsp.example.edu");
        }
        assert!(origin("not an address").is_err());
    }
}
