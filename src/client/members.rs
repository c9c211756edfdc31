//! A project's people.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::core::api::Role;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberView {
    pub name: String,
    pub is_group: bool,
    /// admin, member or viewer. Null for someone who has been removed.
    #[schema(value_type = Option<String>)]
    pub role: Option<Role>,
    /// Whether the project's admins can remove them. If not, the platform's admin has named them.
    pub is_removable: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Members {
    pub items: Vec<MemberView>,
    /// Whether the namespace is a GspProject's. If not, its people are changed with RoleBindings.
    pub managed: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct NewMembers {
    pub users: Vec<String>,
    pub groups: Vec<String>,
    #[schema(value_type = String, pattern = "^(admin|member|viewer)$")]
    pub role: Role,
}
