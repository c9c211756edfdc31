//! Shows and edits a Site's schedule: as times and weekdays where its cron allows, and else as cron.

use axum::{
    Form,
    extract::Path,
    http::{Method, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde_json::json;

use super::{entries::Entries, layout::Frame};
use crate::core::api::{Schedule, Site, State};
use crate::core::domain::policy::Calendar;
use crate::portal::{
    caller::Name,
    problem::Outcome,
    words::{self, locale::Locale},
};
use crate::service::{Member, check_is_shown};

/// By cron's numbers, from Monday.
const DAYS: [u8; 7] = [1, 2, 3, 4, 5, 6, 0];

#[derive(Debug, PartialEq)]
struct Weekly {
    hour: u8,
    minute: u8,
    days: Vec<u8>,
}

impl Weekly {
    fn of(cron: &str) -> Option<Self> {
        let [minute, hour, "*", "*", days] = cron.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.parse::<u8>().ok()?..=last.parse().ok()?).filter(|days| !days.is_empty() && *days.end() <= 7)
        };
        let ranges: Vec<_> = days.replace('*', "0-6").split(',').map(range).collect::<Option<_>>()?;
        let has = |day: &u8| ranges.iter().cloned().flatten().any(|other| other % 7 == *day);
        Some(Self {
            hour: hour.parse().ok()?,
            minute: minute.parse().ok()?,
            days: DAYS.into_iter().filter(has).collect(),
        })
    }

    fn time(&self) -> String {
        format!("{:02}:{:02}", self.hour, self.minute)
    }
}

fn describe(t: Locale, cron: &str) -> Markup {
    let Some(weekly) = Weekly::of(cron) else { return html! { code { (cron) } } };
    let days: Vec<_> = weekly.days.iter().map(|&day| t.weekday(day)).collect();
    html! { (weekly.time()) " · " @if days.len() == DAYS.len() { (t.every_day()) } @else { (days.join(t.comma())) } }
}

fn parts(t: Locale, schedule: &Schedule) -> [(&'static str, &'static str, Option<&str>); 2] {
    [("start", t.starts(), schedule.start.as_deref()), ("stop", t.stops(), schedule.stop.as_deref())]
}

pub fn card(t: Locale, member: &Member, site: &Site, may_change: bool) -> Markup {
    let schedule = site.spec.schedule.as_ref();
    html! {
        @if schedule.is_some() || may_change {
            section #schedule .card {
                h2 { (t.schedule()) }
                @if let Some(schedule) = schedule {
                    dl {
                        @for (_, label, cron) in parts(t, schedule) { @if let Some(cron) = cron { dt { (label) } dd { (describe(t, cron)) } } }
                        dt { (t.time_zone()) }
                        dd { (schedule.time_zone.as_deref().unwrap_or("UTC")) }
                    }
                    @if site.spec.state == State::Stopped {
                        p.hint.warning { (t.schedule_is_off()) }
                    }
                }
                @if may_change {
                    a #edit-schedule href=(member.site_link(&site.name_any(), "/schedule")) {
                        @if schedule.is_some() { (t.change_the_schedule()) } @else { (t.start_and_stop_at_set_times()) }
                    }
                }
            }
        }
    }
}

/// What the form says of a start or a stop. One that it has not changed keeps its spelling.
fn cron_of(entries: &Entries, part: &str, before: Option<&str>) -> Option<String> {
    let field = |name: &str| entries.first(&format!("{part}-{name}")).filter(|text| !text.trim().is_empty());
    let Some(time) = field("time") else { return field("cron") };
    let (hour, minute) = time.split_once(':').unwrap_or((&time, ""));
    let days: Vec<_> = entries.all(&format!("{part}-day")).collect();
    let cron = format!("{minute} {hour} * * {}", days.join(","));
    let is_same = |before: &&str| Weekly::of(before).is_some_and(|before| Some(before) == Weekly::of(&cron));
    Some(before.filter(is_same).map_or(cron.clone(), str::to_owned)).filter(|_| !days.is_empty())
}

