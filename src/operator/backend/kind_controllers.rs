//! Finds where a custom kind's controller runs, so that a Site's pods can admit it. Anyone can give a pod its labels,
//! so a pod counts only if its account may write the kind's status.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    core::v1::Pod,
};
use kube::{
    Api,
    api::{ListParams, PostParams},
    core::Selector,
};
use parking_lot::Mutex;

use crate::cluster::runtime::{Kind, RequestError, Topic, View, timed};
use crate::core::api::names;

const FRESH: Duration = Duration::from_mins(1);

/// By project and kind.
#[derive(Default)]
pub struct KindControllers(Mutex<HashMap<Topic, (Instant, BTreeSet<String>)>>);

impl KindControllers {
    pub async fn namespaces(
        &self,
        view: View<'_>,
        kind: &Kind,
        labels: &BTreeMap<String, String>,
    ) -> Result<BTreeSet<String>, RequestError> {
        let topic = Topic::new((view.namespace(), kind.group_kind()));
        let known = self.0.lock().get(&topic).cloned();
        if let Some((_, namespaces)) = known.clone().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(namespaces);
        }
        let found = find(view, kind, labels).await?;
        if found.is_empty() {
            // Its pod may be being replaced.
            return Ok(known.map(|(_, namespaces)| namespaces).unwrap_or_default());
        }
        self.0.lock().insert(topic, (Instant::now(), found.clone()));
        Ok(found)
    }
}

async fn find(
    view: View<'_>,
    kind: &Kind,
    labels: &BTreeMap<String, String>,
) -> Result<BTreeSet<String>, RequestError> {
    let (client, selector) = (&view.cluster.client, Selector::from_iter(labels.clone()));
    let of_no_site = ListParams::default().labels(&format!("{selector},!{}", names::SITE_NAME_LABEL)).match_any();
    let pods = timed(Api::<Pod>::all(client.clone()).list(&of_no_site)).await?;
    let accounts: BTreeSet<_> =
        pods.into_iter().filter_map(|pod| pod.metadata.namespace.zip(pod.spec?.service_account_name)).collect();
    let mut namespaces = BTreeSet::new();
    for (namespace, account) in accounts {
        let right = ResourceAttributes {
            group: Some(kind.resource.group.clone()),
            resource: Some(kind.resource.plural.clone()),
            subresource: Some("status".into()),
            namespace: Some(view.namespace().to_owned()),
            verb: Some("patch".into()),
            ..ResourceAttributes::default()
        };
        let user = Some(format!("system:serviceaccount:{namespace}:{account}"));
        let spec =
            SubjectAccessReviewSpec { user, resource_attributes: Some(right), ..SubjectAccessReviewSpec::default() };
        let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let review: SubjectAccessReview =
            timed(Api::all(client.clone()).create(&PostParams::default(), &review)).await?;
        namespaces.extend(review.status.is_some_and(|status| status.allowed).then_some(namespace));
    }
    Ok(namespaces)
}
