//! The custom resources, and the words that every layer shares: faults, messages, hidden values, limits and names.

mod budget;
mod cause;
mod condition;
mod crds;
mod detail;
mod diagnostic;
mod difference;
mod entrance;
mod exposure;
mod fault;
mod flavor;
mod hidden;
mod incident;
mod inventory;
mod key;
mod kind;
pub mod limits;
mod membership;
mod message;
pub mod names;
mod notices;
mod period;
mod platform;
mod policy;
mod pool;
mod pool_wait;
mod project;
mod quantity;
mod queue;
mod reservation;
mod site;
mod site_status;
mod stack;
mod suggest;
mod template;
mod terms;
mod timing;
mod unmet;
mod usage;

pub use budget::{Budget, ExtraHours};
pub use cause::{Cause, ContainerState, ContainerTrouble};
pub use condition::{Condition, Readiness, Standing, Success, shortened};
pub use crds::{crds, unserved_fields};
pub use detail::Detail;
pub use diagnostic::{Diagnostic, Place, Severity};
pub use difference::differences;
pub use entrance::Entrance;
pub use exposure::{Exposure, Share};
pub use fault::{Fault, Reason};
pub use flavor::{FlavorResources, FlavorSpec, GspFlavor};
pub use hidden::Mask;
pub use incident::{Incident, IncidentCause};
pub use inventory::{Entry, Health, ObjectId, Progress};
pub use key::Key;
pub use kind::{GspKind, KindSpec, KindStatus, StopMethod};
pub use membership::{Erasure, GspMembership, MembershipSpec, MembershipStatus, Role, Roles, Subjects};
pub use message::{Message, Subject};
pub use notices::{Mail, Notices, PlatformStatus, Webhook, WebhookFormat};
pub use period::Period;
pub use platform::{Gpu, GspPlatform, Metrics, Module, OpenStack, PlatformSpec, Ports, Registry, RegistryKind};
pub use policy::{GspPolicy, Idle, PolicyStatus, Resources};
pub use pool::{GspPool, PoolShare, PoolSpec, PoolStatus, ProjectUse};
pub use pool_wait::PoolWait;
pub use project::{Dataset, GspProject, PodSecurity, ProjectSpec, ProjectStatus};
pub use quantity::Quantity;
pub use queue::{GspQueue, QueuePlace, QueueSpec, Sooner};
pub use reservation::{GspReservation, ReservationStatus, ReservedPeriod};
pub use site::{SecretKeyRef, Site, State};
pub use site_status::{Estimate, HeldBack, Phase, Queued, SiteStatus};
pub use stack::{Amounts, StackResource, StackStatus};
pub use suggest::{did_you_mean, near_miss, nearest};
pub use template::{
    Files, GspTemplate, GspTemplateRevision, ReachableFrom, RevisionSpec, RolloutStatus, SiteCounts, Strategy,
    TemplateStatus,
};
pub use terms::{PlannedStop, PoolPart, Priority, SiteDefaults, Terms};
pub use timing::{Clocks, Followed, Hold, RunLimit, Schedule, StopCause, Timing};
pub use unmet::{RowFault, Unmet};
pub use usage::{GspUsage, Span, UsageSpec};

pub type Json = serde_json::Value;
pub type JsonMap = serde_json::Map<String, Json>;

/// The schema of a `JsonMap`. Atomic, or server-side apply would turn a map that became empty into a null.
fn any_map(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-map-type": "atomic"})
}

/// A string without its quotes; anything else as JSON.
pub fn text_of(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The items of a list, and none for anything else.
pub fn items_of(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}
