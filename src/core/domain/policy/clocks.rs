//! What the time, a schedule, a start request and the policies have done to a Site since it was last reconciled.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;

use super::{
    calendar::{Calendar, Firing},
    cover::Cover,
    idle, run_limit,
};
use crate::core::api::{Clocks, Fault, Followed, Hold, Phase, Site, State, StopCause, Timing, names};
use crate::core::domain::{Intent, deadline::stored, intent::intent_under};

pub struct Advanced {
    pub timing: Timing,
    pub intent: Intent,
    /// Whether it has just been asked to run again, and so joins the back of the queue.
    pub is_start: bool,
    /// What is wrong with its schedule.
    pub fault: Option<Fault>,
}

pub fn advance(site: &Site, mut timing: Timing, covers: &[Cover], now: Timestamp) -> Advanced {
    run_limit::track(site, &mut timing, covers, now);
    let overdue = run_limit::deadline(&timing).filter(|(at, _)| *at <= now);
    // What comes after the deadline waits until the pods have been let go, or a quick start would carry the run on.
    let horizon = overdue.as_ref().map_or(now, |(at, _)| *at);
    let calendar = site.spec.schedule.as_ref().map(|schedule| Calendar::of(schedule, now)).transpose();

    let clocks = &mut timing.clocks;
    let request = site.new_start_request(clocks).map(|at| at.min(now)).filter(|&at| at <= horizon);
    let firing = match &calendar {
        Ok(Some(calendar)) if !site.spec.is_stopped(now) => follow(site, calendar, clocks, horizon),
        Err(_) if !site.spec.is_stopped(now) => None,
        _ => {
            clocks.schedule = None;
            clocks.hold.take_if(|hold| hold.by == StopCause::Schedule);
            None
        }
    };
    if request.is_some() {
        clocks.start_requested_at = site.start_requested_at().map(str::to_owned);
    }
    // Of a request to stop, one to start and a scheduled start, the last holds.
    let stop = site
        .new_stop_request(clocks)
        .inspect(|_| clocks.stop_requested_at = site.stop_requested_at().map(str::to_owned));
    let stop =
        stop.filter(|&at| Some(at) >= site.start_requested_at().and_then(|at| at.parse().ok()) || request.is_none());
    let (request, last_request) = (request.filter(|_| stop.is_none()), stop.map(|at| at.min(now)).or(request));
    if stop.is_some() {
        clocks.hold.get_or_insert(Hold { by: StopCause::Request, policy: None });
    }
    let scheduled_start = match firing.filter(|firing| last_request.is_none_or(|at| at < firing.at)) {
        Some(Firing { stops: true, .. }) => {
            clocks.hold.get_or_insert(Hold { by: StopCause::Schedule, policy: None });
            None
        }
        Some(Firing { at, .. }) => clocks.hold.take_if(|hold| hold.by.ends_on_schedule()).map(|_| at),
        None => None,
    };
    let is_requested = request.is_some_and(|at| firing.is_none_or(|firing| !firing.stops || at >= firing.at));
    // Its spec now keeps it stopped, and a change of that should start it.
    let spec_holds = site.spec.is_stopped(now) && !site.spec.paused && site.metadata.deletion_timestamp.is_none();
    if is_requested || spec_holds {
        clocks.hold = None;
    }
    let was_stopped = timing.stopped_by.is_some() || is_run_again(site, &timing);
    let is_start = was_stopped && intent_under(site, timing.clocks.hold.as_ref(), now) == Intent::Run;
    if is_start || is_requested || scheduled_start.is_some() {
        let scheduled = scheduled_start.filter(|_| !is_requested);
        (timing.clocks.woken_at, timing.clocks.woken_by_schedule) =
            (Some(stored(scheduled.unwrap_or(now))), scheduled.is_some());
    }

    if let Some(hold) = overdue.map(|(_, hold)| hold).or_else(|| idle_hold(covers, &timing)) {
        timing.clocks.hold = Some(hold);
    }
    let intent = intent_under(site, timing.clocks.hold.as_ref(), now);
    timing.stopped_by = match intent {
        Intent::Run => None,
        Intent::Stop if spec_holds && site.spec.state == State::Stopped => Some(StopCause::Request),
        Intent::Stop if spec_holds => Some(StopCause::StopAt),
        Intent::Stop => timing.clocks.hold.as_ref().map(|hold| hold.by),
        Intent::Leave | Intent::Delete => timing.stopped_by,
    };
    Advanced { timing, intent, is_start: is_start && intent == Intent::Run, fault: calendar.err() }
}

impl Advanced {
    /// From the time that the queue has set until its pods have gone. Then it asks again, from its old place.
    pub fn interrupted(mut self, has_stopped: impl FnOnce() -> bool, now: Timestamp) -> Self {
        let clocks = &mut self.timing.clocks;
        if clocks.requeued_from.is_some() && has_stopped() {
            let since = clocks.requeued_from.take();
            (clocks.terms, clocks.run_limit, clocks.dry_run_limit, self.timing.start_time) = (None, None, None, None);
            if self.is_start {
                (clocks.woken_at, clocks.woken_by_schedule) = (since, true);
            }
            return self;
        }
        let due = clocks.terms.as_ref().filter(|terms| terms.interrupt_at.as_ref().is_some_and(|at| at.0 <= now));
        clocks.requeued_from = due.map(|terms| terms.queued_at.clone()).or(clocks.requeued_from.take());
        if clocks.requeued_from.is_some() && matches!(self.intent, Intent::Run | Intent::Leave) {
            (self.intent, self.timing.stopped_by, self.is_start) = (Intent::Stop, Some(StopCause::Interruption), false);
        }
        self
    }

    /// For as long as its project has ended or its owner is removed. Afterwards it stays stopped until someone starts it.
    pub fn barred(mut self, by: Option<StopCause>) -> Self {
        let Some(by) = by else { return self };
        self.timing.clocks.hold = Some(Hold { by, policy: None });
        if self.intent != Intent::Delete {
            (self.intent, self.timing.stopped_by) = (Intent::Stop, Some(by));
        }
        Self { is_start: false, ..self }
    }
}

/// The latest start or stop that has not been acted on. Any that came before it are not replayed.
fn follow(site: &Site, calendar: &Calendar, clocks: &mut Clocks, horizon: Timestamp) -> Option<Firing> {
    let digest = names::digest(serde_json::json!(site.spec.schedule).to_string());
    let latest = calendar.latest(horizon);
    if let Some(followed) = clocks.schedule.as_mut().filter(|followed| followed.digest == digest) {
        return latest.filter(|firing| firing.at > followed.until.0).inspect(|firing| followed.until = Time(firing.at));
    }
    clocks.schedule = Some(Followed { digest, until: stored(horizon) });
    // New hours hold at once. A new stop or start alone waits for its time.
    latest.filter(|_| calendar.has_hours())
}

/// Whether its work has ended, and a restart is waiting.
fn is_run_again(site: &Site, timing: &Timing) -> bool {
    site.status.as_ref().is_some_and(|status| {
        matches!(status.phase, Some(Phase::Completed | Phase::Error))
            && timing.start_time.is_none()
            && site.restart_requested_at().is_some_and(|at| Some(at) != status.restarted_at.as_deref())
    })
}

fn idle_hold(covers: &[Cover], timing: &Timing) -> Option<Hold> {
    let is_due =
        |cover: &&Cover| !cover.policy.spec.dry_run && idle::stop(cover, timing).is_some_and(|stop| stop.is_due);
    covers.iter().find(is_due).map(|cover| Hold { by: StopCause::Idle, policy: Some(cover.policy.name_any()) })
}
