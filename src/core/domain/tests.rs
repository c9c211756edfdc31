use k8s_openapi::jiff::Timestamp;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use super::{
    rollout::Rollouts,
    versions::{Fallback, check_newer, fall_back},
    *,
};
use crate::core::api::{Condition, Fault, GspTemplate, Health, Json, Mask, ObjectId, Phase, Reason, Site, SiteStatus};
use crate::core::kinds::Rules;

fn noon() -> Timestamp {
    "2027-01-11T12:00:00Z".parse().unwrap()
}

fn site(name: &str, mut spec: Json, status: &Json) -> Site {
    spec["templateRef"]["name"] = "web".into();
    let metadata = json!({"name": name, "namespace": "team", "generation": 1});
    serde_json::from_str(&json!({"metadata": metadata, "spec": spec, "status": status}).to_string()).unwrap()
}

fn template(mut spec: Json) -> GspTemplate {
    spec["files"] = json!({});
    serde_json::from_value(json!({"metadata": {"name": "web"}, "spec": spec})).unwrap()
}

/// The next status of a Site that has one object, of this kind and health.
fn status_after(outcome: &Outcome, kind: (&str, &str), health: Health, mut before: Json) -> SiteStatus {
    before["resources"] = json!([{"apiVersion": kind.0, "kind": kind.1, "name": "a", "health": health}]);
    let observed = Observation::new(health, &ObjectId::new(kind.0, kind.1, "a"), "it says hunter2");
    let observations = Vec::from_iter((!matches!(health, Health::Healthy | Health::Completed)).then_some(observed));
    let mut mask = Mask::default();
    mask.hide(&"hunter2".into());
    next_status(
        &WorkingStatus::of(&site("a", json!({}), &before)),
        outcome,
        &observations,
        &Rules::default(),
        &mask,
        noon(),
    )
}

const DEPLOYMENT: (&str, &str) = ("apps/v1", "Deployment");

fn applied() -> Outcome {
    Outcome::Applied(Postponed::default())
}

#[test]
fn deleting_beats_pausing_and_pausing_beats_stopping() {
    for (spec, expected) in [
        (json!({}), Intent::Run),
        (json!({"stopAt": "2027-01-11T12:00:01Z"}), Intent::Run),
        (json!({"stopAt": "2027-01-11T11:59:59Z"}), Intent::Stop),
        (json!({"state": "Stopped"}), Intent::Stop),
        (json!({"state": "Stopped", "paused": true}), Intent::Leave),
    ] {
        let mut site = site("a", spec, &Json::Null);
        assert_eq!(intent(&site, noon()), expected, "{:?}", site.spec);
        site.metadata.deletion_timestamp = Some(k8s_openapi::apimachinery::pkg::apis::meta::v1::Time(noon()));
        assert_eq!(intent(&site, noon()), Intent::Delete);
    }
}

#[test]
fn each_outcome_has_its_reason_and_phase() {
    let (job, claim) = (("batch/v1", "Job"), ("v1", "PersistentVolumeClaim"));
    let (waiting, failed) = (|until| Wait::new(until, "soon").into(), |reason| Fault::new(reason, "no").into());
    let stopping = Outcome::Stopping(vec![ObjectId::new("apps/v1", "Deployment", "a")]);
    for (outcome, kind, health, reason, phase) in [
        (applied(), DEPLOYMENT, Health::Healthy, "Ready", Phase::Ready),
        (applied(), DEPLOYMENT, Health::Progressing, "Progressing", Phase::Initializing),
        (applied(), DEPLOYMENT, Health::Unhealthy, "Unhealthy", Phase::Error),
        (applied(), job, Health::Completed, "Completed", Phase::Completed),
        (applied(), claim, Health::Pending, "Ready", Phase::Ready),
        (stopping, DEPLOYMENT, Health::Healthy, "Progressing", Phase::Initializing),
        (Outcome::Stopping(Vec::new()), job, Health::Unhealthy, "Stopped", Phase::Stopped),
        (Outcome::Paused, DEPLOYMENT, Health::Unhealthy, "Unhealthy", Phase::Error),
        (waiting(Until::Granted), DEPLOYMENT, Health::Missing, "QuotaExceeded", Phase::Queueing),
        (waiting(Until::LookupEnds), DEPLOYMENT, Health::Missing, "Progressing", Phase::Initializing),
        (failed(Reason::TemplateNotFound), DEPLOYMENT, Health::Healthy, "TemplateNotFound", Phase::Initializing),
        (failed(Reason::InvalidParameters), DEPLOYMENT, Health::Healthy, "InvalidParameters", Phase::Error),
    ] {
        let status = status_after(&outcome, kind, health, json!({}));
        assert_eq!((&*status.conditions[0].reason, status.phase), (reason, Some(phase)), "{outcome:?} {health:?}");
    }
}

#[test]
fn an_objects_cause_is_the_conditions_line_about_it() {
    let status = status_after(&applied(), DEPLOYMENT, Health::Progressing, json!({}));
    assert_eq!(status.conditions[0].message, "Deployment/a: it says [hidden]");
    assert_eq!(status.resources[0].cause.as_deref(), Some("it says [hidden]"));
}

