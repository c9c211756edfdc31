//! What a person has changed in a form. Each field says what it first showed, so that nothing else is written.

use kube::Client;

use super::entries::{Entries, fingerprint, input_name, is_blank, rows_of_variables};
use crate::core::api::{Json, JsonMap, Message, Site, Unmet, items_of, text_of};
use crate::core::params::{Parameter, Rule, Schema, Shape, Source, Type, canonical_name};
use crate::service::{self, given_by};

pub struct Edits<'a> {
    pub schema: &'a Schema,
    stored: Option<&'a Site>,
    given: JsonMap,
    /// Each list of variables that the Site's own Secret or spec holds, or else its default, with their values.
    variables: JsonMap,
    /// Nothing when the form is first shown.
    entries: Option<&'a Entries>,
    /// What the form starts out with, as if it had been typed.
    pub reused: JsonMap,
}

#[derive(Default)]
pub struct Changes {
    /// A null removes a parameter.
    pub values: JsonMap,
    pub faults: Vec<Message>,
    /// The parameters that someone else has changed too, to another value.
    pub contested: Vec<String>,
}

fn fingerprint_of(parameter: &Parameter, value: &Json) -> String {
    let is_chosen = parameter.source().is_some_and(|source| !matches!(source, Source::Automatic(_)))
        || parameter.constraints.iter().any(|constraint| matches!(constraint.rule, Rule::OneOf(_)));
    fingerprint(parameter, value, parameter.type_ == Type::List && is_chosen && !parameter.shape().is_list())
}

impl<'a> Edits<'a> {
    /// The caller must be one who may change the Site.
    pub async fn new(
        client: &Client,
        schema: &'a Schema,
        stored: Option<&'a Site>,
        entries: Option<&'a Entries>,
    ) -> Self {
        let (given, mut variables) = (stored.map(given_by).unwrap_or_default(), JsonMap::new());
        for parameter in schema.parameters.values().filter(|parameter| parameter.shape() == Shape::Env) {
            let name = &parameter.name;
            let list = match stored.filter(|site| given.contains_key(name) || site.spec.takes_from_secret(name)) {
                Some(site) => service::saved_variables(client, site, parameter).await.map(Json::from),
                None => parameter.default.as_ref().and_then(|default| parameter.accept(default).ok()),
            };
            variables.extend(list.map(|list| (name.clone(), list)));
        }
        Self { schema, stored, given, variables, entries, reused: JsonMap::new() }
    }

    /// Whether the Site has a value that the form can show nothing of.
    pub fn is_saved_unseen(&self, parameter: &Parameter) -> bool {
        let is_hidden = parameter.is_hidden() && self.given.get(&parameter.name).is_some_and(|value| !is_blank(value));
        (is_hidden || self.stored.is_some_and(|site| site.spec.takes_from_secret(&parameter.name)))
            && !self.variables.contains_key(&parameter.name)
    }

    /// The value of one that can no longer be changed.
    fn fixed(&self, parameter: &Parameter) -> Option<&Json> {
        self.stored?.status.as_ref()?.parameters.get(&parameter.name).filter(|_| parameter.immutable)
    }

    /// Whether it cannot be changed, and the Site's spec does not try to.
    pub fn is_fixed(&self, parameter: &Parameter) -> bool {
        let is_unset = !parameter.required && parameter.default.is_none() && !self.is_saved_unseen(parameter);
        let has_run = parameter.immutable && self.stored.and_then(Site::running_version).is_some();
        let fixed = self.fixed(parameter);
        has_run
            && (fixed.is_some() || is_unset)
            && self.given.get(&parameter.name).is_none_or(|given| parameter.accept(given).ok().as_ref() == fixed)
    }

    /// As a form that was opened now would show it.
    fn current(&self, parameter: &Parameter) -> Json {
        match self.variables.get(&parameter.name) {
            Some(saved) => rows_of_variables(items_of(saved)),
            None if parameter.is_hidden() || self.is_saved_unseen(parameter) => Json::Null,
            None => self
                .given
                .get(&parameter.name)
                .or(self.fixed(parameter))
                .or(parameter.default.as_ref())
                .cloned()
                .unwrap_or_default(),
        }
    }

    fn first_shown(&self, parameter: &Parameter) -> String {
        let sent = self.entries.and_then(|entries| entries.first(&input_name(parameter, "was")));
        sent.unwrap_or_else(|| fingerprint_of(parameter, &self.current(parameter)))
    }

    /// A hidden value has no fingerprint, but each save of one makes a Secret with a new name.
    fn secret_of(&self, parameter: &Parameter) -> String {
        let mut sources = self.stored.iter().flat_map(|site| &site.spec.parameters_from);
        let source = sources.find(|source| canonical_name(&source.name) == parameter.name);
        source.map(|source| source.secret_key_ref.name.clone()).unwrap_or_default()
    }

