//! Brings a running Site's stack to what its package renders.

use std::time::{Duration, Instant};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde_json::json;

use super::{
    cache::{Cache, Cached, HeatAnswer},
    messages::{at_work, blocked_by, failure, fault, stack_id, unplanned_failure},
    observed_stack::{self, ObservedStack, edit_record},
    quota::{self, Admission},
    requests, stopping,
    tags::{self, Tags},
};
use crate::cluster::inputs::StackPlan;
use crate::cluster::runtime::Topic;
use crate::cluster::sources::openstack::{
    StackSize,
    heat::{LiveStack, StackRequest, Trouble},
};
use crate::core::api::{Estimate, Json, JsonMap, Mask, Reason, StackStatus, differences, limits};
use crate::core::domain::{Blocked, Fact, Outcome};
use crate::operator::backend::{interface::Candidate, objects::Objects, run::Run, scheduling::Writing};

const KEPT_VERDICTS: usize = 2;
/// The status that is written for each try wakes the Site, so backoff alone would not space the tries out.
const AFTER_NO_ANSWER: Duration = Duration::from_secs(5);

pub struct CheckedStack {
    /// The stack's record and the Site's generated values, which live in the cluster.
    objects: Objects,
    planned: StackPlan,
    observed: ObservedStack,
    /// Nothing if the stack is as it should be.
    change: Option<Change>,
}

struct Change {
    body: Json,
    /// Everything that Heat's answer may depend on.
    question: Topic,

    admission: Admission,
}

fn request_for<'a>(observed: &'a ObservedStack, body: &'a Json) -> StackRequest<'a> {
    observed.own.as_ref().map_or(StackRequest::Create(body), |stack| StackRequest::Update(stack, body))
}

/// Heat takes an update in the midst of a create or an update, so a mistake need not run to its timeout.
fn takes_updates(stack: &LiveStack) -> bool {
    match stack.action() {
        "CREATE" | "UPDATE" => true,
        "SUSPEND" | "DELETE" => false,
        _ => !stack.is_busy(),
    }
}

pub async fn prepare(cache: &Cache, run: &mut Run<'_>) -> Result<Option<ObservedStack>, Blocked> {
    let was_found = cache.with(run.view.site, |cached| std::mem::take(&mut cached.has_unrecorded_stack));
    if run.status.stack.is_none() && !was_found {
        return Ok(None);
    }
    // A stack is resumed before anything else of it can be checked.
    let is_suspended =
        |it: &StackStatus| it.servers_suspended || it.state.as_ref().is_none_or(|it| it.starts_with("SUSPEND"));
    if run.status.stopped
        && run.has_allowance()
        && (run.status.admitted_for.is_none() || run.status.stack.as_deref().is_some_and(is_suspended))
    {
        let grant = run.request_grant(quota::demanded(run, run.status.estimate.as_ref(), Writing::Start)).await?;
        let is_unrecorded = run.status.admitted_for.is_none();
        run.use_grant(grant);
        // No watch would tell a new leader that the stack runs again.
        if is_unrecorded {
            run.store_status().await?;
        }
    }
    edit_record(run, |record| record.servers_suspended = false);
    let observed = observed_stack::observe(cache, run).await?;
    match &observed.own {
        Some(stack) if stack.is_busy() && !takes_updates(stack) => {
            return Err(at_work(run, stack, observed.record.as_ref()).into());
        }
        Some(stack) if stack.state == "DELETE_FAILED" => return Err(unplanned_failure(run, stack).await.into()),
        Some(stack) => stopping::resume(cache, run, &observed, stack).await?,
        None => {}
    }
    Ok(Some(observed))
}

/// `hidden` and `estimate` are filled in as they become known.
pub async fn check(
    cache: &Cache,
    run: &Run<'_>,
    observed: Option<&ObservedStack>,
    candidate: Candidate,
    hidden: &mut Mask,
    estimate: &mut Option<Estimate>,
) -> Result<CheckedStack, Blocked> {
    let mut objects = Objects::diff(run, run.site, candidate, hidden).await?;
    objects.dry_run(run).await?;
    let planned = objects.plan.stack.take().ok_or_else(Blocked::retry)?;
    let observed = match observed {
        Some(observed) => observed.clone(),
        None => observed_stack::find(cache, run).await?,
    };
    if observed.own.is_some() && run.status.stack.is_none() {
        // It was handed over by its tag, and must be on record whatever this check comes to.
        cache.with(run.view.site, |cached| cached.has_unrecorded_stack = true);
        return Err(Blocked::retry());
    }
    if observed.is_name_taken {
        let tag = tags::owner_tag(&run.site_id());
        let what =
            format!("it already exists and is not this Site's; use another name, or hand it over with the tag {tag}");
        return Err(fault(run, Reason::Conflict, what).retried().into());
    }
    let mut body = planned.stack.request();
    let tags = Tags::new(&run.site_id(), run.site.metadata.generation.unwrap_or(0), &body);
    let change_failed = observed.record.as_ref().is_some_and(|record| record.change_failed);
    match &observed.own {
        Some(stack) if !takes_updates(stack) => return Err(at_work(run, stack, observed.record.as_ref()).into()),
        Some(stack) if !tags.are_news_to(stack, change_failed) => {
            return Ok(CheckedStack { objects, planned, observed, change: None });
        }
        Some(_) => {}
        None => body["stack_name"] = stack_id(run).name.into(),
    }
    body["tags"] = tags.for_request(observed.own.as_ref()).into();
    let question = Topic::new((&body, observed.cloud.identity, observed.own.as_ref().map(|stack| &stack.id)));
    preview(cache, run, &observed, &body, question).await?;
    let size = if planned.needs.is_empty() { None } else { Some(observed.cloud.size_of(&planned.needs).await?) };
    *estimate = size.as_ref().filter(|_| observed.own.is_none()).map(StackSize::estimate);

    let admission = quota::admit(cache, run, &observed, &planned.needs, size, objects.candidate.is_optional).await?;
    Ok(CheckedStack { objects, planned, observed, change: Some(Change { body, question, admission }) })
}

