//! What one reconcile of one Site goes by. A step that only looks takes `&Run`, and returns facts.

use std::{sync::Arc, time::Duration};

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{context::Context, saved_state};
use crate::cluster::apply::{self, Done, Inventory, Parent};
use crate::cluster::inputs::{self, Plan, PlanRequest, World};
use crate::cluster::runtime::{PodSummary, Stage, View};
use crate::core::api::{Entry, Fault, Key, Mask, Site};
use crate::core::domain::{
    AppliedRecord, Blocked, Fact, Intent, SavedState, WorkingStatus,
    policy::{Advanced, Cover, advance},
    project::Marks,
    work::{self, Restart, Work},
};
use crate::core::package::Package;
use crate::scheduler::Size;

/// This long past its grace period, a pod that is being deleted no longer runs.
const LOST: SignedDuration = SignedDuration::from_secs(30);

pub struct Run<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub now: Timestamp,
    pub view: View<'a>,
    pub parent: Parent,
    /// Whether it came back from a backup, with its objects and no status.
    pub restored: bool,
    pub restart: Restart,
    pub intent: Intent,
    pub covers: Vec<Cover>,
    pub project: Marks,
    /// Whether it has just been asked to run again, which the stored status does not say yet.
    pub is_start: bool,
    pub status: WorkingStatus<'a>,
    /// A step that writes adds to these three as it goes, so that one which fails halfway loses nothing.
    pub inventory: Inventory,
    pub done: Vec<Done>,
    pub(super) granted: Option<Size>,
}

impl<'a> Run<'a> {
    /// Also returns what is wrong with its schedule. Fails if a Site that may have come back from a backup cannot read its saved state.
    pub async fn start(
        context: &'a Context,
        site: &'a Site,
        key: &'a Key,
        project: Marks,
        account: Option<&'a str>,
    ) -> Result<(Self, Option<Fault>), Blocked> {
        let (view, parent) = (View { account, ..View::new(&context.cluster, key) }, inputs::parent_of(site));
        view.subscribe(World::platform_topic());
        let is_new = site.status.as_ref().is_none_or(|status| status.observed_generation < 1);
        let saved = if is_new { saved_state::load(view, site).await? } else { None };
        let was_saved = saved.is_some();
        let SavedState { mut timing, applied, ended, outputs, exposed } =
            saved.unwrap_or_else(|| SavedState { timing: site.timing().clone(), ..SavedState::default() });
        let (now, mut status, covers) = (Timestamp::now(), WorkingStatus::of(site), context.policies.covering(site));
        timing.clocks.terms = context.scheduler.terms_of(site);
        // A pod on a lost node never goes.
        let has_stopped = || {
            status.stopped
                && view
                    .running_pods_of(&status.resources)
                    .iter()
                    .all(|pod| pod.gone_by.is_some_and(|at| now.duration_since(at) > LOST))
        };
        let Advanced { mut timing, intent, is_start, fault: schedule_fault } = advance(site, timing, &covers, now)
            .interrupted(has_stopped, now)
            .barred(context.policies.bar(site, &project, now));
        if was_saved && status.resources.is_empty() {
            status.record(Fact::Resources(ended));
            status.record(Fact::Outputs(outputs));
            status.record(Fact::Exposed(exposed));
        }

        // No digest is empty, so the saved state is written again, and so taken over.
        timing.clocks.saved = timing.clocks.saved.or(was_saved.then(String::new));
        status.record(Fact::Timing(timing));
        status.record(Fact::WritesAs(account.map(str::to_owned)));
        status.record(Fact::ReachableFrom(context.catalog.reachable_from(site)));
        let inventory = Inventory::recover(&status.resources, &parent, view);
        let record = applied.or_else(|| AppliedRecord::latest(inventory.applied_records()));
        let handled = status.restarted_at.iter().chain(record.iter().flat_map(|record| &record.restarted_at));
        let restart = work::restart(site.restart_requested_at(), handled.map(String::as_str));
        let record = record.filter(|_| status.template_version.is_none());
        let restored = record.map(|record| status.record(Fact::Restored(record))).is_some();
        site.spec.time_until_stop(now).into_iter().for_each(|delay| status.record(Fact::Revisit(delay)));
        let (done, granted) = (Vec::new(), None);
        let run = Self {
            context,
            site,
            now,
            view,
            parent,
            restored,
            restart,
            intent,
            covers,
            project,
            is_start,
            status,
            inventory,
            done,
            granted,
        };
        Ok((run, schedule_fault))
    }

    pub fn record(&mut self, facts: impl IntoIterator<Item = Fact>) {
        for fact in facts {
            if let Fact::Interrupted(id, is_interrupted) = &fact {
                self.inventory.set_interrupted(id, *is_interrupted);
            }
            self.status.record(fact);
        }
    }

    pub fn site_id(&self) -> String {
        self.status.site_id.clone().unwrap_or_else(|| self.parent.uid.clone())
    }

    /// Resolves the values of `site` and renders them. Its hidden values go into `hidden`.
    pub async fn plan(&self, site: &Site, package: &Package, hidden: &mut Mask) -> Result<Plan, Blocked> {
        let (view, world, restarted_at) = (self.view, &self.context.world, self.restart.at.as_deref());
        let platform = &world.platform().spec;
        inputs::plan(
            &PlanRequest {
                site,
                package,
                platform,
                world,
                catalog: Some(&self.context.catalog),
                view,
                datasets: &self.project.datasets,
                status: &self.status,
                restarted_at,
                stand_ins: None,
            },
            hidden,
        )
        .await
    }

    /// The Site's work as it is now, which its status may not say yet.
    pub async fn work(&self) -> Vec<Work> {
        let (mut all, rules) = (Vec::new(), self.context.cluster.rules());
        for entry in self.inventory.entries().iter().filter(|entry| work::is_work(entry, &rules)) {
            let health = apply::assess(self.view, entry).await.health;
            let pods = self.view.pods(&entry.id);
            all.push(Work {
                health,
                has_running_pod: work::runs_while_ready(entry, health, &rules)
                    || pods
                        .iter()
                        .any(|pod| matches!(pod.stage, Stage::Running | Stage::Ready) && pod.trouble.is_none()),
            });
        }
        all
    }

    /// Whether someone may be at work in it. The pods below a custom kind may not be known yet.
    pub fn may_be_in_use(&self) -> bool {
        let is_custom = |entry: &Entry| {
            let rule = self.view.rule(&entry.id);
            !rule.is_native() && rule.may_run_pods()
        };
        let (entries, is_up) =
            (&self.inventory.entries(), |pod: &Arc<PodSummary>| matches!(pod.stage, Stage::Running | Stage::Ready));
        self.status.stack.is_some()
            || self.restored
            || entries.iter().any(is_custom)
            || self.view.running_pods_of(entries).iter().any(is_up)
    }

    pub fn revisit_at(&self, at: Timestamp) -> Fact {
        Fact::Revisit(Duration::try_from(at.duration_since(self.now)).unwrap_or_default())
    }

    /// For what must not be lost if the operator is killed at the next write.
    pub async fn store_status(&mut self) -> Result<(), Fault> {
        self.status.record(Fact::Resources(self.inventory.entries()));
        let stored = self.context.sites.write_status(self.site, &*self.status).await;
        stored.map_err(|error| error.into_fault("recording what the Site is about to do").retried())
    }

    pub fn has_all_ended(&self) -> bool {
        work::has_all_ended(&self.status, &self.context.cluster.rules())
    }
}
