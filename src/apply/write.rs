//! Carries out the steps, first as a dry run where objects are already running.

use super::{Change, Inventory, Parent, RequestError, Step, View, live::Seen};
use crate::api::{Fault, ObjectId};

/// What a pass did to an object.
pub struct Done {
    pub verb: &'static str,
    pub id: ObjectId,
}

impl Step {
    async fn send(&self, view: View<'_>, dry_run: bool) -> Result<Seen, RequestError> {
        view.target(&self.kind, &self.id.name)
            .apply(&self.body, self.live.as_ref().map(|live| &*live.uid), dry_run)
            .await
    }
}

/// Every refusal that the server can foresee.
pub async fn dry_run(view: View<'_>, steps: &[Step]) -> Result<(), Fault> {
    let changed: Vec<_> = steps.iter().filter(|step| step.change.is_some()).collect();
    // One write is all or nothing by itself, and putting back what was accepted before is no change.
    if changed.len() < 2 || changed.iter().all(|step| matches!(step.change, Some(Change::Repair | Change::Restore))) {
        return Ok(());
    }
    let creates = |kind: &str| changed.iter().any(|step| step.id.kind == kind && step.live.is_none());
    let mut faults = Vec::new();
    for step in &changed {
        match step.send(view, true).await {
            Ok(_) => {}
            Err(error) if error.is_stale() => {}
            // A dry run does not see the objects that would be made before it.
            Err(error)
                if creates("ServiceAccount") && error.to_string().contains("error looking up service account") => {}
            Err(error) if creates("Role") && step.id.kind == "RoleBinding" && error.code() == Some(404) => {}
            Err(error) if error.code().is_none() => return Err(error.into_fault(&step.id)),
            Err(error) => faults.push(error.into_fault(&step.id)),
        }
    }
    Fault::any(faults)
}

/// Stops at the first failure, since later objects may need the one that failed.
pub async fn write(
    view: View<'_>,
    parent: &Parent,
    steps: &mut [Step],
    inventory: &mut Inventory,
    done: &mut Vec<Done>,
) -> Result<(), Fault> {
    for step in steps {
        let Some(entry) = inventory.entries.get_mut(&step.id) else { continue };
        entry.health = step.ended.unwrap_or(entry.health);
        let mut looked_again = false;
        while let Some(change) = step.change {
            match step.send(view, false).await {
                Ok(seen) => {
                    let live = step.index.record(&seen);
                    let unchanged = step
                        .live
                        .as_ref()
                        .is_some_and(|before| before.fields == live.fields && before.digest == live.digest);
                    entry.uid = Some(live.uid.to_string());
                    entry.fields = live.fields.as_deref().map(str::to_owned);
                    entry.health = live.assessment.health;
                    entry.work.clone_from(&step.work);
                    done.extend((!unchanged).then(|| Done { verb: change.verb(), id: step.id.clone() }));
                    break;
                }
                Err(error) if error.is_stale() && !looked_again => {
                    looked_again = true;
                    step.live = view.fetch(&step.index, &step.id).await?;
                    step.decide(parent, Some(entry))?;
                }
                Err(error) if error.is_stale() => {
                    return Err(Fault::passing(crate::api::Reason::ApplyFailed, format!("{}: {error}", step.id)));
                }
                Err(error) => return Err(error.into_fault(&step.id)),
            }
        }
    }
    Ok(())
}

impl Change {
    fn verb(self) -> &'static str {
        match self {
            Self::Create => "Created",
            Self::Update => "Updated",
            Self::Adopt => "Adopted",
            Self::Repair | Self::Restore => "Repaired",
        }
    }
}
