//! A Site's schedule, as points in time.

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{ZonedDateTime, tz::TimeZone};
use k8s_openapi::jiff::Timestamp;

use crate::core::api::{Detail, Fault, Reason, Schedule};

pub struct Calendar {
    start: Option<Cron>,
    stop: Option<Cron>,
    zone: TimeZone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Firing {
    pub at: Timestamp,
    pub stops: bool,
}

fn invalid(field: &'static str, given: &str, why: String) -> Fault {
    Fault::new(Reason::InvalidSchedule, Detail::InvalidSchedule { field: field.into(), given: given.to_owned(), why })
}

impl Calendar {
    pub fn of(schedule: &Schedule, now: Timestamp) -> Result<Self, Fault> {
        let name = schedule.time_zone.as_deref().unwrap_or("UTC");
        let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
        let zone =
            zone.ok_or_else(|| invalid("timeZone", name, "is not a time zone; name one as in Asia/Taipei".into()))?;
        // A time that the clocks skip comes when they have jumped, and one that they repeat comes once.
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::All)
            .build();
        let empty = Self { start: None, stop: None, zone };
        let read = |field, text: &String| match parser.parse(text) {
            Ok(cron) if empty.after(Some(&cron), now).is_some() => Ok(cron),
            Ok(_) => Err(invalid(field, text, "names a day that never comes".into())),
            Err(error) => {
                Err(invalid(field, text, format!("is not five fields of cron, as in \"0 9 * * 1-5\": {error}")))
            }
        };
        let start = schedule.start.as_ref().map(|text| read("start", text)).transpose()?;
        let stop = schedule.stop.as_ref().map(|text| read("stop", text)).transpose()?;
        Ok(Self { start, stop, ..empty })
    }

    /// Whether it says of every moment that the Site should run then, or should not.
    pub fn has_hours(&self) -> bool {
        self.start.is_some() && self.stop.is_some()
    }

    pub fn next_start(&self, now: Timestamp) -> Option<Timestamp> {
        self.after(self.start.as_ref(), now)
    }

    pub fn next_stop(&self, now: Timestamp) -> Option<Timestamp> {
        self.after(self.stop.as_ref(), now)
    }

    /// The last up to `now`. Of a start and a stop at one time, that is the stop.
    pub fn latest(&self, now: Timestamp) -> Option<Firing> {
        let last = |cron: &Option<Cron>, stops| {
            let at = cron.as_ref()?.find_previous_occurrence(&self.local(now)?, true).ok()?;
            Some(Firing { at: instant(&at)?, stops })
        };
        last(&self.start, false).into_iter().chain(last(&self.stop, true)).max_by_key(|it| (it.at, it.stops))
    }

    fn after(&self, cron: Option<&Cron>, now: Timestamp) -> Option<Timestamp> {
        instant(&cron?.find_next_occurrence(&self.local(now)?, false).ok()?)
    }

    /// croner and Kubernetes' types use different versions of jiff.
    fn local(&self, time: Timestamp) -> Option<ZonedDateTime> {
        Some(jiff::Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone()))
    }
}

fn instant(time: &ZonedDateTime) -> Option<Timestamp> {
    Timestamp::from_second(time.timestamp().as_second()).ok()
}
