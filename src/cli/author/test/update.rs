//! Rewrites the `objects` of cases, and leaves the rest of their file as it was written.

use anyhow::ensure;
use serde_json::json;

use crate::core::api::Json;
use crate::core::jinja::yaml;

/// Each replacement is the offset of a key `objects`, and its new value.
pub fn with_objects(text: &str, replacements: &[(usize, Json)]) -> anyhow::Result<String> {
    let (mut updated, line_end) = (text.to_owned(), if text.contains("\r\n") { "\r\n" } else { "\n" });
    for (start, objects) in replacements.iter().rev() {
        let (before, rest) = text.split_at(*start);
        let is_at_margin = before.trim_start_matches('\u{FEFF}').is_empty() || before.ends_with('\n');
        ensure!(is_at_margin, "--update needs `objects:` at the start of a line");
        let mut lines = rest.split_inclusive('\n');
        let (mut seen, mut length) = [lines.next().map_or(0, str::len); 2].into();
        for line in lines.take_while(|line| line.starts_with([' ', '-', '#', '\r', '\n']) && !line.starts_with("---")) {
            seen += line.len();
            // Comments and blank lines at the end belong to what follows.
            if !line.starts_with('#') && !line.trim().is_empty() {
                length = seen;
            }
        }
        let written = yaml::write(&json!({"objects": objects}))?;
        updated.replace_range(*start..start + length, &written.replace('\n', line_end));
    }
    Ok(updated)
}
