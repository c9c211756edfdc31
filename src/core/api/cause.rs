//! Why one object is not healthy, and the English for that. Every watched object has one, so it is small.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts", rename_all_fields = "camelCase")]
pub enum Cause {
    #[error("")]
    None,
    /// The words of Kubernetes, or of the kind's own controller.
    #[error("{0}")]
    Said(String),
    #[error("{0}; {1}")]
    Both(Box<Self>, Box<Self>),

    #[error("it does not exist yet")]
    Missing,
    #[error("its controller has not seen it yet")]
    Unseen,
    #[error("its controller has not seen the change yet")]
    ChangeUnseen,
    #[error("its controller has not reported on it yet")]
    Unreported,
    #[error("it is not ready yet")]
    NotReady,
    #[error("{ready} of {wanted} pods are ready")]
    PodsReady { ready: i64, wanted: i64 },
    #[error("{updated} of {wanted} pods are updated")]
    PodsUpdated { updated: i64, wanted: i64 },
    #[error("old pods are stopping")]
    OldPodsStopping,
    #[error("its pods have yet to show how its last change went")]
    Settling,
    #[error("it has not completed yet")]
    NotCompleted { is_running: bool },
    #[error("it is suspended")]
    Suspended,
    #[error("something else has suspended it")]
    SuspendedByOther,
    #[error("its load balancer has no address yet")]
    NoAddress,
    #[error("it is not bound to a volume yet")]
    Unbound,
    #[error("it is being deleted")]
    Deleting,
    #[error("its last run is being deleted")]
    LastRunDeleting,
    #[error("it has gone")]
    Gone,

    #[error("its volume has gone")]
    VolumeGone,
    #[error("it failed{}", .0.as_ref().map(|why| format!(": {why}")).unwrap_or_default())]
    Failed(Option<Box<str>>),
    #[error("it failed, and has since been removed")]
    FailedAndRemoved,
    #[error("it passed its progress deadline: {0}")]
    PastDeadline(Box<Self>),
    #[error("it has made no progress for ten minutes: {0}")]
    NoProgress(Box<Self>),
    #[error("it has ended, but its pod {0} still runs; stop the Site to free what that holds")]
    OutlivedByPod(String),

    #[error("pod {0}: {1}")]
    InPod(Box<str>, Box<Self>),
    /// No node has room. This and the next two are in the scheduler's words.
    #[error("{0}")]
    Unschedulable(String),
    /// No node would take it at any size: they are cordoned, tainted or of another sort.
    #[error("{0}")]
    NoEligibleNode(String),
    #[error("{0}")]
    AwaitsVolume(String),
    #[error("it was interrupted, and runs again")]
    Interrupted,
    #[error("{0}")]
    Container(Box<ContainerTrouble>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerTrouble {
    pub name: String,
    pub state: ContainerState,
    pub is_backing_off: bool,
    pub restarts: i64,
}

/// The last two have the kubelet's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "facts")]
pub enum ContainerState {
    OutOfMemory,
    Exited { code: i64, reason: String },
    CannotPull(String),
    Waiting(String),
}

impl std::fmt::Display for ContainerTrouble {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "container {}", self.name)?;
        match &self.state {
            ContainerState::OutOfMemory => write!(out, " was killed for using too much memory (OOMKilled)"),
            ContainerState::Exited { code, reason } => write!(out, " exited with code {code} ({reason})"),
            ContainerState::CannotPull(words) | ContainerState::Waiting(words) => write!(out, ": {words}"),
        }?;
        out.write_str(if self.is_backing_off { ", and is in CrashLoopBackOff" } else { "" })?;
        match self.restarts {
            0 => Ok(()),
            1 => write!(out, ", after 1 restart"),
            restarts => write!(out, ", after {restarts} restarts"),
        }
    }
}

impl Cause {
    pub fn and(self, more: Self) -> Self {
        Self::Both(self.into(), more.into())
    }

    pub fn is_unscheduled(&self) -> bool {
        let is_it =
            |part: &&Self| matches!(part, Self::Unschedulable(_) | Self::NoEligibleNode(_) | Self::AwaitsVolume(_));
        self.parts().iter().any(is_it)
    }

    /// The causes that it is made of, in the order of its words.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Both(first, second) => [first.parts(), second.parts()].concat(),
            Self::PastDeadline(inner) | Self::NoProgress(inner) | Self::InPod(_, inner) => inner.parts(),
            single => vec![single],
        }
    }
}

impl From<String> for Cause {
    fn from(words: String) -> Self {
        Self::Said(words)
    }
}
