//! A reservation's periods, as points in time.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;

use super::policy::Calendar;
use crate::core::api::{Fault, GspReservation, Period, ReservedPeriod};

/// Later ones come into view as these pass.
const MOST_PERIODS: usize = 32;
const RELEASE_SECONDS: i64 = 30 * 60;

/// The one that is under way, and the next.
pub fn periods(reservation: &GspReservation, now: Timestamp) -> Result<Vec<ReservedPeriod>, Fault> {
    let (spec, read) = (&reservation.spec, |time: &Option<String>| time.as_ref()?.parse::<Timestamp>().ok());
    let (first, last) = (read(&spec.from).unwrap_or_default(), read(&spec.until).unwrap_or(Timestamp::MAX));
    let times: Vec<_> = match spec.schedule.as_ref().map(|schedule| Calendar::of(schedule, now)).transpose()? {
        None => vec![(first, last)],
        Some(calendar) => {
            let (since, whole) = (now.max(first), |start| Some((start, calendar.next_stop(start)?)));
            let begun = calendar.latest(since).filter(|firing| !firing.stops).map(|firing| firing.at);
            let present = begun.or_else(|| calendar.next_start(since)).and_then(whole);
            std::iter::successors(present, |&(_, stop)| whole(calendar.next_start(stop)?)).take(MOST_PERIODS).collect()
        }
    };
    let patience = spec.release_after.as_ref().map_or(RELEASE_SECONDS, Period::seconds);
    let period = |(start, stop): (Timestamp, Timestamp)| {
        let [from, until] = [start.max(first), stop.min(last)].map(Timestamp::as_second);
        let time = |second| Timestamp::from_second(second).ok().map(Time);
        Some(ReservedPeriod {
            name: reservation.name_any(),
            project: spec.project.clone(),
            gpus: spec.gpus.into(),
            from: time(from)?,
            release_time: time(until.min(from + patience))?,
            until: time(until).filter(|_| until > from.max(now.as_second()))?,
            lacking: 0,
        })
    };
    Ok(times.into_iter().filter_map(period).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn periods_follow_daylight_saving_within_their_bounds() {
        let schedule = json!({"start": "0 13 * * 2", "stop": "0 16 * * 2", "timeZone": "Europe/Stockholm"});
        let spec = json!({"project": "a", "pool": "p", "gpus": 1, "schedule": schedule, "from": "2027-03-16T13:00:00Z", "until": "2027-03-30T12:00:00Z"});
        let reservation = GspReservation::new("r", serde_json::from_value(spec).unwrap());
        let at = |now: &str| {
            let shown = |it: ReservedPeriod| {
                [it.from, it.release_time, it.until].map(|at| at.0.strftime("%d %R").to_string()).join(", ")
            };
            periods(&reservation, now.parse().unwrap()).unwrap().into_iter().map(shown).collect::<Vec<_>>()
        };
        let all = ["16 13:00, 16 13:30, 16 15:00", "23 12:00, 23 12:30, 23 15:00", "30 11:00, 30 11:30, 30 12:00"];
        assert_eq!(at("2027-01-01T00:00:00Z"), all);
        assert_eq!(at("2027-03-23T14:59:59Z"), all[1..]);
        assert_eq!(at("2027-03-23T15:00:00Z"), all[2..]);
        assert!(at("2027-03-30T12:00:00Z").is_empty());
    }
}
