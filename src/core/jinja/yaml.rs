//! Reads YAML into [`Node`]s within the limits, restoring values as it goes, and writes YAML.

use std::{borrow::Cow, collections::HashMap};

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, StructureStyle, Tag};
use indexmap::{IndexMap, map::Entry};

use super::{Kind, Node, scalar, source_map::line_at, standin};
use crate::core::api::{Diagnostic, Json, Place, items_of, limits};

#[derive(Debug)]
pub struct YamlError {
    pub offset: usize,
    pub message: String,
}

fn fail<T>(offset: usize, message: impl Into<String>) -> Result<T, YamlError> {
    Err(YamlError { offset, message: message.into() })
}

/// The documents of text that no template wrote. Empty ones are left out.
pub fn load(text: &str) -> Result<Vec<Node>, YamlError> {
    match text.find(standin::is_reserved) {
        Some(offset) => fail(offset, "the characters from U+10FE00 up are reserved"),
        None => load_rendered(text),
    }
}

/// The documents of a file.
pub fn load_file(name: &str, text: &str) -> Result<Vec<Json>, Diagnostic> {
    let documents = load(text).map_err(|error| Place::new(name, line_at(text, error.offset)).error(error.message))?;
    Ok(documents.iter().map(Node::to_json).collect())
}

/// As [`load_file`], with the items of each `List` that `kubectl get` writes.
pub fn load_manifests(name: &str, text: &str) -> Result<Vec<Json>, Diagnostic> {
    let opened = |document: Json| {
        if document["kind"] == "List" { items_of(&document["items"]).to_vec() } else { vec![document] }
    };
    Ok(load_file(name, text)?.into_iter().flat_map(opened).collect())
}

pub(super) fn load_rendered(text: &str) -> Result<Vec<Node>, YamlError> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut loader = Loader {
        parser: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        bytes: 0,
        nodes: 0,
    };
    loader.documents().map_err(|mut error| {
        // These look like YAML's own space and colon, and the parser stumbles only on the next line.
        let line = line_at(text, error.offset);
        let near = || text.lines().take(line).skip(line.saturating_sub(3));
        if near().any(|near| near.contains(['\u{A0}', '\u{3000}', '：'])) {
            error.message.push_str("; a no-break space, or a full-width space or colon, stands here or just above");
        }
        if near().any(|near| near.trim_start().starts_with(standin::OPEN) || near.contains(standin::CLOSE)) {
            error.message.push_str(JOINING);
        }
        error
    })
}

pub fn write(value: &Json) -> Result<String, impl std::error::Error + Send + Sync + 'static + use<>> {
    write_indented(value, 2)
}

pub fn write_indented(
    value: &Json,
    step: usize,
) -> Result<String, impl std::error::Error + Send + Sync + 'static + use<>> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, indent_step: step };
    serde_saphyr::to_string_with_options(value, options)
}

const JOINING: &str = "; a printed list or map cannot join the lines around it, so merge a map with `<<: {{ x }}`, \
    and write a list as `{% for item in x %}` with the line `- {{ item }}`";

pub(super) const TOO_LARGE: &str = "the YAML is past the limit of 8 MiB or 400,000 nodes";

struct Loader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    bytes: usize,
    nodes: usize,
}

