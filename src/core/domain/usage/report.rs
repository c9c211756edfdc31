//! Hours held in a period.

use std::collections::BTreeMap;

use k8s_openapi::jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::core::api::{Estimate, GspUsage, Quantity, Span};
use crate::core::domain::deadline::stored;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub since: Timestamp,
    /// The first moment after it.
    pub until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Column {
    Project,
    Owner,
    Template,
    Site,
    Flavor,
    Pool,
}

/// It has only the names that the sums were grouped by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
#[schema(as = UsageRow)]
pub struct Row {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Empty for Sites that had no owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// Empty for Sites that had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flavor: Option<String>,
    /// Empty for what was in no pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// A slice or a shared card counts as one GPU.
    pub gpu_hours: f64,
    /// The part of those that were slices or shared cards, by resource.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gpu_resource_hours: BTreeMap<String, f64>,
    pub cpu_hours: f64,
    #[serde(rename = "memoryGiBHours")]
    pub memory_gib_hours: f64,
    /// Hours in which a Site may still have held something while no operator ran. They are in none of the sums.
    pub unknown_hours: f64,
}

impl std::fmt::Display for Column {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Row {
    pub fn name(&self, column: Column) -> &str {
        let name = match column {
            Column::Project => &self.project,
            Column::Owner => &self.owner,
            Column::Template => &self.template,
            Column::Site => &self.site,
            Column::Flavor => &self.flavor,
            Column::Pool => &self.pool,
        };
        name.as_deref().unwrap_or_default()
    }
}

impl Period {
    /// Each is a date, which means its first moment in UTC, or an RFC 3339 time. By default it is this month so far.
    pub fn read(since: Option<&str>, until: Option<&str>, now: Timestamp) -> Result<Self, String> {
        let midnight = |date: Date| date.to_zoned(TimeZone::UTC).ok().map(|time| time.timestamp());
        let read = |text: &str| {
            let date = || midnight(text.parse().ok().filter(|_| text.len() == 10)?);
            let wrong = || format!("{text:?} is not a time; write it as in 2027-01-01 or 2027-01-01T00:00:00+08:00");
            text.parse().ok().or_else(date).ok_or_else(wrong)
        };
        let until = until.map_or(Ok(stored(now).0), read)?;
        let last = Timestamp::from_second(until.as_second() - 1).unwrap_or(until);
        let month = midnight(last.to_zoned(TimeZone::UTC).date().first_of_month()).unwrap_or(until);
        let since = since.map_or(Ok(month), read)?;
        if since > until {
            return Err(format!("the period would end at {until}, before it begins at {since}"));
        }
        Ok(Self { since, until })
    }

    /// As in `2027-01`, in UTC. By default it is this one.
    pub fn month(month: Option<&str>, now: Timestamp) -> Result<Self, String> {
        let month = month.map_or_else(|| now.strftime("%Y-%m").to_string(), str::to_owned);
        let first = format!("{month}-01").parse::<Date>().ok().filter(|_| month.len() == 7);
        let next = first.and_then(|first| first.last_of_month().tomorrow().ok());
        let (first, next) =
            first.zip(next).ok_or_else(|| format!("{month:?} is not a month; write it as in 2027-01"))?;
        Self::read(Some(&first.to_string()), Some(&next.to_string()), now)
    }

    /// It is negative if they do not meet.
    pub fn hours_within(self, other: Self) -> f64 {
        self.until.min(other.until).duration_since(self.since.max(other.since)).as_secs_f64() / 3600.0
    }
}

/// GPUs, cores and bytes.
pub fn rates(holds: &Estimate) -> [f64; 3] {
    [&holds.gpu, &holds.cpu, &holds.memory].map(|amount| number(amount))
}

fn number(amount: &str) -> f64 {
    Quantity::parse(amount).unwrap_or_default().as_f64()
}

/// Each span with its project and its time. No two of one Site overlap, whatever two leaders may have written.
pub fn counted_spans(pages: &[GspUsage], now: Timestamp) -> Vec<(&str, &Span, Period)> {
    let mut spans: Vec<_> =
        pages.iter().flat_map(|page| page.spec.spans.iter().map(|span| (&*page.spec.project, span))).collect();
    let end = |span: &Span| span.until.as_ref().map_or(now, |until| until.0.min(now));
    spans.sort_by_key(|&(project, span)| (project, &span.site, span.from.0, end(span)));
    let timed = |(index, &(project, span)): (usize, &(_, _))| {
        let span: &Span = span;
        let next = spans.get(index + 1).filter(|(other, next)| *other == project && next.site == span.site);
        let until = next.map_or(end(span), |(_, next)| next.from.0.min(end(span)));
        (project, span, Period { since: span.from.0, until })
    };
    spans.iter().enumerate().map(timed).collect()
}

/// Most GPU hours first.
pub fn report(spans: &[(&str, &Span, Period)], period: Period, by: &[Column]) -> Vec<Row> {
    let mut rows = BTreeMap::<_, Row>::new();
    for (project, span, held) in spans {
        let hours = held.hours_within(period);
        if hours <= 0.0 {
            continue;
        }
        let name = |column, name: &str| by.contains(&column).then(|| name.to_owned());
        let names = [
            name(Column::Project, project),
            name(Column::Owner, span.owner.as_deref().unwrap_or_default()),
            name(Column::Template, &span.template),
            name(Column::Site, &span.site),
            name(Column::Flavor, span.flavor.as_deref().unwrap_or_default()),
        ];
        // All but the GPUs of its further pools go with its first.
        let (mut pools, mut elsewhere) = (span.pools.iter(), 0.0);
        let first = name(Column::Pool, pools.next().map_or("", |(pool, _)| pool));
        for (pool, gpus) in pools.filter(|_| !span.unknown) {
            rows.entry((names.clone(), name(Column::Pool, pool))).or_default().gpu_hours += gpus.as_f64() * hours;
            elsewhere += gpus.as_f64();
        }
        let row = rows.entry((names, first)).or_default();
        if span.unknown {
            row.unknown_hours += hours;
            continue;
        }
        let [gpus, cores, bytes] = rates(&span.holds);
        row.gpu_hours += (gpus - elsewhere) * hours;
        row.cpu_hours += cores * hours;
        row.memory_gib_hours += bytes / f64::from(1 << 30) * hours;
        for (resource, amount) in &span.holds.gpu_resources {
            *row.gpu_resource_hours.entry(resource.clone()).or_default() += number(amount) * hours;
        }
    }
    let mut rows: Vec<_> = rows
        .into_iter()
        .map(|(([project, owner, template, site, flavor], pool), row)| Row {
            project,
            owner,
            template,
            site,
            flavor,
            pool,
            ..row
        })
        .collect();
    rows.sort_by(|left, right| right.gpu_hours.total_cmp(&left.gpu_hours));
    rows
}
