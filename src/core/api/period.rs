//! A length of time, as in `1h30m`.

use std::{fmt, str::FromStr};

use k8s_openapi::jiff::{SignedDuration, Span, SpanRelativeTo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LONGEST: i64 = 99_999 * 3600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Period(
    #[schemars(
        regex(pattern = r"^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$"),
        length(min = 2, max = 19)
    )]
    String,
);

impl Period {
    pub fn of_seconds(seconds: i64) -> Self {
        let seconds = seconds.clamp(1, LONGEST);
        let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')].into_iter();
        Self(
            parts
                .filter(|(count, _)| *count > 0)
                .map(|(count, unit)| format!("{count}{unit}"))
                .collect::<Vec<_>>()
                .concat(),
        )
    }

    /// The schema admits no other text, but a period that cannot be read must stop nothing.
    pub fn length(&self) -> SignedDuration {
        self.0.parse().unwrap_or(SignedDuration::from_hours(1_000_000))
    }

    pub fn seconds(&self) -> i64 {
        self.length().as_secs()
    }
}

/// As a person writes it: also `2d`, `1.5h` or Slurm's `04:00:00`.
impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = text.trim().parse::<Span>().ok();
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let seconds = length.map(|length| length.as_secs()).filter(|seconds| (1..=LONGEST).contains(seconds));
        seconds
            .map(Self::of_seconds)
            .ok_or_else(|| format!("{text:?} is not a length of time; write it as in 30m, 4h or 2d"))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_read_as_people_write_it_and_stored_as_the_schema_has_it() {
        for (text, stored) in
            [("90m", "1h30m"), (" 2d ", "48h"), ("1.5h", "1h30m"), ("04:00:00", "4h"), ("1h 5s", "1h5s")]
        {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), stored);
        }
        for text in ["", "4", "0s", "-1h", "1mo", "100000h"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }
}
