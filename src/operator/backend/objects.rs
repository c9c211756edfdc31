//! A Site's objects in its namespace. Every backend has some: a stack's record and generated values live there too.

use kube::ResourceExt;
use serde_json::json;

use super::{interface::Candidate, run::Run, surge::forbid_surge};
use crate::cluster::apply::{self, Change, Occasion, Start, Step, Writer};
use crate::cluster::inputs::Plan;
use crate::core::api::{Detail, Fault, Json, Mask, ObjectId, Quantity, Site};
use crate::core::domain::{AppliedRecord, Blocked, Fact, Postponed, Until, Wait, work};
use crate::core::kinds::Rules;
use crate::core::render::{Demand, PodDefaults, uncounted};

/// What one version renders, and what each object needs in order to match that.
pub struct Objects {
    pub candidate: Candidate,
    pub plan: Plan,
    pub steps: Vec<Step>,
}

impl Objects {
    /// `site` is the run's own, or that with other values.
    pub async fn diff(run: &Run<'_>, site: &Site, candidate: Candidate, hidden: &mut Mask) -> Result<Self, Blocked> {
        let mut plan = run.plan(site, &candidate.package, hidden).await?;
        let mut wanted = std::mem::take(&mut plan.objects);
        forbid_surge(run, &mut wanted, &plan.devices);
        let asked = Occasion::asked_by(site, &candidate.package.metadata.version, run.restart.at.as_deref());
        let start = if run.status.timing.clocks.woken_by_schedule { Start::BySchedule } else { Start::ByMember };
        let start = run.status.stopped.then_some(start);

        let occasion = Occasion { start, is_restart: run.restart.is_new, asked: Some(&asked) };
        let steps = apply::diff(run.view, &run.parent, &run.inventory, wanted, &plan.from_secrets, occasion).await?;
        Ok(Self { candidate, plan, steps })
    }

    /// Work that has ended takes nothing.
    pub fn demand(&self, defaults: &PodDefaults) -> Demand {
        let mut demand = Demand::default();
        for step in self.steps.iter().filter(|step| !step.has_ended()) {
            demand.add(&Demand::of_object(&step.rule, &step.body, defaults));
        }
        let has_all_ended = demand.is_empty() && self.steps.iter().any(Step::has_ended);
        demand.at_least(self.plan.declared.as_ref().filter(|_| !has_all_ended))
    }

    pub fn unended(&self) -> Vec<(&ObjectId, &Json)> {
        self.steps.iter().filter(|step| !step.has_ended()).map(|step| (&step.id, &step.body)).collect()
    }

    pub fn uncounted(&self, rules: &Rules) -> Option<ObjectId> {
        uncounted(&self.unended(), rules, &self.plan.devices, self.plan.declared.is_some())
    }

    /// The most that it may come to take. Nothing if all of its work has ended.
    pub fn peak(&self, peak_pods: &[(Json, Quantity)], defaults: &PodDefaults) -> Option<Demand> {
        let demand = Demand::of_pods(peak_pods, defaults);
        let has_all_ended = demand.is_empty() && self.steps.iter().any(Step::has_ended);
        (!has_all_ended).then(|| demand.at_least(self.plan.declared.as_ref()))
    }

    /// What these objects say of their Site, not yet numbered.
    pub fn record(&self, run: &Run) -> AppliedRecord {
        AppliedRecord {
            serial: 0,
            version: self.candidate.package.metadata.version.clone(),
            site_id: run.site_id(),
            restarted_at: run.restart.at.clone(),
            values: self.plan.lasting.clone(),
        }
    }

    pub async fn dry_run(&self, run: &Run<'_>) -> Result<(), Blocked> {
        // The garbage collector deleting or orphaning a Site's objects looks like drift, and may be seen first.
        if self.steps.iter().any(|step| matches!(step.change, Some(Change::Repair | Change::Restore))) {
            let live = run.context.sites.fetch_metadata(run.view.site).await;
            let live = live.map_err(|error| error.into_fault("reading the Site"))?;
            if !live.is_some_and(|live| live.uid == run.site.uid() && live.deletion_timestamp.is_none()) {
                return Err(Wait::new(Until::WatchDelivers, Detail::Deleting).into());
            }
        }
        // A new Site can skip the cost, until a refusal would leave pods running, or a claim that nothing can change.
        let is_declared = self.plan.declared.as_ref().is_some_and(|demand| !demand.is_empty());
        let matters = |step: &Step| {
            step.keeps_data()
                || (is_declared && step.rule.may_run_pods())
                || !Demand::of_object(&step.rule, &step.body, &PodDefaults::default()).is_empty()
        };
        if let Some(first) = if run.inventory.has_objects() { Some(0) } else { self.steps.iter().position(matters) } {
            apply::dry_run(run.view, &self.steps, first, self.candidate.is_move).await?;
        }
        Ok(())
    }

    pub async fn apply(self, run: &mut Run<'_>) -> Result<Postponed, Blocked> {
        let record = self.record(run);
        let Self { candidate: Candidate { package, is_move, .. }, plan, mut steps } = self;
        let (view, world, version) = (run.view, &run.context.world, &package.metadata.version);
        plan.ports.take(world, view.site, &world.platform().spec).await?;
        plan.volumes.provision(view).await?;
        let is_unrecorded = run.inventory.expect(&steps, plan.first.as_ref());
        run.status.record(Fact::Writing { has_hidden: plan.has_hidden });
        if is_move {
            let only_works = work::only_works(&run.status, &run.context.cluster.rules());
            run.status.record(Fact::Moving { version: version.clone(), at: run.now, only_works });
        }
        if is_unrecorded || is_move {
            run.store_status().await?;
        }

        let latest = AppliedRecord::latest(run.inventory.applied_records());
        let record = record.after(latest.as_ref());
        if latest.is_some_and(|latest| latest != record) && run.inventory.len() > steps.len() {
            // Pruning is all that this version changes, so no other write would carry the record.
            Step::touch_one(&mut steps);
        }
        let postponed = write(run, &mut steps, &record).await?;
        run.status.record(Fact::Restarted(record.restarted_at));
        run.status.record(Fact::Applied { version: version.clone(), parameters: plan.parameters });
        run.status.record(Fact::ExposesProjectVolume(plan.exposes_project_volume));
        run.status.record(Fact::Outputs(plan.outputs));
        run.status.record(Fact::Exposed(plan.exposure));
        run.status.record(Fact::Entrances(plan.entrances));
        run.status.record(Fact::Revealable(plan.revealable));
        apply::replace_stuck_pods(view, &steps, &mut run.done).await?;

        let mut notes = [plan.notes, apply::tend_claims(view, &run.parent, &steps).await?].concat();
        if postponed.messages.is_empty() {
            run.status.record(Fact::AllWritten { has_hidden: plan.has_hidden });
            notes.extend(apply::prune(view, &run.parent, steps.len(), &mut run.inventory, &mut run.done).await?);
            plan.ports.free_others(world, view.site).await?;
        }
        for note in notes {
            run.status.record(Fact::Note(note));
        }
        Ok(postponed)
    }
}

pub async fn write(run: &mut Run<'_>, steps: &mut [Step], record: &AppliedRecord) -> Result<Postponed, Fault> {
    let mut writer = Writer {
        view: run.view,
        parent: &run.parent,
        applied_record: &json!(record).to_string(),
        backoff: &run.context.repairs,
        redact: run.status.holds_hidden_values,
        done: &mut run.done,
    };
    writer.write(steps, &mut run.inventory).await
}
