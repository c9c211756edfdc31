//! Where a Site's traffic goes, and what it is signed in with.

use std::{sync::Arc, time::Duration};

use axum::http::{HeaderValue, StatusCode, uri::Authority};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt};

use super::{access::Visitor, filter::Login};
use crate::core::api::{SecretKeyRef, Site, names};
use crate::portal::{
    problem::{Outcome, Problem},
    recent::Recent,
};
use crate::service::pods::{self, Backend};

/// By the Site's UID and version. A change to its pods changes its status, and so ends a route sooner.
pub struct Routes(Recent<[Option<String>; 2], Arc<Route>>);

pub struct Route {
    /// Never empty.
    endpoints: Vec<Endpoint>,
    pub login: Login,
}

pub struct Endpoint {
    pub pod: String,
    pub address: Authority,
    /// In seconds from 1970.
    ready_at: i64,
}

impl Default for Routes {
    fn default() -> Self {
        Self(Recent::new(Duration::from_secs(30)))
    }
}

fn key(site: &Site) -> [Option<String>; 2] {
    [site.metadata.uid.clone(), site.metadata.resource_version.clone()]
}

impl Routes {
    pub async fn of(&self, client: &Client, site: &Site) -> Outcome<Arc<Route>> {
        self.0.get(key(site), || async { find(client, site).await.map(Arc::new) }).await
    }

    pub fn forget(&self, site: &Site) {
        self.0.forget(&key(site));
    }

    pub fn sweep(&self) {
        self.0.sweep();
    }
}

impl Route {
    /// The same pod on every replica, for as long as it is ready. A pod that comes later takes nobody from it.
    pub fn endpoint_of(&self, Visitor { person, pass, .. }: &Visitor) -> &Endpoint {
        let came_at = pass.as_ref().map_or(i64::MAX, |pass| pass.given_at);
        let rank = |it: &&Endpoint| (it.ready_at.max(came_at), names::digest(format!("{} {}", it.pod, person.name())));
        let first = &self.endpoints[0];
        if self.endpoints.len() == 1 { first } else { self.endpoints.iter().min_by_key(rank).unwrap_or(first) }
    }
}

fn not_ready() -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the Site has no pod that is ready; its page in the portal says why")
}

async fn find(client: &Client, site: &Site) -> Outcome<Route> {
    let (exposed, project) = (site.exposed().ok_or_else(not_ready)?, site.namespace().unwrap_or_default());
    let endpoint = |Backend { pod, address, ready_at }| {
        Some(Endpoint { pod, address: address.to_string().parse().ok()?, ready_at })
    };
    let (_, backends) = pods::behind(client, site, &exposed.service, &exposed.port).await?;
    let endpoints: Vec<_> = backends.into_iter().filter_map(endpoint).collect();
    if endpoints.is_empty() {
        return Err(not_ready());
    }
    let (secrets, mut login) = (Api::namespaced(client.clone(), &project), Login::default());
    for (reference, value) in [(&exposed.authorization, &mut login.authorization), (&exposed.cookie, &mut login.cookie)]
    {
        if let Some(reference) = reference {
            *value = Some(header_value(&secrets, site, reference).await?);
        }
    }
    Ok(Route { endpoints, login })
}

async fn header_value(
    secrets: &Api<Secret>,
    site: &Site,
    SecretKeyRef { name, key }: &SecretKeyRef,
) -> Outcome<HeaderValue> {
    let secret = secrets.get_opt(name).await?.filter(|secret| site.has_object(secret.metadata.uid.as_deref()));
    let bytes = secret.and_then(|secret| secret.data?.remove(key)).ok_or_else(not_ready)?.0;
    let mut value = HeaderValue::from_bytes(bytes.trim_ascii()).map_err(|_| {
        Problem::new(
            StatusCode::BAD_GATEWAY,
            format!("`{key}` of Secret/{name} cannot be sent as a header; it may hold a line break"),
        )
    })?;
    value.set_sensitive(true);
    Ok(value)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use k8s_openapi::api::authentication::v1::UserInfo;

    use super::*;
    use crate::portal::{auth::Handle, gateway::entry::Pass};

    #[test]
    fn visitors_are_spread_over_the_pods_and_each_stays_on_theirs() {
        let pod_of = |name: usize, pods: &[(&str, i64)]| {
            let endpoint = |&(pod, ready_at): &(&str, i64)| Endpoint {
                pod: pod.into(),
                address: Authority::from_static("a:1"),
                ready_at,
            };
            let route = Route { endpoints: pods.iter().map(endpoint).collect(), login: Login::default() };
            let pass =
                Pass { sign_in: Handle { id: String::new(), secret: String::new() }, site_uid: None, given_at: 5 };
            let person = UserInfo { username: Some(name.to_string()), ..UserInfo::default() };
            route
                .endpoint_of(&Visitor { person: Arc::new(person.into()), pass: Some(Arc::new(pass)), token: None })
                .pod
                .clone()
        };
        let before: Vec<_> = (0..20).map(|name| pod_of(name, &[("a", 1), ("b", 2)])).collect();
        assert_eq!(before.iter().collect::<HashSet<_>>().len(), 2);
        assert_eq!((0..20).map(|name| pod_of(name, &[("c", 9), ("b", 2), ("a", 1)])).collect::<Vec<_>>(), before);
        assert_eq!(pod_of(0, &[("d", 10), ("c", 9)]), "c");
    }
}