    fn first_secret(&self, parameter: &Parameter) -> String {
        let sent = self.entries.and_then(|entries| entries.first(&input_name(parameter, "from")));
        sent.unwrap_or_else(|| self.secret_of(parameter))
    }

    /// Nothing if the field is as it was first shown.
    fn typed(&self, parameter: &Parameter) -> Option<Json> {
        let value =
            self.entries.map(|entries| entries.value(parameter)).or_else(|| self.reused.get(&parameter.name).cloned());
        value.filter(|value| {
            !self.is_fixed(parameter) && fingerprint_of(parameter, value) != self.first_shown(parameter)
        })
    }

    pub fn value(&self, parameter: &Parameter) -> Json {
        self.typed(parameter).unwrap_or_else(|| self.current(parameter))
    }

    /// The hidden inputs of a field that is shown again. Once its reader is told of another's change, that is its start.
    pub fn start_of(&self, parameter: &Parameter, is_told: bool) -> Vec<(String, String)> {
        let ([was, had], current) = (["was", "had"].map(|part| input_name(parameter, part)), self.current(parameter));
        let entries = self.entries.filter(|_| self.typed(parameter).is_some());
        let (first, secret) = if entries.is_some() && !is_told {
            (self.first_shown(parameter), self.first_secret(parameter))
        } else {
            (fingerprint_of(parameter, &current), self.secret_of(parameter))
        };
        let from = parameter.is_hidden().then(|| (input_name(parameter, "from"), secret));
        let saved =
            items_of(self.variables.get(&parameter.name).unwrap_or(&Json::Null)).iter().map(|it| text_of(&it["key"]));
        let names: Vec<_> = entries.map_or_else(|| saved.collect(), |entries| entries.all(&had).collect());
        names.into_iter().map(|name| (had.clone(), name)).chain([(was, first)]).chain(from).collect()
    }

    pub fn is_forgotten(&self, parameter: &Parameter) -> bool {
        self.entries.is_some_and(|entries| entries.first(&input_name(parameter, "forget")).is_some())
    }

    pub fn changes(&self) -> Changes {
        let sources =
            self.stored.iter().flat_map(|site| &site.spec.parameters_from).map(|source| canonical_name(&source.name));
        let is_unknown = |name: &String| !self.schema.parameters.get(name).is_some_and(|parameter| parameter.offered);
        let values =
            self.given.keys().cloned().chain(sources).filter(is_unknown).map(|name| (name, Json::Null)).collect();
        let mut changes = Changes { values, ..Changes::default() };
        for parameter in self.schema.form.fields().map(|field| &self.schema.parameters[&field.parameter]) {
            let (name, now) = (&parameter.name, fingerprint_of(parameter, &self.current(parameter)));
            let typed = self.typed(parameter);
            let has_moved =
                self.first_shown(parameter) != now || self.first_secret(parameter) != self.secret_of(parameter);
            if self.stored.is_some()
                && has_moved
                && typed.as_ref().is_some_and(|typed| fingerprint_of(parameter, typed) != now)
            {
                changes.contested.push(name.clone());
            }
            match self.change(parameter, typed) {
                Ok(change) => changes.values.extend(change.map(|value| (name.clone(), value))),
                Err(unmet) => changes.faults.push(Message::of_parameter(name, unmet)),
            }
        }
        changes
    }

    fn change(&self, parameter: &Parameter, typed: Option<Json>) -> Result<Option<Json>, Unmet> {
        let (no_rows, is_list) = (Json::Array(Vec::new()), parameter.shape().is_list());
        let is_saved = self.given.contains_key(&parameter.name)
            || self.variables.contains_key(&parameter.name)
            || self.is_saved_unseen(parameter);
        let value = match (typed, self.entries) {
            (Some(_), Some(entries)) if parameter.shape() == Shape::Env => {
                entries.variables(parameter, items_of(self.variables.get(&parameter.name).unwrap_or(&Json::Null)))
            }
            (Some(value), _) => value,
            (None, _) if self.is_forgotten(parameter) => return Ok(Some(Json::Null)),
            (None, _) => return Ok((is_list && parameter.must_be_given() && !is_saved).then_some(no_rows)),
        };
        // Leaving it out would bring back the default that the person has just removed.
        Ok(Some(match &parameter.default {
            _ if !is_blank(&value) => value,
            default
                if (is_list || parameter.type_ == Type::List)
                    && (default.is_some() || (is_list && parameter.required)) =>
            {
                no_rows
            }
            Some(default) if parameter.is_left_out(&value) => return Err(Unmet::Cleared { default: text_of(default) }),
            Some(_) => value,
            None => Json::Null,
        }))
    }
}
