//! Finds the project's objects that a manifest of any kind names, by the keys that Kubernetes' APIs use for that.

use super::Manifest;
use crate::core::api::{Json, items_of};

type GroupKind = (&'static str, &'static str);

pub const SECRET: GroupKind = ("", "Secret");
pub const CLAIM: GroupKind = ("", "PersistentVolumeClaim");
const CONFIG_MAP: GroupKind = ("", "ConfigMap");
const ACCOUNT: GroupKind = ("", "ServiceAccount");
const SERVICE: GroupKind = ("", "Service");
const DEPLOYMENT: GroupKind = ("apps", "Deployment");
/// Those that count where a reference gives its kind, as a `dataSource` or a `roleRef` does.
const KINDS: [GroupKind; 9] = [
    SECRET,
    CLAIM,
    CONFIG_MAP,
    ACCOUNT,
    SERVICE,
    DEPLOYMENT,
    ("apps", "StatefulSet"),
    ("rbac.authorization.k8s.io", "Role"),
    ("snapshot.storage.k8s.io", "VolumeSnapshot"),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub group_kind: GroupKind,
    pub name: String,
    pub purpose: Purpose,
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// A registry's login, which the kubelet uses and no container sees.
    Pull,
    /// A claim among a pod's volumes.
    Mount,
    Other,
}

impl AsRef<str> for Reference {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

pub fn references_of(object: &Manifest) -> Vec<Reference> {
    let mut found = Vec::new();
    let parts = object.body.as_object().into_iter().flatten();
    for (key, part) in parts.filter(|(key, _)| !["metadata", "data", "binaryData"].contains(&key.as_str())) {
        walk(key, part, false, &mut found);
    }
    // An Ingress shows nobody its key, and cert-manager makes that Secret with no mark of whose it is.
    found.retain(|it| object.id.group_kind() != ("networking.k8s.io", "Ingress") || it.group_kind != SECRET);
    found
}

/// `value` stands under `key`, or is an item of the list there.
fn walk(key: &str, value: &Json, is_in_pod: bool, found: &mut Vec<Reference>) {
    for item in items_of(value) {
        walk(key, item, is_in_pod, found);
    }
    let Some(fields) = value.as_object() else { return };
    let mut add = |group_kind, name: &Json, purpose| {
        let name = name.as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        found.extend(name.map(|name| Reference { group_kind, name, purpose, is_optional: value["optional"] == true }));
    };
    if let Some(kind) = kind_under(key, value) {
        add(kind, &value["name"], if key == "imagePullSecrets" { Purpose::Pull } else { Purpose::Other });
    }
    for (field, name) in fields.iter().filter(|(_, name)| name.is_string()) {
        match field.to_lowercase().as_str() {
            "claimname" if is_in_pod && key == "persistentVolumeClaim" => add(CLAIM, name, Purpose::Mount),
            "claimname" | "volumeclaimname" => add(CLAIM, name, Purpose::Other),
            "serviceaccount" | "serviceaccountname" => add(ACCOUNT, name, Purpose::Other),
            "storageuri" => {
                let claim = name.as_str().and_then(|uri| uri.strip_prefix("pvc://")?.split('/').next());
                add(CLAIM, &claim.into(), Purpose::Other);
            }
            field if field.ends_with("secretname") => add(SECRET, name, Purpose::Other),
            field if field.ends_with("configmapname") => add(CONFIG_MAP, name, Purpose::Other),
            _ => {}
        }
    }
    let is_text = |key: &str| ["labels", "annotations", "matchLabels", "nodeSelector"].contains(&key);
    for (key, inner) in fields.iter().filter(|(key, _)| !is_text(key)) {
        walk(key, inner, is_in_pod || value["containers"].is_array(), found);
    }
}

/// What the `name` of a map under this key is the name of.
fn kind_under(key: &str, reference: &Json) -> Option<GroupKind> {
    if let Some(kind) = reference["kind"].as_str() {
        return KINDS.into_iter().find(|(_, known)| *known == kind);
    }
    let key = key.to_lowercase();
    match key.trim_end_matches('s').trim_end_matches("ref").trim_end_matches("key") {
        "service" | "backend" => Some(SERVICE),
        "scaletarget" => Some(DEPLOYMENT),
        stem if stem.ends_with("secret") => Some(SECRET),
        stem if stem.ends_with("configmap") => Some(CONFIG_MAP),
        _ => None,
    }
}