impl<'a> Loader<'a> {
    fn documents(&mut self) -> Result<Vec<Node>, YamlError> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, offset) if event.is_node() => {
                    let document = self.node(event, offset, 0, false)?;
                    documents.extend((!document.is_null()).then_some(document));
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, usize), YamlError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.byte_offset().unwrap_or(0))),
            Some(Err(error)) => fail(
                error.marker().byte_offset().unwrap_or(0),
                format!("not valid YAML: {}", standin::restore(&error.info())),
            ),
            None => Ok((Event::stream_end(), 0)),
        }
    }

    fn charge(&mut self, bytes: usize, offset: usize, depth: usize) -> Result<(), YamlError> {
        self.bytes += bytes + 1;
        self.nodes += 1;
        if depth > limits::DEPTH {
            return fail(offset, format!("the YAML nests past the limit of {} levels", limits::DEPTH));
        }
        if self.bytes > limits::RENDERED_BYTES || self.nodes > limits::RENDERED_NODES {
            return fail(offset, TOO_LARGE);
        }
        Ok(())
    }

    /// Charges for a whole tree, as each copy that an anchor or alias makes must be.
    fn charge_tree(&mut self, node: &Node, offset: usize, depth: usize) -> Result<(), YamlError> {
        match &node.kind {
            Kind::Null => self.charge(0, offset, depth),
            Kind::Plain(text) | Kind::Quoted(text) => self.charge(text.len(), offset, depth),
            Kind::Inserted { .. } => {
                let mut opened = node.clone();
                opened.open();
                self.charge_tree(&opened, offset, depth)
            }
            Kind::List(items) => {
                self.charge(0, offset, depth)?;
                items.iter().try_for_each(|item| self.charge_tree(item, offset, depth + 1))
            }
            Kind::Map(entries) => {
                self.charge(entries.keys().map(String::len).sum(), offset, depth)?;
                entries.values().try_for_each(|item| self.charge_tree(item, offset, depth + 1))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, offset: usize, depth: usize, in_brackets: bool) -> Result<Node, YamlError> {
        let anchor = event.anchor_id().filter(|&id| id != 0);
        let kind = match event {
            Event::SequenceStart { style, .. } => {
                self.charge(0, offset, depth)?;
                Kind::List(self.list(depth + 1, style == StructureStyle::Flow)?)
            }
            Event::MappingStart { .. } => {
                self.charge(0, offset, depth)?;
                Kind::Map(self.map(depth + 1)?)
            }
            Event::Scalar { value, style, tag, .. } => {
                restored(&value, style, tag.as_deref(), in_brackets).or_else(|message| fail(offset, message))?
            }
            Event::Alias { anchor_id, .. } => match self.anchors.get(&anchor_id) {
                Some(anchored) => {
                    let copy = anchored.clone();
                    self.charge_tree(&copy, offset, depth)?;
                    return Ok(Node { offset, ..copy });
                }
                None => return fail(offset, "an alias stands inside its own anchor"),
            },
            _ => return fail(offset, "not valid YAML: the text ends early"),
        };
        let node = Node { offset, kind };
        if anchor.is_some() || !matches!(node.kind, Kind::List(_) | Kind::Map(_)) {
            self.charge_tree(&node, offset, depth)?;
        }
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize, in_brackets: bool) -> Result<Vec<Node>, YamlError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items),
                (event, offset) => items.push(self.node(event, offset, depth, in_brackets)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<IndexMap<String, Node>, YamlError> {
        let mut entries = IndexMap::new();
        let mut merged = Vec::new();
        loop {
            let (event, offset) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            // Judged before restoring, so that a value is never a merge key.
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = match self.node(event, offset, depth, false)?.kind {
                Kind::Plain(key)
                | Kind::Quoted(key)
                | Kind::Inserted { value: Json::String(key), .. }
                | Kind::Inserted { text: key, .. } => key,
                Kind::Null => "null".to_owned(),
                _ => return fail(offset, "a key must be text, not a list or a map"),
            };
            let (event, value_offset) = self.next()?;
            let value = Node { offset, ..self.node(event, value_offset, depth, false)? };
            if is_merge {
                merged.push(value);
                continue;
            }
            match entries.entry(key) {
                Entry::Occupied(first) => return fail(offset, format!("the key `{}` is given twice", first.key())),
                Entry::Vacant(place) => _ = place.insert(value),
            }
        }
        merged.into_iter().try_for_each(|source| merge(&mut entries, source))?;
        Ok(entries)
    }
}

fn merge(entries: &mut IndexMap<String, Node>, mut source: Node) -> Result<(), YamlError> {
    source.open();
    match source.kind {
        Kind::Map(more) => {
            for (key, value) in more {
                entries.entry(key).or_insert(value);
            }
            Ok(())
        }
        Kind::List(sources) => sources.into_iter().try_for_each(|source| merge(entries, source)),
        Kind::Plain(text) if text.is_empty() => Ok(()),
        _ => fail(source.offset, "`<<` takes a map, or a list of maps"),
    }
}

fn restored(text: &str, style: ScalarStyle, tag: Option<&Tag>, in_brackets: bool) -> Result<Kind, String> {
    let plain = match tag {
        None => matches!(style, ScalarStyle::Plain { .. }),
        Some(tag) if tag.is_yaml_core_schema_tag("str") => false,
        Some(tag) if tag.is_yaml_core_schema() => true,
        Some(tag) => return Err(format!("the YAML tag `{}` means nothing here", standin::restore(&tag.original()))),
    };
    if !plain {
        return Ok(Kind::Quoted(standin::restore(&without_empty_last_lines(text))));
    }
    if scalar::is_null(text) {
        return Ok(Kind::Null);
    }
    let text = text.trim_matches([' ', '\n', standin::VALUE]);
    if let Some(value) = standin::lone_structure(text).and_then(|json| serde_json::from_str(&json).ok()) {
        return Ok(Kind::Inserted { value, text: standin::restore(text) });
    }
    if in_brackets && text.contains(standin::COMMA) {
        return Err("a value with a comma stands unquoted between [ and ]; quote it, or print a list such as `{{ x.split(',') }}`".into());
    }
    Ok(Kind::Plain(standin::restore(text)))
}

/// In Python an empty value leaves an empty line, and a block scalar drops those at its end.
fn without_empty_last_lines(text: &str) -> Cow<'_, str> {
    let content = text.trim_end_matches([' ', '\n', standin::VALUE]);
    match text[content.len()..].split_once('\n') {
        Some((line_end, empty_lines)) if empty_lines.contains(standin::VALUE) => {
            format!("{content}{line_end}{}", if text.ends_with('\n') { "\n" } else { "" }).into()
        }
        _ => text.into(),
    }
}
