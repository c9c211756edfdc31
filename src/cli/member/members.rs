//! `gsp member`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::selection::confirm;
use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::client::{MemberView, NewMembers};
use crate::core::api::{Role, Subjects};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give people a role in the project, or another role
    Add {
        #[command(flatten)]
        people: People,
        #[arg(long, default_value = "member", value_parser = roles())]
        role: Role,
    },
    /// Take people out of the project. Their Sites stop, and their data stays
    Remove {
        #[command(flatten)]
        people: People,
        /// Do not ask first. It asks only on a terminal
        #[arg(short, long)]
        yes: bool,
    },
    /// List who has which role, and who has been removed
    List {
        #[arg(short, long, value_enum, default_value_t = Format::Table)]
        output: Format,
        #[command(flatten)]
        connection: Connection,
    },
}

#[derive(clap::Args)]
pub struct People {
    /// As the cluster knows them, with any prefix
    #[arg(value_name = "USERNAME", required_unless_present = "groups")]
    users: Vec<String>,
    /// A group, in the same way
    #[arg(long = "group", value_name = "NAME")]
    groups: Vec<String>,
    #[command(flatten)]
    connection: Connection,
}

impl People {
    fn names(&self) -> String {
        let groups = self.groups.iter().map(|group| format!("the group {group}"));
        output::printable(&self.users.iter().cloned().chain(groups).collect::<Vec<_>>().join(", "))
    }
}

fn roles() -> impl TypedValueParser<Value = Role> {
    let named = |name: String| Role::ALL.into_iter().find(|role| role.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Role::ALL.map(Role::name)).map(named)
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Add { people, role } => {
            let (member, names) = (people.connection.session().await?.member, people.names());
            member.add_members(NewMembers { users: people.users, groups: people.groups, role }).await?;
            output::line(format!("Added {names} to {} as {}", member.project, role.name()))
        }
        Command::Remove { people, yes } => {
            let (member, names) = (people.connection.session().await?.member, people.names());
            confirm(&format!("Remove {names} from {}? A user's Sites stop at once.", member.project), yes)?;
            let gone = Subjects { users: people.users, groups: people.groups };
            member.remove_members(&gone).await?;
            if !gone.groups.is_empty() {
                eprintln!("note: the Sites of a group's people run on until you remove each person.");
            }
            if let [user] = &gone.users[..] {
                eprintln!(
                    "{}",
                    output::printable(&format!(
                        "See what is left with: gsp list --owner {user}; gsp kept --owner {user}"
                    ))
                );
            }
            output::line(format!("Removed {names} from {}", member.project))
        }
        Command::List { output, connection } => {
            let members = connection.session().await?.member.members().await?;
            if output == Format::Json {
                return output::json(&serde_json::json!(members));
            }
            let row = |MemberView { name, is_group, role, .. }: MemberView| {
                vec![name, if is_group { "group" } else { "user" }.into(), role.map_or("removed", Role::name).into()]
            };
            output::table(output::header(&["name", "kind", "role"]), members.items.into_iter().map(row))
        }
    }
}
