//! What has become of a stack, as a wait or a fault.

use super::tags::{self, Tags};
use crate::cluster::sources::openstack::heat::{LiveStack, Trouble};
use crate::core::api::{Detail, Fault, Health, Mask, Message, ObjectId, Reason, StackStatus, names};
use crate::core::domain::{Blocked, Fact, Until, Wait};
use crate::operator::backend::run::Run;

const SHOWN_RESOURCES: usize = 5;

pub fn stack_id(run: &Run) -> ObjectId {
    ObjectId::of_stack(run.view.namespace(), &run.view.site.name)
}

pub fn fault(run: &Run, reason: Reason, what: impl Into<Detail>) -> Fault {
    Fault::new(reason, Message::of_object(&stack_id(run), what))
}

pub fn waiting(run: &Run, what: impl Into<Detail>) -> Wait {
    Wait::new(Until::NextPoll, Message::of_object(&stack_id(run), what))
}

pub fn blocked_by(run: &Run, trouble: Trouble) -> Blocked {
    match trouble {
        Trouble::Refused(why) => {
            let refusal = fault(run, Reason::ApplyFailed, format!("Heat refused it: {why}"));
            // Heat has no code for this, so its words are all there is. They decide only whether advice is added.
            let is_ambiguous = why.contains("unique match") || why.contains("Multiple");
            let advice = "two things now share that name; rename or delete the newer one in OpenStack, and then stop and start the Site";
            if is_ambiguous { refusal.and(advice) } else { refusal }.into()
        }
        Trouble::Busy(why) => waiting(run, why).into(),
        Trouble::Full(why) => Wait { until: Until::CloudHasRoom, ..waiting(run, why) }.into(),
        Trouble::Unanswered(why) => why.into(),
    }
}

pub fn at_work(run: &Run, stack: &LiveStack, record: Option<&StackStatus>) -> Wait {
    let resources = record.iter().flat_map(|record| &record.resources);
    let busy = resources.filter(|resource| resource.health == Health::Progressing).take(SHOWN_RESOURCES);
    let mut wait = waiting(run, stack.state.as_str());
    wait.messages
        .extend(busy.map(|it| Message::of_object(&ObjectId::new("", &it.type_, &it.name), Detail::HeatAtWork)));
    wait
}

/// The stack's reason is that of the resource which failed, with its name. The run's mask must be full.
pub fn failure(run: &Run, stack: &LiveStack) -> Fault {
    let reason = stack.reason.as_deref().unwrap_or_default();
    let what = format!("{}: {reason}", stack.state);
    if !reason.contains(tags::REPLACEMENT_REFUSED) {
        return fault(run, Reason::Unhealthy, what);
    }
    fault(run, Reason::ApplyFailed, what).and(format!(
        "the change would make that resource again, and lose its data; go back, unless the package's author gives the resource `metadata: {{{}: true}}`",
        names::RECREATE
    ))
}

/// As `failure`, in a step that needs no inputs, and so does not know the hidden values unless it can still plan.
pub async fn unplanned_failure(run: &mut Run<'_>, stack: &LiveStack) -> Fault {
    let version = run.status.template_version.as_deref().unwrap_or_default();
    let mut may_tell = !run.status.holds_hidden_values;
    if !may_tell && let Ok(package) = run.context.catalog.package(&run.site.spec.template_ref.name, version) {
        let mut hidden = Mask::default();
        let planned = run.plan(run.site, &package, &mut hidden).await.ok().and_then(|plan| plan.stack);
        run.status.record(Fact::Hidden(hidden));
        // The reason was written with the values that the stack has, which may have been rotated since.
        may_tell = planned.is_some_and(|it| Tags::new(&run.site_id(), 0, &it.stack.request()).describe(stack));
    }
    let withheld = format!("{}; the reason may show a hidden value, so ask Heat for it", stack.state);
    if may_tell { failure(run, stack) } else { fault(run, Reason::Unhealthy, withheld) }
}
