//! The order of package versions, which may have any form.

use std::cmp::Ordering;

/// In the order in which they sort: a word marks a pre-release, so `1.0-rc1` < `1.0` < `1.0.1`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Word(&'a str),
    PreRelease,
    End,
    /// A letter straight after a number is a later patch, as in `1.0a`.
    Patch(&'a str),
    Number {
        length: usize,
        digits: &'a str,
    },
}

pub fn compare_versions(left: &str, right: &str) -> Ordering {
    parts(left).cmp(&parts(right))
}

fn parts(version: &str) -> Vec<Part<'_>> {
    let mut rest = version
        .strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or(version);
    let mut parts = Vec::new();
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (separator, word) = rest.split_at(start);
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        let end = word.find(|c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number).unwrap_or(word.len());
        let (run, after) = word.split_at(end);
        let digits = run.trim_start_matches('0');
        match parts.last() {
            _ if is_number => parts.push(Part::Number { length: digits.len(), digits }),
            Some(Part::Number { .. })
                if separator == "+" || (separator.is_empty() && run.len() == 1 && after.is_empty()) =>
            {
                parts.push(Part::Patch(run));
            }
            Some(Part::Number { .. }) => parts.extend([Part::PreRelease, Part::Word(run)]),
            _ => parts.push(Part::Word(run)),
        }
        rest = after;
    }
    parts.push(Part::End);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_people_read_them() {
        let ascending = [
            "alpha",
            "beta",
            "0.9",
            "1.0",
            "1.0a",
            "1.0b",
            "1.0.0-beta",
            "1.0.0-rc1",
            "1.0.0-rc2",
            "1.0.0-rc10",
            "1.0.0",
            "1.0.0+build2",
            "1.0.0-1",
            "1.1",
            "v1.9",
            "1.10",
            "2021.01.1",
            "2021.2.1",
            "99999999999999999999999",
        ];
        for (index, earlier) in ascending.iter().enumerate() {
            for later in &ascending[index + 1..] {
                assert_eq!(compare_versions(earlier, later), Ordering::Less, "{earlier} < {later}");
            }
        }
        assert_eq!(compare_versions("1.01", "1.1"), Ordering::Equal);
    }
}
