//! Refuses a member's value that chooses what a pod sees of the project's volume.

use super::request::PlanRequest;
use crate::core::api::{Detail, Fault, Message, Reason, Subject};
use crate::core::params::Parameter;
use crate::core::render::{Input, Manifest, SITE_NAME, is_open_ended, path_choosers};

/// Returns whether the Site does so all the same, because it is already running with those values.
pub fn check_project_paths(request: &PlanRequest, input: &Input, objects: &[Manifest]) -> Result<bool, Fault> {
    let is_members = |name: &&str| {
        let is_default = |parameter: &Parameter| {
            parameter.default.as_ref().and_then(|default| parameter.accept(default).ok()).as_ref()
                == Some(&input.values[*name])
        };
        input.values[*name] != serde_json::json!([])
            && input
                .schema
                .parameters
                .get(*name)
                .is_some_and(|parameter| is_open_ended(parameter) && !is_default(parameter))
    };
    let suspects: Vec<_> = input.values.keys().map(String::as_str).filter(is_members).collect();
    let choosers = path_choosers(input, objects, &suspects);
    let status = request.status;
    let is_running = !status.stopped && status.template_version.as_ref() == Some(&input.package.metadata.version);
    let is_new = |name: &&&str| {
        !is_running || (**name != SITE_NAME && status.parameters.get(**name) != input.values.get(**name))
    };
    let refusals = choosers.iter().filter(is_new).map(|&name| {
        let subject = if name == SITE_NAME { Subject::Name } else { Subject::Parameter(name.to_owned()) };
        Fault::new(Reason::InvalidParameters, Message::from(Detail::ChoosesProjectPath).about(subject))
    });
    Fault::any(refusals.flat_map(Fault::into_problems)).map(|()| !choosers.is_empty())
}
