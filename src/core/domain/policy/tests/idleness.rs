use super::{
    super::idle::{PodUse, Reading, Signal, extend, read},
    *,
};
use crate::core::api::Quantity;

fn pod(cores: &str, measured: &str, gpus_held: usize, gpu_percents: &[f64]) -> PodUse {
    PodUse {
        is_stuck: false,
        cpu: Quantity::parse(cores).map(|cores| (cores, at(measured))),
        gpus_held,
        gpu_percents: gpu_percents.into(),
    }
}

#[test]
fn a_site_is_quiet_only_if_every_signal_is_known_and_below_its_mark() {
    let (now, fresh) = ("11T12:00", "11T11:59:30");
    let (quiet, unknown) = (Reading::Quiet(at(fresh)), |signal| Reading::Unknown(vec![signal]));
    for (pods, with_gpu_mark, without) in [
        (vec![pod("49m", fresh, 0, &[])], quiet.clone(), quiet.clone()),
        (vec![pod("25m", fresh, 0, &[]), pod("25m", now, 0, &[])], Reading::Busy, Reading::Busy),
        (vec![pod("1m", fresh, 2, &[0.0, 4.9])], quiet.clone(), quiet.clone()),
        (vec![pod("1m", fresh, 2, &[0.0, 5.0])], Reading::Busy, quiet.clone()),
        (vec![pod("1m", fresh, 2, &[0.0])], unknown(Signal::Gpu), quiet.clone()),
        (vec![pod("1m", fresh, 1, &[f64::NAN])], unknown(Signal::Gpu), quiet.clone()),
        (vec![pod("1m", fresh, 0, &[]), pod("", fresh, 0, &[])], unknown(Signal::Cpu), unknown(Signal::Cpu)),
        (vec![pod("1m", "11T11:57", 0, &[])], unknown(Signal::Cpu), unknown(Signal::Cpu)),
        (vec![], unknown(Signal::Cpu), unknown(Signal::Cpu)),
    ] {
        let marks = [json!({"after": "1h", "gpuPercent": 5}), json!({"after": "1h"})];
        let readings = marks.map(|marks| read(&serde_json::from_value(marks).unwrap(), &pods, at(now)));
        assert_eq!(readings, [with_gpu_mark, without], "{pods:?}");
    }
}

#[test]
fn doubt_or_a_gap_in_the_readings_starts_the_stretch_afresh() {
    let before = Some(Quiet { since: at("11T09:00"), until: at("11T09:59") });
    let since = |reading, now| extend(before, &reading, None, at(now)).map(|quiet| quiet.since);
    assert_eq!(since(Reading::Quiet(at("11T10:00")), "11T10:00"), Some(at("11T09:00")));
    assert_eq!(since(Reading::Quiet(at("11T10:30")), "11T10:30"), Some(at("11T10:30")));
    assert_eq!([since(Reading::Busy, "11T10:00"), since(Reading::Unknown(vec![]), "11T10:00")], [None, None]);
}

#[test]
fn an_idle_stop_is_announced_needs_a_reading_and_yields_to_a_press() {
    let mut life = Life::of(json!({}));
    life.under(&[json!({"idle": {"after": "1h"}})]);
    life.reconcile(at("11T08:00"));
    let quiet_until = |life: &mut Life, until, now| {
        life.covers[0].quiet = Some(Quiet { since: at("11T09:00"), until: at(until) });
        (life.stopped_by(now), life.next_stop().map(|(time, _)| time))
    };
    assert_eq!(quiet_until(&mut life, "11T09:29", "11T09:29"), (None, None));
    assert_eq!(quiet_until(&mut life, "11T09:30", "11T09:30"), (None, Some(at("11T10:00"))));
    assert_eq!(quiet_until(&mut life, "11T09:59:59", "11T10:01"), (None, Some(at("11T10:00"))));
    life.press_start("11T10:01");
    assert_eq!(quiet_until(&mut life, "11T10:01", "11T10:01"), (None, None));
    life.site.spec.paused = true;
    assert_eq!(quiet_until(&mut life, "11T11:01", "11T11:01"), (Some(StopCause::Idle), None));

    // What was measured before the stop does not count against the next run.
    (life.site.spec.paused, life.pods_are_stuck) = (false, true);
    life.press_start("11T11:02");
    assert_eq!(quiet_until(&mut life, "11T11:02", "11T11:02"), (None, None));

    life.under(&[json!({"idle": {"after": "1h"}, "dryRun": true})]);
    assert_eq!(quiet_until(&mut life, "11T13:00", "11T13:00"), (None, None));
    assert!(life.notes.contains("would have stopped it at 2027-01-11T12:02:00Z for being idle"), "{}", life.notes);
}
