//! The health of a parent's objects, from the watches alone.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::{
    inventory::Inventory,
    kueue::{Queued, queued},
};
use crate::cluster::runtime::{Known, Live, PodSummary, Stage, View};
use crate::core::api::{Cause, Detail, Entry, Health, Message, ObjectId};
use crate::core::domain::{Blocked, Observation, deadline};
use crate::core::kinds::Assessment;

pub async fn observe(view: View<'_>, inventory: &mut Inventory, now: Timestamp) -> Vec<Observation> {
    let mut observations = Vec::new();
    for entry in inventory.entries.values_mut() {
        let (mut assessment, held) = look(view, entry).await;
        entry.progress = deadline::track(entry.progress.take(), assessment.progress.take(), now);
        if entry.progress.as_ref().is_some_and(|progress| deadline::time_left(progress, now).is_none())
            && held.is_none()
        {
            assessment.health = Health::Unhealthy;
            assessment.cause = Cause::NoProgress(assessment.cause.into());
        }
        let (is_overdue, mut recheck_at) =
            (matches!(assessment.cause, Cause::PastDeadline(_) | Cause::NoProgress(_)), None);
        if is_overdue && let Some(until) = excused_until(view, &entry.id, now) {
            (assessment.health, recheck_at) = (Health::Progressing, until);
            if let Cause::PastDeadline(cause) | Cause::NoProgress(cause) = assessment.cause {
                assessment.cause = *cause;
            }
        } else if assessment.health == Health::Missing && view.rule(&entry.id).may_run_pods() {
            recheck_at = view.running_pods(&entry.id).iter().filter_map(|pod| pod.gone_by).filter(|&at| at > now).min();
        }
        if entry.changed_at.is_some() && assessment.health == Health::Healthy {
            let are_pods_ready =
                view.running_pods(&entry.id).iter().all(|pod| pod.stage == Stage::Ready && !pod.is_deleting);
            if are_pods_ready && deadline::settling_left(entry, now).is_none() {
                entry.changed_at = None;
            } else {
                assessment = Assessment::new(Health::Progressing, Cause::Settling);
            }
        }
        entry.health = assessment.health;
        if let Some(held) = held {
            observations.push(Observation { is_queued: true, ..Observation::new(entry.health, &entry.id, held) });
        } else if matches!(entry.health, Health::Healthy | Health::Completed) {
            observations.extend(of_pods_below(view, entry));
        } else {
            let observed = of_trouble(view, entry, assessment);
            // A version whose pods find no node must still halt its rollout.
            let is_failing = observed.is_failing || (is_overdue && recheck_at.is_none());
            observations.push(Observation { is_failing, recheck_at, ..observed });
        }
    }
    observations
}

/// Waiting for a node is no failure, however long, and a pod that has got one at last has its time to start. With
/// nothing, the workload is overdue. Otherwise this has the end of that time, if it has begun.
#[expect(clippy::option_option, reason = "an excuse may have no end")]
fn excused_until(view: View, id: &ObjectId, now: Timestamp) -> Option<Option<Timestamp>> {
    let pods = view.running_pods(id);
    let excuse = |pod: &Arc<PodSummary>| match &pod.trouble {
        Some(trouble) => trouble.cause.is_unscheduled().then_some(None),
        None => {
            pod.placed_at?.checked_add(deadline::DEADLINE).ok().filter(|&end| pod.has_waited && end > now).map(Some)
        }
    };
    let excuses: Option<Vec<_>> =
        pods.iter().filter(|pod| pod.stage != Stage::Ready && !pod.is_deleting).map(excuse).collect();
    excuses.filter(|all| !all.is_empty()).map(|all| all.into_iter().flatten().min())
}

fn of_trouble(view: View, entry: &Entry, assessment: Assessment) -> Observation {
    let Assessment { health, cause, is_unseen, mut lacks_pods, wanted_pods, has_ended, .. } = assessment;
    let (rule, mut leftover) = (view.rule(&entry.id), None);
    if !rule.is_native() {
        let pods = view.running_pods(&entry.id);
        lacks_pods = !has_ended && i64::try_from(pods.len()).is_ok_and(|count| count < wanted_pods.unwrap_or(1));
        leftover = pods.first().filter(|_| has_ended).map(|pod| Cause::OutlivedByPod(pod.name.to_string()));
    }
    let trouble = view.pod_trouble(&entry.id, entry.uid.as_deref().filter(|_| lacks_pods));
    let more = trouble.iter().map(|trouble| trouble.cause.clone()).chain(leftover);
    Observation {
        is_unseen: is_unseen && trouble.is_none(),
        is_failing: trouble.as_ref().is_some_and(|trouble| trouble.is_failure),
        ..Observation::new(health, &entry.id, more.fold(cause, Cause::and))
    }
}

/// A custom kind's own status may say that all is well, or all is over, while its pods say otherwise.
fn of_pods_below(view: View, Entry { id, health, .. }: &Entry) -> Option<Observation> {
    if view.rule(id).is_native() {
        return None;
    }
    if let Some(untraced) = (*health == Health::Completed).then(|| view.untraced_below(id)).flatten() {
        return Some(Observation { has_pods: true, ..Observation::new(Health::Progressing, id, untraced) });
    }
    let pods = view.running_pods(id);
    let pod = pods.first()?.name.to_string();
    let observation = if *health == Health::Completed {
        Observation::new(Health::Progressing, id, Cause::OutlivedByPod(pod))
    } else {
        let is_troubled = pods.iter().any(|pod| pod.trouble.is_some() || pod.stage == Stage::Preparing);
        match view.pod_trouble(id, None).filter(|_| is_troubled) {
            // It is said, as an unbound claim is, and the Site stays Ready.
            Some(trouble) => Observation::new(Health::Pending, id, trouble.cause),
            None => Observation::new(Health::Healthy, id, Detail::Healthy),
        }
    };
    Some(Observation { has_pods: true, ..observation })
}

