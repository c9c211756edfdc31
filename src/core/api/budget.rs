//! A number of GPU-hours that a project, or each of its owners, may spend.

use k8s_openapi::jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Quantity;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "has(self.from) || has(self.period)", "message": "give from, or the period Week or Month"}]))]
pub struct Budget {
    /// Each GPU-hour counts at its pool's rate, and outside the pools as one.
    pub gpu_hours: Quantity,
    /// Hours count from this time, and until then there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub from: Option<String>,
    /// It is whole again each Week or Month: on Monday or on the first, at midnight UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Renewal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Renewal {
    Week,
    Month,
}

impl Budget {
    /// Since when hours count, and when it is renewed. Nothing until it is in force.
    pub fn term(&self, now: Timestamp) -> Option<(Timestamp, Option<Timestamp>)> {
        let from = self.from.as_ref().and_then(|from| from.parse().ok()).unwrap_or_default();
        let today = now.to_zoned(TimeZone::UTC).date();
        let (first, length) = match self.period {
            _ if from > now => return None,
            None => return Some((from, None)),
            Some(Renewal::Week) => (today.saturating_sub(today.weekday().to_monday_zero_offset().days()), 1.week()),
            Some(Renewal::Month) => (today.first_of_month(), 1.month()),
        };
        let midnight = |date: Date| date.to_zoned(TimeZone::UTC).ok().map(|time| time.timestamp());
        Some((from.max(midnight(first)?), midnight(first.saturating_add(length))))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtraHours {
    /// Whose they are.
    #[schemars(length(min = 1, max = 253))]
    pub user: String,
    /// They are added to each budget that a policy gives this person.
    pub gpu_hours: Quantity,
    /// They lapse when the budget is next renewed after this.
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub granted_at: String,
}
