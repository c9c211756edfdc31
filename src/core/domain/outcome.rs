//! How a reconcile ends.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use crate::core::api::{Cause, Detail, Fault, Health, Message, ObjectId, Reason, Subject};

#[derive(Clone, Debug)]
pub enum Outcome {
    Applied(Postponed),
    /// With the objects that still have pods.
    Stopping(Vec<ObjectId>),
    Paused,
    Deleting,
    Waiting(Wait),
    Failed(Fault),
}

/// Why a step cannot go on: it must wait, or something is wrong. The first says nothing against the Site.
#[derive(Clone, Debug, PartialEq)]
pub enum Blocked {
    Waiting(Wait),
    Failed(Fault),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub until: Until,
    pub messages: Vec<Message>,
}

/// What ends a wait, and so wakes the Site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// The scheduler wakes it when it grants the request, or has another reason not to.
    Granted,
    /// The watch of the ports' Leases wakes it.
    PortIsFreed,
    /// A change to the Site that it uses wakes it.
    UsedSiteIsReady,
    /// OpenStack's limits are polled.
    CloudHasRoom,
    /// A listing of an outside service is under way, and wakes it when it ends.
    LookupEnds,
    /// A watch that the Site has subscribed to is about to bring news.
    WatchDelivers,
    /// The backend has no watch, and says when to look again.
    NextPoll,
    /// The scheduler has yet to hear from older Sites, and wakes it when it has an answer.
    Scheduled,
    /// It lost a race with another writer, and starts again in a moment.
    Retry,
}

/// The writes that are left for a later reconcile.
#[derive(Clone, Debug, Default)]
pub struct Postponed {
    pub messages: Vec<Message>,
    /// A repair that is backed off, and for how long. No watch tells when that ends.
    pub contested: Option<(Duration, Message)>,
}

/// An object that is not simply healthy, or that has pods which its kind does not tell of.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Observation {
    pub health: Health,
    /// Whether Kubernetes' own controller has yet to look at it.
    pub is_unseen: bool,
    /// Whether one of its containers cannot start, or has crashed.
    pub is_failing: bool,
    /// Whether Kueue holds it.
    pub is_queued: bool,
    /// Whether pods still run under a custom kind that is healthy or has completed.
    pub has_pods: bool,
    /// When its health changes with no word from a watch.
    pub recheck_at: Option<Timestamp>,
    pub message: Message,
}

impl Observation {
    pub fn new(health: Health, id: &ObjectId, detail: impl Into<Detail>) -> Self {
        let message = Message::of_object(id, detail);
        Self {
            health,
            is_unseen: false,
            is_failing: false,
            is_queued: false,
            has_pods: false,
            recheck_at: None,
            message,
        }
    }

    /// Whether it is a Job whose pods are all at work.
    pub fn is_working(&self) -> bool {
        matches!(&self.message.detail, Detail::Health(cause) if cause.parts().contains(&&Cause::NotCompleted { is_running: true }))
    }
}

impl Until {
    pub fn reason(self) -> Reason {
        match self {
            Self::Granted | Self::PortIsFreed | Self::CloudHasRoom => Reason::QuotaExceeded,
            _ => Reason::Progressing,
        }
    }

    /// Whether it is over too soon to be worth a status.
    pub fn is_momentary(self) -> bool {
        matches!(self, Self::Scheduled | Self::Retry)
    }
}

impl Wait {
    pub fn new(until: Until, message: impl Into<Message>) -> Self {
        Self { until, messages: vec![message.into()] }
    }

    pub fn silent(until: Until) -> Self {
        Self { until, messages: Vec::new() }
    }
}

impl Blocked {
    pub fn retry() -> Self {
        Wait::silent(Until::Retry).into()
    }

    pub fn about_parameter(self, name: &str) -> Self {
        let change = |message: Message| message.about(Subject::Parameter(name.to_owned()));
        match self {
            Self::Waiting(wait) => Wait { messages: wait.messages.into_iter().map(change).collect(), ..wait }.into(),
            Self::Failed(fault) => fault.map_messages(change).into(),
        }
    }

    /// Whether only a change is held up, so that the Site should go on as it last ran.
    pub fn leaves_site_running(&self) -> bool {
        match self {
            Self::Waiting(wait) => wait.until.reason() == Reason::QuotaExceeded || wait.until == Until::UsedSiteIsReady,
            Self::Failed(fault) => fault.reason() != Reason::TemplateNotAllowed,
        }
    }

    pub fn map_fault(self, change: impl FnOnce(Fault) -> Fault) -> Self {
        match self {
            Self::Failed(fault) => change(fault).into(),
            waiting @ Self::Waiting(_) => waiting,
        }
    }

    /// Fails with every problem among them. With none, it waits for the first wait's cause.
    pub fn any(all: Vec<Self>) -> Result<(), Self> {
        let (mut problems, mut first_wait) = (Vec::new(), None::<Wait>);
        for blocked in all {
            match (blocked, &mut first_wait) {
                (Self::Failed(fault), _) => problems.extend(fault.into_problems()),
                (Self::Waiting(wait), None) => first_wait = Some(wait),
                (Self::Waiting(wait), Some(first)) if wait.until == first.until => first.messages.extend(wait.messages),
                (Self::Waiting(_), Some(_)) => {}
            }
        }
        Fault::any(problems)?;
        first_wait.map_or(Ok(()), |wait| Err(wait.into()))
    }
}

impl Outcome {
    /// A stopped Site whose schedule cannot be read would otherwise look well, and never start.
    pub fn unless(self, fault: Option<Fault>) -> Self {
        match (self, fault) {
            (Self::Stopping(running), Some(fault)) if running.is_empty() => fault.into(),
            (Self::Paused, Some(fault)) => fault.into(),
            (outcome, _) => outcome,
        }
    }

    pub fn waits_until(&self) -> Option<Until> {
        if let Self::Waiting(wait) = self { Some(wait.until) } else { None }
    }
}

impl<T: Into<Fault>> From<T> for Blocked {
    fn from(fault: T) -> Self {
        Self::Failed(fault.into())
    }
}

impl From<Wait> for Blocked {
    fn from(wait: Wait) -> Self {
        Self::Waiting(wait)
    }
}

impl<T: Into<Blocked>> From<T> for Outcome {
    fn from(blocked: T) -> Self {
        match blocked.into() {
            Blocked::Waiting(wait) => Self::Waiting(wait),
            Blocked::Failed(fault) => Self::Failed(fault),
        }
    }
}
