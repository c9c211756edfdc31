//! `gsp token`.

use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::client::accounts::{NewToken, TokenView};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new bearer token that opens one Site's app and nothing else
    Create {
        /// The Site
        #[arg(long, value_name = "NAME")]
        site: String,
        /// How long it lasts, at most 180d [default: 30d]
        #[arg(long, value_name = "LENGTH")]
        expires: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// List your tokens in the project, with when each was last used
    List {
        #[arg(short, long, value_enum, default_value_t = Format::Table)]
        output: Format,
        #[command(flatten)]
        connection: Connection,
    },
    /// End a token
    Delete {
        /// As gsp token list shows it
        id: String,
        #[command(flatten)]
        connection: Connection,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    let (Command::Create { connection, .. } | Command::List { connection, .. } | Command::Delete { connection, .. }) =
        &command;
    let session = connection.session().await?;
    let portal = session.portal().await?;
    match command {
        Command::Create { site, expires, .. } => {
            let TokenView { id, site, expires_at, token, .. } = portal.make_token(&NewToken { site, expires }).await?;
            eprintln!(
                "The token {id} opens the address from `gsp open {site}` until {expires_at}. It is shown only now."
            );
            output::line(token.unwrap_or_default())
        }
        Command::List { output: Format::Json, .. } => output::json(&serde_json::json!(portal.tokens().await?)),
        Command::List { .. } => {
            let row =
                |it: TokenView| vec![it.id, it.site, it.expires_at, it.last_used_at.unwrap_or_else(|| "never".into())];
            output::table(
                output::header(&["id", "site", "expires", "last used"]),
                portal.tokens().await?.items.into_iter().map(row),
            )
        }
        Command::Delete { id, .. } => {
            portal.delete_token(&id).await?;
            output::line(format!("The token {id} is deleted"))
        }
    }
}
