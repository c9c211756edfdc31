//! The objects that a GspProject is made of. None has an owner reference, so that deleting the project deletes no data.

use std::collections::{BTreeMap, HashSet};

use k8s_openapi::api::{
    core::v1::{Namespace, PersistentVolume, PersistentVolumeClaim, ResourceQuota},
    networking::v1::NetworkPolicy,
    rbac::v1::RoleBinding,
};
use kube::ResourceExt;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Marks, Stage};
use crate::core::api::{
    Dataset, Fault, GspProject, Json, PlatformSpec, PodSecurity, Reason, Role, Roles, Subjects, names,
};
use crate::core::domain::network;
use crate::core::render::dataset_volume;

pub const ENFORCE_LABEL: &str = "pod-security.kubernetes.io/enforce";
pub const WARN_LABEL: &str = "pod-security.kubernetes.io/warn";
pub const QUOTA: &str = "gsp-project";
pub const PORTAL_BINDING: &str = "gsp.portal";
const RBAC: &str = "rbac.authorization.k8s.io";

pub struct Objects {
    name: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<&'static str, String>,
    pub level: PodSecurity,
    pub quota: Option<ResourceQuota>,
    pub network_policy: NetworkPolicy,
    pub bindings: Vec<RoleBinding>,
    pub datasets: Vec<(PersistentVolume, PersistentVolumeClaim)>,
}

fn invalid(why: impl Into<String>) -> Fault {
    Fault::new(Reason::InvalidProject, why.into())
}

fn typed<K: DeserializeOwned>(object: Json) -> Result<K, Fault> {
    serde_json::from_value(object).map_err(|error| invalid(error.to_string()))
}

fn metadata(namespace: &str, name: &str) -> Json {
    json!({"namespace": namespace, "name": name, "labels": {names::MANAGED_BY_LABEL: names::MANAGER}})
}

/// Whether the project may have its namespace, which is `live` if there is one.
pub fn check(project: &GspProject, live: Option<&Namespace>, system_namespace: &str) -> Result<(), Fault> {
    let name = project.name_any();
    if name == system_namespace || name == names::portal_namespace(system_namespace) {
        return Err(invalid(format!("the namespace {name} is the operator's own, and cannot be a project")));
    }
    let Some(live) = live else { return Ok(()) };
    let adopts = project.annotations().get(names::ADOPT).and_then(|value| names::flag(value)) == Some(true);
    let why = match live.owner_references().first() {
        _ if live.metadata.deletion_timestamp.is_some() => {
            return Err(Fault::transient(Reason::Progressing, format!("the namespace {name} is being deleted")));
        }
        Some(owner) => format!("belongs to {}/{}; use another name", owner.kind, owner.name),
        None if Marks::of(live).stage == Some(Stage::Ended) && !adopts => format!(
            "is that of a project which has ended. Use another name, or take over its data and its added members: \
             kubectl annotate gspproject {name} {}=true",
            names::ADOPT
        ),
        None => return Ok(()),
    };
    Err(Fault::new(Reason::Conflict, format!("the namespace {name} {why}")))
}

impl Objects {
    pub fn of(
        project: &GspProject,
        roles: &Roles,
        live: Option<&Namespace>,
        (platform, system_namespace): (&PlatformSpec, &str),
    ) -> Result<Self, Fault> {
        let (name, spec) = (project.name_any(), &project.spec);
        let is_reserved = |key: &&String| {
            ["gsp.io/", "pod-security.kubernetes.io/", "kubernetes.io/"].iter().any(|prefix| key.starts_with(prefix))
        };
        if let Some(key) = spec.labels.keys().find(is_reserved) {
            return Err(invalid(format!("spec.labels may not have {key}, which Kubernetes or the operator sets")));
        }
        if spec.ends_at.is_some() && project.end().is_none() {
            return Err(invalid("spec.endsAt cannot be read; write it as in 2027-06-30T00:00:00Z, or leave it out"));
        }
        let datasets = datasets(&name, &spec.datasets)?;
        let annotations = [(names::DISPLAY_NAME, spec.display_name.clone()), (names::ENDS_AT, spec.ends_at.clone())];
        let is_restricted = live.and_then(|it| it.labels().get(ENFORCE_LABEL)).is_some_and(|it| it == "restricted");
        let quota = json!({"metadata": metadata(&name, QUOTA), "spec": {"hard": spec.quota}});
        let closure = network::of_project(platform, system_namespace);
        let of_role = |role: Role| binding(&name, &role.binding(), role.cluster_role(), &subjects(roles.of(role)));
        Ok(Self {
            labels: spec.labels.clone(),
            annotations: annotations.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
            level: spec.pod_security.unwrap_or(if is_restricted {
                PodSecurity::Restricted
            } else {
                PodSecurity::Baseline
            }),
            quota: (!spec.quota.is_empty()).then(|| typed(quota)).transpose()?,
            network_policy: typed(json!({"metadata": metadata(&name, "gsp.project"), "spec": closure}))?,
            bindings: Role::ALL.into_iter().map(of_role).collect::<Result<_, _>>()?,
            datasets,
            name,
        })
    }

