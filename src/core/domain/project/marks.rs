//! What a namespace says of its project. Sites go by this, since it outlasts the GspProject.

use k8s_openapi::{
    api::core::v1::Namespace,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use crate::core::api::names;

/// The value of the label `gsp.io/project`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// An admin has opened a plain namespace to the portal.
    Plain,
    Managed,
    /// Its GspProject has been deleted.
    Ended,
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::Plain => "true",
            Self::Managed => "managed",
            Self::Ended => "ended",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub stage: Option<Stage>,
    pub ends_at: Option<Timestamp>,
    /// The names of their claims.
    pub datasets: Vec<String>,
}

impl Marks {
    pub fn of(namespace: &Namespace) -> Self {
        let label = namespace.labels().get(names::PROJECT_LABEL).map(String::as_str);
        let stage = [Stage::Plain, Stage::Managed, Stage::Ended].into_iter().find(|it| Some(it.label()) == label);
        let annotation = |key| namespace.annotations().get(key).filter(|_| stage == Some(Stage::Managed));
        let ended_at = namespace.annotations().get(names::ENDED_AT).filter(|_| stage == Some(Stage::Ended));
        Self {
            stage,
            ends_at: annotation(names::ENDS_AT).or(ended_at).and_then(|time| time.parse().ok()),
            datasets: annotation(names::DATASETS).iter().flat_map(|all| names::list(all)).map(str::to_owned).collect(),
        }
    }

    /// Whether it is, or was, a GspProject's.
    pub fn is_a_projects(&self) -> bool {
        matches!(self.stage, Some(Stage::Managed | Stage::Ended))
    }

    pub fn is_open_to_portal(&self) -> bool {
        matches!(self.stage, Some(Stage::Plain | Stage::Managed))
    }

    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.stage == Some(Stage::Ended) || self.ends_at.is_some_and(|end| end <= now)
    }
}

/// The warnings that come before a project's end.
pub struct Warnings {
    /// The latest that is due. There is none once the end has come.
    pub due: Option<Timestamp>,
    /// The time of the next, or else of the end.
    pub next: Option<Timestamp>,
}

impl Warnings {
    const DAYS_AHEAD: [i64; 3] = [30, 14, 7];

    pub fn of(end: Option<Timestamp>, now: Timestamp) -> Self {
        let end = end.filter(|&end| end > now);
        let before = |days| end?.checked_sub(SignedDuration::from_hours(24 * days)).ok();
        let (past, ahead): (Vec<_>, Vec<_>) =
            Self::DAYS_AHEAD.into_iter().filter_map(before).partition(|&at| at <= now);
        Self { due: past.last().copied(), next: ahead.first().copied().or(end) }
    }
}
