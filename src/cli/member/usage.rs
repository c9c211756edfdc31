//! `gsp usage`.

use std::io::Write;

use crate::cli::{connection::Connection, output};
use crate::client::{Report, UsageQuery};
use crate::core::domain::usage::Column;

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
pub enum Format {
    Table,
    Csv,
    Json,
}

pub async fn run(Arguments { since, until, by, output, connection }: Arguments) -> anyhow::Result<()> {
    let query = UsageQuery { since, until, by: Some(by.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")) };
    let report = connection.session().await?.usage(&query, connection.namespace.as_deref()).await?;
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
