//! Everything that can be found wrong with a package without a cluster.

mod fields;
mod heat;
mod kinds;
mod objects;
pub(crate) mod passwords;
mod probes;
mod samples;
mod schemas;
mod settings;

pub(crate) use objects::admits_everyone;
pub use samples::{made_up_outputs, offline_value, sample};
pub use settings::{mismatches_of_ours, read_settings};

use crate::core::api::{Diagnostic, Files, Json, JsonMap, Place, PlatformSpec, Severity};
use crate::core::kinds::Rules;
use crate::core::package::{ContainerType, METADATA, Package, Reading, SITE, has_error};
use crate::core::params::Identity;
use crate::core::render::{Demand, Input, Rendered, is_open_ended, path_choosers, render};
use samples::Fill;
use schemas::Schemas;

/// Reads the package, and tries it with made-up values.
pub fn lint(files: &Files) -> Reading {
    lint_with(files, None, &[])
}

/// With `rules`, also what they say of the objects. A template's status leaves that out, as rules change apart from it.
pub fn lint_with(files: &Files, rules: Option<&Rules>, crds: &[Json]) -> Reading {
    let Reading { package, mut findings } = Package::read(files);
    if let Some(package) = &package {
        findings.extend(match package.metadata.container_type {
            ContainerType::Docker => unused_parameters(package),
            ContainerType::Vm => heat::vendor_types(package),
        });
        let survey = package.templates.survey(SITE);
        findings
            .extend([survey.differences(), survey.set_out_of_reach(), settings::misplaced(&package.files)].concat());
        findings.extend(trials(package, rules, &mut Schemas::new(crds)));
    }
    findings.sort();
    findings.dedup();
    Reading { package: package.filter(|_| !has_error(&findings)), findings }
}

fn unused_parameters(package: &Package) -> Vec<Diagnostic> {
    let surveys = [package.templates.survey(SITE), package.templates.survey(METADATA)];
    (package.example_schema().parameters.values())
        .filter(|parameter| {
            !parameter.defaults_to_site_name && !surveys.iter().any(|survey| survey.uses(&parameter.name))
        })
        .map(|parameter| parameter.place.warning(format!("parameter `{}` is never used", parameter.name)))
        .collect()
}

fn trials(package: &Package, rules: Option<&Rules>, schemas: &mut Schemas) -> Vec<Diagnostic> {
    let least = samples::values(package.example_schema(), Fill::Required);
    let most = samples::values(package.example_schema(), Fill::Everything);
    let doubt = |fault: Diagnostic| fault.place.warning(format!("with made-up values: {}", fault.message));
    let mut mismatches = Vec::new();
    let mut findings = with_input(package, &least.values, |input| match render(input) {
        Ok(rendered) => {
            mismatches = objects::against_schemas(input, &rendered, &least, schemas);
            Demand::declared(input).err().into_iter().flatten().map(doubt).collect()
        }
        // An expression may fail only because a made-up value is not what the author expects.
        Err(faults) if least.has_guesses() && !package.templates.runs(SITE, &input.context()) => {
            faults.into_iter().map(doubt).collect()
        }
        Err(faults) => faults,
    });
    let clean = findings.is_empty();
    findings.extend(with_input(package, &most.values, |input| match render(input) {
        Ok(Rendered { stack: Some(stack), .. }) => heat::check(package, &stack),
        Ok(mut rendered) => [
            objects::against_schemas(input, &rendered, &most, schemas),
            objects::withheld_outputs(input, &mut rendered),
            objects::kept_quotes(input, &rendered),
            objects::open_policies(input, &rendered),
            passwords::constants(package, &rendered, &most),
            named_by_position(input, &rendered),
            chosen_project_paths(input, &rendered),
            kinds::uncounted_devices(input, &rendered.objects),
            rules.map(|rules| kinds::against_rules(input, &rendered.objects, rules)).unwrap_or_default(),
        ]
        .concat(),
        Err(faults) if clean => faults.into_iter().map(doubt).collect(),
        Err(_) => Vec::new(),
    }));
    findings.extend(mismatches);
    findings.extend(probes::run(package, &most.values));
    findings.retain(|finding| {
        finding.severity != Severity::Trial || !(least.has_guesses() && finding.message.contains("renders no objects"))
    });
    findings
}

fn with_input<T>(package: &Package, values: &JsonMap, work: impl FnOnce(&Input) -> T) -> T {
    let (schema, platform) = (package.example_schema(), &PlatformSpec::default());
    work(&Input {
        package,
        schema,
        identity: &Identity::example(),
        values,
        flavors: &samples::flavors(schema, values),
        used: &made_up_outputs(package, schema),
        platform,
    })
}

fn chosen_project_paths(input: &Input, rendered: &Rendered) -> Vec<Diagnostic> {
    let parameters = &input.schema.parameters;
    let suspects =
        input.values.keys().map(String::as_str).filter(|name| parameters.get(*name).is_some_and(is_open_ended));
    let choosers = path_choosers(input, &rendered.objects, &suspects.collect::<Vec<_>>());
    let warning = |name: &str| {
        let place = parameters.get(name).map_or_else(|| Place::file(SITE), |parameter| parameter.place.clone());
        place.warning(format!(
            "`{name}` chooses a folder of the project's volume, so the operator refuses a member's own value for it; mount a fixed subPath, and choose within that"
        ))
    };
    choosers.into_iter().map(warning).collect()
}

fn line_of<'a>(package: &'a Package, place: &Place) -> Option<&'a str> {
    package.files.get(&place.file)?.lines().nth(place.line?.checked_sub(1)?)
}

fn named_by_position(input: &Input, rendered: &Rendered) -> Vec<Diagnostic> {
    let source_map = input.source_map();
    (rendered.objects.iter())
        .map(|object| source_map.place(object.offset))
        .filter(|place| line_of(input.package, place).is_some_and(|line| line.contains("loop.index")))
        .map(|place| {
            place.warning(
                "an object is named by `loop.index`, so removing one item renames all after it; name it from the item",
            )
        })
        .collect()
}

#[cfg(test)]
mod heat_tests;
#[cfg(test)]
mod schema_tests;
#[cfg(test)]
mod tests;
