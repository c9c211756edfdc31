//! `gsp list`.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream};
use indexmap::IndexMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use serde_json::json;

use super::{locale::Locale, status};
use crate::cli::{connection::Connection, output};
use crate::client::{QueueItem, SiteQuery};
use crate::core::api::{Json, Site, StopCause};
use crate::core::package::Column;
use crate::service::{ColumnReader, Member, all_sites, phase};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this template's Sites, with its own columns
    template: Option<String>,
    /// Only those with these labels, as in gsp.io/group=cs101
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// In every project
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only your own
    #[arg(long)]
    mine: bool,
    /// Only this person's
    #[arg(long, value_name = "USERNAME", conflicts_with = "mine")]
    owner: Option<String>,
    /// Wide adds each Site's GPUs. JSON is a list of each Site's name, template, status and columns
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Wide,
    Json,
}

const OF_GPUS: [&str; 5] = ["pool", "gpus", "idle", "since", "interruptible"];

/// Dashes for a Site that neither runs nor waits.
fn of_gpus(site: &Site) -> [String; 5] {
    let (item, since) = (QueueItem::of(site, None), site.waits_since().map(Time).or(site.timing().start_time.clone()));
    let cells = [
        item.pool,
        Some(item.gpus.to_string()),
        Some(site.idle_gpus().to_string()),
        since.as_ref().map(status::distance),
        Some(item.interruptible.to_string()),
    ];
    cells.map(|cell| cell.filter(|_| since.is_some()).unwrap_or("-".to_owned()))
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let member = arguments.connection.session().await?.member;
    let query = SiteQuery {
        label_selector: arguments.selector.clone(),
        solution: arguments.template.clone(),
        mine: arguments.mine,
        owner: arguments.owner.clone(),
    };
    let sites = all_sites(&member.caller, (!arguments.all_namespaces).then_some(&member.project), &query).await?;
    let sites: Vec<_> = sites.into_iter().map(Arc::unwrap_or_clone).collect();
    let columns = match &arguments.template {
        Some(template) => columns(&member, template, &sites, &arguments.locale).await?,
        None => sites.iter().map(|_| Vec::new()).collect(),
    };
    if arguments.output == Format::Json {
        let item = |(site, columns): (&Site, &Vec<Column>)| {
            let mut item = status::summary(site);
            item["columns"] = columns.iter().map(|column| (column.key.clone(), column.value.clone())).collect();
            item
        };
        return output::json(&json!({"items": sites.iter().zip(&columns).map(item).collect::<Json>()}));
    }
    if sites.is_empty() {
        let place = if arguments.all_namespaces { String::new() } else { format!(" in namespace {}", member.project) };
        eprintln!("There are no such Sites{place}.");
        return Ok(());
    }
    let labels: IndexMap<_, _> = columns.iter().flatten().map(|column| (&column.key, column.label.as_str())).collect();
    let stops = Vec::from_iter(sites.iter().any(|site| stop(site).is_some()).then_some("stops"));
    let (project, fixed) = (
        Vec::from_iter(arguments.all_namespaces.then_some("namespace")),
        ["site", "template", "version", "phase", "reason", "age"],
    );
    let wide = if arguments.output == Format::Wide { OF_GPUS.len() } else { 0 };
    let header =
        [project, fixed.into(), labels.values().copied().collect(), vec!["owner"], OF_GPUS[..wide].into(), stops]
            .concat();
    let row = |(site, columns): (&Site, &Vec<Column>)| {
        let status = site.status.clone().unwrap_or_default();
        let reason = site.ready_condition().map(|ready| ready.reason.clone()).unwrap_or_default();
        let fixed = [
            site.name_any(),
            site.spec.template_ref.name.clone(),
            status.template_version.unwrap_or_default(),
            phase(site),
            reason,
            site.creation_timestamp().as_ref().map(status::distance).unwrap_or_default(),
        ];
        let cell = |key: &&String| {
            columns.iter().find(|column| column.key == **key).map(|column| column.value.clone()).unwrap_or_default()
        };
        let (project, owner) =
            (site.namespace().filter(|_| arguments.all_namespaces), site.owner_name().unwrap_or("<none>").to_owned());
        project
            .into_iter()
            .chain(fixed)
            .chain(labels.keys().map(cell))
            .chain([owner])
            .chain(of_gpus(site).into_iter().take(wide))
            .chain(stop(site))
            .collect()
    };
    output::table(output::header(&header), sites.iter().zip(&columns).map(row))
}

/// When and why it will stop, or why something other than its spec has stopped it.
fn stop(site: &Site) -> Option<String> {
    let timing = site.timing();
    let next = timing.next_stop_time.as_ref().zip(timing.next_stop_by);
    let past =
        timing.stopped_by.filter(|&cause| cause != StopCause::Request).map(|cause| format!("stopped ({cause:?})"));
    next.map(|(at, cause)| format!("{} ({cause:?})", status::time_left(at))).or(past)
}

/// For each Site, by the version that it runs.
async fn columns(member: &Member, template: &str, sites: &[Site], locale: &Locale) -> anyhow::Result<Vec<Vec<Column>>> {
    let version = |site: &Site| site.running_version().map(str::to_owned);
    let (reviewed, mut packages) = (member.review("list").await?, HashMap::new());
    for version in sites.iter().map(version).chain(sites.is_empty().then_some(None)) {
        if !packages.contains_key(&version) {
            packages.insert(version.clone(), reviewed.solution_at(template, version.as_deref()).await?.package);
        }
    }
    let reader = ColumnReader::new(&member.caller.client);
    let of_site = async |site: &Site| {
        let (columns, why_empty) = reader.columns(site, &packages[&version(site)], &locale.lang).await;
        if let Some(why) = why_empty {
            eprintln!("note: the columns of {} are left empty: {}", site.name_any(), output::explained(&why));
        }
        columns
    };
    Ok(stream::iter(sites).map(of_site).buffered(16).collect().await)
}
