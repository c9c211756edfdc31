//! Finds the rule for a kind: Kubernetes' own, else a published `GspKind`, else a built-in one.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, OnceLock},
};

use kube::ResourceExt;
use serde::Deserialize;

use super::{Rule, rule::stop_methods, stop::Way, table};
use crate::core::api::{GspKind, Json};

static NATIVE: LazyLock<Vec<Arc<Rule>>> = LazyLock::new(|| table(include_str!("native.yaml")));
static OTHER: LazyLock<Arc<Rule>> = LazyLock::new(Arc::default);

type Uncompiled = (GspKind, OnceLock<Arc<Rule>>);

/// By name. Each is compiled when it is first used, as most clusters have none of these kinds.
static BUILT_IN: LazyLock<HashMap<String, Uncompiled>> =
    LazyLock::new(|| built_in().into_iter().map(|kind| (kind.name_any(), (kind, OnceLock::new()))).collect());

pub(super) fn built_in() -> Vec<GspKind> {
    #[derive(Deserialize)]
    struct List {
        items: Vec<GspKind>,
    }
    let files = [
        include_str!("built_in/ray.yaml"),
        include_str!("built_in/kubeflow.yaml"),
        include_str!("built_in/batch.yaml"),
        include_str!("built_in/serving.yaml"),
        include_str!("built_in/infrastructure.yaml"),
    ];
    files.into_iter().flat_map(|file| table::<List>(file).items).collect()
}

/// The default has no published rule.
#[derive(Clone, Default)]
pub struct Rules {
    published: HashMap<String, Arc<Rule>>,
    /// By group and kind, where the cluster has told.
    plurals: HashMap<(String, String), String>,
}

fn native((group, kind): (&str, &str)) -> Option<&'static Arc<Rule>> {
    NATIVE.iter().find(|rule| rule.group.as_deref() == Some(group) && rule.kinds.iter().any(|it| it == kind))
}

/// A manifest does not say what its kind's plural is. It is nearly always one of these.
fn likely_plurals(kind: &str) -> Vec<String> {
    let kind = kind.to_lowercase();
    let of_y = kind.strip_suffix('y').map(|stem| format!("{stem}ies"));
    [format!("{kind}s"), format!("{kind}es")].into_iter().chain(of_y).collect()
}

impl Rules {
    /// These in place of the ones that were published before.
    pub fn publish<'a>(&mut self, kinds: impl IntoIterator<Item = &'a GspKind>) {
        let before = std::mem::take(&mut self.published);
        for kind in kinds {
            let name = kind.name_any();
            let same = before.get(&name).filter(|rule| rule.source() == Some(&kind.spec)).cloned();
            self.published.insert(name.clone(), same.unwrap_or_else(|| Arc::new(Rule::of_kind(&name, &kind.spec))));
        }
    }

    pub fn learn_plural(&mut self, (group, kind): (&str, &str), plural: &str) {
        self.plurals.insert((group.to_owned(), kind.to_owned()), plural.to_owned());
    }

    pub fn get(&self, (group, kind): (&str, &str)) -> &Arc<Rule> {
        let custom = || {
            let known = self.plurals.get(&(group.to_owned(), kind.to_owned()));
            let plurals = known.map_or_else(|| likely_plurals(kind), |plural| vec![plural.clone()]);
            plurals.iter().find_map(|plural| self.named(&format!("{plural}.{group}")))
        };
        let custom = || group.contains('.').then(custom).flatten();
        native((group, kind)).or_else(custom).or_else(|| native(("*", kind))).unwrap_or(&OTHER)
    }

    fn named(&self, name: &str) -> Option<&Arc<Rule>> {
        self.published.get(name).or_else(|| {
            let (kind, compiled) = BUILT_IN.get(name)?;
            Some(compiled.get_or_init(|| Arc::new(Rule::of_kind(name, &kind.spec))))
        })
    }
}

/// All that can be found wrong with a rule, short of an object to try it on.
pub fn faults_of(kind: &GspKind) -> Vec<String> {
    let name = kind.name_any();
    let (plural, group) = name.split_once('.').unwrap_or_default();
    let is_named = |kind: &String| likely_plurals(kind).iter().any(|likely| likely == plural);
    let is_native = NATIVE.iter().any(|rule| rule.group.as_deref() == Some(group) && rule.kinds.iter().any(is_named));
    let misnamed = (is_native || !group.contains('.'))
        .then(|| "metadata.name must be that of a CustomResourceDefinition, as in simulations.example.com".to_owned());
    let unclear = stop_methods(&kind.spec).filter_map(|(field, method)| {
        let says_both = method.delete && !(method.spec.is_empty() && method.annotations.is_empty());
        (says_both || Way::new(&field, method).is_none())
            .then(|| format!("{field} must have either `delete`, or `spec` or `annotations`"))
    });
    misnamed.into_iter().chain(unclear).chain(Rule::of_kind(&name, &kind.spec).faults(&Json::Null)).collect()
}
