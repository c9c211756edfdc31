//! The facts that a message states, and their English. Code matches on these types, and never on the words.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Cause, Diagnostic, Incident, ObjectId, Period, PoolWait, Quantity, RowFault, StopCause, Unmet, names};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts", rename_all_fields = "camelCase")]
pub enum Detail {
    /// Words that nothing decides by, such as those of an outside service.
    #[error("{0}")]
    Text(String),
    /// A finding at a line of the package.
    #[error("{0}")]
    InPackage(Diagnostic),
    /// RBAC refused the request, in the API server's words.
    #[error("{0}")]
    Forbidden(String),
    /// A quota refused the request, in the API server's words.
    #[error("{0}")]
    OverQuota(String),

    // A member's values.
    #[error("use up to 63 lower-case letters, digits and hyphens, starting with a letter")]
    InvalidName,
    #[error("the time limit is not a length of time; write it as in 30m, 4h or 2d")]
    InvalidTimeLimit,
    /// `shown` is the value, unless it is hidden.
    #[error("{}{unmet}", shown.as_ref().map(|value| format!("{value} ")).unwrap_or_default())]
    Value { shown: Option<String>, unmet: Unmet },
    /// Of a list of mounts or variables, counted from 1.
    #[error("item {row}: {fault}")]
    InRow { row: usize, fault: RowFault },
    #[error("{value:?} is given twice")]
    Repeated { value: String },
    #[error("the project already has a Site of that name")]
    NameTaken,
    /// The API server's refusal of an object, which is known to come from this value.
    #[error("the cluster would refuse this: {why}")]
    Refused { why: String },
    #[error("{given:?} is not a choice; {hint}")]
    NotAChoice { given: String, hint: String },
    #[error("its choices are being looked up")]
    LookingUp,
    /// The same whether the object is absent or private, so that a member cannot probe for what they may not choose.
    #[error(
        "there is no {kind} {name:?} that may be chosen in namespace {namespace}; create it, or choose another{}",
        hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default()
    )]
    NoSuchObject { kind: String, name: String, namespace: String, hint: Option<String> },
    /// The same, for a Site that has an owner.
    #[error(
        "there is no {kind} {name:?} that may be chosen in namespace {namespace}{}; if it is the project's, an admin offers it with: {}",
        hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default(),
        Self::offering(kind, name, namespace)
    )]
    NotOffered { kind: String, name: String, namespace: String, hint: Option<String> },
    #[error("a value sets {variable}, which only the template may; choose GPUs with a flavor")]
    SetsGpuVariable { variable: String },
    #[error("waits for the Site {name}, which is {}", if *is_stopped { "stopped; start that first" } else { "not ready yet" })]
    WaitsForSite { name: String, is_stopped: bool },
    #[error("the Sites would use each other in a cycle: {}", cycle.join(" -> "))]
    SitesInCycle { cycle: Vec<String> },
    #[error("Secret/{secret} has no key `{key}`")]
    NoSuchKey { secret: String, key: String },
    #[error("Secret/{secret} is not a docker-registry Secret")]
    NotAPullSecret { secret: String },
    #[error("GspPlatform/default has no {field}; ask the platform's admin")]
    PlatformLacks { field: String },
    #[error("the template needs spec.owner.{field}; make the Site again with it")]
    NeedsOwner { field: String },

    #[error("may not choose the project's volume or a folder of it, since that holds every member's home")]
    ChoosesProjectPath,
    #[error("{field} cannot be read as a time; write it as in 2027-01-31T18:00:00Z")]
    InvalidTime { field: String },

    #[error("cannot be changed, because {}; {}", if *is_kept { "the kept data of this name was made with it" } else { "the Site has run with it" },
        was.as_ref().map_or("leave it out".to_owned(), |was| format!("it is {was:?}")))]
    Unchangeable { was: Option<String>, is_kept: bool },
    #[error("{kind}/{name} is made and removed with a Site, so it cannot be chosen")]
    InternalObject { kind: String, name: String },

    // Templates and versions.
    #[error(
        "version {version} is older than {minimum}, the oldest that a Site may start on; unpin the Site, or restart it"
    )]
    BelowMinimum { version: String, minimum: String },
    #[error("version {version} is available; the Site takes it when it is restarted")]
    AwaitsRestart { version: String },
    #[error("version {version} is available; the Site takes it when its running work has ended")]
    AwaitsWork { version: String },
    #[error("there is no GspTemplate {template:?}; the Site starts when there is")]
    NoSuchTemplate { template: String },
    #[error("GspTemplate {template:?} has no version {version}; it has [{}]", kept.join(", "))]
    NoSuchVersion { template: String, version: String, kept: Vec<String> },
    #[error("GspTemplate {template:?} is not ready: {}", why.as_deref().unwrap_or("it has not been checked yet"))]
    TemplateNotReady { template: String, why: Option<String> },
    #[error("GspTemplate {template:?} is only for namespaces with the labels {selector}; ask the platform's admin")]
    NotForNamespace { template: String, selector: String },
    #[error("GspTemplate {template:?} has a namespaceSelector that is not valid: {error}")]
    InvalidSelector { template: String, error: String },
    #[error(
        "the package has changed, but its version {version} is not newer than {current}; raise `version` in metadata.yaml"
    )]
    VersionNotNewer { version: String, current: String },
    #[error(
        "the package has changed, but its version {version} has been used for other files; raise `version` in metadata.yaml"
    )]
    VersionUsed { version: String },
    #[error("moving to version {version}")]
    Moving { version: String },
    #[error("the Site stays on its version, because version {version} does not fit it: {why}")]
    HeldBack { version: String, why: String },

    // Quota.
    #[error(
        "the Site can never fit: it needs {needed} of {resource}, and ResourceQuota/{quota} allows {hard} in all; choose a smaller size"
    )]
    NeverFits { resource: String, needed: Quantity, quota: String, hard: Quantity },
    #[error(
        "the Site needs {needed} of {resource}, and ResourceQuota/{quota} has {free} of {hard} free; it starts when there is room"
    )]
    QuotaShort { resource: String, needed: Quantity, quota: String, free: Quantity, hard: Quantity },
    #[error("Sites ahead of it are waiting for {}; this one starts in its turn", resources.join(", "))]
    BehindOlderSites { resources: Vec<String> },
    #[error("the Site is in the queue for room under {}; it starts in its turn", limits.join(" and "))]
    InQueue { limits: Vec<String> },
    #[error(
        "the Site can never fit: it needs {needed} {resource}, and OpenStack allows the project {hard} in all; choose a smaller size"
    )]
    NeverFitsCloud { resource: String, needed: i64, hard: i64 },
    #[error(
        "the Site needs {more} more {resource}, and the project has {free} of {hard} free in OpenStack; it starts when there is room"
    )]
    CloudShort { resource: String, more: i64, free: i64, hard: i64 },
    #[error("Sites ahead of it in its zone are waiting for {}; this one starts in its turn", resources.join(", "))]
    BehindOlderStacks { resources: Vec<String> },
    #[error(
        "the Site needs {needed} of {resource}, and ResourceQuota/{quota} has {free} free; the cluster would refuse it"
    )]
    QuotaRefuses { resource: String, needed: Quantity, quota: String, free: Quantity },
    #[error("the project holds all {allowed} ports that it may; the Site starts when one is freed")]
    ProjectPortsUsed { allowed: i32 },
    #[error("every port from {first} to {last} is in use; the Site starts when one is freed")]
    AllPortsUsed { first: i32, last: i32 },

    // Pools.
    #[error("GspPool/{pool}: {why}")]
    InPool { pool: String, why: PoolWait },
    #[error("it would start now with a time limit of {limit} or less")]
    SoonerWithLimit { limit: Period },
    #[error("it would start now with {gpus} GPU{}", if *gpus == 1 { "" } else { "s" })]
    SoonerWithFewer { gpus: i64 },
    #[error("it would start now if it were interruptible")]
    SoonerIfInterruptible,
    #[error(
        "its longer time limit cannot be granted now, since other Sites need the room or its budget lacks the hours; it stops at {at}"
    )]
    NotExtended { at: Timestamp },
    #[error("it is being stopped, and then queues again and starts by itself; its data is kept")]
    Interrupted,

    // Budgets. With no policy, it is the project's.
    #[error("{} has no GPU-hours left; the Site starts when it is renewed or raised", budget_of(policy.as_deref()))]
    BudgetSpent { policy: Option<String> },
    #[error(
        "its run may cost {hours} GPU-hours, and {} has less left; choose a shorter time limit or fewer GPUs", budget_of(policy.as_deref())
    )]
    OverBudget { policy: Option<String>, hours: String },

    // Policies and schedules. `resource` may be `Sites`.
    #[error(
        "the Site can never fit: it needs {needed} of {resource}, and GspPolicy/{policy} allows each owner {hard}; choose a smaller size"
    )]
    NeverAllowed { policy: String, resource: String, needed: Quantity, hard: Quantity },
    #[error(
        "GspPolicy/{policy} limits each owner, and the most that {object} may take is unknown; its template must state its size and its most replicas, or a GspKind must count it"
    )]
    Uncounted { policy: String, object: ObjectId },
    #[error(
        "GspPolicy/{policy} allows each owner {hard} of {resource} at once, and the Site needs {needed}; it starts when its owner's other Sites leave room: {}",
        others.join(", ")
    )]
    OwnerShort { policy: String, resource: String, needed: Quantity, hard: Quantity, others: Vec<String> },
    #[error("spec.schedule.{field} {given:?} {why}")]
    InvalidSchedule { field: String, given: String, why: String },
    #[error(
        "it was stopped {cause}{}; `gsp start` starts it again{}",
        policy.as_ref().map(|name| format!(", under GspPolicy/{name}")).unwrap_or_default(),
        cause.condition()
    )]
    StoppedBy { cause: StopCause, policy: Option<String> },
    #[error(
        "the Site stops at {at} {cause}{}",
        match cause {
            StopCause::Idle => "; `gsp start` keeps it awake",
            StopCause::TimeLimit => "; save your work before then, or ask for more time with `gsp extend`",
            StopCause::Interruption => ", and starts again by itself later; save your work before then",
            StopCause::Reservation => ", unless there is room for it then; save your work before then",
            _ => "; save your work before then",
        }
    )]
    StopsSoon { at: Timestamp, cause: StopCause },
    #[error("the project ends at {at}; its Sites stop then, and its data stays")]
    ProjectEnds { at: Timestamp },
    #[error("dry run: GspPolicy/{policy} would {} it at {at} {cause}", if *is_due { "have stopped" } else { "stop" })]
    WouldStop { policy: String, at: Timestamp, cause: StopCause, is_due: bool },
    #[error("dry run: the Site would wait, because {0}")]
    WouldWait(Box<Self>),

    // A Site's objects.
    #[error("{0}")]
    Health(Cause),
    #[error("{0}")]
    Incident(Incident),
    #[error("waits for pod {pod} of its last run to end")]
    WaitsForOldPod { pod: String },
    #[error("it stays as it began, though it would now be rendered otherwise; `gsp restart` takes that")]
    KeepsOldRender,
    #[error("its storage keeps its class, since that cannot change to {wanted:?}")]
    ClassNotChanged { wanted: String },
    #[error("already exists and {why}; delete it, or use another name")]
    AlreadyExists { why: String },
    #[error("PersistentVolumeClaim/{claim} already exists and is not this Site's to mount; use another name")]
    AnothersClaim { claim: String },
    #[error(
        "another owner's workload still refers to that name, and would get it; use another name, or wait until that has gone"
    )]
    NameInUse,
    #[error("is cluster-scoped; a Site may make only objects in its own namespace")]
    ClusterScoped,
    #[error(
        "{} is immutable; go back, delete the object, or give it the annotation {}", fields.join(", "), names::RECREATE
    )]
    Immutable { fields: Vec<String> },
    #[error(
        "the cluster does not serve the kind {kind} in {api_version}; correct it, or install its CustomResourceDefinition"
    )]
    KindNotServed { kind: String, api_version: String },
    #[error("the API server has not listed the kind {kind} yet")]
    KindNotListed { kind: String },
    #[error(
        "the operator may not watch the kind {kind}; an admin must grant it, with the chart's rbac.extraKinds or rbac.families, or a ClusterRole labelled gsp.io/aggregate-to-operator: {why}"
    )]
    MayNotWatch { kind: String, why: String },
    #[error("waits for {dependency}")]
    WaitsFor { dependency: ObjectId },
    #[error(
        "keeps being changed by {rivals}, so its repair is slowed; stop that, or list the field in {}",
        names::IGNORE
    )]
    Contested { rivals: String },
    #[error("it is no longer rendered, and stays until pod {pod} no longer uses it")]
    StillUsed { pod: String },
    #[error("it still asks for {has}, not {wanted}: a StatefulSet does not grow its claims; ask a project admin to")]
    ClaimNotGrown { has: Quantity, wanted: Quantity },
    #[error("it keeps its {has}, since a claim cannot shrink to {wanted}")]
    ClaimNotShrunk { has: Quantity, wanted: Quantity },
    #[error("the output `{name}` is not shown, because it holds a hidden value")]
    OutputWithheld { name: String },
    #[error(
        "{object} would have a name of {length} characters, and may have {longest}, since a label or host name has at most 63; make the Site with a shorter name"
    )]
    NameTooLong { object: ObjectId, length: usize, longest: usize },
    #[error("its pods are stopping")]
    PodsStopping,
    #[error("cannot be stopped, because {why}; delete the Site to free what it holds")]
    CannotStop { why: String },
    #[error("it waits in Kueue's queue {queue}: {why}")]
    HeldByKueue { queue: String, why: String },
    #[error(
        "the operator may not watch {owner}, which seems to be its own and still has pods; an admin must grant that kind"
    )]
    Untraced { owner: ObjectId },
    #[error("its run has begun, so this change would not reach it; go back, or restart the Site")]
    BegunWorkChanged,
    #[error("Heat is at work on it")]
    HeatAtWork,

    // The Site as a whole.
    #[error("the Site's objects are applied and healthy")]
    Healthy,
    #[error("all of the Site's work has completed")]
    Completed,
    #[error("the Site is stopped; its data and ports are kept")]
    Stopped,
    #[error("the Site is paused, so its objects are left alone")]
    Paused,
    #[error("the Site is being deleted")]
    Deleting,
    /// Words that go on from the subject's name, as in "is Healthy".
    #[error("{0}")]
    Predicate(String),
}

