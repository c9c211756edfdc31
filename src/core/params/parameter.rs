//! One parameter, and how a given value becomes the one that the template sees.

use std::collections::BTreeSet;

use super::{
    Automatic, Choice, Constraint, Label, Rule, Shape, Source,
    coerce::{boolean, choose, list, number, parsed, text},
    lists,
};
use crate::core::api::{Detail, Json, Message, Place, Unmet, limits, text_of};
use crate::core::jinja;

const SHOWN_CHARACTERS: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Type {
    #[default]
    String,
    Number,
    Boolean,
    Json,
    List,
}

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the format sets each by itself")]
pub struct Parameter {
    pub name: String,
    pub place: Place,
    pub type_: Type,
    pub label: Option<&'static Label>,
    /// The label's own `allowed_values`.
    pub listed: Vec<String>,
    /// What a form shows for each of those, where that is other words.
    pub captions: Vec<String>,
    pub default: Option<Json>,
    pub has_empty_default: bool,
    /// As the key `name` does in version 3.
    pub defaults_to_site_name: bool,
    pub constraints: Vec<Constraint>,
    /// Whether a Site may set it.
    pub offered: bool,
    pub required: bool,
    pub hidden: bool,
    /// Whether the Site's owner may ask to see its hidden value.
    pub reveal: bool,
    /// Whether only a Site that has its automatic value already gets one.
    pub retired: bool,
    /// Whether it keeps the value that the Site, or its kept data, first ran with.
    pub immutable: bool,
}

/// `private-network` names `private_network`.
pub fn canonical_name(name: &str) -> String {
    name.replace('-', "_")
}

impl Parameter {
    pub fn source(&self) -> Option<Source> {
        self.label.map(|label| label.source)
    }

    pub fn shape(&self) -> Shape {
        self.label.map_or(Shape::Declared, |label| label.shape)
    }

    /// For `gpfs_user`. With an empty default, it also suits a Site that has no owner.
    pub fn owner_name(&self, owner: Option<&str>) -> Option<String> {
        owner.or(self.has_empty_default.then_some("")).map(str::to_owned)
    }

    pub fn automatic(&self) -> Option<Automatic> {
        match self.source()? {
            Source::Automatic(automatic) => Some(automatic),
            _ => None,
        }
    }

    /// The length that its constraints allow, nearest to `usual`.
    pub fn nearest_length(&self, usual: u8) -> usize {
        let fits = |length: &u8| {
            let sample = Json::from("x".repeat(usize::from(*length)));
            self.constraints.iter().all(|it| !matches!(it.rule, Rule::Length { .. }) || it.check(&sample).is_ok())
        };
        (usual..=u8::MAX).chain((1..usual).rev()).find(fits).unwrap_or(usual).into()
    }

    /// Whether a member may type any text at all.
    pub fn is_free_text(&self) -> bool {
        let restricts = |constraint: &Constraint| !matches!(constraint.rule, Rule::Length { .. });
        self.offered && self.type_ == Type::String && self.label.is_none() && !self.constraints.iter().any(restricts)
    }

    /// Whether the value is a form's way of saying nothing. An empty string is a value only for plain text.
    pub fn is_left_out(&self, value: &Json) -> bool {
        let takes_empty =
            self.type_ == Type::String && self.label.is_none() && (self.required || self.constraints.is_empty());
        value.is_null() || (value == "" && !takes_empty)
    }

    pub fn listed_choices(&self) -> Vec<Choice> {
        let choice =
            |(index, value): (usize, &String)| Choice::new(self.captions.get(index).unwrap_or(value).as_str(), value);
        self.listed.iter().enumerate().map(choice).collect()
    }

    pub fn must_be_given(&self) -> bool {
        self.required && self.default.is_none() && !self.defaults_to_site_name
    }

    /// Whether nothing can give it a value. An empty default, which is read as none, counts as one.
    pub fn is_unreachable(&self) -> bool {
        !self.offered && !self.has_empty_default && self.default.is_none() && self.automatic().is_none()
    }

    pub fn is_hidden(&self) -> bool {
        self.hidden || self.shape() == Shape::Env
    }

    /// The value in its final shape, or everything that is wrong with it.
    pub fn accept(&self, given: &Json) -> Result<Json, Vec<Message>> {
        self.accept_showing(given, !self.is_hidden())
    }

