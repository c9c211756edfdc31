//! Decides what each wanted object needs, without writing anything.

use super::{
    inventory::Inventory,
    order,
    parent::Parent,
    step::{Step, Wanted},
};
use crate::{
    api::{Detail, Entry, Fault, Health, Mask, Message, Reason, names},
    domain::Blocked,
    runtime::{Known, View, unserved},
};

/// The steps in the order of applying, or every reason why the objects cannot be applied.
pub async fn diff(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    wanted: Vec<Wanted>,
    secrets: &Mask,
    retries_failed_work: bool,
) -> Result<Vec<Step>, Blocked> {
    let (mut steps, mut blocks) = (Vec::new(), Vec::new());
    for wanted in order::sorted(wanted) {
        match Step::new(view, parent, inventory.entries.get(&wanted.id), wanted, secrets, retries_failed_work).await {
            Ok(step) => steps.push(step),
            Err(Blocked::Failed(fault)) if fault.is_stalled() => blocks.push(fault.into()),
            // Asking again for each of the other objects would only wait as long again.
            Err(blocked) => {
                blocks.push(blocked);
                break;
            }
        }
    }
    Blocked::any(blocks).map(|()| steps)
}

impl Step {
    async fn new(
        view: View<'_>,
        parent: &Parent,
        recorded: Option<&Entry>,
        Wanted { id, mut body, depends_on, ignored, as_operator }: Wanted,
        secrets: &Mask,
        retries_failed: bool,
    ) -> Result<Self, Blocked> {
        let kind = view.served(&id).await?;
        if !kind.namespaced {
            return Err(Fault::new(Reason::RenderFailed, Message::of_object(&id, Detail::ClusterScoped)).into());
        }
        let index = view.index(id.group_kind()).await?.ok_or_else(|| unserved(&id))?;
        let (live, last) = match view.known(&index, &id.name) {
            Known::Labelled(live) => (Some(live), None),
            Known::Unlabelled => (view.fetch(&index, &id).await?, None),
            // No need to ask: the server refuses a creation if the object exists after all.
            Known::Absent => (None, None),
            Known::Deleted(last) => (None, Some(last)),
        };
        // The digest goes into the status, where it must not help anyone to guess a Secret's value.
        let spec = index.rule.ends.then(|| body["spec"].to_string());
        let restarted_at = body["metadata"]["annotations"][names::RESTARTED_AT].as_str().unwrap_or_default();
        let work = spec.as_ref().map(|spec| names::digest(secrets.apply(spec) + restarted_at));
        let has_same_spec =
            spec.is_some_and(|spec| !secrets.reveals(&spec)) && recorded.is_some_and(|entry| entry.work == work);
        let digest = parent.stamp(&id, &mut body);
        let mut step = Self {
            id,
            change: None,
            body,
            depends_on,
            ignored,
            as_operator,
            drifted: false,
            digest,
            work,
            kind,
            index,
            live,
            ended: None,
            has_same_spec,
            retries_failed,
        };
        step.ended = recorded.and_then(|entry| step.ending(entry, last.as_deref()));
        step.ended.take_if(|health| retries_failed && *health == Health::Unhealthy);
        step.decide(parent, recorded)?;
        Ok(step)
    }
}