fn budget_of(policy: Option<&str>) -> String {
    policy.map_or("the project's budget".to_owned(), |policy| format!("its owner's budget under GspPolicy/{policy}"))
}

impl Detail {
    /// The command that offers an object to the project's members. `kind` may be several, as in `Secret or ConfigMap`.
    pub fn offering(kind: &str, name: &str, namespace: &str) -> String {
        // An admin will paste it, and a member has written the name.
        let name = if names::is_object_name(name) { name } else { "NAME" };
        let kind = if kind.contains(' ') { "KIND".to_owned() } else { kind.to_lowercase() };
        format!("kubectl -n {namespace} label --overwrite {kind} {name} {}=true", names::SELECTABLE_LABEL)
    }

    /// Whether it says why a Site waits for its turn.
    pub fn is_of_queue(&self) -> bool {
        matches!(
            self,
            Self::QuotaShort { .. }
                | Self::BehindOlderSites { .. }
                | Self::InQueue { .. }
                | Self::CloudShort { .. }
                | Self::BehindOlderStacks { .. }
                | Self::OwnerShort { .. }
                | Self::InPool { .. }
        )
    }

    /// Whether the words go on from the subject's name, with no colon between.
    pub fn is_predicate(&self) -> bool {
        matches!(
            self,
            Self::Value { shown: None, .. }
                | Self::AlreadyExists { .. }
                | Self::ChoosesProjectPath
                | Self::Unchangeable { .. }
                | Self::ClusterScoped
                | Self::CannotStop { .. }
                | Self::WaitsFor { .. }
                | Self::WaitsForOldPod { .. }
                | Self::Contested { .. }
                | Self::Predicate(_)
        )
    }
}

impl From<String> for Detail {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Detail {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Diagnostic> for Detail {
    fn from(finding: Diagnostic) -> Self {
        Self::InPackage(finding)
    }
}

impl From<Cause> for Detail {
    fn from(cause: Cause) -> Self {
        Self::Health(cause)
    }
}

impl From<Unmet> for Detail {
    fn from(unmet: Unmet) -> Self {
        Self::Value { shown: None, unmet }
    }
}
