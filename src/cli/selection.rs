//! The Sites that a command acts on: one by its name, or those that a label selector finds.

use std::io::IsTerminal;

use anyhow::ensure;
use futures::{StreamExt, stream};
use kube::{Api, Client, ResourceExt, api::ListParams};

use super::{connection::Connection, output, status::site_named};
use crate::{api::Site, member};

#[derive(clap::Args)]
pub struct Selection {
    /// The name of a Site
    #[arg(required_unless_present = "selector", conflicts_with = "selector")]
    name: Option<String>,
    /// Each Site with these labels, as in gsp.io/group=cs101
    #[arg(short = 'l', long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub selector: Option<String>,
    /// Do not ask first. It asks only on a terminal
    #[arg(short, long)]
    pub yes: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Selection {
    pub async fn find(&self) -> anyhow::Result<(Client, Vec<Site>)> {
        let client = self.connection.client().await?;
        let Some(selector) = &self.selector else {
            let site = site_named(&client, self.name.as_deref().unwrap_or_default()).await?;
            return Ok((client, vec![site]));
        };
        // The API server takes a blank one to mean every Site.
        ensure!(!selector.trim().is_empty(), "the selector is blank");
        let sites =
            Api::<Site>::default_namespaced(client.clone()).list(&ListParams::default().labels(selector)).await?.items;
        ensure!(!sites.is_empty(), "no Site in namespace {} has the labels {selector}", client.default_namespace());
        Ok((client, sites))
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
pub async fn for_each_site<'a, F: Future<Output = anyhow::Result<String>>>(
    sites: &'a [Site],
    act: impl Fn(&'a Site) -> F,
) -> anyhow::Result<()> {
    if let [only] = sites {
        return output::line(act(only).await?);
    }
    let mut failed = 0;
    for turn in member::waiting_first(sites) {
        failed += count_failures(&turn, |site| site.name_any(), |site| act(site)).await;
    }
    ensure!(failed == 0, "{failed} of {} failed", sites.len());
    Ok(())
}

/// Prints each one's line in order, and goes on past a failure.
pub async fn for_each<'a, T, F: Future<Output = anyhow::Result<String>>>(
    items: &'a [T],
    name: impl Fn(&T) -> String,
    act: impl Fn(&'a T) -> F,
) -> anyhow::Result<()> {
    if let [only] = items {
        return output::line(act(only).await?);
    }
    let failed = count_failures(items, name, act).await;
    ensure!(failed == 0, "{failed} of {} failed", items.len());
    Ok(())
}

async fn count_failures<'a, T, F: Future<Output = anyhow::Result<String>>>(
    items: &'a [T],
    name: impl Fn(&T) -> String,
    act: impl Fn(&'a T) -> F,
) -> usize {
    let (mut outcomes, mut failed) = (stream::iter(items).map(act).buffered(8).zip(stream::iter(items)), 0);
    while let Some((outcome, item)) = outcomes.next().await {
        match outcome {
            // A reader that has gone, such as `head`, must not leave the rest undone.
            Ok(line) => drop(output::line(line)),
            Err(error) => {
                eprintln!("error: {}: {}", name(item), output::explained(&error));
                failed += 1;
            }
        }
    }
    failed
}
