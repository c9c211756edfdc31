//! Keeps hidden values out of everything that the operator says.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Json, text_of};

const BLANK: &str = "[hidden]";

/// Shorter spellings are masked only as whole words: every message has an `a` in it.
const DISTINCTIVE: usize = 5;

/// The hidden values of one Site, in each spelling that a message might hold. It cannot be printed.
#[derive(Clone, Default)]
pub struct Mask {
    spellings: BTreeSet<String>,
}

impl Mask {
    pub fn hide(&mut self, value: &Json) {
        match value {
            Json::Null | Json::Bool(_) => {}
            Json::Array(items) => items.iter().for_each(|item| self.hide(item)),
            Json::Object(map) => map.values().for_each(|item| self.hide(item)),
            scalar => self.hide_text(&text_of(scalar)),
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.spellings.extend(other.spellings);
    }

    fn hide_text(&mut self, text: &str) {
        let quoted = Json::from(text).to_string();
        let quoted = &quoted[1..quoted.len() - 1];
        let mut spellings = vec![
            text.to_owned(),
            quoted.to_owned(),
            // Go's JSON, which the API server's messages use.
            quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"),
            text.replace('$', "$$"),
            utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
            BASE64_STANDARD_NO_PAD.encode(text),
        ];
        let parts = text.lines().map(|line| line.trim().to_owned()).chain(base64_cores(text.as_bytes()));
        spellings.extend(parts.filter(|part| part.len() >= DISTINCTIVE));
        spellings.retain(|spelling| !spelling.trim().is_empty());
        self.spellings.extend(spellings.iter().map(|spelling| spelling.to_ascii_lowercase()));
    }

    pub fn reveals(&self, text: &str) -> bool {
        !self.hidden_ranges(text).is_empty()
    }

    pub fn apply(&self, text: &str) -> String {
        let mut masked = String::new();
        let mut done = 0;
        for (start, end) in self.hidden_ranges(text) {
            if start >= done {
                masked.push_str(&text[done..start]);
                masked.push_str(BLANK);
            }
            done = done.max(end);
        }
        masked + &text[done..]
    }

    /// For a `field: old -> new` line. Where the new value is hidden, the old one was too.
    pub fn apply_to_change(&self, line: &str) -> String {
        match line.split_once(": ") {
            Some((field, values)) if self.reveals(values) => self.apply(&format!("{field}: changed")),
            _ => self.apply(line),
        }
    }

    fn hidden_ranges(&self, text: &str) -> Vec<(usize, usize)> {
        let folded = text.to_ascii_lowercase();
        let stands_alone = |&(start, end): &(usize, usize)| {
            !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
        };
        let mut ranges: Vec<_> = (self.spellings.iter())
            .flat_map(|spelling| folded.match_indices(spelling.as_str()))
            .map(|(start, found)| (start, start + found.len()))
            .filter(|range| range.1 - range.0 >= DISTINCTIVE || stands_alone(range))
            .collect();
        ranges.sort_unstable();
        ranges
    }
}

/// What the bytes look like inside a longer base64 text, at each of the three alignments.
fn base64_cores(bytes: &[u8]) -> impl Iterator<Item = String> {
    (0..3).filter_map(|skip| {
        let rest = bytes.get(skip..)?;
        Some(BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask_of(value: &str) -> Mask {
        let mut mask = Mask::default();
        mask.hide(&value.into());
        mask
    }

    #[test]
    fn encoded_spellings_are_masked() {
        let mask = mask_of("p\"ss<w$rd 密碼");
        for echo in ["p\"ss<w$rd 密碼", r#"p\"ss\u003cw$rd 密碼"#, "P\"SS<W$$RD 密碼"] {
            assert_eq!(mask.apply(&format!("bad {echo}!")), "bad [hidden]!");
        }
        for prefix in ["", "u:", "user:", "name=", "x"] {
            assert!(mask.reveals(&BASE64_STANDARD_NO_PAD.encode(format!("{prefix}p\"ss<w$rd 密碼\n"))));
        }
    }

    #[test]
    fn a_short_value_leaves_other_words_readable() {
        assert_eq!(mask_of("a").apply("value \"a\" is bad"), "value \"[hidden]\" is bad");
    }
}
