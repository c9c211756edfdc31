//! Why a member's action was not carried out. It is data, so that each caller can give it its own status and words.

use crate::cluster::runtime::RequestError;
use crate::core::api::Message;
use crate::core::domain::project::people::Misspelling;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{user} may not {verb} Sites in the project {project}")]
    MayNot { user: String, verb: &'static str, project: String },
    #[error("you may not change this Site; one that is not your own needs the verb act-as on sites")]
    NotYoursToChange,
    #[error("a Site's {0} are for its owner and the project's admins")]
    NotYoursToSee(Private),
    #[error("kept data is removed only by its owner or a project admin")]
    NotYoursToRemove,
    #[error("there is no project of such a name")]
    NoProject,
    #[error(
        "the portal has no rights in this namespace; an admin runs: kubectl label namespace {0} gsp.io/project=true"
    )]
    NotOpenToPortal(String),
    #[error("this project has been deleted; an admin finds what it has left with `gsp kept`")]
    ProjectDeleted,
    #[error("you have been removed from this project; one of its admins can add you again")]
    Removed,
    #[error(
        "{0} is a plain namespace, whose people are changed with RoleBindings; a GspProject of that name can adopt it"
    )]
    NotManaged(String),
    #[error(transparent)]
    Misspelt(#[from] Misspelling),
    #[error(
        "{0:?} cannot be given a role: a name has 1 to 253 characters, and starts with system: only for a service account"
    )]
    BadName(String),
    #[error("{0:?} has no role in this project, and owns no Site")]
    NoMember(String),
    #[error("{0:?} has their role from the platform's admin, who alone can take it away")]
    NotRemovable(String),
    #[error("the change is stored, and is not in force yet: {0}")]
    NotInForce(String),
    #[error("there is no Site {name:?} in the project {project}")]
    NoSite { name: String, project: String },
    #[error("there is no solution {name:?} that this project may use{hint}")]
    NoSolution { name: String, hint: String },
    #[error("there is no such kept data of a Site {0:?}; it may have been removed or taken back")]
    NoKeptData(String),
    #[error("{0}")]
    NoContainer(String),
    #[error("the Site's template opens no shell; its author names a container with the annotation gsp.io/shell")]
    NoShell,
    #[error("the Site's template does not let that port be forwarded{}", if .0.is_empty() { String::new() } else { format!("; it offers {}", .0.join(", ")) })]
    NoPort(Vec<String>),
    #[error("{}", if .0.is_empty() { "the Site has no pod that is running now".to_owned() } else { format!("the Site has no such pod running; it has {}", .0.join(", ")) })]
    NoRunningPod(Vec<String>),
    #[error("the Site has no value `{name}` to reveal; {}", if others.is_empty() { "it has none".to_owned() } else { format!("it has: {}", others.join(", ")) })]
    NotRevealable { name: String, others: Vec<String> },
    #[error("`{name}` comes from Secret/{secret}, which is not the Site's own; ask whoever made that")]
    NotItsOwn { name: String, secret: String },
    #[error("`{0}` has no value but the template's default, or the Site has yet to get one")]
    Unset(String),
    #[error(
        "the Site that the page showed has been deleted, and a new one has its name; nothing has been done to that"
    )]
    Replaced,
    #[error("only a running Site whose own time limit ends its run can be extended")]
    NothingToExtend,
    #[error("the hours must be a number above 0, and at most a million")]
    BadHours,
    #[error("no policy gives this project's people a budget, so there is nothing to add to")]
    NoBudget,
    #[error("they would then have more left than the project has; at most {0} hours can be added")]
    BeyondProjectsBudget(String),
    #[error("this is for the platform's admins, who may list the Sites of every project")]
    NotPlatformAdmin,
    #[error("someone else has just changed the Site; try again")]
    Changed,
    #[error("sites.gsp.io {0:?} already exists")]
    NameTaken(String),
    #[error("it is in use by {}; remove it once that has gone", .0.join(", "))]
    InUse(Vec<String>),
    #[error("the template is not ready, so no values can be checked: {0}")]
    TemplateUnusable(String),
    #[error("the values do not fit the template:{}", .0.iter().map(|fault| format!("\n  {fault}")).collect::<Vec<_>>().concat())]
    Values(Vec<Message>),
    #[error("{0}")]
    BadPeriod(String),
    /// The choices of a parameter cannot be listed now.
    #[error("{0}")]
    Unavailable(String),
    /// The Secret for these parameters may not be made.
    #[error(
        "the whole project would read `{}` in the Site; leave it out, or have someone who may make Secrets run this with --owner",
        .0.join("` and `")
    )]
    MayNotHide(Vec<String>),
    #[error(transparent)]
    Request(#[from] RequestError),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Private {
    #[error("logs")]
    Logs,
    #[error("hidden values")]
    HiddenValues,
    #[error("shells and ports")]
    Containers,
}

impl Error {
    pub fn of_values(faults: impl IntoIterator<Item = impl Into<Message>>) -> Self {
        Self::Values(faults.into_iter().map(Into::into).collect())
    }

    /// That of the API server's refusal.
    pub fn code(&self) -> Option<u16> {
        if let Self::Request(error) = self { error.code() } else { None }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Request(error.into())
    }
}