    pub(super) fn accept_showing(&self, given: &Json, shown: bool) -> Result<Json, Vec<Message>> {
        let refuse = |unmet| {
            vec![Message::of_parameter(&self.name, Detail::Value { shown: shown.then(|| excerpt(given)), unmet })]
        };
        let value = match self.shape() {
            Shape::Declared => self.typed(given).map_err(refuse)?,
            Shape::Number => number(given).map_err(refuse)?,
            Shape::Flavor => text(given).map_err(refuse)?,
            shape if !shown && shape != Shape::Env => {
                let list = lists::accept(shape, &parsed(given).map_err(refuse)?);
                list.map_err(|_| refuse(Unmet::Mounts))?
            }
            shape => lists::accept(shape, &parsed(given).map_err(refuse)?).map_err(|faults| {
                faults.into_iter().map(|fault| Message::of_parameter(&self.name, fault)).collect::<Vec<_>>()
            })?,
        };
        check_contents(&value, 0).map_err(|unmet| vec![Message::of_parameter(&self.name, unmet)])?;
        if self.source().is_some_and(|source| source != Source::Listed) && self.chosen(&value).len() > limits::CHOICES {
            return Err(vec![Message::of_parameter(&self.name, Unmet::TooManyChoices)]);
        }
        let broken: Vec<_> =
            self.constraints.iter().filter_map(|constraint| constraint.check(&value).err()).flat_map(refuse).collect();
        // A form asks for digits with a pattern, which says nothing to a member.
        let whole =
            value.as_f64().filter(|number| number.fract() != 0.0).map(|number| Json::from(format!("{number:.0}")));
        match whole {
            _ if broken.is_empty() => Ok(value),
            Some(whole)
                if self.constraints.iter().any(|it| {
                    matches!(it.rule, Rule::Matches(_)) && it.check(&value).is_err() && it.check(&whole).is_ok()
                }) =>
            {
                Err(refuse(Unmet::Whole))
            }
            _ => Err(broken),
        }
    }

    /// The names of the options that a value chooses.
    pub fn chosen(&self, value: &Json) -> BTreeSet<String> {
        let name = |item: &Json| match self.shape() {
            Shape::SecretMounts | Shape::Env => item.get("secret").map(text_of),
            Shape::ClaimMounts => item.get("persistent_volume").map(text_of),
            Shape::BucketMounts => item.get("name").map(text_of),
            _ => Some(text_of(item)),
        };
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(name).collect()
    }

    fn typed(&self, given: &Json) -> Result<Json, Unmet> {
        let chosen = |value: &Json| match self.source() {
            Some(Source::Listed) => choose(value, &self.listed).map(Json::from),
            Some(source) => Ok(value.as_str().map_or_else(|| value.clone(), |shown| source.bare(shown).into())),
            None => Ok(value.clone()),
        };
        match self.type_ {
            Type::String => text(&chosen(given)?),
            Type::Number => number(&chosen(&number(given)?)?),
            Type::Boolean => boolean(&chosen(&boolean(given)?)?),
            Type::Json => parsed(given),
            Type::List => list(given)?.iter().map(|item| text(&chosen(item)?)).collect(),
        }
    }
}

fn excerpt(value: &Json) -> String {
    let text = value.to_string();
    let cut = text.floor_char_boundary(SHOWN_CHARACTERS);
    format!("{}{}", &text[..cut], if cut < text.len() { "..." } else { "" })
}

fn check_contents(value: &Json, depth: usize) -> Result<(), Unmet> {
    let check_text = |text: &str| {
        let reserved = text.find(jinja::is_reserved);
        reserved.map_or(Ok(()), |_| Err(Unmet::ReservedCharacter))
    };
    match value {
        Json::Array(_) | Json::Object(_) if depth >= limits::DEPTH => Err(Unmet::TooDeep),
        Json::String(text) => check_text(text),
        Json::Array(items) => items.iter().try_for_each(|item| check_contents(item, depth + 1)),
        Json::Object(map) => {
            map.iter().try_for_each(|(key, item)| check_text(key).and_then(|()| check_contents(item, depth + 1)))
        }
        _ => Ok(()),
    }
}
