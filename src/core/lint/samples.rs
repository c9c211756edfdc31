//! Made-up values, for trying a package that has no Site.

use serde_json::json;

use crate::core::api::{FlavorResources, FlavorSpec, Json, JsonMap, Quantity, text_of};
use crate::core::package::Package;
use crate::core::params::{Automatic, Identity, Parameter, Rule, Schema, Shape, Source, Type};
use crate::core::render::{Flavors, UsedOutputs};

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    /// As the smallest valid Site would.
    Required,
    Everything,
}

pub struct Samples {
    pub values: JsonMap,
    /// The values that the package's own rules did not settle.
    guesses: Vec<Json>,
}

/// It passes as a name, as text and as a number.
const ANY_OUTPUT: &str = "1";

impl Samples {
    pub fn has_guesses(&self) -> bool {
        !self.guesses.is_empty()
    }

    /// Whether a guess may be why a field has this value's type. Text that looks like a number was quoted by the author.
    pub fn may_have_made(&self, value: &Json) -> bool {
        !value.is_string() && self.has_guessed(&text_of(value))
    }

    pub fn has_guessed(&self, text: &str) -> bool {
        self.guesses.iter().any(|guess| text_of(guess) == text)
    }
}

/// For each parameter that names a Site, every output that the package seems to read.
pub fn made_up_outputs(package: &Package, schema: &Schema) -> UsedOutputs {
    let outputs = || {
        let mentions = package.files.values().flat_map(|text| text.split(".outputs").skip(1));
        let names = mentions.map(|rest| rest.trim_start_matches(['.', '[', '\'', '"']));
        let names = names.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next());
        names.map(|name| (name.to_owned(), ANY_OUTPUT.into())).collect()
    };
    let uses_site = |parameter: &&Parameter| parameter.source() == Some(Source::Sites);
    schema.parameters.values().filter(uses_site).map(|parameter| (parameter.name.clone(), outputs())).collect()
}

pub fn values(schema: &Schema, fill: Fill) -> Samples {
    let mut samples =
        Samples { values: schema.accept(&JsonMap::new(), &Identity::example()).values, guesses: Vec::new() };
    for (index, parameter) in schema.parameters.values().enumerate() {
        let wanted = fill == Fill::Everything && parameter.offered;
        let value = match parameter.automatic() {
            Some(_) if parameter.retired && fill == Fill::Required => continue,
            Some(automatic) => offline_value(parameter, automatic, &Identity::example(), index).into(),
            None if wanted && parameter.type_ == Type::Boolean => true.into(),
            None if parameter.default.as_ref().is_some_and(|default| !wanted || *default != json!([])) => continue,
            None if parameter.defaults_to_site_name => continue,
            None if wanted || parameter.required => {
                samples.guesses.push(sample(parameter, index));
                samples.guesses.extend((parameter.source() == Some(Source::Sites)).then(|| ANY_OUTPUT.into()));
                sample(parameter, index)
            }
            None => continue,
        };
        samples.values.insert(parameter.name.clone(), parameter.accept(&value).unwrap_or(value));
    }
    samples
}

pub fn flavors(schema: &Schema, values: &JsonMap) -> Flavors {
    let resources =
        FlavorResources { cpu: Quantity::ONE, memory: Quantity::ONE, gpu: Quantity::ONE, ..FlavorResources::default() };
    let chosen = schema
        .parameters
        .values()
        .filter(|parameter| parameter.shape() == Shape::Flavor)
        .filter_map(|parameter| values.get(&parameter.name));
    chosen.map(|name| (text_of(name), FlavorSpec { resources: resources.clone(), ..FlavorSpec::default() })).collect()
}

/// A stand-in for what only the operator can know. `index` keeps two ports apart.
pub fn offline_value(parameter: &Parameter, automatic: Automatic, identity: &Identity, index: usize) -> String {
    identity.fill(automatic).unwrap_or_else(|| match automatic {
        Automatic::Port => (50000 + index).to_string(),
        Automatic::PublicIp => "192.0.2.1".into(),
        Automatic::Url => format!("https://{}.apps.example.net", identity.host_label()),
        Automatic::OwnerName => "user".into(),
        Automatic::OwnerId => "1000".into(),
        _ => "generated-by-the-operator".chars().cycle().take(parameter.nearest_length(25)).collect(),
    })
}

pub fn sample(parameter: &Parameter, index: usize) -> Json {
    // Digits pass as a name, as text and through `int`.
    let word = (index + 1).to_string();
    let path = format!("/mnt/sample-{word}");
    let by_rule = parameter.constraints.iter().find_map(|constraint| match &constraint.rule {
        Rule::OneOf(allowed) => allowed.first().map(|first| json!(first)),
        Rule::Range { min, max } => Some(json!(1_f64.max(min.unwrap_or(1.0)).min(max.unwrap_or(f64::MAX)))),
        _ => None,
    });
    let listed = parameter.listed.first().filter(|_| parameter.source() == Some(Source::Listed));
    match (parameter.shape(), parameter.type_) {
        (Shape::SecretMounts, _) => json!([{"secret": word, "mountPath": path}]),
        (Shape::ClaimMounts, _) => json!([{"persistent_volume": word, "mountPath": path}]),
        (Shape::BucketMounts, _) => json!([{"name": word, "mountpath": path}]),
        (Shape::Env, _) => json!([{"key": format!("SAMPLE_{word}"), "value": word}]),
        (_, Type::Boolean) => false.into(),
        (_, Type::Json) => json!({}),
        (shape, type_) => listed
            .map(|first| json!(first))
            .or(by_rule)
            .unwrap_or_else(|| if shape == Shape::Number || type_ == Type::Number { 1.into() } else { word.into() }),
    }
}
