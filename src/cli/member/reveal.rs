//! `gsp reveal`.

use crate::cli::{connection::Connection, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    /// A hidden parameter that its template lets you see
    parameter: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { name, parameter, connection }: Arguments) -> anyhow::Result<()> {
    let session = connection.session().await?;
    output::line(session.reveal(&session.member.site(&name).await?.0, &parameter).await?)
}