#[test]
fn a_moved_site_holds_the_rollout_only_while_the_version_may_be_at_fault() {
    for (outcome, health, holds) in [
        (applied(), Health::Progressing, true),
        (applied(), Health::Unhealthy, true),
        (applied(), Health::Healthy, false),
        (Fault::new(Reason::ReferenceNotFound, "no Secret").into(), Health::Unhealthy, false),
        (Wait::new(Until::Granted, "full").into(), Health::Healthy, false),
    ] {
        let status = status_after(&outcome, DEPLOYMENT, health, json!({"movedAtGeneration": 1}));
        assert_eq!(status.moved_at_generation.is_some(), holds, "{outcome:?} {health:?}");
    }
}

fn outcomes() -> impl Strategy<Value = Outcome> {
    use Reason::*;
    use Until::*;
    let reasons =
        vec![TemplateNotFound, TemplateNotAllowed, InvalidParameters, SourceUnavailable, Conflict, ApplyFailed];
    prop_oneof![
        select(vec![applied(), Outcome::Stopping(Vec::new()), Outcome::Paused, Outcome::Deleting]),
        select(vec![Granted, PortIsFreed, CloudHasRoom, LookupEnds, WatchDelivers, NextPoll])
            .prop_map(|until| Wait::new(until, "for hunter2").into()),
        (select(reasons), any::<bool>()).prop_map(|(reason, is_transient)| {
            if is_transient { Fault::transient(reason, "hunter2") } else { Fault::new(reason, "hunter2") }.into()
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn one_condition_holds_nothing_hidden_shows_and_a_repeat_changes_nothing(
        history in prop::collection::vec((outcomes(), select(vec![Health::Healthy, Health::Progressing, Health::Unhealthy])), 1..5),
        stopped in any::<bool>(),
    ) {
        let mut before = json!({"stopped": stopped, "templateVersion": "1"});
        for (outcome, health) in history {
            let status = status_after(&outcome, DEPLOYMENT, health, before);
            let holds = ["Ready", "Reconciling", "Stalled"].map(|type_| Condition::holds(&status.conditions, type_));
            prop_assert_eq!(holds.iter().filter(|&&holds| holds).count(), 1);
            prop_assert_eq!(holds[2], status.phase == Some(Phase::Error));
            prop_assert!(outcome.waits_until().is_none() || holds[1], "a wait is never a failure");
            before = json!(status);
            prop_assert!(!before.to_string().contains("hunter2"));
            prop_assert_eq!(status_after(&outcome, DEPLOYMENT, health, before.clone()), status);
        }
    }
}

#[test]
fn a_problem_is_told_before_a_wait() {
    let (lookup, problem) = (Wait::new(Until::LookupEnds, "a"), Fault::new(Reason::InvalidParameters, "b"));
    assert_eq!(Blocked::any(vec![lookup.clone().into(), problem.clone().into()]), Err(problem.into()));
    assert_eq!(Blocked::any(vec![lookup.clone().into()]), Err(lookup.into()));
    assert_eq!(Blocked::any(Vec::new()), Ok(()));
}

#[test]
fn a_starting_site_waits_for_a_newer_versions_answer_and_a_running_one_carries_on() {
    let waits = |until| Blocked::from(Wait::new(until, "why"));
    for (blocked, when_running, when_starting) in [
        (waits(Until::LookupEnds), "Stay", "Wait"),
        (waits(Until::WatchDelivers), "Stay", "Wait"),
        (waits(Until::Scheduled), "Stay", "Wait"),
        (waits(Until::Retry), "Wait", "Wait"),
        (waits(Until::Granted), "QuotaExceeded", "QuotaExceeded"),
        (Fault::new(Reason::TemplateNotReady, "why").into(), "Stay", "Stay"),
        (Fault::new(Reason::RenderFailed, "why").into(), "RenderFailed", "RenderFailed"),
    ] {
        let decision = |is_starting| match fall_back("2", &blocked, is_starting, &Mask::default()) {
            Fallback::HoldBack { held, .. } => held.reason,
            other => format!("{other:?}"),
        };
        assert_eq!([decision(false), decision(true)], [when_running, when_starting], "{blocked:?}");
    }
}

#[test]
fn changed_files_need_a_version_that_is_newer_and_unused() {
    for (version, current, kept, is_accepted) in [
        ("1.10", Some("1.9"), &["1.9"][..], true),
        ("1.9", Some("1.9"), &["1.9"], false),
        ("1.8", Some("1.9"), &["1.9"], false),
        ("2", Some("1"), &["1", "2"], false),
        ("1", None, &["2"], true),
        ("1", Some("2"), &[], true),
    ] {
        assert_eq!(check_newer(version, current, kept).is_ok(), is_accepted, "{version} after {current:?}");
    }
}

#[test]
fn a_selector_admits_only_matching_namespaces_and_a_bad_one_admits_none() {
    let labels = [("course".to_owned(), "cs101".to_owned())].into();
    for (selector, is_allowed) in [
        (Json::Null, true),
        (json!({"matchLabels": {"course": "cs101"}}), true),
        (json!({"matchLabels": {"course": "art"}}), false),
        (json!({"matchExpressions": [{"key": "course", "operator": "Near"}]}), false),
    ] {
        assert_eq!(check_namespace(&template(json!({"namespaceSelector": selector})), &labels).is_ok(), is_allowed);
    }
}

#[test]
fn a_rollout_opens_its_next_batch_only_when_the_last_is_well() {
    let on = |name: &str, version: &str, health| {
        let before = json!({"templateVersion": version, "movedAtGeneration": (version == "2").then_some(1)});
        std::sync::Arc::new(site(name, json!({}), &json!(status_after(&applied(), DEPLOYMENT, health, before))))
    };
    let (rollouts, template) = (Rollouts::default(), template(json!({"rollout": {"maxUnavailable": 1}})));
    let second = on("b", "1", Health::Healthy);
    for (first, opened, waits_for) in [
        (on("a", "1", Health::Healthy), "team/a", None),
        (on("a", "2", Health::Unhealthy), "", Some("team/a")),
        (on("a", "2", Health::Healthy), "team/b", None),
    ] {
        let (batch, status) =
            rollouts.advance(&template, "2", &["1", "2"], &[first, second.clone()], &Rules::default(), noon());
        assert_eq!(batch.iter().map(ToString::to_string).collect::<String>(), opened);
        assert_eq!(status.as_ref().map(|status| &*status.waiting_for), waits_for);
        assert_eq!(rollouts.may_move(&second, &template, "2", false), opened == "team/b");
    }
}

#[test]
fn a_new_version_waits_for_running_work_and_never_repeats_a_training() {
    use work::{Awaits::*, Work, awaits};

    use crate::core::api::Strategy;
    let (training, app) = (&["batch/v1 Job"][..], &["batch/v1 Job", "apps/v1 Deployment"][..]);
    let (running, stuck) = ((Health::Progressing, true), (Health::Progressing, false));
    let (done, suspended) = ((Health::Completed, false), (Health::Healthy, false));
    for (kinds, status, (health, has_running_pod), strategy, expected) in [
        (training, json!({}), running, Strategy::Progressive, Some(Restart)),
        (training, json!({}), done, Strategy::Progressive, Some(Restart)),
        (training, json!({"stopped": true}), suspended, Strategy::Progressive, Some(Restart)),
        (training, json!({"stopped": true}), suspended, Strategy::OnRestart, None),
        (training, json!({"stopped": true}), done, Strategy::OnRestart, Some(Restart)),
        (app, json!({}), running, Strategy::Progressive, Some(EndOfWork)),
        (app, json!({}), stuck, Strategy::Progressive, Some(EndOfWork)),
        (app, json!({"movedAtGeneration": 1}), stuck, Strategy::Progressive, None),
        (app, json!({"movedAtGeneration": 1}), running, Strategy::Progressive, Some(EndOfWork)),
        (app, json!({}), done, Strategy::Progressive, None),
        (app, json!({}), done, Strategy::OnRestart, Some(Restart)),
    ] {
        let entry = |(version, kind)| json!({"apiVersion": version, "kind": kind, "name": "a", "health": health});
        let mut status = status;
        status["resources"] = kinds.iter().filter_map(|kind| kind.split_once(' ')).map(entry).collect();
        let site = site("a", json!({}), &status);
        let work = [Work { health, has_running_pod }];
        let found = awaits(
            &site,
            site.status.as_ref().unwrap(),
            &work,
            &Rules::default(),
            strategy,
            strategy == Strategy::OnRestart,
            false,
        );
        assert_eq!(found, expected, "{status} {work:?} {strategy:?}");
    }
}

#[test]
fn a_restart_request_acts_only_if_it_is_later_than_the_last() {
    let (nine, ten) = ("2027-01-11T09:00:00Z", "2027-01-11T18:00:00+08:00");
    for (requested, handled, at, is_new) in [
        (None, None, None, false),
        (Some(nine), None, Some(nine), true),
        (Some(ten), Some(nine), Some(ten), true),
        (Some(nine), Some(ten), Some(ten), false),
        (Some("2027-01-11T10:00:00Z"), Some(ten), Some(ten), false),
        (None, Some(nine), Some(nine), false),
        (Some("soon"), None, None, false),
    ] {
        assert_eq!(work::restart(requested, handled), work::Restart { at: at.map(str::to_owned), is_new });
    }
}

#[test]
fn the_deadline_for_progress_starts_again_when_the_counts_change() {
    let later = |minutes| noon() + std::time::Duration::from_mins(minutes);
    let first = deadline::track(None, Some("1/0/0".into()), noon());
    for (counts, minutes, left) in [("1/0/0", 9, Some(1)), ("1/0/0", 10, None), ("1/1/0", 10, Some(10))] {
        let progress = deadline::track(first.clone(), Some(counts.into()), later(minutes)).unwrap();
        assert_eq!(deadline::time_left(&progress, later(minutes)).map(|left| left.as_secs() / 60), left);
    }
}
