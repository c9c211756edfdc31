//! How a kind is rendered and applied. No `GspKind` changes this, so a rule's edit never changes a manifest.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::core::api::{Json, names};

static TABLE: LazyLock<Vec<Traits>> = LazyLock::new(|| super::table(include_str!("traits.yaml")));
static OTHER: LazyLock<Traits> = LazyLock::new(|| Traits { order: custom_order(), ..Traits::default() });

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Traits {
    /// The API group, or `*` for any that has no row of its own for the kind.
    group: String,
    kinds: Vec<String>,
    /// Objects are applied from the lowest order up.
    #[serde(default = "custom_order")]
    pub order: u8,
    /// It outlives its Site, unless `gsp.io/keep` says otherwise.
    pub kept: bool,
    /// Its `volumeClaimTemplates` take over any claims that have their names.
    pub makes_claims: bool,
    /// Its pods are replaced when a ConfigMap or Secret of the Site that they use changes.
    pub restarts_on_change: bool,
    /// It sets the replicas of its `scaleTargetRef`.
    pub autoscaler: bool,
    /// Its objects are found by their label even if the operator was killed before it recorded them. Any other kind
    /// must be in a Site's inventory before its first object is made.
    pub watched_from_start: bool,
    /// The most characters that its name may have, where that is less than for other kinds.
    pub longest_name: Option<usize>,
    /// The keys of its spec that hold a pod's spec with no template around it, whose `model` is a container too.
    pub inline_pods: Vec<String>,
    /// Its schema is known to take labels in each pod template. Another kind's may refuse them, unless it has some.
    pub takes_pod_labels: bool,
    /// The path in its spec whose labels and annotations its controller puts on the objects that it makes.
    pub inherited_metadata: Option<String>,
    /// The labels of its controller's pods, if those connect to its own.
    pub called_by: BTreeMap<String, String>,
    /// For lint, which has no cluster to ask.
    pub cluster_scoped: bool,
}

fn custom_order() -> u8 {
    3
}

impl Traits {
    /// `annotation` is the object's `gsp.io/keep`.
    pub fn is_kept(&self, annotation: Option<&str>) -> bool {
        annotation.and_then(names::flag).unwrap_or(self.kept)
    }

    pub fn keeps(&self, manifest: &Json) -> bool {
        self.is_kept(manifest["metadata"]["annotations"][names::KEEP].as_str())
    }
}

pub fn traits((group, kind): (&str, &str)) -> &'static Traits {
    let within = |group: &str| TABLE.iter().find(|row| row.group == group && row.kinds.iter().any(|it| it == kind));
    within(group).or_else(|| within("*")).unwrap_or(&OTHER)
}

/// The group and name of each kind that is watched before any Site asks for it.
pub fn watched_from_start() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = TABLE.iter().filter(|row| row.watched_from_start);
    rows.flat_map(|row| row.kinds.iter().map(|kind| (row.group.as_str(), kind.as_str())))
}
