//! Which of a project's objects its members may choose.

use crate::api::{Json, names};

pub const PULL_SECRET_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];

/// The project's credentials for outside services, which only the operator reads.
const CREDENTIALS: [&str; 2] = ["gsp-s3", "gsp-openstack"];
const PRIVATE_TYPES: [&str; 3] =
    ["kubernetes.io/service-account-token", "helm.sh/release.v1", "bootstrap.kubernetes.io/token"];

/// The one rule for every route to an object. `owner` is the username of the Site that asks.
pub fn is_selectable(object: &Json, owner: Option<&str>) -> bool {
    let metadata = &object["metadata"];
    let is_private_secret = object["kind"] == "Secret"
        && (PRIVATE_TYPES.iter().any(|type_| object["type"] == *type_)
            || CREDENTIALS.iter().any(|name| metadata["name"] == *name));
    let opted_out = metadata["labels"][names::SELECTABLE_LABEL].as_str().and_then(names::flag) == Some(false);
    let is_anothers = metadata["annotations"][names::OWNER].as_str().is_some_and(|made_for| Some(made_for) != owner);
    !is_private_secret && !opted_out && !is_anothers
}

pub fn is_pull_secret(secret: &Json) -> bool {
    PULL_SECRET_TYPES.iter().any(|type_| secret["type"] == *type_)
}
