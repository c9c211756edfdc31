//! Where a Site's traffic goes: to the ready pods that its own Service selects, and that are its own.
//! A member's value may be in a selector or an external name, so the Service's address is never used.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::http::{HeaderValue, StatusCode, uri::Authority};
use k8s_openapi::{
    api::core::v1::{Pod, Secret, Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{Api, Client, ResourceExt, api::ListParams, core::Selector};

use super::{access::Visitor, filter::Login};
use crate::core::api::{SecretKeyRef, Site, names};
use crate::portal::{
    problem::{Outcome, Problem},
    recent::Recent,
};
use crate::service::pods::Ownership;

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
    pub fn endpoint_of(&self, Visitor { person, pass }: &Visitor) -> &Endpoint {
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
    let service = Api::<Service>::namespaced(client.clone(), &project).get_opt(&exposed.service).await?;
    let spec = service
        .filter(|service| site.has_object(service.metadata.uid.as_deref()))
        .and_then(|service| service.spec)
        .ok_or_else(not_ready)?;
    let port =
        spec.ports.iter().flatten().find(|port| port.name.as_ref() == Some(&exposed.port)).ok_or_else(not_ready)?;
    let selector: Selector =
        spec.selector.filter(|labels| !labels.is_empty()).ok_or_else(not_ready)?.into_iter().collect();
    let (mut ownership, mut endpoints) = (Ownership::new(client, site), Vec::new());
    for pod in
        Api::<Pod>::namespaced(client.clone(), &project).list(&ListParams::default().labels_from(&selector)).await?
    {
        if let Some(endpoint) = endpoint(&pod, port)
            && ownership.has(&pod.metadata).await?
        {
            endpoints.push(endpoint);
        }
    }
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

/// Nothing unless the pod is ready.
fn endpoint(pod: &Pod, port: &ServicePort) -> Option<Endpoint> {
    let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
    let ready = status
        .conditions
        .iter()
        .flatten()
        .find(|condition| condition.type_ == "Ready" && condition.status == "True")?;
    let number = match &port.target_port {
        None => port.port,
        Some(IntOrString::Int(number)) => *number,
        Some(IntOrString::String(name)) => {
            let spec = pod.spec.as_ref()?;
            let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
            containers
                .flat_map(|container| container.ports.iter().flatten())
                .find(|port| port.name.as_ref() == Some(name))?
                .container_port
        }
    };
    let address = SocketAddr::new(status.pod_ip.as_ref()?.parse().ok()?, number.try_into().ok()?);
    let ready_at = ready.last_transition_time.as_ref().map_or(0, |time| time.0.as_second());
    Some(Endpoint { pod: pod.name_any(), address: address.to_string().parse().ok()?, ready_at })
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
            route.endpoint_of(&Visitor { person: Arc::new(person.into()), pass: Some(Arc::new(pass)) }).pod.clone()
        };
        let before: Vec<_> = (0..20).map(|name| pod_of(name, &[("a", 1), ("b", 2)])).collect();
        assert_eq!(before.iter().collect::<HashSet<_>>().len(), 2);
        assert_eq!((0..20).map(|name| pod_of(name, &[("c", 9), ("b", 2), ("a", 1)])).collect::<Vec<_>>(), before);
        assert_eq!(pod_of(0, &[("d", 10), ("c", 9)]), "c");
    }
}