/// Why Kueue does not let it run, or one of its pods.
async fn held_by_kueue(view: View<'_>, id: &ObjectId, live: &Live) -> Option<Detail> {
    let (id, uid, queue) = match &live.queue {
        Some(queue) if live.activity.is_suspended => (id.clone(), live.uid.clone(), queue.clone()),
        None if live.assessment.health == Health::Progressing => {
            // A pod that is held has trouble, which is what wakes the Site.
            view.pod_trouble(id, None)?;
            let pods = view.pods(id);
            let (pod, queue) = pods.iter().find_map(|pod| Some((pod, pod.queue.clone()?)))?;
            (ObjectId::new("v1", "Pod", &pod.name), pod.uid.clone(), queue)
        }
        _ => return None,
    };
    let why = match (queued(view, &id, &uid).await, &live.queue) {
        (Ok(Queued::As(workload)), Some(_)) => {
            workload.admission.held_because.unwrap_or_else(|| "it is admitted, and about to start".into())
        }
        (Ok(Queued::As(workload)), None) => workload.admission.held_because?,
        (Ok(Queued::No), _) | (_, None) => return None,
        (Ok(Queued::Unseen), _) => "Kueue has not taken it up yet".into(),
        (Err(Blocked::Failed(fault)), _) => format!("the reason is unknown, because {fault}"),
        (Err(Blocked::Waiting(wait)), _) => Message::join(&wait.messages, "; "),
    };
    Some(Detail::HeldByKueue { queue: queue.into(), why })
}

/// Whether it has failed, and should have a failed pod to show for it.
pub async fn has_failed_by_its_pods(view: View<'_>, entry: &Entry) -> bool {
    let Ok(Some(index)) = view.index(entry.id.group_kind()).await else { return false };
    matches!(view.known(&index, &entry.id.name), Known::Labelled(live)
        if live.assessment.leaves_failed_pod && !live.deleting && entry.uid.as_deref() == Some(&live.uid))
}

pub async fn assess(view: View<'_>, entry: &Entry) -> Assessment {
    look(view, entry).await.0
}

/// With what Kueue says, if it holds the object.
async fn look(view: View<'_>, entry: &Entry) -> (Assessment, Option<Detail>) {
    let known = match view.index(entry.id.group_kind()).await {
        Ok(None) => Known::Absent,
        Ok(Some(index)) => match view.known(&index, &entry.id.name) {
            // A webhook may have dropped its labels.
            Known::Unlabelled if entry.uid.is_some() => {
                view.fetch(&index, &entry.id).await.ok().flatten().map_or(Known::Unlabelled, Known::Labelled)
            }
            known => known,
        },
        Err(Blocked::Failed(fault)) => return (Assessment::new(entry.health, fault.to_string()), None),
        Err(Blocked::Waiting(wait)) => {
            return (Assessment::new(entry.health, Message::join(&wait.messages, "; ")), None);
        }
    };
    let assessment = judge(view, entry, &known);
    if let Known::Labelled(live) = &known
        && matches!(assessment.health, Health::Healthy | Health::Progressing)
        && !(live.deleting || live.stopped_at.is_some())
        && let Some(held) = held_by_kueue(view, &entry.id, live).await
    {
        return (Assessment::new(Health::Progressing, Cause::None), Some(held));
    }
    (assessment, None)
}

fn judge(view: View, entry: &Entry, known: &Known) -> Assessment {
    let rule = view.rule(&entry.id);
    let is_work = rule.ends || entry.work.is_some();
    match known {
        // The run that is on record has been cleared for a new one.
        Known::Labelled(live) if live.deleting && entry.health == Health::Missing => {
            Assessment::new(Health::Missing, Cause::LastRunDeleting)
        }
        Known::Deleted(_) if entry.health == Health::Missing => Assessment::new(Health::Missing, Cause::Missing),
        Known::Labelled(live) | Known::Deleted(live) if entry.uid.as_deref() != Some(&live.uid) => {
            Assessment::new(Health::Missing, Cause::Missing)
        }
        Known::Labelled(live) | Known::Deleted(live) if entry.interrupted && live.assessment.has_failed() => {
            Assessment::new(Health::Progressing, Cause::Interrupted)
        }
        Known::Labelled(live) | Known::Deleted(live) if live.assessment.has_ended => {
            Assessment::clone(&live.assessment)
        }
        // A custom kind may take its end back, and so may a corrected rule.
        Known::Labelled(live) if !(rule.is_native() || live.deleting || live.assessment.is_in_doubt) => {
            Assessment::clone(&live.assessment)
        }
        _ if entry.health == Health::Completed => Assessment::completed(),
        Known::Labelled(live) if live.assessment.is_in_doubt && is_work && entry.health == Health::Unhealthy => {
            Assessment { health: Health::Unhealthy, ..Assessment::clone(&live.assessment) }
        }
        Known::Labelled(live) if live.deleting => Assessment::new(Health::Progressing, Cause::Deleting),
        Known::Labelled(live) => Assessment::clone(&live.assessment),
        _ if is_work && entry.health == Health::Unhealthy => {
            Assessment::new(Health::Unhealthy, Cause::FailedAndRemoved)
        }
        // Whether it ended unseen is for the next diff to say.
        Known::Absent if is_work && entry.uid.is_some() => Assessment::new(entry.health, Cause::Gone),
        _ => Assessment::new(Health::Missing, Cause::Missing),
    }
}
