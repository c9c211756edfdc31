//! A reconcile's side of the two exchanges: since when its Site has waited, and what it holds afterwards.

use k8s_openapi::jiff::Timestamp;

use super::{
    Grant, Settlement, Writing,
    account::{Cover, Holds},
};
use crate::cluster::runtime::Cluster;
use crate::core::api::{Fault, ObjectId, Phase, Reason};
use crate::core::domain::{Fact, Intent, Outcome, Until, Wait, deadline::stored, policy::strictest};
use crate::core::render::Demand;
use crate::operator::backend::run::Run;
use crate::scheduler::{CloudRoom, Rank, Request, RunPlan, Size, Verdict};

/// What a version of the Site would take.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Demanded<'a> {
    pub size: Size,
    pub writing: Writing,
    pub workloads: Vec<&'a ObjectId>,
    pub uncounted: Option<ObjectId>,
    pub is_optional: bool,
    pub cloud: Option<CloudRoom>,
    pub grace_seconds: i64,
    /// Whether the queue can count on stopping it.
    pub can_stop: bool,
    pub is_kueues: bool,
    /// Whether it was stopped at another size.
    pub is_resized: bool,
}

impl Run<'_> {
    pub fn has_allowance(&self) -> bool {
        self.covers.iter().any(|cover| cover.policy.spec.per_owner.is_some())
    }

    fn has_budget(&self) -> bool {
        !self.context.policies.budgets_in(self.view.namespace()).is_empty()
    }

    pub async fn request_grant(&self, demanded: Demanded<'_>) -> Result<Grant, Wait> {
        let Demanded { size, workloads, uncounted, is_optional, cloud, grace_seconds, can_stop, is_kueues, .. } =
            demanded;
        let has_pods = || self.view.running_pods_of(&self.status.resources).iter().any(|pod| !pod.is_deleting);
        let writing = if demanded.writing == Writing::Start && has_pods() { Writing::Change } else { demanded.writing };
        let (scheduler, namespace) = (&self.context.scheduler, self.view.namespace());
        let is_limited = cloud.is_some()
            || self.has_allowance()
            || self.has_budget()
            || size.footprint.is_some()
            || (size.pods.is_some() && scheduler.has_quota(namespace));
        let until = if cloud.is_some() { Until::CloudHasRoom } else { Until::Granted };
        let rank = Rank::at(self.waits_since(&size, demanded.is_resized), self.site);
        let limit =
            strictest(self.site.spec.time_limit.as_ref(), &self.covers, false).map(|(length, _)| length.as_secs());
        let run = RunPlan { limit, grace: grace_seconds, cannot_stop: !can_stop, ..RunPlan::of(self.site) };
        let request = Request { rank, wants: size.clone(), uncounted, is_optional, cloud, run };
        let workloads = workloads.into_iter().map(|id| Cluster::workload_topic(namespace, id)).collect();
        match scheduler.submit(self.site, request, writing, workloads, Cover { is_limited, is_kueues }).await {
            Some(Verdict::Grant(terms)) => Ok(Grant { size, terms }),
            Some(Verdict::Wait(why) | Verdict::Refuse(why)) => {
                Err(Wait { until, messages: why.into_iter().map(Into::into).collect() })
            }
            None => Err(Wait::silent(Until::Scheduled)),
        }
    }

    /// When it was made or started, if nothing has been asked of it since. Otherwise its wait begins now.
    fn waits_since(&self, size: &Size, is_resized: bool) -> Timestamp {
        let (status, generation) = (&self.status, self.site.metadata.generation.unwrap_or(0));
        if let Some(queued) = status.queued.as_ref().filter(|_| !self.is_start) {
            let asks_no_more = Size::of_pods(Demand::from(queued.wants.clone()).into()).has_peak_for(size);
            return if asks_no_more { queued.since.0 } else { stored(self.now).0 };
        }
        let lacks_template =
            self.site.ready_condition().is_some_and(|it| it.reason == Reason::TemplateNotFound.to_string());
        let is_as_asked = match status.phase {
            Some(Phase::Error) => lacks_template && status.template_version.is_none(),
            Some(Phase::Queueing) => status.observed_generation == generation,
            _ => status.stopped || (status.template_version.is_none() && generation <= 1),
        };
        let woken_at = status.timing.clocks.woken_at.as_ref().map(|time| time.0).unwrap_or_default();
        if (self.is_start || is_as_asked) && !is_resized { woken_at } else { stored(self.now).0 }
    }

    /// Comes before anything is written for the grant. What others rely on must not be lost if the operator is killed.
    pub async fn accept_terms(&mut self, grant: &Grant) -> Result<(), Fault> {
        let terms = grant.terms.as_deref().filter(|terms| terms.are_binding());
        let stored = self.site.timing().clocks.terms.as_ref().map(|terms| &terms.admitted_at);
        let must_store = terms.is_some_and(|it| {
            (it.borrows || it.reserved_until.is_some() || !it.passed.is_empty()) && stored != Some(&it.admitted_at)
        });
        self.status.record(Fact::Terms(terms.cloned().map(Box::new)));
        if must_store { self.store_status().await } else { Ok(()) }
    }

    /// Comes once anything may have been written for the grant.
    pub fn use_grant(&mut self, Grant { size, .. }: Grant) {
        let peak = size.peak.as_deref().filter(|_| self.has_allowance());
        let earlier = Demand::from(self.status.admitted_for.clone().unwrap_or_default());
        self.status.record(Fact::AdmittedFor(peak.map(|peak| peak.max_in_total(&earlier).totals())));
        self.granted = Some(size);
    }

    pub fn settle(&self, outcome: &Outcome, is_stack: bool) -> Vec<Fact> {
        let has_ended = (self.status.stopped || self.has_all_ended()) && self.done.is_empty();
        let is_at_rest = self.status.stack.as_ref().map_or_else(
            || has_ended || !self.inventory.has_workloads(self.view),
            |stack| self.status.stopped && !stack.is_awake(),
        );
        let holds = match (outcome, self.granted.clone()) {
            (Outcome::Stopping(_), _) => Holds::Nothing,
            (Outcome::Applied(postponed), Some(size)) if postponed.messages.is_empty() => Holds::Exactly(size),
            (_, Some(size)) => Holds::AtLeast(size),
            _ if is_at_rest && !matches!(outcome, Outcome::Applied(_)) => Holds::Nothing,
            _ => Holds::Unchanged,
        };
        let (is_brief, is_outage) = match outcome {
            Outcome::Waiting(wait) => (!matches!(wait.until, Until::PortIsFreed | Until::UsedSiteIsReady), false),
            Outcome::Failed(fault) => (false, fault.reason() == Reason::SourceUnavailable),
            _ => (false, false),
        };
        let is_queued = matches!(outcome.waits_until(), Some(Until::Scheduled | Until::Granted | Until::CloudHasRoom));
        let asks_again = self.intent == Intent::Run && (self.granted.is_none() || is_queued);
        let is_observed = !outcome.waits_until().is_some_and(Until::is_momentary);
        let settlement = Settlement {
            is_running: is_observed.then_some(self.status.timing.start_time.is_some()),
            wanted_end: self.status.timing.wanted_end(),
            holds,
            // While a cloud is away, no younger stack could use the room.
            keeps_request: asks_again && (is_brief || (is_outage && is_stack)),
            keeps_place: asks_again && (is_brief || is_outage),
            has_allowance: self.has_allowance(),
            has_budget: self.has_budget(),
            has_dry_run: self
                .covers
                .iter()
                .any(|cover| cover.policy.spec.dry_run && cover.policy.spec.per_owner.is_some()),
        };
        self.context.scheduler.settle(self.site, settlement)
    }
}
