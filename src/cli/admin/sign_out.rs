//! `gsp sign-out`.

use anyhow::Context;

use crate::cli::{connection::Connection, output};
use crate::core::api::names;
use crate::portal::auth::sign_out_everywhere;

#[derive(clap::Args)]
pub struct Arguments {
    /// As the cluster knows them, with any prefix
    username: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { username, mut connection }: Arguments) -> anyhow::Result<()> {
    let namespace = connection.namespace.take().unwrap_or_else(|| "gsp-system".to_owned());
    let mut ended = 0;
    // The second has them where the portal runs without the chart.
    for place in [names::portal_namespace(&namespace), namespace.clone()] {
        connection.namespace = Some(place.clone());
        if ended == 0 {
            let count = sign_out_everywhere(connection.client().await?, &username).await;
            ended = count.with_context(|| format!("cannot end the sign-ins in {place}"))?;
        }
    }
    match ended {
        0 => anyhow::bail!(
            "{username} has no sign-in at a portal in {namespace}; give the name as the cluster knows it, and the portal's namespace with -n"
        ),
        count => output::line(format!("Signed {username} out everywhere. Sign-ins and tokens ended: {count}")),
    }
}
