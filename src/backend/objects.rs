//! A Site's objects in its namespace. Every backend has some: a stack's record and generated values live there too.

use kube::ResourceExt;

use super::{interface::Candidate, run::Run};
use crate::{
    api::{Detail, Mask},
    apply::{self, Change, Step, Writer},
    domain::{AppliedRecord, Blocked, Fact, Postponed, Until, Wait},
    inputs::Plan,
};

/// What one version renders, and what each object needs in order to match that.
pub struct Objects {
    pub candidate: Candidate,
    pub plan: Plan,
    pub steps: Vec<Step>,
}

impl Objects {
    pub async fn diff(run: &Run<'_>, candidate: Candidate, hidden: &mut Mask) -> Result<Self, Blocked> {
        let mut plan = run.plan(&candidate.package, hidden).await?;
        let wanted = std::mem::take(&mut plan.objects);
        let steps = apply::diff(run.view, &run.parent, &run.inventory, wanted, &plan.from_secrets).await?;
        Ok(Self { candidate, plan, steps })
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
        // A new Site can skip the cost, unless a refusal would leave a claim behind that nothing can change or prune.
        if run.inventory.has_objects() || self.steps.iter().any(Step::is_kept) {
            apply::dry_run(run.view, &self.steps, self.candidate.is_move).await?;
        }
        Ok(())
    }

    pub async fn apply(self, run: &mut Run<'_>) -> Result<Postponed, Blocked> {
        let Self { candidate: Candidate { package, is_move, .. }, plan, mut steps } = self;
        let (view, world, version) = (run.view, &run.context.world, &package.metadata.version);
        plan.ports.take(world, view.site, &world.platform().spec).await?;
        plan.volumes.provision(view).await?;
        let is_unrecorded = run.inventory.expect(&steps, plan.first.as_ref());
        run.status.record(Fact::Writing { has_hidden: plan.has_hidden });
        if is_move {
            run.status.record(Fact::Moving { version: version.clone(), at: run.now });
        }
        if is_unrecorded || is_move {
            run.store_status().await?;
        }

        let latest = AppliedRecord::latest(run.inventory.applied_records());
        let record =
            AppliedRecord { serial: 0, version: version.clone(), site_id: run.site_id(), values: plan.lasting };
        let record = record.after(latest.as_ref());
        if latest.is_some_and(|latest| latest != record) && run.inventory.len() > steps.len() {
            // Pruning is all that this version changes, so no other write would carry the record.
            Step::touch_one(&mut steps);
        }
        let mut writer = Writer {
            view,
            parent: &run.parent,
            applied_record: &serde_json::json!(record).to_string(),
            backoff: &run.context.repairs,
            redact: run.status.holds_hidden_values,
            done: &mut run.done,
        };
        let postponed = writer.write(&mut steps, &mut run.inventory).await?;
        run.status.record(Fact::Applied { version: version.clone(), parameters: plan.parameters });
        run.status.record(Fact::Outputs(plan.outputs));

        if postponed.messages.is_empty() {
            run.status.record(Fact::AllWritten { has_hidden: plan.has_hidden });
            apply::prune(view, &run.parent, steps.len(), &mut run.inventory, &mut run.done).await?;
            plan.ports.free_others(world, view.site).await?;
        }
        Ok(postponed)
    }
}
