//! A YAML tree that remembers how each scalar was written, and where.

use indexmap::IndexMap;

use super::scalar;
use crate::core::api::Json;

#[derive(Clone, Debug)]
pub struct Node {
    /// The byte of the parsed text at which the node, or its key, starts.
    pub offset: usize,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    /// Unquoted, so its text decides its type.
    Plain(String),
    Quoted(String),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
    /// A list, a map or `tojson` output that stood alone, with the text that it has where text is wanted.
    Inserted {
        value: Json,
        text: String,
    },
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// A scalar as it was written: `1.10` stays `1.10`.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Plain(text) | Kind::Quoted(text) => Some(text),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Self]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn map(&self) -> Option<&IndexMap<String, Self>> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The value of a key, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.map()?.get(key).filter(|node| !node.is_null())
    }

    /// The offset of what is at this path of `data`, or of the nearest node above it. Items may have moved, so those that
    /// have a name go by that.
    pub fn offset_of(&self, path: &[String], data: &Json) -> usize {
        let Some((step, rest)) = path.split_first() else { return self.offset };
        let inner = match (&self.kind, step.parse::<usize>()) {
            (Kind::Map(entries), _) => entries.get(step).map(|node| (node, &data[step])),
            (Kind::List(items), Ok(index)) => {
                let name = data[index]["name"].as_str();
                let named = items.iter().find(|item| name.is_some() && item.get("name").and_then(Self::text) == name);
                named.or(items.get(index)).map(|node| (node, &data[index]))
            }
            _ => None,
        };
        inner.map_or(self.offset, |(node, data)| node.offset_of(rest, data))
    }

    /// Turns an inserted list, map or string into ordinary nodes.
    pub fn open(&mut self) {
        if let Kind::Inserted { value, .. } = &mut self.kind {
            *self = Self::from_json(value.take(), self.offset);
        }
    }

    pub fn open_all(&mut self) {
        self.open();
        match &mut self.kind {
            Kind::List(items) => items.iter_mut().for_each(Self::open_all),
            Kind::Map(entries) => entries.values_mut().for_each(Self::open_all),
            _ => {}
        }
    }

    fn from_json(value: Json, offset: usize) -> Self {
        let kind = match value {
            Json::Null => Kind::Null,
            Json::String(text) => Kind::Quoted(text),
            Json::Array(items) => Kind::List(items.into_iter().map(|item| Self::from_json(item, offset)).collect()),
            Json::Object(map) => {
                Kind::Map(map.into_iter().map(|(key, item)| (key, Self::from_json(item, offset))).collect())
            }
            // YAML 1.1 wants a point before an exponent.
            Json::Number(number) if number.is_f64() && !number.to_string().contains('.') => {
                Kind::Plain(number.to_string().replace('e', ".0e"))
            }
            scalar => Kind::Plain(scalar.to_string()),
        };
        Self { offset, kind }
    }

    pub fn to_json(&self) -> Json {
        match &self.kind {
            Kind::Null => Json::Null,
            Kind::Plain(text) => scalar::typed(text),
            Kind::Quoted(text) => text.as_str().into(),
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Map(entries) => {
                Json::Object(entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect())
            }
            Kind::Inserted { value, .. } => value.clone(),
        }
    }
}
