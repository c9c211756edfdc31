use proptest::{prelude::*, test_runner::RngSeed};

use super::{super::calendar::Calendar, *};
use crate::core::api::State;

const HELD: Option<StopCause> = Some(StopCause::Schedule);

fn class() -> Json {
    json!({"schedule": {"start": "0 9 * * 1-5", "stop": "0 18 * * 1-5"}})
}

fn calendar(schedule: &Json) -> Result<Calendar, String> {
    Calendar::of(&serde_json::from_value(schedule.clone()).unwrap(), at("01T00:00")).map_err(|fault| fault.to_string())
}

#[test]
fn hours_hold_from_the_first_and_a_start_lasts_until_the_next_stop() {
    let mut life = Life::of(class());
    assert_eq!((life.stopped_by("10T12:00"), life.revisit), (HELD, Some(at("11T09:00"))));
    assert_eq!(life.timing().next_start_time.as_ref().map(|time| time.0), Some(at("11T09:00")));
    assert_eq!((life.stopped_by("11T09:00:03"), life.next_stop()), (None, Some((at("11T18:00"), StopCause::Schedule))));
    let clocks = &life.timing().clocks;
    assert_eq!((clocks.woken_at.as_ref().map(|time| time.0), clocks.woken_by_schedule), (Some(at("11T09:00")), true));
    assert_eq!(life.stopped_by("11T18:00"), HELD);
    life.press_start("11T20:00");
    assert_eq!((life.stopped_by("11T20:00"), life.timing().clocks.woken_by_schedule), (None, false));
    assert_eq!((life.stopped_by("12T09:00"), life.stopped_by("12T18:00")), (None, HELD));
    life.press_start("11T19:00");
    assert_eq!(life.stopped_by("12T19:00"), HELD, "an earlier request does not act");
    life.site.spec.schedule = None;
    assert_eq!(life.stopped_by("12T19:01"), None);
}

#[test]
fn a_stop_alone_waits_for_its_time_and_never_starts_the_site() {
    let mut life = Life::of(json!({"schedule": {"stop": "0 18 * * *", "timeZone": "Asia/Taipei"}}));
    assert_eq!((life.stopped_by("11T11:00"), life.stopped_by("12T09:59:59")), (None, None));
    assert_eq!((life.stopped_by("12T10:00"), life.stopped_by("20T01:00")), (HELD, HELD));
}

#[test]
fn state_stopped_beats_a_schedule_and_a_request_and_only_a_person_ends_a_policys_stop() {
    let mut life = limited(class(), "2h");
    life.site.spec.state = State::Stopped;
    life.press_start("11T08:00");
    assert_eq!((life.stopped_by("11T09:00"), life.revisit), (Some(StopCause::Request), None));
    life.site.spec.state = State::Running;
    assert_eq!((life.stopped_by("11T19:00"), life.stopped_by("12T09:00")), (HELD, None));
    assert_eq!([life.stopped_by("12T11:00"), life.stopped_by("12T18:00")], [Some(StopCause::MaxRunTime); 2]);
    assert_eq!((life.stopped_by("13T09:00"), &life.timing().next_start_time), (Some(StopCause::MaxRunTime), &None));
    life.press_start("13T09:05");
    assert_eq!(life.stopped_by("13T09:05"), None);
}

#[test]
fn a_start_each_minute_does_not_undo_a_policys_stop() {
    let mut life = limited(json!({"schedule": {"start": "* * * * *"}}), "1h");
    assert_eq!(life.stopped_by("11T09:00"), None);
    for now in ["11T10:00", "11T10:00:01", "11T10:01", "12T10:00"] {
        assert_eq!(life.stopped_by(now), Some(StopCause::MaxRunTime), "{now}");
    }
}

#[test]
fn after_downtime_only_the_latest_event_counts() {
    for (pressed, back, expected) in [
        (None, "14T10:00", None),
        (None, "14T19:00", HELD),
        (Some("12T20:00"), "12T21:00", None),
        (Some("12T20:00"), "13T21:00", HELD),
    ] {
        let mut life = Life::of(class());
        life.reconcile(at("11T10:00"));
        if let Some(time) = pressed {
            life.press_start(time);
        }
        assert_eq!(life.stopped_by(back), expected, "{pressed:?} {back}");
        let has_run_on = life.timing().start_time.as_ref().map(|time| time.0) == Some(at("11T10:00"));
        assert_eq!(has_run_on, expected.is_none());
    }
    let mut life = limited(json!({"schedule": {"start": "0 9 * * *"}}), "8h");
    life.reconcile(at("11T08:00"));
    assert_eq!([life.stopped_by("11T17:00"), life.stopped_by("11T17:01")], [Some(StopCause::MaxRunTime); 2]);
}

