//! A project's queue and the pools, as the REST API gives them.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::core::api::{Condition, Detail, GspPool, ProjectUse, ReservedPeriod};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueView {
    pub items: Vec<QueueItem>,
    /// What the other projects hold and await of each pool.
    pub other_projects: Vec<PoolCount>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueItem {
    pub project: String,
    pub name: String,
    pub owner: Option<String>,
    /// Running or Waiting.
    pub state: String,
    pub pool: Option<String>,
    pub gpus: f64,
    pub time_limit: Option<String>,
    pub interruptible: bool,
    /// When it began to run, or to wait.
    pub since: Option<String>,
    pub next_stop_time: Option<String>,
    /// From 1: among all that wait in its pool, or else in its project. Only a project's first 500 have one.
    pub position: Option<usize>,
    /// Absent if there is no basis for a time.
    pub expected_start_time: Option<String>,
    /// Why it waits.
    pub reasons: Vec<String>,
    /// Each change with which it would start now.
    pub sooner: Vec<String>,
    /// Those two as data.
    #[serde(skip)]
    pub details: Vec<Detail>,
}

impl QueueItem {
    pub fn is_waiting(&self) -> bool {
        self.state == "Waiting"
    }
}

/// In GPUs.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PoolCount {
    pub pool: String,
    pub held: i64,
    pub waiting: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Pools {
    pub items: Vec<PoolView>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PoolView {
    pub name: String,
    pub capacity: i64,
    pub held: i64,
    pub waiting: i64,
    /// Each with its `name`, `guaranteed`, `limit`, `weight`, `held`, `waiting`, `idle` and `recentUse`.
    #[schema(value_type = Vec<Object>)]
    pub projects: Vec<ProjectUse>,
    /// The periods of the coming week, each with its `name`, `project`, `gpus`, `from`, `until` and the GPUs that it is `lacking`.
    #[schema(value_type = Vec<Object>)]
    pub reservations: Vec<ReservedPeriod>,
    /// What is wrong with it, if anything is.
    pub trouble: Option<String>,
}

impl PoolView {
    pub const WEEK: i64 = 7 * 24 * 3600;

    pub fn of(pool: &GspPool) -> Self {
        let status = pool.status.clone().unwrap_or_default();
        let trouble = Condition::ready_among(&status.conditions)
            .filter(|it| it.reason != "Accepted")
            .map(|it| it.message.clone());
        let now = Timestamp::now();
        let is_near = |it: &ReservedPeriod| it.until.0 > now && it.from.0.duration_since(now).as_secs() < Self::WEEK;
        Self {
            name: pool.name_any(),
            capacity: status.capacity,
            held: status.held,
            waiting: status.waiting,
            projects: status.projects,
            reservations: status.reservations.into_iter().filter(is_near).collect(),
            trouble,
        }
    }

    pub fn without(&self, project: &str) -> PoolCount {
        let own = self.projects.iter().find(|it| it.name == project).cloned().unwrap_or_default();
        PoolCount { pool: self.name.clone(), held: self.held - own.held, waiting: self.waiting - own.waiting }
    }
}
