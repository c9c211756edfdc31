//! `gsp queue`, `gsp pools` and `gsp extend`.

use anyhow::{Context, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;

use super::{
    locale::Locale,
    status::{time_left, when},
};
use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::client::{PoolView, Pools, QueueItem};
use crate::core::api::{Detail, Period, ReservedPeriod};
use crate::core::domain::policy::deadline;
use crate::portal::words;
use crate::service::queue;

#[derive(clap::Args)]
pub struct Arguments {
    /// Every project's Sites, for those who may see them
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct PoolArguments {
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Extension {
    /// The name of a running Site that has a time limit
    name: String,
    /// How much more time, as in 2h
    length: Period,
    #[command(flatten)]
    connection: Connection,
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub async fn run(Arguments { all_namespaces, output, locale, connection }: Arguments) -> anyhow::Result<()> {
    let member = connection.session().await?.member;
    let view = queue::queue(&member.caller, (!all_namespaces).then_some(&member.project)).await?;
    if output == Format::Json {
        return output::json(&json!(view));
    }
    let left = |at: &Option<String>| at.as_ref().and_then(|at| at.parse().ok()).map(|at| time_left(&Time(at)));
    let row = |it: &QueueItem| {
        let starts = left(&it.expected_start_time).or(it.position.map(|_| "unknown".to_owned()));
        let why = it.details.iter().map(|detail| words::plain(locale.words(), detail)).collect::<Vec<_>>().join(" ");
        let cells = [
            it.project.clone(),
            it.name.clone(),
            cell(it.owner.as_ref()),
            it.state.clone(),
            cell(it.pool.as_ref()),
            it.gpus.to_string(),
        ];
        cells
            .into_iter()
            .chain([cell(it.position), cell(starts), cell(left(&it.next_stop_time)), why])
            .skip((!all_namespaces).into())
            .collect()
    };
    let header = ["project", "name", "owner", "state", "pool", "gpus", "position", "starts", "stops", "why"];
    if view.items.is_empty() {
        eprintln!("No Site runs or waits.");
    } else {
        output::table(output::header(&header[(!all_namespaces).into()..]), view.items.iter().map(row))?;
    }
    view.other_projects.iter().try_for_each(|it| {
        output::line(format!("Other projects hold {} GPUs of {}, and wait for {}.", it.held, it.pool, it.waiting))
    })
}

pub async fn pools(PoolArguments { output, connection }: PoolArguments) -> anyhow::Result<()> {
    let items = queue::pools(&connection.session().await?.member.caller).await?;
    if output == Format::Json {
        return output::json(&json!(Pools { items }));
    }
    if items.is_empty() {
        eprintln!("There is no GspPool.");
        return Ok(());
    }
    let mut rows = Vec::new();
    for pool in &items {
        let guaranteed: i64 = pool.projects.iter().map(|it| it.guaranteed).sum();
        let all = [
            Some(pool.capacity),
            Some(guaranteed),
            None,
            None,
            Some(pool.held),
            Some(pool.waiting),
            Some(pool.projects.iter().map(|it| it.idle).sum()),
            None,
        ];
        rows.push([pool.name.clone(), "(all)".to_owned()].into_iter().chain(all.map(cell)).collect());
        for it in &pool.projects {
            let counts = [
                None,
                Some(it.guaranteed),
                it.limit.map(Into::into),
                Some(it.weight.unwrap_or(1).into()),
                Some(it.held),
                Some(it.waiting),
                Some(it.idle),
            ];
            let cells = [pool.name.clone(), it.name.clone()].into_iter().chain(counts.map(cell));
            rows.push(cells.chain([format!("{:.1}", it.recent_use)]).collect());
        }
    }
    output::table(
        output::header(&[
            "pool",
            "project",
            "capacity",
            "guaranteed",
            "limit",
            "weight",
            "held",
            "waiting",
            "idle",
            "recent-hours",
        ]),
        rows,
    )?;
    let periods = items.iter().flat_map(|pool| pool.reservations.iter().map(move |it| (pool, it)));
    let period = |(pool, it): (&PoolView, &ReservedPeriod)| {
        vec![
            it.name.clone(),
            pool.name.clone(),
            it.project.clone(),
            it.gpus.to_string(),
            when(&it.from),
            it.until.0.to_string(),
            it.lacking.to_string(),
        ]
    };
    if periods.clone().next().is_some() {
        output::line("")?;
        output::table(
            output::header(&["reservation", "pool", "project", "gpus", "from", "until", "lacking"]),
            periods.map(period),
        )?;
    }
    for (pool, trouble) in items.iter().filter_map(|pool| Some((&pool.name, pool.trouble.as_ref()?))) {
        eprintln!("warning: {pool}: {}", output::printable(trouble));
    }
    Ok(())
}

pub async fn extend(Extension { name, length, connection }: Extension) -> anyhow::Result<()> {
    let member = connection.session().await?.member;
    let site = member.site(&name).await?.0;
    let site = member.extend(&site, queue::extended(&site, length.seconds())).await?;
    let (at, hold) = deadline(site.timing()).context("its run has just ended")?;
    let wanted = site.timing().clocks.run_limit.as_ref().map(|limit| limit.deadline.0);
    ensure!(wanted == Some(at), "{}, unless that changes meanwhile", Detail::NotExtended { at });
    let capped = hold.policy.map(|policy| format!(", which is all that GspPolicy/{policy} allows")).unwrap_or_default();
    output::line(format!("Site {name} stops at {}{capped}", when(&Time(at))))
}
