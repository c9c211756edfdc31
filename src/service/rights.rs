//! The rights that let someone change or open a Site. Any one of each list is enough.

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::{Api, Client, api::PostParams};

use crate::core::api::Site;

pub const SITES: (&str, &str, Option<&str>) = ("gsp.io", "sites", None);
pub const SECRETS: (&str, &str, Option<&str>) = ("", "secrets", None);

/// A verb on a group's resource, or on its subresource.
pub fn right(verb: &str, project: &str, (group, resource, part): (&str, &str, Option<&str>)) -> ResourceAttributes {
    ResourceAttributes {
        group: Some(group.into()),
        resource: Some(resource.into()),
        subresource: part.map(str::to_owned),
        namespace: Some(project.into()),
        verb: Some(verb.into()),
        ..ResourceAttributes::default()
    }
}

fn project_of(site: &Site) -> &str {
    site.metadata.namespace.as_deref().unwrap_or_default()
}

fn on_site(verb: &str, site: &Site) -> ResourceAttributes {
    ResourceAttributes { name: site.metadata.name.clone(), ..right(verb, project_of(site), SITES) }
}

/// As the admission policy `gsp-site-owner` has it. They also show the Site's logs and hidden values.
pub fn to_change(site: &Site, username: &str) -> Vec<ResourceAttributes> {
    match site.owner_name() {
        Some(owner) if owner == username => vec![on_site("patch", site)],
        Some(_) => vec![on_site("act-as", site)],
        None => vec![on_site("act-as", site), right("get", project_of(site), SECRETS)],
    }
}

/// A viewer has none, even if the Site is shared: an open notebook runs any code.
pub fn to_open(site: &Site, username: &str) -> Vec<ResourceAttributes> {
    if site.is_shared() { vec![on_site("patch", site)] } else { to_change(site, username) }
}

/// Whether RBAC gives the client's user any of them.
pub async fn holds_any(client: &Client, rights: Vec<ResourceAttributes>) -> kube::Result<bool> {
    for right in rights {
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(right), non_resource_attributes: None };
        let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let review: SelfSubjectAccessReview = Api::all(client.clone()).create(&PostParams::default(), &review).await?;
        if review.status.is_some_and(|status| status.allowed) {
            return Ok(true);
        }
    }
    Ok(false)
}
