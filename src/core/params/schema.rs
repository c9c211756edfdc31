//! All the parameters of a package, and the check of a Site's values against them.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Automatic, Form, Parameter, Shape, canonical_name};
use crate::core::api::{Exposure, Json, JsonMap, Mask, Message, Unmet, did_you_mean, items_of, limits, names};

/// The three names that every template sees.
#[derive(Clone, Debug)]
pub struct Identity {
    pub site_name: String,
    pub site_id: String,
    pub project_name: String,
}

impl Identity {
    pub const NAMES: [&str; 3] = ["site_name", "site_id", "project_name"];

    /// For work that has no Site.
    pub fn example() -> Self {
        Self {
            site_name: "example".into(),
            site_id: "00000000-0000-0000-0000-000000000000".into(),
            project_name: "default".into(),
        }
    }

    pub fn values(&self) -> JsonMap {
        let values = [&self.site_name, &self.site_id, &self.project_name];
        Self::NAMES.into_iter().zip(values).map(|(name, value)| (name.to_owned(), value.as_str().into())).collect()
    }

    pub fn host_label(&self) -> String {
        Exposure::label_of(&self.project_name, &self.site_name, &self.site_id)
    }

    /// An automatic value that needs nothing but the Site's name and place.
    pub fn fill(&self, automatic: Automatic) -> Option<String> {
        match automatic {
            Automatic::ProjectName => Some(self.project_name.clone()),
            Automatic::SiteId => Some(self.site_id.clone()),
            // Seven hex digits fit any integer that a template may put them in.
            Automatic::SiteNumber => {
                Some(u32::from_str_radix(&names::digest(&self.site_id)[..7], 16).ok()?.to_string())
            }
            Automatic::ServiceName => Some(self.site_name.clone()),
            Automatic::ProjectVolume => Some(names::PROJECT_CLAIM.to_owned()),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Schema {
    pub parameters: IndexMap<String, Parameter>,
    pub form: Form,
}

/// The values that passed, and a message for each that did not.
#[derive(Default)]
pub struct Accepted {
    pub values: JsonMap,
    pub faults: Vec<Message>,
}

impl Accepted {
    pub fn take(&mut self, parameter: &Parameter, value: &Json) {
        self.record(parameter, parameter.accept(value));
    }

    fn record(&mut self, parameter: &Parameter, outcome: Result<Json, Vec<Message>>) {
        match outcome {
            Ok(value) => drop(self.values.insert(parameter.name.clone(), value)),
            Err(faults) => self.faults.extend(faults),
        }
    }
}

impl Schema {
    /// Checks what a Site gives, and adds the defaults. Automatic values are the caller's to add.
    pub fn accept(&self, given: &JsonMap, identity: &Identity) -> Accepted {
        self.accept_with(given, identity, &HashSet::new(), &HashSet::new())
    }

    /// As `accept`, never showing the values of the `secret` parameters, and not missing those that are `unread`.
    pub fn accept_with(
        &self,
        given: &JsonMap,
        identity: &Identity,
        secret: &HashSet<String>,
        unread: &HashSet<String>,
    ) -> Accepted {
        let mut accepted = Accepted::default();
        let size = serde_json::to_string(given).map_or(0, |text| text.len());
        if let Err(why) = limits::check_parameters(size) {
            accepted.faults.push(why.into());
            return accepted;
        }
        let mut by_name = IndexMap::new();
        for (written, value) in given {
            let name = canonical_name(written);
            match self.parameters.get(&name) {
                Some(parameter) if parameter.offered => {
                    if by_name.insert(name, value).is_some() {
                        accepted.faults.push(Message::of_parameter(&parameter.name, Unmet::GivenTwice));
                    }
                }
                Some(parameter) if parameter.automatic().is_some() => {
                    accepted.faults.push(Message::of_parameter(written, Unmet::Automatic));
                }
                Some(_) => {
                    accepted.faults.push(Message::of_parameter(written, Unmet::NotOffered));
                }
                None => accepted.faults.push(self.unknown(written)),
            }
        }
        for parameter in self.parameters.values().filter(|parameter| !unread.contains(&parameter.name)) {
            let value = by_name.get(&parameter.name).copied().filter(|value| !parameter.is_left_out(value));
            match value.or(parameter.default.as_ref().filter(|_| parameter.automatic().is_none())) {
                Some(value) if secret.contains(&parameter.name) => {
                    accepted.record(parameter, parameter.accept_showing(value, false));
                }
                Some(value) => accepted.take(parameter, value),
                None if parameter.defaults_to_site_name => {
                    accepted.take(parameter, &identity.site_name.as_str().into());
                }
                None if parameter.required => {
                    accepted.faults.push(Message::of_parameter(&parameter.name, Unmet::Required));
                }
                None if parameter.shape().is_list() => accepted.take(parameter, &Json::Array(Vec::new())),
                None => {}
            }
        }
        accepted
    }

    fn unknown(&self, written: &str) -> Message {
        let offered: Vec<_> = self
            .parameters
            .values()
            .filter(|parameter| parameter.offered)
            .map(|parameter| parameter.name.as_str())
            .collect();
        let hint = match did_you_mean(written, offered.iter().copied()) {
            hint if !hint.is_empty() => hint,
            _ if offered.is_empty() => "; the template takes none".to_owned(),
            _ => format!("; the template takes: {}", offered.join(", ")),
        };
        Message::of_parameter(written, Unmet::Unknown { hint })
    }

    /// Adds to the mask whatever is hidden among the values.
    pub fn hide(&self, values: &JsonMap, mask: &mut Mask) {
        for (name, value) in values {
            match self.parameters.get(&canonical_name(name)) {
                Some(parameter) if parameter.shape() == Shape::Env => {
                    let literals = items_of(value).iter().filter(|variable| variable["secret"].is_null());
                    literals.for_each(|variable| mask.hide(&variable["value"]));
                }
                Some(parameter) if parameter.hidden => mask.hide(value),
                _ => {}
            }
        }
    }

    pub fn has_hidden(&self) -> bool {
        self.parameters.values().any(Parameter::is_hidden)
    }

    pub fn is_hidden(&self, name: &str) -> bool {
        self.parameters.get(name).is_some_and(Parameter::is_hidden)
    }
}
