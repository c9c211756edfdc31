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
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Remove what a deleted Site has left, for good
    Delete {
        /// The name that the Site had
        site: String,
        /// Whose, if several have left data under that name
        #[arg(long)]
        owner: Option<String>,
        /// Do not ask first. It asks only on a terminal
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        connection: Connection,
    },
}

pub async fn run(Arguments { command, all_namespaces, output, connection }: Arguments) -> anyhow::Result<()> {
    if let Some(Command::Delete { site, owner, yes, connection }) = command {
        return delete(&connection.session().await?, &site, owner.as_deref(), yes).await;
    }
    let session = connection.session().await?;
    let items =
        if all_namespaces { kept::list(&session.member.caller.client, None).await? } else { session.kept().await? };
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
            objects(kept, "\n"),
            kept.used_by.join("\n"),
        ];
        cells.into_iter().skip(usize::from(!all_namespaces)).collect()
    };
    let header = ["namespace", "site", "template", "owner", "size", "age", "objects", "used by"];
    output::table(output::header(&header[usize::from(!all_namespaces)..]), items.iter().map(row))
}

fn objects(kept: &Kept, separator: &str) -> String {
    kept.objects.iter().map(|object| format!("{}/{}", object.kind, object.name)).collect::<Vec<_>>().join(separator)
}

async fn delete(session: &Session, site: &str, owner: Option<&str>, yes: bool) -> anyhow::Result<()> {
    let (username, mut found) = (session.member.caller.name(), session.kept().await?);
    found.retain(|kept| {
        kept.site == site && owner.is_none_or(|owner| kept.owner.as_deref().unwrap_or_default() == owner)
    });
    if found.iter().any(|kept| kept.owner.as_deref() == Some(username)) {
        found.retain(|kept| kept.owner.as_deref() == Some(username));
    }
    ensure!(
        !found.is_empty(),
        "no deleted Site {site:?} has left data in namespace {}; see: gsp kept",
        session.member.project
    );
    if found.iter().any(|kept| kept.owner != found[0].owner) {
        bail!("several owners have left data under that name; choose with --owner, and see: gsp kept");
    }
    for shown in &found {
        confirm(&format!("Delete {} for good?", objects(shown, ", ")), yes)?;
        session.remove_kept(shown).await?;
        output::line(format!("Removed {}", objects(shown, ", ")))?;
    }
    Ok(())
}
