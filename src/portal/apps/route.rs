//! Where a Site's traffic goes: to the ready pods that its own Service selects, and that are its own.
//! A member's value may be in a selector or an external name, so the Service's address is never used.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::http::{HeaderValue, StatusCode};
use k8s_openapi::{
    api::core::v1::{Pod, Secret, Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{Api, Client, ResourceExt, api::ListParams, core::Selector};

use crate::{
    api::{SecretKeyRef, Site},
    member::pods::Ownership,
    portal::{
        problem::{Outcome, Problem},
        recent::Recent,
    },
};

/// By the Site's UID and version. A change to its pods changes its status, and so ends a route sooner.
pub struct Routes(Recent<[Option<String>; 2], Arc<Route>>);

pub struct Route {
    /// Never empty.
    endpoints: Vec<Endpoint>,
    turn: AtomicUsize,
    pub authorization: Option<HeaderValue>,
}

pub struct Endpoint {
    pub pod: String,
    pub address: SocketAddr,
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
    pub fn next(&self) -> &Endpoint {
        &self.endpoints[self.turn.fetch_add(1, Ordering::Relaxed) % self.endpoints.len()]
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
        if let Some(address) = address(&pod, port)
            && ownership.has(&pod.metadata).await?
        {
            endpoints.push(Endpoint { pod: pod.name_any(), address });
        }
    }
    if endpoints.is_empty() {
        return Err(not_ready());
    }
    let authorization = match &exposed.authorization {
        Some(reference) => Some(authorization(Api::namespaced(client.clone(), &project), site, reference).await?),
        None => None,
    };
    Ok(Route { endpoints, turn: AtomicUsize::new(0), authorization })
}

/// Nothing unless the pod is ready.
fn address(pod: &Pod, port: &ServicePort) -> Option<SocketAddr> {
    let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
    status.conditions.iter().flatten().find(|condition| condition.type_ == "Ready" && condition.status == "True")?;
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
    Some(SocketAddr::new(status.pod_ip.as_ref()?.parse().ok()?, number.try_into().ok()?))
}

async fn authorization(
    secrets: Api<Secret>,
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
