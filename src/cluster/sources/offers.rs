//! Which of a project's objects a Site may use: one rule, for forms, for values and for what is rendered.

use std::collections::HashSet;

use kube::ResourceExt;

use crate::core::api::{Json, Site, SiteStatus, items_of, names};
use crate::core::params::Parameter;
use crate::core::render::references::Purpose;

pub const S3_CREDENTIALS: &str = "gsp-s3";
pub const OPENSTACK_CREDENTIALS: &str = "gsp-openstack";
/// The project's credentials for outside services, which only the operator reads.
const CREDENTIALS: [&str; 2] = [S3_CREDENTIALS, OPENSTACK_CREDENTIALS];
pub const PRIVATE_TYPES: [&str; 3] =
    ["kubernetes.io/service-account-token", "helm.sh/release.v1", "bootstrap.kubernetes.io/token"];

/// What is open to the Sites of one owner, or to those with none.
#[derive(Default)]
pub struct Offers<'a> {
    owner: Option<&'a str>,
    /// The UIDs of the objects of the owner's Sites. What another controller makes for one of those is the owner's too.
    objects: HashSet<String>,
    /// The outputs of the Sites that the project offers.
    outputs: HashSet<String>,
}

fn label_of(site: &Site) -> Option<bool> {
    site.labels().get(names::SELECTABLE_LABEL).and_then(|value| names::flag(value))
}

/// Whether it is the project's own, and for its members to use.
pub fn is_offered_site(site: &Site) -> bool {
    site.spec.owner.is_none() && label_of(site) == Some(true)
}

/// Whether a Site of `owner` may choose this Site for the parameter.
pub fn is_usable(site: &Site, parameter: &Parameter, owner: Option<&str>) -> bool {
    parameter.listed.contains(&site.spec.template_ref.name)
        && site.metadata.deletion_timestamp.is_none()
        && (is_offered_site(site) || (site.owner_name() == owner && label_of(site) != Some(false)))
}

impl<'a> Offers<'a> {
    pub fn to(owner: Option<&'a str>) -> Self {
        Self { owner, ..Self::default() }
    }

    pub fn add_site(&mut self, site: &Site, status: &SiteStatus) {
        if is_offered_site(site) {
            self.outputs.extend(status.outputs.values().filter_map(Json::as_str).map(str::to_owned));
        } else if site.owner_name() == self.owner {
            self.objects.extend(status.resources.iter().filter_map(|entry| entry.uid.clone()));
        }
    }

    /// Whether the project's Sites have a say in it.
    pub fn depends_on_sites(&self, object: &Json, purpose: Purpose) -> bool {
        self.by_its_marks(object, purpose).is_none()
    }

    pub fn include(&self, object: &Json, purpose: Purpose) -> bool {
        let metadata = &object["metadata"];
        let is_among = |all: &HashSet<String>, text: &Json| text.as_str().is_some_and(|text| all.contains(text));
        self.by_its_marks(object, purpose).unwrap_or_else(|| {
            items_of(&metadata["ownerReferences"]).iter().any(|parent| is_among(&self.objects, &parent["uid"]))
                || (object["kind"] == "Secret" && is_among(&self.outputs, &metadata["name"]))
        })
    }

    fn by_its_marks(&self, object: &Json, purpose: Purpose) -> Option<bool> {
        let metadata = &object["metadata"];
        let is_private = object["kind"] == "Secret"
            && (PRIVATE_TYPES.iter().any(|type_| object["type"] == *type_)
                || CREDENTIALS.iter().any(|name| metadata["name"] == *name));
        let is_supplied = object["kind"] == "PersistentVolumeClaim"
            && metadata["labels"]["app.kubernetes.io/managed-by"] == names::MANAGER;
        let label = metadata["labels"][names::SELECTABLE_LABEL].as_str().and_then(names::flag);
        match (label, metadata["annotations"][names::OWNER].as_str()) {
            _ if is_private => Some(false),
            (Some(is_offered), _) => Some(is_offered),
            (None, Some(made_for)) => Some(Some(made_for) == self.owner),
            (None, None) => (self.owner.is_none() || is_supplied || purpose == Purpose::Pull).then_some(true),
        }
    }
}
