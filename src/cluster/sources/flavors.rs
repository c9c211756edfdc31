//! The flavors that a parameter offers.

use std::sync::Arc;

use kube::ResourceExt;

use crate::core::api::GspFlavor;
use crate::core::params::{Choice, Parameter, Source};

pub fn answers_to(flavor: &GspFlavor, given: &str) -> bool {
    flavor.metadata.name.as_deref() == Some(given) || flavor.spec.display_name.as_deref() == Some(given)
}

fn offered<'a>(parameter: &Parameter, flavors: &'a [Arc<GspFlavor>]) -> Vec<&'a Arc<GspFlavor>> {
    let listed = |flavor: &GspFlavor| parameter.listed.iter().any(|name| answers_to(flavor, name));
    let is_offered = |flavor: &GspFlavor| match parameter.source() {
        Some(Source::PublicFlavors) => flavor.spec.public,
        Some(Source::PublicAndListedFlavors) => flavor.spec.public || listed(flavor),
        Some(Source::ListedOrPrivateFlavors) if parameter.listed.is_empty() => !flavor.spec.public,
        _ => listed(flavor),
    };
    let mut offered: Vec<_> = flavors.iter().filter(|flavor| !flavor.spec.retired && is_offered(flavor)).collect();
    offered.sort_by_key(|flavor| {
        (!flavor.spec.public, flavor.spec.resources.gpu, flavor.spec.resources.cpu, flavor.spec.resources.memory)
    });
    offered
}

/// Each under its display name, unless another answers to that too.
pub fn choices(parameter: &Parameter, flavors: &[Arc<GspFlavor>]) -> Vec<Choice> {
    let offered = offered(parameter, flavors);
    let is_unique = |shown: &String| offered.iter().filter(|flavor| answers_to(flavor, shown)).count() == 1;
    let choice = |flavor: &&Arc<GspFlavor>| {
        Choice::new(
            flavor.spec.display_name.clone().filter(is_unique).unwrap_or_else(|| flavor.name_any()),
            flavor.name_any(),
        )
    };
    offered.iter().map(choice).collect()
}

/// The offered flavor that the text names, or why that is unclear.
pub fn find<'a>(
    parameter: &Parameter,
    flavors: &'a [Arc<GspFlavor>],
    given: &str,
) -> Result<Option<&'a Arc<GspFlavor>>, String> {
    match offered(parameter, flavors)
        .into_iter()
        .filter(|flavor| answers_to(flavor, given))
        .collect::<Vec<_>>()
        .as_slice()
    {
        [] => Ok(None),
        [one] => Ok(Some(one)),
        several => Err(format!(
            "names several flavors: {}",
            several.iter().map(|flavor| flavor.name_any()).collect::<Vec<_>>().join(", ")
        )),
    }
}
