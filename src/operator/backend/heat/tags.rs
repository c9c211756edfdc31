//! What the operator adds to a request: tags that say whose stack it is and what it holds, and guards for its data.

use serde_json::json;

use crate::cluster::sources::openstack::heat::{LiveResource, LiveStack, SERVER};
use crate::core::api::{Json, names, text_of};

/// Replacing one of these loses what is stored in it.
const HOLDS_DATA: [&str; 7] = [
    SERVER,
    "AWS::EC2::Instance",
    "AWS::EC2::Volume",
    "OS::Cinder::Volume",
    "OS::Manila::Share",
    "OS::Trove::Instance",
    "OS::Swift::Container",
];

pub const REPLACEMENT_REFUSED: &str = "ResourceActionRestricted";

pub fn owner_tag(site_id: &str) -> String {
    format!("gsp-site-{site_id}")
}

pub struct Tags {
    owner: String,
    contents: String,
    generation: String,
}

impl Tags {
    pub fn new(site_id: &str, generation: i64, request: &Json) -> Self {
        Self {
            owner: owner_tag(site_id),
            contents: format!("gsp-digest-{}", names::digest(format!("{site_id}{request}"))),
            generation: format!("gsp-generation-{generation}"),
        }
    }

    pub fn describe(&self, stack: &LiveStack) -> bool {
        stack.tags().contains(&self.contents)
    }

    /// A stack that has failed is tried again when its Site has changed in any way, as by a stop and a start.
    pub fn are_news_to(&self, stack: &LiveStack, change_failed: bool) -> bool {
        let lacks = |tag| !stack.tags().contains(tag);
        lacks(&self.owner)
            || !self.describe(stack)
            || if stack.has_failed() { lacks(&self.generation) } else { change_failed }
    }

    /// With those that others have put on the stack, which an update would clear.
    pub fn for_request(&self, stack: Option<&LiveStack>) -> String {
        let others = stack.into_iter().flat_map(LiveStack::tags).filter(|tag| !tag.starts_with("gsp-"));
        [&self.owner, &self.contents, &self.generation].into_iter().chain(others).cloned().collect::<Vec<_>>().join(",")
    }
}

/// An environment in which Heat fails an update, and touches nothing, where it would replace what holds data. Its
/// preview cannot stand in for this: that calls every server with a `get_resource` in its user data replaced.
pub fn guards(template: &Json, resources: &[LiveResource]) -> Json {
    let never_worked =
        |resource: &LiveResource| ["INIT_COMPLETE", "CREATE_IN_PROGRESS", "CREATE_FAILED"].contains(&&*resource.state);
    let may_recreate = |name: &String| names::flag(&text_of(&template["resources"][name]["metadata"][names::RECREATE]));
    let mut guarded = json!({});
    for resource in resources.iter().filter(|it| HOLDS_DATA.contains(&&*it.type_) && !never_worked(it)) {
        if resource.path.first().and_then(may_recreate) == Some(true) {
            continue;
        }
        // Replacing a group would replace its members.
        let mut level = &mut guarded;
        for name in resource.path.iter().take_while(|name| *name != "restricted_actions") {
            level = &mut level[name];
            level["restricted_actions"] = "replace".into();
        }
    }
    json!({"resource_registry": {"resources": guarded}})
}
