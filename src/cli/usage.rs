//! `gsp usage`.

use std::io::Write;

use anyhow::Context;
use k8s_openapi::jiff::Timestamp;
use kube::{Client, Config};

use super::{connection::Connection, output, through_portal::PortalClient};
use crate::{
    api::names,
    domain::usage::{Column, Period, counted_spans, report},
    member::usage::{self, Report},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A date, which begins at midnight UTC, or an RFC 3339 time [default: the start of the month]
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// The first moment that is left out [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// What to sum by; several are joined with commas
    #[arg(long, value_enum, value_delimiter = ',', default_value = "project,owner,template")]
    by: Vec<Column>,
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
}

pub async fn run(Arguments { since, until, by, output, connection }: Arguments) -> anyhow::Result<()> {
    let (config, now) = (connection.config().await?, Timestamp::now());
    let period = Period::read(since.as_deref(), until.as_deref(), now).map_err(anyhow::Error::msg)?;
    let project = &config.default_namespace;
    anyhow::ensure!(names::slug(project) == *project, "{project:?} is not the name of a namespace");
    let report = match usage::pages(&Client::try_from(config.clone())?, period, connection.namespace.as_deref()).await {
        Err(error) if error.code() == Some(403) => {
            ask_portal(&config, period, &by).await.context("you may not read the whole record of usage")?
        }
        pages => Report::new(period, report(&counted_spans(&pages?, now), period, &by)),
    };
    match output {
        Format::Json => output::json(&serde_json::json!(report)),
        Format::Csv => Ok(std::io::stdout().write_all(&report.csv(&by)?)?),
        Format::Table => {
            eprintln!(
                "From {} until {}{}",
                report.since,
                report.until,
                if report.items.is_empty() { ", nothing was held." } else { ":" }
            );
            let header = Report::header(&by).iter().map(|name| name.to_uppercase()).collect();
            output::table(header, report.rows(&by, 2, |name| if name.is_empty() { "<none>" } else { name }.to_owned()))
        }
    }
}

async fn ask_portal(config: &Config, Period { since, until }: Period, by: &[Column]) -> anyhow::Result<Report> {
    let by = by.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    let path = format!("/api/v1/projects/{}/usage?since={since}&until={until}&by={by}", config.default_namespace);
    PortalClient::find(config).await?.get(&path).await
}
