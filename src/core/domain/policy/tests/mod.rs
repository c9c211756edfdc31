use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{idle::Quiet, *};
use crate::core::api::{GspPolicy, Json, Site, SiteStatus, StopCause, Timing, names};
use crate::core::domain::Intent;

mod idleness;
mod schedules;

/// As in `11T09:00`, a day of January 2027 in UTC. The 11th is a Monday.
fn at(time: &str) -> Timestamp {
    format!("2027-01-{time}Z").parse().unwrap()
}

fn policy(name: &str, spec: &Json) -> Arc<GspPolicy> {
    Arc::new(GspPolicy::new(name, serde_json::from_value(spec.clone()).unwrap()))
}

/// A Site and an operator for it, whose pods come and go at once unless they are stuck.
struct Life {
    site: Site,
    covers: Vec<Cover>,
    pods_are_stuck: bool,
    notes: String,
    revisit: Option<Timestamp>,
}

impl Life {
    fn of(mut spec: Json) -> Self {
        spec["templateRef"]["name"] = "notebook".into();
        let site = serde_json::from_str(&json!({"metadata": {"name": "a"}, "spec": spec}).to_string()).unwrap();
        Self { site, covers: Vec::new(), pods_are_stuck: false, notes: String::new(), revisit: None }
    }

    fn under(&mut self, specs: &[Json]) {
        let cover = |(index, spec)| Cover { policy: policy(&format!("p{index}"), spec), quiet: None };
        self.covers = specs.iter().enumerate().map(cover).collect();
    }

    fn press_start(&mut self, time: &str) {
        self.site.metadata.annotations = Some([(names::START_REQUESTED_AT.into(), at(time).to_string())].into());
    }

    fn reconcile(&mut self, now: Timestamp) -> Intent {
        let Advanced { timing, intent, .. } = advance(&self.site, self.site.timing().clone(), &self.covers, now);
        let is_running = match intent {
            Intent::Run => Some(true),
            Intent::Stop if !self.pods_are_stuck => Some(false),
            _ => None,
        };
        let Forecast { timing, notes, revisit } = forecast(&self.site, timing, is_running, &self.covers, None, now);
        (self.notes, self.revisit) = (notes.iter().map(ToString::to_string).collect(), revisit);
        self.site.status = Some(SiteStatus { timing, ..SiteStatus::default() });
        intent
    }

    fn stopped_by(&mut self, time: &str) -> Option<StopCause> {
        self.reconcile(at(time));
        self.timing().stopped_by
    }

    fn timing(&self) -> &Timing {
        self.site.timing()
    }

    fn next_stop(&self) -> Option<(Timestamp, StopCause)> {
        self.timing().next_stop_time.as_ref().map(|time| time.0).zip(self.timing().next_stop_by)
    }
}

fn limited(spec: Json, limit: &str) -> Life {
    let mut life = Life::of(spec);
    life.under(&[json!({"maxRunTime": limit})]);
    life
}

#[test]
fn a_run_ends_at_the_strictest_limit_with_a_warning_and_a_start_begins_another() {
    let mut life = Life::of(json!({}));
    life.under(&[json!({"maxRunTime": "10h"}), json!({"maxRunTime": "7h60m"}), json!({})]);
    assert_eq!(life.stopped_by("11T09:00"), None);
    assert_eq!((life.next_stop(), life.revisit), (Some((at("11T17:00"), StopCause::MaxRunTime)), Some(at("11T16:45"))));
    life.press_start("11T16:00");
    assert_eq!((life.stopped_by("11T16:44:59"), &life.timing().clocks.warned_of), (None, &None));
    assert_eq!((life.stopped_by("11T16:45"), life.revisit), (None, Some(at("11T17:00"))));
    assert_eq!(life.timing().clocks.warned_of, life.timing().next_stop_time);
    assert_eq!((life.stopped_by("11T17:00"), life.next_stop()), (Some(StopCause::MaxRunTime), None));
    assert!(life.notes.contains("by the limit on its run time, under GspPolicy/p1"), "{}", life.notes);
    assert_eq!(life.stopped_by("12T09:00"), Some(StopCause::MaxRunTime));
    life.press_start("12T10:00");
    assert_eq!((life.stopped_by("12T10:00"), life.next_stop()), (None, Some((at("12T18:00"), StopCause::MaxRunTime))));
}

