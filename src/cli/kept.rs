//! `gsp kept`.

use anyhow::{Context, bail, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{Client, Config};

use super::{
    connection::Connection,
    output::{self, Format},
    selection::confirm,
    status::distance,
    through_portal::PortalClient,
};
use crate::{
    api::{JsonMap, names},
    member::{
        self,
        kept::{self, Kept, KeptList, Unremoved},
    },
};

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
        return delete(&connection.config().await?, &site, owner.as_deref(), yes).await;
    }
    let config = connection.config().await?;
    let items =
        if all_namespaces { kept::list(&Client::try_from(config)?, None).await? } else { list(&config).await?.0 };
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

pub async fn settings(config: &Config, site: &str, template: &str, owner: Option<&str>) -> anyhow::Result<JsonMap> {
    let mut all = list(config).await?.0.into_iter();
    let kept = all.find(|kept| kept.site == site && kept.solution == template && kept.owner.as_deref() == owner);
    let kept = kept
        .with_context(|| format!("no deleted Site {site:?} of this template and owner has left data; see: gsp kept"))?;
    if kept.settings.is_empty() {
        eprintln!("warning: the settings that it had are not known; give them with --set");
    }
    Ok(kept.settings)
}

/// With whether the caller's own rights were enough.
async fn list(config: &Config) -> anyhow::Result<(Vec<Kept>, bool)> {
    let project = &config.default_namespace;
    ensure!(names::slug(project) == *project, "{project:?} is not the name of a namespace");
    match kept::list(&Client::try_from(config.clone())?, Some(project)).await {
        Err(error) if error.code() == Some(403) => {
            let asked = async {
                PortalClient::find(config).await?.get::<KeptList>(&format!("/api/v1/projects/{project}/kept")).await
            };
            Ok((asked.await.context("you may not list the project's claims and Secrets")?.items, false))
        }
        listed => Ok((listed?, true)),
    }
}

async fn delete(config: &Config, site: &str, owner: Option<&str>, yes: bool) -> anyhow::Result<()> {
    let client = Client::try_from(config.clone())?;
    let (username, mut found) = (member::caller(&client).await?.username.unwrap_or_default(), list(config).await?.0);
    found.retain(|kept| {
        kept.site == site && owner.is_none_or(|owner| kept.owner.as_deref().unwrap_or_default() == owner)
    });
    if found.iter().any(|kept| kept.owner.as_ref() == Some(&username)) {
        found.retain(|kept| kept.owner.as_ref() == Some(&username));
    }
    ensure!(
        !found.is_empty(),
        "no deleted Site {site:?} has left data in namespace {}; see: gsp kept",
        config.default_namespace
    );
    if found.iter().any(|kept| kept.owner != found[0].owner) {
        bail!("several owners have left data under that name; choose with --owner, and see: gsp kept");
    }
    for shown in &found {
        confirm(&format!("Delete {} for good?", objects(shown, ", ")), yes)?;
        // The question may have been open for long.
        let (now, has_rights) = list(config).await?;
        let kept = now.iter().find(|kept| kept.id == shown.id).context("it has changed meanwhile; see: gsp kept")?;
        match if has_rights { Some(kept.remove(&client, &client, &username).await) } else { None } {
            Some(Ok(())) => {}
            Some(Err(Unremoved::Request(error))) if !matches!(&error, kube::Error::Api(status) if status.code == 403) =>
            {
                return Err(error.into());
            }
            Some(Err(why @ (Unremoved::NotYours | Unremoved::InUse(_)))) => return Err(why.into()),
            _ => {
                let path = format!("/api/v1/projects/{}/kept/{}?id={}", kept.project, kept.site, kept.id);
                PortalClient::find(config).await?.send("DELETE", &path).await?;
            }
        }
        output::line(format!("Removed {}", objects(kept, ", ")))?;
    }
    Ok(())
}
