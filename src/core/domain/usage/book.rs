//! The pages of the record that are still being written. Each is written whole, so writing one twice does no harm.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use super::report::Period;
use crate::core::api::{
    Estimate, GspUsage, Key, Quantity, Span, UsageSpec,
    names::{FIRST_DAY_LABEL, LAST_DAY_LABEL, PROJECT_LABEL},
};

const PAGE_SPANS: usize = 100;
/// A quiet project's page must end some time, or it would never expire.
const PAGE_AGE: SignedDuration = SignedDuration::from_hours(24 * 31);
/// A gap up to this long is not worth a span for every Site that holds nothing.
const FAILOVER: SignedDuration = SignedDuration::from_mins(1);
const KEPT_DAYS: i64 = 400;
/// The last day of a page in which a span still lasts.
const OPEN: i64 = 9_999_999;

/// What a Site holds now.
#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub owner: Option<String>,
    pub template: String,
    pub holds: Estimate,
    pub flavor: Option<String>,
    pub pools: BTreeMap<String, Quantity>,
    pub rates: BTreeMap<String, Quantity>,
    /// It has held all of that since this time at least.
    pub since: Timestamp,
}

impl Holding {
    pub fn of(span: &Span) -> Self {
        let Span { owner, template, holds, flavor, pools, rates, from, .. } = span.clone();
        Self { owner, template, holds, flavor, pools, rates, since: from.0 }
    }

    fn into_span(self, site: &Key, from: Timestamp) -> Span {
        let Self { owner, template, holds, flavor, pools, rates, .. } = self;
        Span {
            site: site.name.to_string(),
            owner,
            template,
            flavor,
            pools,
            rates,
            from: Time(from),
            until: None,
            holds,
            unknown: false,
        }
    }
}

#[derive(Default)]
pub struct Book {
    pages: BTreeMap<String, UsageSpec>,
    unwritten: BTreeSet<String>,
}

fn day(time: Timestamp) -> i64 {
    time.as_second().div_euclid(86400)
}

/// This and the next two are label selectors.
pub fn open_pages() -> String {
    format!("{LAST_DAY_LABEL}={OPEN}")
}

pub fn expired_pages(now: Timestamp) -> String {
    format!("{LAST_DAY_LABEL}<{}", (day(now) - KEPT_DAYS).max(0))
}

pub fn pages_within(period: Period, project: Option<&str>) -> String {
    let (before, after) = ((day(period.since) - 1).max(0), (day(period.until) + 1).max(0));
    let of_project = project.map(|project| format!(",{PROJECT_LABEL}={project}")).unwrap_or_default();
    format!("{LAST_DAY_LABEL}>{before},{FIRST_DAY_LABEL}<{after}{of_project}")
}

fn has_room(page: &UsageSpec, now: Timestamp) -> bool {
    page.spans.len() < PAGE_SPANS && page.spans.first().is_none_or(|first| now.duration_since(first.from.0) < PAGE_AGE)
}

impl Book {
    pub fn of(pages: impl IntoIterator<Item = GspUsage>) -> Self {
        Self { pages: pages.into_iter().map(|page| (page.name_any(), page.spec)).collect(), ..Self::default() }
    }

    /// The latest time in it, up to which it is true if nothing else says so.
    pub fn last_entry(&self) -> Option<Timestamp> {
        let spans = self.pages.values().flat_map(|page| &page.spans);
        spans.map(|span| span.until.as_ref().unwrap_or(&span.from).0).max()
    }

    pub fn open_spans(&self) -> impl Iterator<Item = (Key, &Span)> {
        let spans = self.pages.values().flat_map(|page| page.spans.iter().map(move |span| (&page.project, span)));
        spans.filter(|(_, span)| span.until.is_none()).map(|(project, span)| (Key::new(project, &span.site), span))
    }