#[test]
fn pausing_defers_every_stop_but_a_policys() {
    let spec = json!({"stopAt": at("11T10:00").to_string(), "schedule": {"stop": "0 11 * * *"}});
    let mut life = limited(spec, "8h");
    life.reconcile(at("11T09:00"));
    assert_eq!(life.next_stop(), Some((at("11T10:00"), StopCause::StopAt)));
    life.site.spec.paused = true;
    assert_eq!(
        (life.reconcile(at("11T12:00")), life.next_stop()),
        (Intent::Leave, Some((at("11T17:00"), StopCause::MaxRunTime)))
    );
    for time in ["11T17:00", "11T18:00"] {
        assert_eq!((life.reconcile(at(time)), life.timing().stopped_by), (Intent::Stop, Some(StopCause::MaxRunTime)));
    }
}

#[test]
fn the_clock_runs_on_until_the_pods_have_been_let_go() {
    let mut life = limited(json!({}), "1h");
    life.reconcile(at("11T09:00"));
    life.pods_are_stuck = true;
    life.site.spec.state = crate::core::api::State::Stopped;
    assert_eq!(life.stopped_by("11T09:58"), Some(StopCause::Request));
    life.site.spec.state = crate::core::api::State::Running;
    assert_eq!((life.stopped_by("11T09:59"), life.stopped_by("11T10:00")), (None, Some(StopCause::MaxRunTime)));
    life.press_start("11T10:00:01");
    assert_eq!(life.stopped_by("11T10:00:02"), Some(StopCause::MaxRunTime));
    life.pods_are_stuck = false;
    assert_eq!((life.stopped_by("11T10:00:03"), life.stopped_by("11T10:00:04")), (Some(StopCause::MaxRunTime), None));
    assert_eq!(life.next_stop(), Some((at("11T11:00:04"), StopCause::MaxRunTime)));
}

#[test]
fn a_new_or_changed_limit_stops_nothing_at_once() {
    let mut life = Life::of(json!({}));
    life.reconcile(at("01T00:00"));
    for (time, limit, deadline) in [
        ("11T09:00", "8h", "11T17:00"),
        ("11T12:00", "1h", "11T13:00"),
        ("11T12:50", "30m", "11T13:00"),
        ("11T12:55", "2h", "11T13:00"),
        ("11T12:56", "12h", "11T21:00"),
    ] {
        life.under(&[json!({"maxRunTime": limit})]);
        assert_eq!(
            (life.stopped_by(time), life.next_stop()),
            (None, Some((at(deadline), StopCause::MaxRunTime))),
            "{limit}"
        );
    }
    life.under(&[]);
    assert_eq!((life.stopped_by("12T00:00"), life.next_stop()), (None, None));
}

#[test]
fn a_dry_run_only_says_what_it_would_do_and_its_clock_is_its_own() {
    let mut life = Life::of(json!({}));
    life.under(&[json!({"maxRunTime": "1h", "dryRun": true})]);
    assert_eq!((life.stopped_by("11T09:00"), life.next_stop(), life.revisit), (None, None, Some(at("11T10:00"))));
    assert_eq!(life.stopped_by("11T12:00"), None);
    assert!(life.notes.contains("would have stopped it at 2027-01-11T10:00:00Z"), "{}", life.notes);
    life.under(&[json!({"maxRunTime": "1h"})]);
    assert_eq!((life.stopped_by("11T12:00"), life.next_stop()), (None, Some((at("11T13:00"), StopCause::MaxRunTime))));
}

#[test]
fn a_policy_covers_by_labels_and_template_and_names_what_it_cannot_use() {
    let labels = [("course".to_owned(), "cs101".to_owned())].into();
    let term = |operator| json!({"namespaceSelector": {"matchExpressions": [{"key": "course", "operator": operator}]}});
    for (spec, is_covered, faults) in [
        (json!({}), true, 0),
        (json!({"templates": ["training"]}), false, 0),
        (json!({"templates": ["notebook"], "namespaceSelector": {"matchLabels": {"course": "cs101"}}}), true, 0),
        (term("DoesNotExist"), false, 0),
        (term("Like"), false, 1),
        (json!({"perOwner": {"hard": {"nvidia.com/gpu": 1, "requests.storage": "1Gi", "cpu": 1}}}), true, 2),
    ] {
        let policy = policy("p", &spec);
        assert_eq!((covers(&policy, &labels, "notebook"), faults_of(&policy).len()), (is_covered, faults), "{spec}");
    }
}