/// Heat is asked once for each question, so what it has refused is not tried again until something changes.
async fn preview(
    cache: &Cache,
    run: &Run<'_>,
    observed: &ObservedStack,
    body: &Json,
    question: Topic,
) -> Result<(), Blocked> {
    let known = cache.with(run.view.site, |cached| {
        let holds = |it: &&HeatAnswer| it.question == question && it.until.is_none_or(|until| Instant::now() < until);
        cached.verdicts.iter().find(holds).map(|verdict| verdict.answer.clone())
    });
    match known {
        Some(verdict) => verdict,
        None => remember(cache, run, question, observed.cloud.preview(request_for(observed, body)).await),
    }
}

fn remember(cache: &Cache, run: &Run, question: Topic, answer: Result<(), Trouble>) -> Result<(), Blocked> {
    let until = (!matches!(answer, Ok(()) | Err(Trouble::Refused(_)))).then(|| Instant::now() + AFTER_NO_ANSWER);
    let answer = answer.map_err(|trouble| blocked_by(run, trouble));
    cache.with(run.view.site, |Cached { verdicts, .. }| {
        verdicts.retain(|verdict| verdict.question != question);
        verdicts.push(HeatAnswer { question, answer: answer.clone(), until });
        verdicts.drain(..verdicts.len().saturating_sub(KEPT_VERDICTS));
    });
    answer
}

pub async fn apply(cache: &Cache, run: &mut Run<'_>, checked: CheckedStack) -> Result<Outcome, Blocked> {
    let CheckedStack { mut objects, planned, observed, change } = checked;
    observed_stack::record(run, &observed).await?;
    let before = json!({"parameters": run.status.parameters});
    let choices = objects.plan.lasting.clone();
    objects.plan.outputs.clone_from(&run.status.outputs);
    let postponed = objects.apply(run).await?;
    if !postponed.messages.is_empty() {
        return Ok(Outcome::Applied(postponed));
    }
    match (change, &observed.own) {
        (Some(change), _) => {
            // A value that has left the status may have become hidden.
            let mut changes = differences(&before, &json!({"parameters": run.status.parameters}), false);
            changes.retain(|line| observed.own.is_some() && !line.ends_with("(none)"));
            send(cache, run, &observed, change, changes).await
        }
        (None, Some(stack)) if stack.is_busy() => Ok(at_work(run, stack, observed.record.as_ref()).into()),
        (None, Some(stack)) if stack.has_failed() => Ok(failure(run, stack).into()),
        (None, Some(stack)) => {
            quota::recount(run, &observed, &planned.needs).await;
            let grant = run.request_grant(quota::demanded(run, run.status.estimate.as_ref(), Writing::Nothing)).await?;
            run.use_grant(grant);
            let outputs = shown(observed.cloud.outputs(stack).await?, &planned, run.status.mask());
            run.status.record(Fact::Outputs(outputs));
            edit_record(run, |record| record.ready_with = choices);
            Ok(Outcome::Applied(postponed))
        }
        (None, None) => Err(Blocked::retry()),
    }
}

/// Whatever cuts this off, the finalizer and the status lead back to the stack.
async fn send(
    cache: &Cache,
    run: &mut Run<'_>,
    observed: &ObservedStack,
    Change { mut body, question, admission }: Change,
    changes: Vec<String>,
) -> Result<Outcome, Blocked> {
    if let Some(stack) = &observed.own {
        body["environment"] = tags::guards(&body["template"], &observed.cloud.resources(stack).await?);
    }

    observed_stack::hold_finalizer(run).await?;
    let (before, (project_id, region)) = (run.status.clone(), observed.cloud.place().await?);
    let record = StackStatus {
        name: stack_id(run).name,
        project_id: Some(project_id),
        region,
        requested_at: observed.own.is_none().then(|| Time(Timestamp::now())),
        ..*before.stack.clone().unwrap_or_default()
    };
    admission.commit(run, record).await?;
    let trouble = match requests::try_to_send(cache, run, observed, request_for(observed, &body), changes).await {
        Ok(wait) => return Ok(wait.into()),
        Err(trouble) => trouble,
    };
    // A new stack whose request got no answer may yet come, so its record stays.
    if observed.own.is_some() || matches!(trouble, Trouble::Refused(_) | Trouble::Full(_)) {
        run.status.record(Fact::Stack(before.stack.map(|stack| *stack)));
        run.status.record(Fact::Takes(before.estimate));
    }
    remember(cache, run, question, Err(trouble)).and(Err(Blocked::retry()))
}

fn shown(mut outputs: JsonMap, planned: &StackPlan, mask: &Mask) -> JsonMap {
    let mut left = limits::PARAMETER_BYTES;
    outputs.sort_keys();
    outputs.retain(|name, value| {
        let text = value.to_string();
        let is_shown = planned.shown_outputs.contains(name) && !mask.reveals(&text) && text.len() <= left;
        left -= if is_shown { text.len() } else { 0 };
        is_shown
    });
    outputs
}