    /// `enforced` is the Pod Security level that it is to enforce for now. A pod that mounted a dataset before its claim
    /// exists would not start.
    pub fn namespace(&self, enforced: Option<&str>, exists: impl Fn(&PersistentVolumeClaim) -> bool) -> Namespace {
        let claims = self.datasets.iter().map(|(_, claim)| claim).filter(|claim| exists(claim));
        let (claims, mut annotations) =
            (claims.map(ResourceExt::name_any).collect::<Vec<_>>(), self.annotations.clone());
        annotations.extend(claims.first().map(|_| (names::DATASETS, claims.join(","))));
        let own = [
            (names::PROJECT_LABEL, Some(Stage::Managed.label())),
            (WARN_LABEL, Some(self.level.label())),
            (ENFORCE_LABEL, enforced),
        ];
        let mut namespace = Namespace::default();
        namespace.metadata.name = Some(self.name.clone());
        namespace.labels_mut().extend(self.labels.clone());
        namespace.labels_mut().extend(own.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))));
        // So that a label or an annotation which has left the spec is noticed.
        let digest = names::digest(json!([namespace.labels(), annotations]).to_string());
        let annotations = annotations.into_iter().chain([(names::DIGEST, digest)]);
        namespace.annotations_mut().extend(annotations.map(|(key, value)| (key.to_owned(), value)));
        namespace
    }
}

fn datasets(project: &str, all: &[Dataset]) -> Result<Vec<(PersistentVolume, PersistentVolumeClaim)>, Fault> {
    let mut handles = HashSet::new();
    let of_dataset = |dataset: &Dataset| {
        let about = |fault: Fault| fault.about(format!("the dataset {}", dataset.name));
        let made = dataset_volume(project, dataset);
        let volume: PersistentVolume = typed(made.volume).map_err(about)?;
        let (spec, csi) = (json!(volume.spec), &dataset.volume.get("csi").cloned().unwrap_or_default());
        if let Some(key) = dataset.volume.keys().find(|key| spec[key].is_null()) {
            return Err(about(invalid(format!("a PersistentVolume's spec has no field {key:?}"))));
        }
        // The kubelet mounts a handle once for a pod, and waits for ever for the second.
        if !csi.is_null() && !handles.insert(json!([csi["driver"], csi["volumeHandle"]]).to_string()) {
            return Err(about(invalid("another dataset has the same volumeHandle; give each one of its own")));
        }
        Ok((volume, typed(made.claim)?))
    };
    all.iter().map(of_dataset).collect()
}

fn subjects(Subjects { users, groups }: &Subjects) -> Vec<Json> {
    let all = users.iter().map(|name| ("User", name)).chain(groups.iter().map(|name| ("Group", name)));
    all.map(|(kind, name)| json!({"apiGroup": RBAC, "kind": kind, "name": name})).collect()
}

fn binding(namespace: &str, name: &str, role: &str, subjects: &[Json]) -> Result<RoleBinding, Fault> {
    let role = json!({"apiGroup": RBAC, "kind": "ClusterRole", "name": role});
    typed(json!({"metadata": metadata(namespace, name), "roleRef": role, "subjects": subjects}))
}

/// The portal's rights over one project's Secrets, logs and claims. It never has them in the system's namespaces.
pub fn portal_binding(namespace: &Namespace, system_namespace: &str) -> Option<RoleBinding> {
    let name = namespace.name_any();
    let is_allowed = Marks::of(namespace).is_open_to_portal() && !name.starts_with("kube-") && name != system_namespace;
    let account = json!({"kind": "ServiceAccount", "name": "gsp-portal", "namespace": system_namespace});
    binding(&name, PORTAL_BINDING, "gsp-portal", &[account]).ok().filter(|_| is_allowed)
}