#[test]
fn a_skipped_time_comes_when_the_clocks_have_jumped_and_a_repeated_one_comes_once() {
    let time = |text: &str| text.parse::<Timestamp>().unwrap();
    for (cron, from, expected) in [
        ("30 2 * * *", "2027-03-13T08:00Z", ["2027-03-14T07:00Z", "2027-03-15T06:30Z"]),
        ("30 1 * * *", "2027-11-06T08:00Z", ["2027-11-07T05:30Z", "2027-11-08T06:30Z"]),
        ("30 1,13 * * *", "2027-11-07T05:00Z", ["2027-11-07T05:30Z", "2027-11-07T18:30Z"]),
        ("0 9 * * *", "2027-03-13T00:00Z", ["2027-03-13T14:00Z", "2027-03-14T13:00Z"]),
    ] {
        let calendar = calendar(&json!({"stop": cron, "timeZone": "America/New_York"})).unwrap();
        let [first, second] = expected.map(time);
        assert_eq!(calendar.next_stop(time(from)), Some(first), "{cron}");
        for now in
            (0..).map(|quarters| first + SignedDuration::from_mins(15 * quarters)).take_while(|&now| now < second)
        {
            let found = (calendar.latest(now).map(|firing| firing.at), calendar.next_stop(now));
            assert_eq!(found, (Some(first), Some(second)), "{cron} at {now}");
        }
    }
}

#[test]
fn a_bad_schedule_names_its_field_and_leaves_the_site_as_it_is() {
    for (schedule, words) in [
        (json!({"start": "9am"}), "spec.schedule.start \"9am\" is not five fields"),
        (json!({"stop": "0 0 18 * * *"}), "spec.schedule.stop \"0 0 18 * * *\" is not five fields"),
        (json!({"stop": "0 25 * * *"}), "is not five fields"),
        (json!({"stop": "0 0 30 2 *"}), "names a day that never comes"),
        (json!({"stop": "0 18 * * *", "timeZone": "Taipei"}), "spec.schedule.timeZone \"Taipei\" is not a time zone"),
        (json!({"stop": "0 18 * * *", "timeZone": "Etc/Unknown"}), "is not a time zone"),
    ] {
        let said = calendar(&schedule).err().unwrap_or_default();
        assert!(said.contains(words), "{said}");
        for (now, later, expected) in [("11T10:00", "11T19:00", None), ("11T19:00", "12T10:00", HELD)] {
            let mut life = Life::of(class());
            life.reconcile(at(now));
            life.site.spec.schedule = serde_json::from_value(schedule.clone()).unwrap();
            assert_eq!(life.stopped_by(later), expected);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_expression_panics(cron in "([-0-9*/,LW#?+@é]{1,5} ){4}[-0-9*/,L#é]{1,5}|\\PC{0,12}") {
        Life::of(json!({"schedule": {"start": cron, "stop": "0 18 * * *"}})).reconcile(at("11T10:00"));
    }

    #[test]
    fn nothing_that_a_member_does_carries_a_run_past_its_limit(moves in prop::collection::vec((0..7_u8, 1..50_i64), 1..60)) {
        let (mut life, mut now) = (limited(class(), "1h"), at("11T09:00"));
        life.reconcile(now);
        for (what, minutes) in moves {
            now += SignedDuration::from_mins(minutes);
            let spec = &mut life.site.spec;
            match what {
                0 => spec.paused ^= true,
                1 => spec.state = if spec.state == State::Running { State::Stopped } else { State::Running },
                2 => life.site.metadata.annotations = Some([(names::START_REQUESTED_AT.into(), now.to_string())].into()),
                3 => spec.schedule = serde_json::from_value(json!({"start": format!("*/{minutes} * * * *")})).unwrap(),
                4 => spec.schedule = serde_json::from_value(json!({"start": "never"})).unwrap(),
                5 => life.pods_are_stuck ^= true,
                _ => {}
            }
            let is_over = life.timing().start_time.as_ref().is_some_and(|start| now.duration_since(start.0).as_mins() >= 60);
            let intent = life.reconcile(now);
            prop_assert!(!is_over || intent == Intent::Stop, "{:?}", life.timing());
        }
    }
}

#[test]
fn a_request_to_stop_lasts_until_the_next_scheduled_start_or_a_request_to_start() {
    let mut life = Life::of(json!({"schedule": {"start": "0 9 * * *", "stop": "0 12 * * *"}}));
    let press = |life: &mut Life, key: &str, time| {
        life.site.metadata.annotations.get_or_insert_default().insert(key.into(), at(time).to_string());
    };
    assert_eq!(life.stopped_by("11T09:30"), None);
    press(&mut life, names::STOP_REQUESTED_AT, "11T10:00");
    assert!(life.site.is_stopped(at("11T10:00")));
    assert_eq!(life.stopped_by("11T10:00"), Some(StopCause::Request));
    assert_eq!(life.timing().next_start_time.as_ref().map(|time| time.0), Some(at("12T09:00")));
    assert_eq!((life.stopped_by("11T13:00"), life.stopped_by("12T09:00")), (Some(StopCause::Request), None));

    // Each of these pairs comes while no operator runs.
    press(&mut life, names::STOP_REQUESTED_AT, "12T10:00");
    press(&mut life, names::START_REQUESTED_AT, "12T10:01");
    assert_eq!(life.stopped_by("12T10:02"), None);
    press(&mut life, names::START_REQUESTED_AT, "12T10:03");
    press(&mut life, names::STOP_REQUESTED_AT, "12T10:04");
    assert_eq!(life.stopped_by("12T10:05"), Some(StopCause::Request));
    press(&mut life, names::STOP_REQUESTED_AT, "13T08:59");
    assert_eq!(life.stopped_by("13T09:01"), None);
    press(&mut life, names::STOP_REQUESTED_AT, "14T09:01");
    assert_eq!(life.stopped_by("14T09:02"), Some(StopCause::Request));
}
