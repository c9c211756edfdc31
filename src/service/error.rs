//! Why a member's action was not carried out. It is data, so that each caller can give it its own status and words.

use crate::cluster::runtime::RequestError;
use crate::core::api::Message;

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
    #[error("there is no Site {name:?} in the project {project}")]
    NoSite { name: String, project: String },
    #[error("there is no solution {name:?} that this project may use{hint}")]
    NoSolution { name: String, hint: String },
    #[error("there is no such kept data of a Site {0:?}; it may have been removed or taken back")]
    NoKeptData(String),
    #[error("{0}")]
    NoContainer(String),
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
