//! What the controller asks of a backend.

use std::sync::Arc;

use super::run::Run;
use crate::cluster::runtime::Subscriptions;
use crate::core::api::{Estimate, Key, Mask};
use crate::core::domain::{Blocked, Fact, Observation, Outcome};
use crate::core::package::{ContainerType, Package};

/// Only running needs the template and the Site's values. The other steps work from the status alone.
pub trait Backend {
    /// What `prepare` has seen, so that checking two versions looks once.
    type Prepared;
    /// A version that has passed every check, with its grant.
    type Checked;

    const RUNS: ContainerType;
    /// Whether objects are written as the template's `serviceAccountName`.
    const USES_ACCOUNT: bool;

    /// Brings what the Site runs to a state in which a version can be checked.
    async fn prepare(&self, run: &mut Run<'_>) -> Result<Self::Prepared, Blocked>;

    /// Everything that can be known of a version without writing.
    async fn check(&self, run: &Run<'_>, prepared: &Self::Prepared, candidate: Candidate) -> Findings<Self::Checked>;

    async fn apply(&self, run: &mut Run<'_>, checked: Self::Checked) -> Result<Outcome, Blocked>;

    /// For a Site whose check is blocked: keeps what it last ran in repair, as far as that can be known.
    async fn repair(&self, _run: &mut Run<'_>) {}

    async fn stop(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked>;

    /// For a paused Site. It may look, and changes nothing that the Site runs.
    async fn leave(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked>;

    async fn delete(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked>;

    /// The health of what the Site runs, however the reconcile has ended. A backend with no watch asks to look again.
    async fn observe(&self, run: &Run<'_>, outcome: &Outcome) -> (Vec<Observation>, Vec<Fact>);

    /// Drops what it remembers of a Site that has gone, or is another backend's.
    fn forget(&self, _site: &Key, _subscriptions: &Subscriptions) {}

    /// Drops all that it remembers, which another leader may have changed since.
    fn reset(&self) {}
}

/// A version to check.
pub struct Candidate {
    pub package: Arc<Package>,
    /// Whether the Site would leave the version that it ran.
    pub is_move: bool,
    /// Whether the Site can stay on that one if this does not fit.
    pub is_optional: bool,
}

/// What a check has found.
pub struct Findings<Checked> {
    pub verdict: Result<Checked, Blocked>,
    /// The hidden values that it met, which the verdict's messages may echo.
    pub hidden: Mask,
    /// What the Site would take, if it takes nothing yet. A running Site's estimate says what it holds.
    pub estimate: Option<Estimate>,
}
