//! Refuses a Site's name that its objects cannot bear. The API server takes such a StatefulSet, and then no pod of it.

use super::request::PlanRequest;
use crate::core::api::{Detail, Fault, Message, Reason, Subject};
use crate::core::kinds;
use crate::core::render::Manifest;

pub fn check_names(request: &PlanRequest, objects: &[Manifest]) -> Result<(), Fault> {
    // Whether a name that is a little too long works depends on a hash, so one that was made is left alone.
    for Manifest { id, .. } in objects.iter().filter(|object| !request.has_made(&object.id)) {
        let (length, longest) = (id.name.len(), kinds::traits(id.group_kind()).longest_name);
        if let Some(longest) = longest.filter(|&longest| length > longest && id.name.contains(&*request.view.site.name))
        {
            let message = Message::from(Detail::NameTooLong { object: id.clone(), length, longest });
            return Err(Fault::new(Reason::InvalidParameters, message.about(Subject::Name)));
        }
    }
    Ok(())
}
