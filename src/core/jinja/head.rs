//! Cuts the `parameters:` block out of `site.yaml`, which as a whole cannot be rendered before values exist.

use minijinja::machinery::Token;

use super::prepare::{assigns, keyword, tags, tokens};

/// The source up to the end of its top-level `parameters:` block, with any resources above that blanked out.
pub fn parameters_head(source: &str) -> Option<String> {
    let tokens = tokens(source);
    // For each open Jinja block: whether its text is stored, and so not printed here.
    let mut open: Vec<bool> = Vec::new();
    let (mut body_above, mut start) = (None, None);
    let mut end = 0;
    let mut printed = false;
    let mut outermost_tag = 0;
    'tags: for tag in tags(&tokens) {
        let [.., (last, span)] = tag else { continue };
        let is_stored = open.contains(&true);
        if open.is_empty() {
            outermost_tag = tag[0].1.start_offset as usize;
        }
        match (last, keyword(tag)) {
            (Token::TemplateData(text), _) if !is_stored => {
                let mut offset = span.start_offset as usize;
                for line in text.split_inclusive('\n') {
                    let starts_line = source
                        .get(..offset)
                        .is_some_and(|before| before.is_empty() || before.ends_with('\n') || before.ends_with("%}"));
                    match (top_level_key(line).filter(|_| starts_line), start) {
                        (Some(_), Some(_)) => break 'tags,
                        (Some("parameters"), None) => start = Some(offset),
                        (Some("resources" | "outputs"), None) => {
                            body_above.get_or_insert(if open.is_empty() { offset } else { outermost_tag });
                        }
                        _ => {}
                    }
                    offset += line.len();
                    printed |= !line.trim().is_empty() && !line.trim().starts_with('#');
                    if open.is_empty() && std::mem::take(&mut printed) {
                        end = offset;
                    }
                }
            }
            (Token::VariableEnd, _) | (_, Some("include")) => printed |= !is_stored,
            (_, Some("if" | "for" | "with" | "filter" | "call" | "block")) => open.push(false),
            (_, Some("macro")) => open.push(true),
            (_, Some("set")) if !assigns(tag) => open.push(true),
            (_, Some(word)) if word.starts_with("end") => drop(open.pop()),
            _ => {}
        }
        if open.is_empty() && std::mem::take(&mut printed) {
            end = span.end_offset as usize;
        }
    }
    let start = start?;
    let blank_from = body_above.unwrap_or(start);
    let blank_lines = "\n".repeat(source.get(blank_from..start)?.matches('\n').count());
    Some([source.get(..blank_from)?, &blank_lines, source.get(start..end)?].concat())
}

fn top_level_key(line: &str) -> Option<&str> {
    if line.starts_with("---") {
        return Some("---");
    }
    let (key, _) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    key.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some(key)
}
