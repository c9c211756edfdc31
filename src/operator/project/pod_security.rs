//! A Pod Security level is enforced only once nothing in the namespace would fail it. Kubernetes itself is asked.

use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::ResourceExt;
use serde_json::json;

use super::Progress;
use crate::cluster::runtime::{Kind, RequestError, View};
use crate::core::api::{Fault, Key, PodSecurity};
use crate::core::domain::project::{ENFORCE_LABEL, WARN_LABEL};
use crate::operator::state::Controller;

/// The API server warns by the labels in a cache of its own, which may lag behind a write.
const LAG: Duration = Duration::from_secs(1);
const BETWEEN_CHECKS: Duration = Duration::from_mins(1);

/// The value for the namespace's label. While it cannot be `level`, it stays as it is.
pub(super) async fn to_enforce(
    controller: &Controller,
    level: PodSecurity,
    live: Option<&Namespace>,
    progress: &mut Progress,
) -> Result<Option<String>, Fault> {
    let wanted = Some(level.label().to_owned());
    let Some(live) = live else { return Ok(wanted) };
    let enforced = live.labels().get(ENFORCE_LABEL).cloned();
    if enforced == wanted || level == PodSecurity::Privileged {
        return Ok(wanted);
    }
    let why = if live.labels().get(WARN_LABEL) == wanted.as_ref() {
        let Some(violation) = first_violation(controller, &live.name_any(), level).await? else { return Ok(wanted) };
        progress.look_again(BETWEEN_CHECKS);
        violation
    } else {
        progress.look_again(LAG);
        "its workloads have yet to be checked".to_owned()
    };
    progress.notes.push(format!("the Pod Security level {} only warns for now: {why}", level.label()).into());
    Ok(enforced)
}

/// Among the pods, and the Sites' workloads, which may be stopped and have none.
async fn first_violation(controller: &Controller, name: &str, level: PodSecurity) -> Result<Option<String>, Fault> {
    let (context, key) = (&controller.context, Key::new(name, ""));
    let view = View::new(&context.cluster, &key);
    let failed = |error: RequestError| error.into_fault("trying the Pod Security level");
    let enforcing = json!({"metadata": {"labels": {ENFORCE_LABEL: level.label()}}});
    let of_pods = view.target(&Kind::core("Namespace", "namespaces", false), name).warnings_on(&enforcing).await;
    let of_pods = of_pods.map_err(failed)?;
    if of_pods.iter().any(|warning| warning.contains("PodSecurity")) {
        return Ok(Some(of_pods.join("; ")));
    }
    let sites = context.sites.within(name);
    if !sites.is_empty() {
        tokio::time::sleep(LAG).await;
    }
    let entries = sites.iter().flat_map(|site| &site.status).flat_map(|status| &status.resources);
    for id in entries.map(|entry| &entry.id).filter(|id| view.rule(id).is_native() && view.rule(id).may_run_pods()) {
        let warnings = view.target(&*view.served(id).await?, &id.name).warnings_on(&json!({})).await.map_err(failed)?;
        if let Some(warning) = warnings.iter().find(|warning| warning.contains("PodSecurity")) {
            return Ok(Some(format!("{id} {warning}")));
        }
    }
    Ok(None)
}
