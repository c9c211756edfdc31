//! What Kueue says of a job. It keeps that on a Workload which the job owns, and the job itself is only suspended.

use super::conditions::{condition, explanation};
use crate::core::api::Json;

pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
pub const WORKLOAD: (&str, &str) = ("kueue.x-k8s.io", "Workload");
/// The field manager of what Kueue writes into a job when it admits it.
pub const KUEUE_MANAGER: &str = "kueue";

#[derive(Clone, Debug, PartialEq)]
pub struct Admission {
    pub is_active: bool,
    /// Why it may not run. Nothing once it is admitted.
    pub held_because: Option<String>,
}

impl Admission {
    pub fn of(workload: &Json) -> Self {
        let (status, is_active) = (&workload["status"], workload["spec"]["active"] != false);
        let reason =
            |all: &[(&str, &str)]| all.iter().find_map(|(type_, is)| condition(status, type_, is)).map(explanation);
        let held_because = if !is_active {
            let why = reason(&[("Evicted", "True")]).map(|why| format!(" ({why})")).unwrap_or_default();
            Some(format!("its Workload is deactivated{why}; stop and start the Site to queue it again"))
        } else if condition(status, "Admitted", "True").is_some() {
            reason(&[("Evicted", "True")])
        } else if condition(status, "QuotaReserved", "True").is_some() {
            Some("it has its quota, and waits for admission checks".to_owned())
        } else {
            Some(reason(&[("QuotaReserved", "False")]).unwrap_or_else(|| "its turn has not come".to_owned()))
        };
        Self { is_active, held_because }
    }

    /// Whether the Workload is for this very job, and not for an earlier one of its name.
    pub fn is_for(workload: &Json, uid: &str) -> bool {
        workload["metadata"]["labels"]["kueue.x-k8s.io/job-uid"].as_str().is_none_or(|owner| owner == uid)
    }
}
