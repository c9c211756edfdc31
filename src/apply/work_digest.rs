//! The digest by which the status knows a piece of work, so that the same work is never run again.
//!
//! The first release rendered some templates wrongly, and its digests have no prefix. Each is judged once, when this
//! operator first renders its Site. If only the correction has changed the work, it counts as the same from then on.

const CURRENT: &str = "w";
const KEPT: &str = "k";

#[derive(Debug, PartialEq)]
pub struct WorkDigest {
    pub wanted: String,
    /// What to have on record in place of the first release's digest.
    pub migrated: Option<String>,
}

impl WorkDigest {
    /// `has_same_values` says that the Site has the version and the values that it was last applied with.
    pub fn new(bare: &str, recorded: Option<&str>, has_same_values: bool) -> Self {
        let migrated =
            recorded.filter(|recorded| !recorded.starts_with(CURRENT) && !recorded.starts_with(KEPT)).map(|old| {
                if old != bare && has_same_values { format!("{KEPT}{bare}") } else { format!("{CURRENT}{old}") }
            });
        let kept = migrated.as_deref().or(recorded).filter(|recorded| recorded.strip_prefix(KEPT) == Some(bare));
        Self { wanted: kept.map_or_else(|| format!("{CURRENT}{bare}"), str::to_owned), migrated }
    }

    pub fn is_kept(&self) -> bool {
        self.wanted.starts_with(KEPT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_stays_the_same_through_a_correction_and_only_through_that() {
        for (recorded, has_same_values, wanted, migrated) in [
            (None, true, "w1", None),
            (Some("1"), true, "w1", Some("w1")),
            (Some("0"), true, "k1", Some("k1")),
            (Some("0"), false, "w1", Some("w0")),
            // The change had to wait, and its values are on record by now.
            (Some("w0"), true, "w1", None),
            // Another value has changed, which the work does not use.
            (Some("k1"), false, "k1", None),
            (Some("k0"), true, "w1", None),
        ] {
            let expected = WorkDigest { wanted: wanted.into(), migrated: migrated.map(Into::into) };
            assert_eq!(WorkDigest::new("1", recorded, has_same_values), expected);
        }
    }
}
