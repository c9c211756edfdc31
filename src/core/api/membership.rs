//! `GspMembership`: the people whom a project's own admins have added and removed.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, ExtraHours};

/// These count together with the people that the GspProject names.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspMembership",
    category = "gsp",
    namespaced,
    status = "MembershipStatus",
    doc = "The people whom a GspProject's own admins have added and removed. Its namespace has one, named default.",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = kube::core::Rule::new("self.metadata.name == 'default'").message("the GspMembership must be named default")
)]
#[serde(rename_all = "camelCase", default)]
pub struct MembershipSpec {
    #[serde(flatten)]
    pub roles: Roles,
    /// Users who have no role, and whose Sites are stopped. The GspProject's own admins cannot be removed here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12000), inner(length(min = 1, max = 253)), extend("x-kubernetes-list-type" = "atomic"))]
    pub removed: Vec<String>,
    /// Requests to delete files from the project's volume for good.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12000), extend("x-kubernetes-list-type" = "atomic"))]
    pub erase: Vec<Erasure>,
    /// Hours for single people, beyond the budget that a policy gives each owner.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12000), extend("x-kubernetes-list-type" = "atomic"))]
    pub extra_hours: Vec<ExtraHours>,
}

impl GspMembership {
    pub const NAME: &str = "default";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Erasure {
    /// The removed user whose home is emptied. Absent: the whole volume of a project that has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub user: Option<String>,
    /// It is not begun more than a day after this, so that an old request erases no new files.
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub requested_at: String,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MembershipStatus {
    /// The generation that this status describes; -1 until the operator has seen it.
    pub observed_generation: i64,
    /// The requests in spec.erase that have been carried out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12000), extend("x-kubernetes-list-type" = "atomic"))]
    pub erased: Vec<Erasure>,
    /// Ready, Reconciling and Stalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Roles {
    /// They manage the members, and act for any of them.
    #[serde(skip_serializing_if = "Subjects::is_empty")]
    pub admins: Subjects,
    /// They make and run Sites of their own.
    #[serde(skip_serializing_if = "Subjects::is_empty")]
    pub members: Subjects,
    /// They see the project's Sites, and change nothing.
    #[serde(skip_serializing_if = "Subjects::is_empty")]
    pub viewers: Subjects,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct Subjects {
    /// By the names that the cluster knows them by, with any prefix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 24000), inner(length(min = 1, max = 253)), extend("x-kubernetes-list-type" = "atomic"))]
    pub users: Vec<String>,
    /// The same for groups.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(min = 1, max = 253)), extend("x-kubernetes-list-type" = "atomic"))]
    pub groups: Vec<String>,
}

impl Subjects {
    fn is_empty(&self) -> bool {
        self.users.is_empty() && self.groups.is_empty()
    }
}

/// The strongest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    #[default]
    Member,
    Viewer,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Admin, Self::Member, Self::Viewer];

    pub fn name(self) -> &'static str {
        ["admin", "member", "viewer"][self as usize]
    }

    pub fn cluster_role(self) -> &'static str {
        ["gsp-project-admin", "gsp-member", "gsp-viewer"][self as usize]
    }

    /// The operator's RoleBinding. No Site's name has a dot, so none can make one of this name.
    pub fn binding(self) -> String {
        format!("gsp.{}s", self.name())
    }
}

impl Roles {
    pub fn of(&self, role: Role) -> &Subjects {
        [&self.admins, &self.members, &self.viewers][role as usize]
    }

    pub fn of_mut(&mut self, role: Role) -> &mut Subjects {
        match role {
            Role::Admin => &mut self.admins,
            Role::Member => &mut self.members,
            Role::Viewer => &mut self.viewers,
        }
    }
}
