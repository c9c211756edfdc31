//! Asks Heat about a change for a caller who is not the operator, as `gsp diff` does.

use crate::cluster::inputs::StackPlan;
use crate::cluster::sources::openstack::{
    Cloud,
    heat::{StackRequest, Trouble},
};
use crate::core::api::{Fault, Key, Message, ObjectId, Reason, Site};

pub async fn preview(cloud: &Cloud, site: &Site, planned: &StackPlan) -> Result<(), Fault> {
    let (key, mut body) = (Key::of(site), planned.stack.request());
    let id = ObjectId::of_stack(&key.namespace, &key.name);
    let live = cloud.find_stack(&id.name, None).await?;
    let made = site.status.as_ref().and_then(|status| status.stack.as_ref()?.id.as_ref());
    let request = match &live {
        None => {
            body["stack_name"] = id.name.as_str().into();
            StackRequest::Create(&body)
        }
        Some(stack) if made == Some(&stack.id) && stack.action() != "SUSPEND" => StackRequest::Update(stack, &body),
        Some(_) => return Ok(()),
    };
    match cloud.preview(request).await {
        Ok(()) | Err(Trouble::Busy(_) | Trouble::Full(_)) => Ok(()),
        Err(Trouble::Refused(why)) => {
            Err(Fault::new(Reason::ApplyFailed, Message::of_object(&id, format!("Heat refused it: {why}"))))
        }
        Err(Trouble::Unanswered(why)) => Err(why.into()),
    }
}
