//! What is happening to a Site, in one sentence, and what its member can do about it.

use k8s_openapi::jiff::Timestamp;

use crate::core::api::{Cause, ContainerState, Detail, Health, IncidentCause, Phase, Site, SiteStatus};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Headline {
    #[error("It is being deleted.")]
    Deleting,
    #[error("It is paused: changes to it have no effect until it is resumed.")]
    Paused,
    #[error("It is running.")]
    Running,
    #[error("Its work is running.")]
    Working,
    #[error("Its work has finished.")]
    Completed,
    #[error("It is stopped. Its data and ports are kept.")]
    Stopped,
    #[error("It is stopping.")]
    Stopping,
    #[error("It is giving way to another Site, and will start again by itself.")]
    GivingWay,
    #[error("It is being set up.")]
    SettingUp,
    #[error("It runs out of memory, and is killed for it.")]
    OutOfMemory,
    #[error("Its program ends with an error.")]
    Crashing,
    #[error("Its image cannot be downloaded.")]
    CannotPull,
    #[error("Its program cannot be started.")]
    CannotStart,
    #[error("It waits for a machine that has room for it.")]
    Unschedulable,
    #[error("It waits for a machine that suits it to be in service, and then starts by itself.")]
    NoEligibleNode,
    #[error("It waits for its storage. If that lasts, ask the platform's admin.")]
    AwaitsVolume,
    #[error("It will be stopped soon. Save your work now.")]
    StopsSoon,
    #[error("Its work ran out of memory, and has failed.")]
    WorkOutOfMemory,
    #[error("It asks for more than is ever allowed, so it will not start at this size.")]
    TooLarge,
    #[error("It waits in the queue for room.")]
    Queued,
    #[error("It waits until its owner's other Sites leave room.")]
    OwnerFull,
    #[error("It waits for GPU-hours in its budget.")]
    OverBudget,
    #[error("One of its settings needs your attention.")]
    NeedsValues,
    #[error("Its work has failed.")]
    WorkFailed,
    #[error("It has failed.")]
    Failed,
    #[error("It is waiting, and will try again by itself.")]
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    ChangeSize,
    Edit,
    ReadLog,
    RunAgain,
    Resume,
    StopAnother,
}

impl Headline {
    pub fn of(site: &Site, now: Timestamp) -> Self {
        let is_stopped = site.is_stopped(now);
        let unseen = if is_stopped { Self::Stopping } else { Self::SettingUp };
        let Some((status, ready)) = site.status.as_ref().zip(site.ready_condition()) else {
            return if site.spec.paused { Self::Paused } else { unseen };
        };
        let is_held_by_policy = status.timing.stopped_by.is_some_and(crate::core::api::StopCause::is_policy);
        match ready.reason.as_str() {
            _ if site.metadata.deletion_timestamp.is_some() => Self::Deleting,
            _ if site.spec.paused && !is_held_by_policy => Self::Paused,
            _ if status.timing.clocks.requeued_from.is_some() && !is_stopped => Self::GivingWay,
            "Stopped" if is_stopped && status.messages().iter().any(|it| matches!(it.detail, Detail::Completed)) => {
                Self::Completed
            }
            "Stopped" if is_stopped => Self::Stopped,
            _ if !site.is_status_current(now) => unseen,
            "Stopped" => Self::Stopped,
            "Completed" => Self::Completed,
            "Progressing" if is_stopped => Self::Stopping,
            _ if status.timing.stops_soon() && matches!(status.phase, Some(Phase::Ready | Phase::Running)) => {
                Self::StopsSoon
            }
            _ if status.phase == Some(Phase::Running) => Self::Working,
            "Ready" if site.has_unfinished_work() => Self::Working,
            "Unhealthy" if has_failed_work(status) && was_out_of_memory(site) => Self::WorkOutOfMemory,
            "Ready" => Self::Running,
            reason => Self::of_causes(status).unwrap_or_else(|| Self::of_reason(reason, status)),
        }
    }

    /// The trouble that a member can do most about.
    fn of_causes(status: &SiteStatus) -> Option<Self> {
        let details: Vec<_> = status.messages().into_iter().map(|message| message.detail).collect();
        let causes: Vec<_> = details
            .iter()
            .flat_map(|it| if let Detail::Health(cause) = it { cause.parts() } else { Vec::new() })
            .collect();
        let of_container = |cause: &&Cause| {
            let Cause::Container(container) = cause else { return None };
            Some(match container.state {
                ContainerState::OutOfMemory if has_failed_work(status) => Self::WorkOutOfMemory,
                ContainerState::OutOfMemory => Self::OutOfMemory,
                ContainerState::Exited { .. } if has_failed_work(status) => Self::WorkFailed,
                ContainerState::Exited { .. } => Self::Crashing,
                ContainerState::CannotPull(_) => Self::CannotPull,
                ContainerState::Waiting(_) => Self::CannotStart,
            })
        };
        let of_detail = |detail: &Detail| match detail {
            Detail::NeverFits { .. }
            | Detail::NeverAllowed { .. }
            | Detail::Uncounted { .. }
            | Detail::NeverFitsCloud { .. } => Some(Self::TooLarge),
            Detail::InPool { why, .. } if why.is_refusal() => Some(Self::TooLarge),
            Detail::BudgetSpent { .. } | Detail::OverBudget { .. } => Some(Self::OverBudget),
            Detail::OwnerShort { .. } => Some(Self::OwnerFull),
            _ => None,
        };
        let of_waiting = |cause: &&Cause| match cause {
            Cause::Unschedulable(_) => Some(Self::Unschedulable),
            Cause::NoEligibleNode(_) => Some(Self::NoEligibleNode),
            Cause::AwaitsVolume(_) => Some(Self::AwaitsVolume),
            _ => None,
        };
        let is_busy = matches!(status.phase, Some(Phase::Initializing | Phase::Updating));
        let has = |is_it: fn(&Cause) -> bool| is_busy && causes.iter().any(|cause| is_it(cause));
        // A pod that failed earlier may still be named while the next try runs.
        has(|cause| *cause == Cause::NotCompleted { is_running: true })
            .then_some(Self::Working)
            .or_else(|| causes.iter().find_map(of_container))
            .or_else(|| details.iter().find_map(of_detail))
            .or_else(|| causes.iter().filter(|_| is_busy).find_map(of_waiting))
    }

