//! Decides what each wanted object needs, without writing anything.

use super::{
    claims::keep_size,
    inventory::Inventory,
    kueue::{Queued, queued},
    order,
    parent::Parent,
    step::{Start, Step, Wanted},
};
use crate::{
    api::{Detail, Entry, Fault, Health, Mask, Message, Reason, names},
    domain::{Blocked, work::restart_mark},
    runtime::{Known, Live, View, unserved},
};

/// The steps in the order of applying, or every reason why the objects cannot be applied.
pub async fn diff(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    wanted: Vec<Wanted>,
    secrets: &Mask,
    start: Option<Start>,
) -> Result<Vec<Step>, Blocked> {
    let (mut steps, mut blocks) = (Vec::new(), Vec::new());
    for wanted in order::sorted(wanted) {
        match Step::new(view, parent, inventory.entries.get(&wanted.id), wanted, secrets, start).await {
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
        Wanted { id, mut body, depends_on, mut ignored, as_operator }: Wanted,
        secrets: &Mask,
        start: Option<Start>,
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
        let rule = index.rule();
        // A kind with no rule is known to be work only by having ended.
        let has_ended = live.as_ref().or(last.as_ref()).is_some_and(|live| live.assessment.has_ended);
        let is_on_record =
            live.is_none() && recorded.is_some_and(|it| it.work.is_some() || it.health == Health::Completed);
        let is_work = rule.ends || has_ended || is_on_record;
        let spec = (rule.ends || !rule.is_native()).then(|| body["spec"].to_string());
        let restarted_at = body["metadata"]["annotations"][names::RESTARTED_AT].as_str().unwrap_or_default();
        // This digest goes into the status, where it must not help anyone to guess a Secret's value.
        let work = spec
            .as_ref()
            .filter(|_| is_work)
            .map(|spec| names::digest(secrets.apply(spec)) + &restart_mark(restarted_at));
        let is_same_work = spec.as_ref().is_some_and(|spec| work.is_some() && !secrets.reveals(spec))
            && recorded.is_some_and(|entry| entry.work == work);
        let digest = parent.stamp(&id, &mut body);
        let spec_digest = spec.map(names::digest);
        let is_same = |live: &Live| {
            live.digest.as_deref() == Some(&digest) || live.spec_digest.as_deref() == spec_digest.as_deref()
        };
        let has_same_spec = is_same_work || (spec_digest.is_some() && live.as_deref().is_some_and(is_same));
        if let Some(spec_digest) = spec_digest {
            body["metadata"]["annotations"][names::SPEC_DIGEST] = spec_digest.into();
        }
        let mut workload = None;
        if let Some(live) = &live {
            ignored.extend(rule.ignored_fields(&body));
            ignored.extend(live.queue.as_ref().and_then(|_| rule.suspend_field()));
            if live.is_stopped_through_kueue
                && let Queued::As(found) = queued(view, &id, &live.uid).await?
            {
                workload = Some(found);
            }
        }
        let note = live.as_ref().and_then(|live| keep_size(&mut body, live)).map(Box::new);
        let mut step = Self {
            id,
            note,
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
            rule,
            workload,
            live,
            ended: None,
            has_same_spec,
            start,
        };
        let ended = recorded.and_then(|entry| step.ending(entry, last.as_deref()));
        step.ended = ended.filter(|&health| !(step.retries_failed() && health == Health::Unhealthy));
        step.decide(parent, recorded)?;
        Ok(step)
    }
}