pub async fn page(
    member: Member,
    frame: Frame,
    method: Method,
    Path(Name { name }): Path<Name>,
    Form(sent): Form<Vec<(String, String)>>,
) -> Outcome<Response> {
    let (t, entries, now, (site, _)) = (frame.locale, Entries(sent), Timestamp::now(), member.site(&name).await?);
    member.check_may_change(&site).await?;
    check_is_shown(&site, entries.first("uid").as_deref())?;
    let (mut schedule, mut trouble) = (site.spec.schedule.clone().unwrap_or_default(), None);
    if method == Method::POST {
        let [start, stop] = parts(t, &schedule).map(|(part, _, before)| cron_of(&entries, part, before));
        schedule = Schedule {
            start,
            stop,
            time_zone: entries.first("zone").map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()),
        };
        let is_outside =
            |calendar: &Calendar| calendar.has_hours() && calendar.latest(now).is_some_and(|firing| firing.stops);
        let ends_a_run = site.timing().start_time.is_some() && site.spec.schedule.as_ref() != Some(&schedule);
        trouble = Some(match Calendar::of(&schedule, now) {
            Err(fault) => html! { @for message in fault.messages() { p { (words::line(t, message)) } } },
            Ok(calendar) if is_outside(&calendar) && ends_a_run && entries.first("warned").is_none() => html! {
                p { (t.outside_these_hours()) }
                label.tick { input #warned type="checkbox" name="warned"; (t.stop_it_when_i_save()) }
            },
            Ok(_) => {
                let Schedule { start, stop, time_zone } = &schedule;
                let whole = (start.is_some() || stop.is_some())
                    .then(|| json!({"start": start, "stop": stop, "timeZone": time_zone}));
                member.patch(&site, json!({"spec": {"schedule": whole}})).await?;
                return Ok(Redirect::to(&member.site_link(&name, "")).into_response());
            }
        });
    }
    let title = t.schedule_of_name(&name);
    let body = html! {
        form.card.narrow.wide method="post" data-asks {
            h1 { (title) }
            @if let Some(trouble) = &trouble { section #trouble .notice.bad role="alert" { (trouble) } }
            @for (part, label, cron) in parts(t, &schedule) { (fields(t, part, label, cron)) }
            div.field {
                label for="zone" { (t.time_zone()) }
                input #zone name="zone" value=[&schedule.time_zone] placeholder="UTC" data-new[site.spec.schedule.is_none()] autocomplete="off";
            }
            p.hint { (t.leave_time_empty_for_none()) }
            input type="hidden" name="uid" value=[site.uid()];
            div.actions {
                button #save .primary { (t.save()) }
                a.button href=(member.site_link(&name, "")) { (t.cancel()) }
            }
        }
    };
    let status = if trouble.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((status, frame.project_page(&title, &member, &body)).into_response())
}

fn fields(t: Locale, part: &str, label: &str, cron: Option<&str>) -> Markup {
    let (weekly, name) = (cron.and_then(Weekly::of), |field: &str| format!("{part}-{field}"));
    html! {
        fieldset.field {
            legend { (label) }
            @if cron.is_some() && weekly.is_none() {
                input id=(name("cron")) name=(name("cron")) value=[cron] aria-label={ (label) " (cron)" };
            } @else {
                input id=(name("time")) type="time" name=(name("time")) value=[weekly.as_ref().map(Weekly::time)] aria-label=(label);
                div.actions {
                    @for day in DAYS {
                        label.tick {
                            input type="checkbox" name=(name("day")) value=(day) checked[weekly.as_ref().is_none_or(|it| it.days.contains(&day))];
                            (t.weekday(day))
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cron_that_the_boxes_can_say_is_shown_in_them() {
        assert_eq!(Weekly::of("5 9 * * 1-3,7"), Some(Weekly { hour: 9, minute: 5, days: vec![1, 2, 3, 0] }));
        assert_eq!(Weekly::of("0 18 * * *").map(|it| it.days.len()), Some(7));
        for cron in ["*/5 9 * * 1", "0 9 1 * *", "0 9 * * MON", "0 9 * * */2", "0 9 * * 5-1", "0 9,13 * * *"] {
            assert_eq!(Weekly::of(cron), None, "{cron}");
        }
    }
}
