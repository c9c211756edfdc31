//! What one reconcile of one Site has learnt and done so far. It is published however the reconcile ends.

use std::{sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{context::Context, saved_state};
use crate::{
    api::{Entry, Fault, Key, Mask, Site},
    apply::{self, Done, Inventory, Parent},
    domain::{
        AppliedRecord, Blocked, Fact, Intent, SavedState, WorkingStatus,
        policy::{Advanced, Cover, advance},
        work::{self, Restart, Work},
    },
    inputs::{self, Plan, Request, World},
    package::Package,
    runtime::{PodSummary, Stage, View},
    scheduler::Size,
};

pub struct Run<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub now: Timestamp,
    pub view: View<'a>,
    pub parent: Parent,
    pub status: WorkingStatus<'a>,
    pub inventory: Inventory,
    pub mask: Mask,
    pub done: Vec<Done>,
    /// Whether it came back from a backup, with its objects and no status.
    pub restored: bool,
    pub restart: Restart,
    /// When the Site must be reconciled again, whatever else happens.
    pub revisit: Option<Duration>,
    pub intent: Intent,
    pub covers: Vec<Cover>,

    /// Whether it has just been asked to run again, which the stored status does not say yet.
    pub is_start: bool,
    /// What is wrong with its schedule.
    pub schedule_fault: Option<Fault>,
    /// The grant that this reconcile has written workloads for.
    pub(super) granted: Option<Size>,
    /// Whether it has found a saved state, which it must now take over.
    pub(super) was_saved: bool,
}

impl<'a> Run<'a> {
    /// Fails if a Site that may have come back from a backup cannot read its saved state.
    pub async fn start(
        context: &'a Context,
        site: &'a Site,
        key: &'a Key,
        account: Option<&'a str>,
    ) -> Result<Self, Blocked> {
        let (view, parent) = (View { account, ..View::new(&context.cluster, key) }, inputs::parent_of(site));
        view.subscribe(World::platform_topic());
        let is_new = site.status.as_ref().is_none_or(|status| status.observed_generation < 1);
        let saved = if is_new { saved_state::load(view, site).await? } else { None };
        let was_saved = saved.is_some();
        let SavedState { timing, applied, ended, outputs, exposed } =
            saved.unwrap_or_else(|| SavedState { timing: site.timing().clone(), ..SavedState::default() });
        let (now, mut status, covers) = (Timestamp::now(), WorkingStatus::of(site), context.policies.covering(site));
        let Advanced { timing, intent, is_start, fault: schedule_fault } = advance(site, timing, &covers, now);
        if was_saved && status.resources.is_empty() {
            status.record(Fact::Resources(ended));
            status.record(Fact::Outputs(outputs));
            status.record(Fact::Exposed(exposed));
        }

        status.record(Fact::Timing(timing));
        status.record(Fact::WritesAs(account.map(str::to_owned)));
        status.record(Fact::ReachableFrom(context.catalog.reachable_from(site)));
        let inventory = Inventory::recover(&status.resources, &parent, view);
        let record = applied.or_else(|| AppliedRecord::latest(inventory.applied_records()));
        let handled = status.restarted_at.iter().chain(record.iter().flat_map(|record| &record.restarted_at));
        let restart = work::restart(site.restart_requested_at(), handled.map(String::as_str));
        let record = record.filter(|_| status.template_version.is_none());
        let restored = record.map(|record| status.record(Fact::Restored(record))).is_some();
        let (mask, done, revisit) = (Mask::default(), Vec::new(), site.spec.time_until_stop(now));
        Ok(Self {
            context,
            site,
            now,
            view,
            parent,
            status,
            inventory,
            mask,
            done,
            restored,
            restart,
            revisit,
            intent,
            covers,
            is_start,
            schedule_fault,
            granted: None,
            was_saved,
        })
    }

    pub fn site_id(&self) -> String {
        self.status.site_id.clone().unwrap_or_else(|| self.parent.uid.clone())
    }

    pub fn revisit_after(&mut self, delay: Duration) {
        self.revisit = Some(self.revisit.map_or(delay, |sooner| sooner.min(delay)));
    }

    /// Resolves the values of `site` and renders them. Its hidden values go into `hidden`.
    pub async fn plan(&self, site: &Site, package: &Package, hidden: &mut Mask) -> Result<Plan, Blocked> {
        let (view, world, restarted_at) = (self.view, &self.context.world, self.restart.at.as_deref());
        let platform = &world.platform().spec;
        inputs::plan(
            &Request {
                site,
                package,
                platform,
                world,
                catalog: Some(&self.context.catalog),
                view,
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

    pub fn revisit_at(&mut self, at: Timestamp) {
        self.revisit_after(Duration::try_from(at.duration_since(self.now)).unwrap_or_default());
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
