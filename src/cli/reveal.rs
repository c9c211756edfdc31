//! `gsp reveal`.

use kube::Client;

use super::{connection::Connection, output, status::site_named, through_portal::PortalClient};
use crate::member::{
    self,
    reveal::{Revealed, Unrevealed, reveal},
};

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
    let config = connection.config().await?;
    let client = Client::try_from(config.clone())?;
    let (site, user) = (site_named(&client, &name).await?, member::caller(&client).await?);
    let value = match reveal(&client, &site, &parameter, &user.username.unwrap_or_default()).await {
        Err(Unrevealed::Request(kube::Error::Api(status))) if status.code == 403 => {
            let parameter = percent_encoding::utf8_percent_encode(&parameter, percent_encoding::NON_ALPHANUMERIC);
            let path =
                format!("/api/v1/projects/{}/sites/{name}/parameters/{parameter}/reveal", config.default_namespace);
            PortalClient::find(&config).await?.json::<Revealed>("POST", &path).await?.value
        }
        Err(Unrevealed::Request(error)) => return Err(error.into()),
        value => value?,
    };
    output::line(value)
}
