//! Data that has outlived its Site.

use kube::api::Preconditions;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::core::api::JsonMap;

/// What one Site has left. A new Site with the same name, template and owner takes it back.
///
/// A project's admins also see the Site `.home` for each removed person, and `.volume` once the project has ended.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub project: String,
    pub site: String,
    pub solution: String,
    pub owner: Option<String>,
    /// Of its claims together, as a Kubernetes quantity.
    pub size: Option<String>,
    /// When its oldest object was made.
    pub created_at: String,
    /// Claims first.
    pub objects: Vec<KeptObject>,
    /// What uses it, as `Kind/name`. It cannot be removed until nothing does.
    pub used_by: Vec<String>,
    /// The values that its Site last ran with, without the hidden ones. Empty if they are not known.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub settings: JsonMap,
    /// It changes when the objects do, so that a removal acts only on what was shown.
    pub id: String,
    /// For `.home` and `.volume`, once they are being erased: how that goes.
    pub erasure: Option<String>,
}

impl Kept {
    pub const HOME: &str = ".home";
    pub const VOLUME: &str = ".volume";

    /// Whether it is files on the project's volume, and no objects.
    pub fn is_files(&self) -> bool {
        self.site.starts_with('.')
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct KeptObject {
    pub kind: String,
    pub name: String,
    #[serde(skip)]
    pub only_if: Option<Preconditions>,
    #[serde(skip)]
    pub is_offered: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct KeptList {
    pub items: Vec<Kept>,
}
