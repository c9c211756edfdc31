//! Which pods are a Site's. Labels and names can be another's, so this follows owners by their UIDs.

use std::{collections::HashMap, net::SocketAddr};

use k8s_openapi::{
    api::core::v1::{Pod, Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, ObjectMeta},
    core::Selector,
};

use crate::core::api::Site;

/// A `RayService`'s pods are two steps below it, and a `TrainJob`'s three.
const DEEPEST: usize = 6;

/// Each costs a request.
const MOST_PODS: usize = 64;

/// The newest first.
pub async fn of(client: &Client, site: &Site) -> kube::Result<Vec<Pod>> {
    let api = Api::<Pod>::namespaced(client.clone(), &site.namespace().unwrap_or_default());
    let (mut all, mut ownership, mut own) =
        (api.list_metadata(&ListParams::default()).await?.items, Ownership::new(client, site), Vec::new());
    all.sort_by_key(|pod| std::cmp::Reverse(pod.creation_timestamp()));
    for listed in all {
        if own.len() < MOST_PODS && ownership.has(&listed.metadata).await? {
            own.extend(api.get_opt(&listed.name_any()).await?.filter(|pod| pod.uid() == listed.uid()));
        }
    }
    Ok(own)
}

pub struct Ownership<'a> {
    client: &'a Client,
    site: &'a Site,
    /// By UID. Nothing for one that has gone.
    owners: HashMap<String, Option<ObjectMeta>>,
}

impl<'a> Ownership<'a> {
    pub fn new(client: &'a Client, site: &'a Site) -> Self {
        Self { client, site, owners: HashMap::new() }
    }

    /// What lies between an object and its pods is named after the object, though the name may be cut short.
    /// This spares a request for each of the project's other pods.
    fn may_be_below(&self, name: &str) -> bool {
        let mut objects = self.site.status.iter().flat_map(|status| &status.resources);
        objects.any(|entry| name.contains(&entry.id.name[..entry.id.name.floor_char_boundary(20)]))
    }

    pub async fn has(&mut self, pod: &ObjectMeta) -> kube::Result<bool> {
        let mut object = pod.clone();
        for _ in 0..DEEPEST {
            let owner = object.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
            if [object.uid.as_ref(), owner.map(|owner| &owner.uid)]
                .iter()
                .any(|uid| self.site.has_object(uid.map(String::as_str)))
            {
                return Ok(true);
            }
            let Some(owner) = owner.filter(|owner| owner.kind != "Site" && self.may_be_below(&owner.name)).cloned()
            else {
                break;
            };
            if !self.owners.contains_key(&owner.uid) {
                let (group, version) = owner.api_version.split_once('/').unwrap_or(("", &owner.api_version));
                let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &owner.kind));
                let api = Api::<DynamicObject>::namespaced_with(
                    self.client.clone(),
                    &self.site.namespace().unwrap_or_default(),
                    &kind,
                );
                let found = match api.get_metadata_opt(&owner.name).await {
                    // Another Site's kind, which this client has no need to read.
                    Err(kube::Error::Api(status)) if status.code == 403 && owner.kind != "ReplicaSet" => None,
                    found => found?.map(|found| found.metadata),
                };
                self.owners.insert(owner.uid.clone(), found.filter(|found| found.uid.as_ref() == Some(&owner.uid)));
            }
            let Some(Some(next)) = self.owners.get(&owner.uid) else { break };
            object = next.clone();
        }
        Ok(false)
    }
}

/// A ready pod behind a Service, and the number that the Service's port has in it.
pub struct Backend {
    pub pod: String,
    pub address: SocketAddr,
    /// In seconds from 1970.
    pub ready_at: i64,
}

/// The ready pods that one of the Site's own Services selects, and that are its own, with the Service's number for the port.
/// A member's value may be in a selector or an external name, so the Service's address is never used.
pub async fn behind(client: &Client, site: &Site, service: &str, port: &str) -> kube::Result<(i32, Vec<Backend>)> {
    let project = site.namespace().unwrap_or_default();
    let service = Api::<Service>::namespaced(client.clone(), &project).get_opt(service).await?;
    let spec =
        service.filter(|it| site.has_object(it.metadata.uid.as_deref())).and_then(|it| it.spec).unwrap_or_default();
    let port = spec.ports.iter().flatten().find(|it| it.name.as_deref() == Some(port));
    let Some((port, labels)) = port.zip(spec.selector.filter(|labels| !labels.is_empty())) else {
        return Ok((0, Vec::new()));
    };
    let selected = ListParams::default().labels_from(&labels.into_iter().collect::<Selector>());
    let (mut ownership, mut backends) = (Ownership::new(client, site), Vec::new());
    for pod in Api::<Pod>::namespaced(client.clone(), &project).list(&selected).await? {
        if let Some(backend) = backend(&pod, port)
            && ownership.has(&pod.metadata).await?
        {
            backends.push(backend);
        }
    }
    Ok((port.port, backends))
}

/// Nothing unless the pod is ready.
fn backend(pod: &Pod, port: &ServicePort) -> Option<Backend> {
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
    Some(Backend { pod: pod.name_any(), address, ready_at })
}
