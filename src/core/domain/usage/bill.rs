//! GPU-hours at the rates that their pools had.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Period, rates};
use crate::core::api::{Quantity, Span};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = BillLine)]
pub struct Line {
    pub project: String,
    /// Empty for Sites that had no owner.
    pub owner: String,
    /// Empty for GPUs in no pool.
    pub pool: String,
    pub rate: f64,
    pub gpu_hours: f64,
    /// Those times the rate.
    pub charged_hours: f64,
    /// GPU-hours that may have been held while no operator ran. They are not charged.
    pub unknown_gpu_hours: f64,
}

/// Each pool of a span, with its rate and its GPUs.
pub(super) fn parts(span: &Span) -> impl Iterator<Item = (&str, Quantity, f64)> {
    let rate = |pool: &String| span.rates.get(pool).copied().unwrap_or(Quantity::ONE);
    let elsewhere = span.pools.values().fold(rates(&span.holds)[0], |left, gpus| left - gpus.as_f64());
    let pooled = span.pools.iter().map(move |(pool, gpus)| (pool.as_str(), rate(pool), gpus.as_f64()));
    pooled.chain([("", Quantity::ONE, elsewhere)]).filter(|(.., gpus)| *gpus > 0.0)
}

/// By project, owner, pool and rate.
pub fn bill(spans: &[(&str, &Span, Period)], period: Period) -> Vec<Line> {
    let mut sums = BTreeMap::<_, [f64; 2]>::new();
    for (project, span, held) in spans {
        let (owner, hours) = (span.owner.as_deref().unwrap_or_default(), held.hours_within(period));
        for (pool, rate, gpus) in parts(span).filter(|_| hours > 0.0) {
            sums.entry((*project, owner, pool, rate)).or_default()[usize::from(span.unknown)] += gpus * hours;
        }
    }
    let line =
        |((project, owner, pool, rate), [gpu_hours, unknown_gpu_hours]): ((&str, &str, &str, Quantity), [f64; 2])| {
            let ([project, owner, pool], rate) = ([project, owner, pool].map(str::to_owned), rate.as_f64());
            Line { project, owner, pool, rate, gpu_hours, charged_hours: gpu_hours * rate, unknown_gpu_hours }
        };
    sums.into_iter().map(line).collect()
}
