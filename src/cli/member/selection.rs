//! The Sites that a command acts on: one by its name, or those that a label selector or an owner finds.

use std::io::IsTerminal;

use anyhow::ensure;
use futures::{StreamExt, stream};
use kube::ResourceExt;

use super::session::Session;
use crate::cli::{connection::Connection, output};
use crate::client::SiteQuery;
use crate::core::api::Site;
use crate::service;

#[derive(clap::Args)]
pub struct Selection {
    /// The name of a Site
    #[arg(required_unless_present_any = ["selector", "owner"], conflicts_with_all = ["selector", "owner"])]
    pub name: Option<String>,
    /// Each Site with these labels, as in gsp.io/group=cs101
    #[arg(short = 'l', long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub selector: Option<String>,
    /// Each Site of this person
    #[arg(long, value_name = "USERNAME")]
    owner: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

/// For a command that changes them.
#[derive(clap::Args)]
pub struct Targets {
    #[command(flatten)]
    pub selection: Selection,
    /// Do not ask first. It asks only on a terminal
    #[arg(short, long)]
    pub yes: bool,
}

impl Selection {
    pub async fn find(&self) -> anyhow::Result<(Session, Vec<Site>)> {
        self.find_in(self.connection.session().await?).await
    }

    /// For a command that goes on to read logs.
    pub async fn find_patiently(&self) -> anyhow::Result<(Session, Vec<Site>)> {
        self.find_in(self.connection.patient_session().await?).await
    }

    async fn find_in(&self, session: Session) -> anyhow::Result<(Session, Vec<Site>)> {
        let member = &session.member;
        if let Some(name) = &self.name {
            let site = member.site(name).await?.0;
            return Ok((session, vec![site]));
        }
        // The API server takes a blank one to mean every Site.
        ensure!(self.selector.as_ref().is_none_or(|it| !it.trim().is_empty()), "the selector is blank");
        let query =
            SiteQuery { label_selector: self.selector.clone(), owner: self.owner.clone(), ..SiteQuery::default() };
        let sites = member.list_sites(&query).await?;
        let (labels, owner) = (
            self.selector.iter().map(|it| format!("the labels {it}")),
            self.owner.iter().map(|it| format!("the owner {it}")),
        );
        ensure!(
            !sites.is_empty(),
            "no Site in namespace {} has {}",
            member.project,
            labels.chain(owner).collect::<Vec<_>>().join(" and ")
        );
        Ok((session, sites.into_iter().map(std::sync::Arc::unwrap_or_clone).collect()))
    }
}

pub fn confirm(question: &str, is_settled: bool) -> anyhow::Result<()> {
    let asks = !is_settled && std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    ensure!(
        !asks || dialoguer::Confirm::new().with_prompt(question).default(false).interact()?,
        "nothing has been changed"
    );
    Ok(())
}

pub fn warn_of_work(sites: &[Site]) -> bool {
    let working: Vec<_> = sites.iter().filter(|site| site.has_unfinished_work()).map(ResourceExt::name_any).collect();
    if !working.is_empty() {
        eprintln!("warning: this ends the running work of {}", working.join(", "));
    }
    !working.is_empty()
}

/// Those that wait come first, so that none starts on the quota that another frees.
pub async fn for_each_site(sites: &[Site], act: impl AsyncFn(&Site) -> anyhow::Result<String>) -> anyhow::Result<()> {
    for_each(&service::waiting_first(sites), |site| site.name_any(), async |site| act(site).await).await
}

/// One turn after another. It prints each item's line in order, and goes on past a failure.
pub async fn for_each<T>(
    turns: &[Vec<T>],
    name: impl Fn(&T) -> String,
    act: impl AsyncFn(&T) -> anyhow::Result<String>,
) -> anyhow::Result<()> {
    let (count, mut failed) = (turns.iter().flatten().count(), 0);
    for items in turns {
        let mut outcomes = stream::iter(items).map(|item| act(item)).buffered(8).zip(stream::iter(items));
        while let Some((outcome, item)) = outcomes.next().await {
            match outcome {
                // A reader that has gone, such as `head`, must not leave the rest undone.
                Ok(line) => drop(output::line(line)),
                Err(error) if count == 1 => return Err(error),
                Err(error) => {
                    eprintln!("error: {}: {}", name(item), output::explained(&error));
                    failed += 1;
                }
            }
        }
    }
    ensure!(failed == 0, "{failed} of {count} failed");
    Ok(())
}
