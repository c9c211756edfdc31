//! Values to go on with, in place of those that are wrong or not yet given. So one fault does not hide the next.

use super::Previewer;
use crate::core::api::{Fault, Json, JsonMap, Message, Site, Subject};
use crate::core::lint::sample;
use crate::core::params::{Parameter, Rule, Schema, Shape, Source, Type, canonical_name};
use crate::service::given_by;

pub(super) fn parameter_of(message: &Message) -> Option<String> {
    if let Some(Subject::Parameter(name)) = message.subject() { Some(canonical_name(name)) } else { None }
}

/// Each parameter that the fault is about.
pub(super) fn at_fault(fault: &Fault) -> Vec<String> {
    fault.messages().filter_map(parameter_of).collect()
}

impl Previewer {
    /// Two for each parameter, as unlike as may be. What comes out the same with both does not depend on it.
    pub(super) async fn stand_ins(
        &self,
        site: &Site,
        stored: Option<&Site>,
        schema: &Schema,
        names: &[String],
    ) -> [JsonMap; 2] {
        let (earlier, mut both) = (stored.map(given_by).unwrap_or_default(), [JsonMap::new(), JsonMap::new()]);
        for name in names {
            let (index, parameter) = match schema.parameters.get_full(name) {
                Some((index, _, parameter)) if parameter.offered => (index, parameter),
                // Its automatic value is the one to go on with, if there is one.
                Some((_, _, parameter)) if parameter.automatic().is_some() && !given_by(site).contains_key(name) => {
                    continue;
                }
                _ => {
                    for values in &mut both {
                        values.insert(name.clone(), Json::Null);
                    }
                    continue;
                }
            };
            let choices = self.choices(site, parameter).await;
            let typed = |value: &Json| parameter.accept(value).ok();
            let known = earlier.get(name).and_then(typed).or_else(|| typed(parameter.default.as_ref()?));
            let usual =
                known.unwrap_or_else(|| match choices.first().cloned().unwrap_or_else(|| sample(parameter, index)) {
                    _ if parameter.shape().is_list() => Json::Array(Vec::new()),
                    _ if !parameter.required => Json::Null,
                    value => typed(&value).unwrap_or(value),
                });
            let other = choices.iter().rev().filter_map(typed).find(|choice| *choice != usual);
            both[1].insert(name.clone(), other.unwrap_or_else(|| unlike(parameter, &usual)));
            both[0].insert(name.clone(), usual);
        }
        both
    }

    /// Only those that may decide a size, and that no outside service has to list.
    async fn choices(&self, site: &Site, parameter: &Parameter) -> Vec<Json> {
        let is_listed = parameter.source() == Some(Source::Listed)
            || parameter.constraints.iter().any(|constraint| matches!(constraint.rule, Rule::OneOf(_)));
        if !is_listed && !matches!(parameter.shape(), Shape::Flavor | Shape::Number) {
            return Vec::new();
        }
        let choices = self.project(site).options(parameter).await.ok().flatten();
        choices.into_iter().flatten().map(|choice| choice.value.into()).collect()
    }
}

fn unlike(parameter: &Parameter, value: &Json) -> Json {
    match (parameter.type_, value) {
        (Type::Boolean, _) => (*value != true).into(),
        (Type::Number, _) => value.as_i64().unwrap_or(1).saturating_add(1).into(),
        _ => value.clone(),
    }
}
