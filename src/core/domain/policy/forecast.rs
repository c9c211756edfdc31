//! What lies ahead of a Site once it has been reconciled, and what its member should be told.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    calendar::Calendar,
    cover::Cover,
    idle,
    run_limit::{self, later},
};
use crate::core::api::{Detail, Hold, Site, StopCause, Timing};
use crate::core::domain::{deadline::stored, project::Warnings};

const WARNING: SignedDuration = SignedDuration::from_mins(15);

pub struct Forecast {
    pub timing: Timing,
    /// Lines for the Ready condition.
    pub notes: Vec<Detail>,
    /// When the time alone will next change something.
    pub revisit: Option<Timestamp>,
}

/// `is_running` is nothing if the reconcile could not tell.
pub fn forecast(
    site: &Site,
    mut timing: Timing,
    is_running: Option<bool>,
    covers: &[Cover],
    project_end: Option<Timestamp>,
    now: Timestamp,
) -> Forecast {
    if let Some(is_running) = is_running {
        timing.start_time = timing.start_time.or(Some(stored(now))).filter(|_| is_running);
    }
    timing.clocks.awaits_pod &= timing.start_time.is_some();
    run_limit::track(site, &mut timing, covers, now);
    timing.wanted_end().zip(timing.clocks.terms.as_mut()).into_iter().for_each(|(end, terms)| terms.follow(end));
    let calendar = site.spec.schedule.as_ref().filter(|_| !site.spec.is_stopped(now));
    let calendar = calendar.and_then(|schedule| Calendar::of(schedule, now).ok());
    let (start, stop) = calendar.map_or((None, None), |it| (it.next_start(now), it.next_stop(now)));
    let stop_at = site.spec.stop_at.as_ref().and_then(|at| at.parse().ok()).filter(|&at| at > now);
    let (deadline, limited_by) = run_limit::deadline(&timing).map(|(at, hold)| (at, hold.by)).unzip();
    let terms = timing.clocks.terms.as_deref();
    let [interruption, start_by] =
        [terms.and_then(|it| it.interrupt_at.as_ref()), terms.and_then(|it| it.start_by.as_ref())]
            .map(|it| it.map(|at| at.0));
    let reserved_until = terms.and_then(|it| it.reserved_until.as_ref()).map(|at| at.0);
    let is_not_extended = terms.is_some_and(|terms| terms.extension_refused);
    let idle_stops = |is_dry_run| {
        let chosen = covers.iter().filter(move |cover| cover.policy.spec.dry_run == is_dry_run);
        chosen.filter_map(|cover| Some((cover, idle::stop(cover, &timing)?)))
    };

    let idle = idle_stops(false).map(|(_, stop)| stop.at).min();
    let stops = [
        (stop_at, StopCause::StopAt),
        (stop, StopCause::Schedule),
        (deadline, limited_by.unwrap_or(StopCause::TimeLimit)),
        (interruption, StopCause::Interruption),
        (reserved_until, StopCause::Reservation),
        (idle, StopCause::Idle),
        (project_end.filter(|&at| at > now), StopCause::ProjectEnd),
    ];
    let acts = |cause: StopCause| timing.stopped_by.is_none() && (cause.is_policy() || !site.spec.paused);
    let next = stops.into_iter().filter(|(_, cause)| acts(*cause)).filter_map(|(at, cause)| Some((at?, cause))).min();

    let dry_deadline =
        timing.clocks.dry_run_limit.as_ref().map(|limit| (limit.policy.clone().unwrap_or_default(), limit.deadline.0));
    let mut notes = Vec::from_iter(dry_deadline.clone().map(|(policy, at)| Detail::WouldStop {
        policy,
        at,
        cause: StopCause::MaxRunTime,
        is_due: at <= now,
    }));
    notes.extend(idle_stops(true).filter(|(_, stop)| stop.is_due).map(|(cover, stop)| Detail::WouldStop {
        policy: cover.policy.name_any(),
        at: stored(stop.at).0,
        cause: StopCause::Idle,
        is_due: true,
    }));
    let hold = timing.clocks.hold.clone().filter(|hold| Some(hold.by) == timing.stopped_by);
    notes.extend(hold.map(|Hold { by, policy }| Detail::StoppedBy { cause: by, policy }));
    notes.extend((timing.stopped_by == Some(StopCause::Interruption)).then_some(Detail::Interrupted));
    notes.extend(
        deadline.filter(|_| is_not_extended && timing.stopped_by.is_none()).map(|at| Detail::NotExtended { at }),
    );

    let warn_at = |(at, cause)| if cause == StopCause::Interruption { now } else { later(at, -WARNING) };
    let warning = next.filter(|_| timing.start_time.is_some()).map(warn_at);
    (timing.next_stop_time, timing.next_stop_by) = next.map(|(at, cause)| (stored(at), cause)).unzip();
    let awaits_schedule = timing.clocks.hold.as_ref().is_some_and(|hold| hold.by.ends_on_schedule());
    timing.next_start_time = start.filter(|_| awaits_schedule && !site.spec.paused).map(stored);
    if warning.is_some_and(|at| at <= now) {
        timing.clocks.warned_of.clone_from(&timing.next_stop_time);
        notes.extend(next.map(|(at, cause)| Detail::StopsSoon { at: stored(at).0, cause }));
    }
    let of_end = Warnings::of(project_end, now);
    notes.extend(of_end.due.and(project_end).map(|at| Detail::ProjectEnds { at }));
    let times = [
        start,
        stop,
        stop_at,
        deadline,
        interruption,
        reserved_until,
        start_by,
        warning,
        of_end.next,
        dry_deadline.map(|(_, at)| at),
    ];
    Forecast { timing, notes, revisit: times.into_iter().flatten().filter(|&at| at > now).min() }
}
