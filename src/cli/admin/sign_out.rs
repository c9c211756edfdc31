//! `gsp sign-out`.

use anyhow::Context;

use crate::cli::{connection::Connection, output};
use crate::portal::auth::sign_out_everywhere;

#[derive(clap::Args)]
pub struct Arguments {
    /// As the cluster knows them, with any prefix
    username: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { username, mut connection }: Arguments) -> anyhow::Result<()> {
    let namespace = connection.namespace.get_or_insert_with(|| "gsp-system".to_owned()).clone();
    let ended = sign_out_everywhere(connection.client().await?, &username).await;
    match ended.with_context(|| format!("cannot end the sign-ins in {namespace}"))? {
        0 => anyhow::bail!(
            "{username} has no sign-in at a portal in {namespace}; give the name as the cluster knows it, and the portal's namespace with -n"
        ),
        1 => output::line(format!("Signed {username} out of 1 browser")),
        count => output::line(format!("Signed {username} out of {count} browsers")),
    }
}