    /// Nobody has watched since `known_until`. That is `now`, except for a new leader.
    pub fn record(&mut self, mut holdings: HashMap<Key, Holding>, known_until: Timestamp, now: Timestamp) {
        let (mut added, mut carried_on) = (Vec::new(), BTreeSet::new());
        // Newest first: of two open spans for one Site, that is the one that counts.
        for (name, page) in self.pages.iter_mut().rev() {
            for span in page.spans.iter_mut().filter(|span| span.until.is_none()) {
                let (site, known_until) = (Key::new(&page.project, &span.site), known_until.max(span.from.0));
                let holding = holdings.get(&site);
                let taken_at = holding.map_or(now, |holding| holding.since.min(now));
                let is_same = |it: &Holding| *it == Holding { since: it.since, ..Holding::of(span) };
                if holding.is_some_and(is_same) && taken_at <= known_until {
                    holdings.remove(&site);
                    carried_on.insert(site);
                    continue;
                }
                if known_until < taken_at && !carried_on.contains(&site) {
                    let (from, until) = (Time(known_until), Some(Time(taken_at)));
                    added.push((site, Span { from, until, unknown: true, ..span.clone() }));
                }
                span.until = Some(Time(known_until));
                self.unwritten.insert(name.clone());
            }
        }
        for (site, holding) in holdings {
            let from = holding.since.max(known_until).min(now);
            added.push((site.clone(), holding.into_span(&site, from)));
        }
        added.sort_by(|(left, _), (right, _)| left.cmp(right));
        for (site, span) in added {
            self.add(&site.namespace, span, now);
        }
    }

    /// For Sites that could have held something in an outage, though they had no span before it and hold nothing now.
    pub fn doubt(&mut self, mut sites: HashMap<Key, Holding>, known_until: Timestamp, now: Timestamp) {
        self.open_spans().for_each(|(site, _)| drop(sites.remove(&site)));
        for (site, holding) in sites {
            let from = holding.since.max(known_until);
            if now.duration_since(from) > FAILOVER {
                self.add(
                    &site.namespace,
                    Span { until: Some(Time(now)), unknown: true, ..holding.into_span(&site, from) },
                    now,
                );
            }
        }
    }

    fn add(&mut self, project: &str, span: Span, now: Timestamp) {
        let own = self.pages.range(format!("{project}.")..).take_while(|(_, page)| page.project == project);
        let (count, with_room) = (own.clone().count(), own.filter(|(_, page)| has_room(page, now)).last());
        let name = with_room.map_or_else(|| format!("{project}.{}-{count}", now.as_second()), |(name, _)| name.clone());
        self.unwritten.insert(name.clone());
        let page = self.pages.entry(name).or_insert_with(|| UsageSpec { project: project.into(), spans: Vec::new() });
        page.spans.push(span);
    }

    pub fn unwritten(&self) -> Vec<GspUsage> {
        let labelled = |name: &String| {
            let mut page = GspUsage::new(name, self.pages.get(name)?.clone());
            let spans = &page.spec.spans;
            let first = spans.iter().map(|span| day(span.from.0)).min()?;
            let last = spans.iter().map(|span| span.until.as_ref().map_or(OPEN, |until| day(until.0))).max()?;
            let labels = [
                (PROJECT_LABEL, page.spec.project.clone()),
                (FIRST_DAY_LABEL, first.to_string()),
                (LAST_DAY_LABEL, last.to_string()),
            ];
            page.labels_mut().extend(labels.map(|(key, value)| (key.to_owned(), value)));
            Some(page)
        };
        self.unwritten.iter().filter_map(labelled).collect()
    }

    /// A page that will not change again is forgotten.
    pub fn mark_written(&mut self, name: &str, now: Timestamp) {
        self.unwritten.remove(name);
        let is_final = |page: &UsageSpec| !has_room(page, now) && page.spans.iter().all(|span| span.until.is_some());
        if self.pages.get(name).is_some_and(is_final) {
            self.pages.remove(name);
        }
    }
}