    fn of_reason(reason: &str, status: &SiteStatus) -> Self {
        match reason {
            "Progressing" => Self::SettingUp,
            "QuotaExceeded" => Self::Queued,
            "InvalidParameters" | "InvalidSchedule" | "ReferenceNotFound" => Self::NeedsValues,
            "Unhealthy" if has_failed_work(status) => Self::WorkFailed,
            _ if status.phase == Some(Phase::Error) => Self::Failed,
            _ => Self::Waiting,
        }
    }

    /// Whether someone may be at work in it.
    pub fn is_up(self) -> bool {
        matches!(self, Self::Running | Self::Working | Self::StopsSoon)
    }

    pub fn remedies(self, site: &Site) -> &'static [Remedy] {
        match self {
            Self::Paused => &[Remedy::Resume],
            Self::Running | Self::Working if was_out_of_memory(site) => &[Remedy::ChangeSize, Remedy::ReadLog],
            Self::Working => &[Remedy::ReadLog],
            Self::Completed | Self::WorkFailed => &[Remedy::ReadLog, Remedy::RunAgain],
            Self::WorkOutOfMemory => &[Remedy::ChangeSize, Remedy::ReadLog, Remedy::RunAgain],
            Self::OutOfMemory | Self::TooLarge | Self::Unschedulable => &[Remedy::ChangeSize],
            Self::Crashing | Self::Failed => &[Remedy::ReadLog, Remedy::Edit],
            Self::CannotPull | Self::CannotStart | Self::NeedsValues | Self::OverBudget => &[Remedy::Edit],
            Self::OwnerFull => &[Remedy::StopAnother],
            _ => &[],
        }
    }
}

fn was_out_of_memory(site: &Site) -> bool {
    site.last_incident().is_some_and(|incident| incident.cause == IncidentCause::OutOfMemory)
}

fn has_failed_work(status: &SiteStatus) -> bool {
    status.resources.iter().any(|entry| entry.work.is_some() && entry.health == Health::Unhealthy)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::core::{
        api::{Mask, Message, Quantity},
        kinds::{HealthCheck, pod_trouble},
    };

    fn headline(spec: &crate::core::api::Json, (phase, reason): (&str, &str), detail: impl Into<Detail>) -> Headline {
        let ready = json!({"type": "Ready", "status": "False", "reason": reason, "message": "", "observedGeneration": 1,
            "lastTransitionTime": "2027-01-01T00:00:00Z"});
        let causes = [Message::from(detail).as_data(&Mask::default())];
        let mut site = json!({"metadata": {"generation": 1}, "spec": spec,
            "status": {"observedGeneration": 1, "phase": phase, "conditions": [ready], "causes": causes}});
        site["spec"]["templateRef"] = json!({"name": "a"});
        Headline::of(&serde_json::from_str(&site.to_string()).unwrap(), Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn a_site_that_is_not_ready_is_not_always_being_set_up() {
        let (plain, busy) = (json!({}), ("Initializing", "Progressing"));
        let unready = Cause::PodsReady { ready: 0, wanted: 1 };
        let pod = |status| unready.clone().and(Cause::InPod("p".into(), pod_trouble(&status).unwrap().cause.into()));
        let container = |state| pod(json!({"containerStatuses": [{"state": state}]}));
        let unscheduled =
            |words: &str| pod(json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": words}]}));
        let job = |ready: u8| {
            HealthCheck::Job.assess(None, &json!({"parallelism": 2}), &json!({"active": 2, "ready": ready})).cause
        };
        for (cause, expected) in [
            (unready.clone(), Headline::SettingUp),
            (container(json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}})), Headline::OutOfMemory),
            (container(json!({"terminated": {"exitCode": 1}})), Headline::Crashing),
            (container(json!({"waiting": {"reason": "ImagePullBackOff"}})), Headline::CannotPull),
            (
                unscheduled("0/2 nodes are available: 1 Insufficient nvidia.com/gpu, 1 node(s) were unschedulable."),
                Headline::Unschedulable,
            ),
            (unscheduled("0/1 nodes are available: 1 node(s) were unschedulable."), Headline::NoEligibleNode),
            (
                unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."),
                Headline::AwaitsVolume,
            ),
            (job(1), Headline::SettingUp),
            (job(2), Headline::Working),
        ] {
            assert_eq!(headline(&plain, busy, cause), expected);
        }
        let never = Detail::NeverFits {
            resource: "gpu".into(),
            needed: Quantity::ONE,
            quota: "q".into(),
            hard: Quantity::ZERO,
        };
        assert_eq!(headline(&plain, ("Queueing", "QuotaExceeded"), never), Headline::TooLarge);
        assert_eq!(headline(&json!({"paused": true}), busy, unready.clone()), Headline::Paused);
        assert_eq!(headline(&json!({"state": "Stopped"}), busy, unready), Headline::Stopping);
    }
}
