//! Decides what each wanted object needs, without writing anything.

use super::{
    claims::{keep_class, keep_size},
    inventory::Inventory,
    kueue::{Queued, queued},
    order,
    parent::Parent,
    renames::find_displaced,
    secret_revisions::number_secrets,
    step::{CURRENT_WORK, Change, KEPT_WORK, Occasion, Step, Wanted},
};
use crate::cluster::runtime::{Known, Live, View, unserved};
use crate::core::api::{Detail, Entry, Fault, Health, Mask, Message, ObjectId, Reason, names};
use crate::core::domain::{Blocked, work::restart_mark};
use crate::core::render::{claims_of, references::CLAIM};

/// The steps in the order of applying, or every reason why the objects cannot be applied.
pub async fn diff(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    mut wanted: Vec<Wanted>,
    secrets: &Mask,
    occasion: Occasion<'_>,
) -> Result<Vec<Step>, Blocked> {
    number_secrets(view, parent, inventory, &mut wanted, occasion).await?;
    let (mut steps, mut blocks) = (Vec::new(), Vec::new());
    for wanted in order::sorted(wanted) {
        match Step::new(view, parent, inventory.entries.get(&wanted.id), wanted, secrets, occasion).await {
            Ok(step) => steps.push(step),
            Err(Blocked::Failed(fault)) if fault.is_stalled() => blocks.push(fault.into()),
            // Asking again for each of the other objects would only wait as long again.
            Err(blocked) => {
                blocks.push(blocked);
                break;
            }
        }
    }
    Blocked::any(blocks)?;
    find_displaced(view, inventory, &mut steps).await?;
    Ok(steps)
}

impl Step {
    async fn new(
        view: View<'_>,
        parent: &Parent,
        recorded: Option<&Entry>,
        Wanted { id, mut body, depends_on, mut ignored, as_operator, must_be_new, additions }: Wanted,
        secrets: &Mask,
        Occasion { start, asked, .. }: Occasion<'_>,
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
        let bare = spec.as_ref().filter(|_| is_work);
        let bare = bare.map(|spec| names::digest(secrets.apply(spec)) + &restart_mark(restarted_at));
        let digest = parent.stamp(&id, &mut body);
        let is_secret = spec.as_ref().is_some_and(|spec| secrets.reveals(spec));
        let spec_digest = spec.map(names::digest);
        let is_same = |live: &Live| {
            live.digest.as_deref() == Some(&digest) || live.spec_digest.as_deref() == spec_digest.as_deref()
        };
        let on_record = recorded.and_then(|entry| entry.work.as_deref()?.strip_prefix(KEPT_WORK));
        let is_kept = on_record.is_some() && on_record == bare.as_deref();
        let work = bare.map(|bare| format!("{}{bare}", if is_kept { KEPT_WORK } else { CURRENT_WORK }));
        let keeps_old_render = is_kept && live.as_ref().is_some_and(|live| live.spec_digest.is_none());
        let is_same_work = work.is_some() && !is_secret && recorded.is_some_and(|entry| entry.work == work);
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
        let note = live.as_ref().and_then(|live| keep_class(&mut body, live).or(keep_size(&mut body, live)));

        let mut step = Self {
            asked: asked.filter(|_| work.is_some()).map(str::to_owned),
            is_interrupted: recorded.is_some_and(|entry| entry.interrupted),
            nodes: Vec::new(),
            displaces: Vec::new(),
            id,
            note: note.map(Box::new),
            change: None,
            body,
            depends_on,
            ignored,
            as_operator,
            must_be_new,
            additions,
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
            keeps_old_render,
            start,
        };
        step.keep_unless_asked(view, recorded);
        let ended = recorded.and_then(|entry| step.ending(entry, last.as_deref()));
        step.ended = ended.filter(|&health| !(step.retries_failed() && health == Health::Unhealthy));
        step.decide(parent, recorded)?;
        step.check_names_are_free(view, parent)?;
        Ok(step)
    }

    /// An edit to the platform, or a Secret that is rotated, neither ends a run nor repeats one.
    fn keep_unless_asked(&mut self, view: View, recorded: Option<&Entry>) {
        let is_unasked = |entry: &&Entry| entry.work.is_some() && entry.asked.is_some() && entry.asked == self.asked;
        let Some(entry) = recorded.filter(is_unasked).filter(|_| !self.has_same_spec) else { return };
        let has_begun = match self.live.as_ref().map_or(entry.health, |live| live.assessment.health) {
            Health::Completed => true,
            Health::Unhealthy => !self.retries_failed(),
            _ => {
                self.live.is_some()
                    && view.running_pods(&self.id).iter().any(|pod| pod.has_begun && pod.trouble.is_none())
            }
        };
        if has_begun {
            self.work.clone_from(&entry.work);
            (self.has_same_spec, self.keeps_old_render) = (true, self.live.is_some());
        }
    }

    /// A pod gets whatever comes to have the name that it refers to.
    fn check_names_are_free(&self, view: View, parent: &Parent) -> Result<(), Fault> {
        let is_offered = self.body["metadata"]["labels"][names::SELECTABLE_LABEL].as_str().and_then(names::flag);
        if self.change != Some(Change::Create) || is_offered == Some(true) {
            return Ok(());
        }
        let claims = claims_of(&self.id, &self.body).into_iter().map(|(name, _)| ObjectId::new("v1", CLAIM.1, &name));
        let itself = (self.id.group().is_empty() && self.id.kind != "Service").then(|| self.id.clone());
        let taken =
            claims.chain(itself).find(|id| view.is_used_by_other_than(parent.owner.as_deref(), &id.to_string()));
        taken.map_or(Ok(()), |id| Err(Fault::transient(Reason::Conflict, Message::of_object(&id, Detail::NameInUse))))
    }
}
