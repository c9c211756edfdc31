//! `gsp kept`.

use anyhow::{bail, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{selection::confirm, session::Session, status::distance};
use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::client::{Kept, KeptList};
use crate::service::kept;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// In every project
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only what this person has left
    #[arg(long, value_name = "USERNAME")]
    owner: Option<String>,
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Remove what a deleted Site, a removed person or an ended project has left, for good
    Delete {
        /// The name that the Site had, or .home or .volume
        #[arg(required_unless_present = "all")]
        site: Option<String>,
        /// Whose, if several have left data under that name
        #[arg(long)]
        owner: Option<String>,
        /// All that is listed, or with --owner, all that is that person's
        #[arg(long, conflicts_with = "site")]
        all: bool,
        /// Do not ask first. It asks only on a terminal
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        connection: Connection,
    },
}

fn is_of(kept: &Kept, owner: Option<&str>) -> bool {
    owner.is_none_or(|owner| kept.owner.as_deref().unwrap_or_default() == owner && kept.site != Kept::VOLUME)
}

pub async fn run(Arguments { command, all_namespaces, owner, output, connection }: Arguments) -> anyhow::Result<()> {
    if let Some(Command::Delete { site, owner, yes, connection, .. }) = command {
        return delete(&connection.session().await?, site.as_deref(), owner.as_deref(), yes).await;
    }
    let session = connection.session().await?;
    let mut items =
        if all_namespaces { kept::list(&session.member.caller.client, None).await? } else { session.kept().await? };
    items.retain(|kept| is_of(kept, owner.as_deref()));
    if output == Format::Json {
        return output::json(&serde_json::json!(KeptList { items }));
    }
    if items.is_empty() {
        eprintln!("No deleted Site has left anything.");
        return Ok(());
    }
    let row = |kept: &Kept| {
        let age = kept.created_at.parse().map(|time| distance(&Time(time))).unwrap_or_default();
        let [owner, size] = [&kept.owner, &kept.size].map(|text| text.clone().unwrap_or_else(|| "<none>".into()));
        let cells = [
            kept.project.clone(),
            kept.site.clone(),
            kept.solution.clone(),
            owner,
            size,
            age,
            [objects(kept, "\n")].into_iter().chain(kept.erasure.clone()).collect::<Vec<_>>().join("\n"),
            kept.used_by.join("\n"),
        ];
        cells.into_iter().skip(usize::from(!all_namespaces)).collect()
    };
    let header = ["namespace", "site", "template", "owner", "size", "age", "objects", "used by"];
    output::table(output::header(&header[usize::from(!all_namespaces)..]), items.iter().map(row))
}

fn objects(kept: &Kept, separator: &str) -> String {
    let listed = kept.objects.iter().map(|object| format!("{}/{}", object.kind, object.name));
    match (kept.is_files(), &kept.owner) {
        (true, Some(owner)) => format!("the home of {owner}"),
        (true, None) => "all homes and the shared folder".to_owned(),
        (false, _) => listed.collect::<Vec<_>>().join(separator),
    }
}

/// With no `site`, all of it.
async fn delete(session: &Session, site: Option<&str>, owner: Option<&str>, yes: bool) -> anyhow::Result<()> {
    let (username, project, mut found) = (session.member.caller.name(), &session.member.project, session.kept().await?);
    ensure!(site.is_some() || owner != Some(""), "the owner is blank");
    found.retain(|kept| site.is_none_or(|site| kept.site == site) && is_of(kept, owner));
    if let Some(site) = site {
        if found.iter().any(|kept| kept.owner.as_deref() == Some(username)) {
            found.retain(|kept| kept.owner.as_deref() == Some(username));
        }
        ensure!(!found.is_empty(), "no deleted Site {site:?} has left data in namespace {project}; see: gsp kept");
        if found.iter().any(|kept| kept.owner != found[0].owner) {
            bail!("several owners have left data under that name; choose with --owner, and see: gsp kept");
        }
    }
    ensure!(!found.is_empty(), "no such data is left in namespace {project}; see: gsp kept");
    if let Some(used) = found.iter().find(|kept| !kept.used_by.is_empty()).filter(|_| site.is_none()) {
        bail!(
            "nothing is removed, since {} is in use by {}; delete that first",
            objects(used, ", "),
            used.used_by.join(", ")
        );
    }
    // The whole volume takes its homes along.
    if found.iter().any(|kept| kept.site == Kept::VOLUME) {
        found.retain(|kept| kept.site != Kept::HOME);
    }
    let all: Vec<_> = found.iter().map(|kept| objects(kept, ", ")).collect();
    confirm(&output::printable(&format!("Delete {} for good?", all.join(", "))), yes)?;
    for (shown, what) in found.iter().zip(all) {
        session.remove_kept(shown).await?;
        let line = if shown.is_files() {
            format!("Erasing {what}; gsp kept lists it until that is done")
        } else {
            format!("Removed {what}")
        };
        output::line(output::printable(&line))?;
    }
    Ok(())
}
