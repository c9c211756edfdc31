//! `gsp budget` and `gsp bill`.

use std::io::Write;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;

use super::{status::time_left, usage};
use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::client::{Bill, BillQuery, BudgetView, NewHours};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add hours to one person's budget, until that is next renewed; for a project admin
    Grant {
        #[arg(value_name = "USERNAME")]
        user: String,
        /// GPU-hours, at the rate 1
        hours: f64,
        #[command(flatten)]
        connection: Connection,
    },
}

#[derive(clap::Args)]
pub struct BillArguments {
    /// As in 2027-01, in UTC [default: this one]
    #[arg(long)]
    month: Option<String>,
    #[arg(short, long, value_enum, default_value_t = usage::Format::Table)]
    output: usage::Format,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { command, output, connection }: Arguments) -> anyhow::Result<()> {
    if let Some(Command::Grant { user, hours, connection }) = command {
        let said = output::printable(&format!("Added {hours} GPU-hours to the budget of {user}"));
        connection.session().await?.grant_hours(&NewHours { user, gpu_hours: hours }).await?;
        return output::line(said);
    }
    let budgets = connection.session().await?.budgets().await?;
    if output == Format::Json {
        return output::json(&json!(budgets));
    }
    if budgets.items.is_empty() {
        eprintln!("No budget is in force in this project.");
        return Ok(());
    }
    let row = |it: BudgetView| {
        let whose = it.owner.unwrap_or_else(|| if it.policy.is_some() { "<none>" } else { "(the project)" }.to_owned());
        let renewal = it.renews_at.and_then(|at| at.parse().ok()).map(|at| time_left(&Time(at)));
        let hours = [it.hours, it.spent, it.left].map(|hours| format!("{hours:.2}"));
        [whose].into_iter().chain(hours).chain([renewal, it.policy].map(|it| it.unwrap_or("-".to_owned()))).collect()
    };
    output::table(
        output::header(&["whose", "gpu-hours", "spent", "left", "renewed", "policy"]),
        budgets.items.into_iter().map(row),
    )
}

pub async fn bill(BillArguments { month, output, connection }: BillArguments) -> anyhow::Result<()> {
    let bill = connection.session().await?.bill(&BillQuery { month }, connection.namespace.as_deref()).await?;
    match output {
        usage::Format::Json => output::json(&json!(bill)),
        usage::Format::Csv => Ok(std::io::stdout().write_all(&bill.csv()?)?),
        usage::Format::Table => {
            eprintln!("For {}:", bill.month);
            output::table(
                output::header(&Bill::HEADER),
                bill.rows(2, |name| if name.is_empty() { "<none>" } else { name }.to_owned()),
            )
        }
    }
}
