//! Leads from a byte of rendered text back to the line of the package that wrote it.

use minijinja::{OutputSpan, OutputSpanKind};

use crate::core::api::Place;

pub struct SourceMap {
    pub(super) file: String,
    pub(super) output: String,
    pub(super) spans: Vec<OutputSpan>,
}

impl SourceMap {
    pub fn place(&self, offset: usize) -> Place {
        let after = self.spans.partition_point(|span| span.output_range().start <= offset);
        let Some(span) = self.spans[..after].last() else {
            return Place::file(&self.file);
        };
        let range = span.output_range();
        let lines_down = match span.kind() {
            OutputSpanKind::Raw => {
                line_at(&self.output[range.clone()], (offset - range.start).min(range.len().saturating_sub(1))) - 1
            }
            _ => 0,
        };
        Place::new(span.name(), span.line() + lines_down)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text[..text.floor_char_boundary(offset)].matches('\n').count()
}
