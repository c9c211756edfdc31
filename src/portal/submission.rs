//! A new or changed Site: checked as the operator would, then written with its hidden values in a Secret.

use std::sync::Arc;

use axum::http::StatusCode;
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
};
use serde_json::json;

use super::{
    caller::Reviewed,
    problem::{Outcome, Problem},
    random_text,
    solutions::Solution,
};
use crate::{
    api::{Detail, Estimate, Fault, Json, JsonMap, Message, Reason, Site, State, Subject, names},
    member,
    params::{Schema, canonical_name},
    preview::Previewer,
};

pub struct Submission<'a> {
    reviewed: Reviewed<'a>,
    pub solution: &'a Solution,
    schema: Arc<Schema>,
    stored: Option<&'a Site>,
    /// With the hidden values among its parameters, as only checks see it.
    site: Site,
}

fn with_spec(site: &Site, spec: &Json) -> Outcome<Site> {
    let spec = serde_json::from_str(&spec.to_string()).map_err(|error| Problem::of_values([error.to_string()]))?;
    Ok(Site { spec, ..site.clone() })
}

impl<'a> Submission<'a> {
    pub fn of_new(reviewed: Reviewed<'a>, solution: &'a Solution, name: &str, values: &JsonMap) -> Outcome<Self> {
        let project = &reviewed.member.project;
        let schema = solution.schema(project, if names::is_dns_label(name) { name } else { "example" })?;
        let owner = member::owner(&reviewed.member.caller.user, &schema).map_err(|why| Problem::of_values([why]))?;
        let spec = json!({"templateRef": {"name": solution.name}, "owner": owner, "parameters": values});
        let site = json!({"metadata": {"name": name, "namespace": project}, "spec": spec}).to_string();
        let site = serde_json::from_str(&site).map_err(|error| Problem::of_values([error.to_string()]))?;
        Ok(Self { reviewed, solution, schema, stored: None, site })
    }

    /// A null among the changes removes that parameter.
    pub fn of_change(
        reviewed: Reviewed<'a>,
        solution: &'a Solution,
        stored: &'a Site,
        changes: &JsonMap,
    ) -> Outcome<Self> {
        let schema = solution.schema(&reviewed.member.project, &stored.name_any())?;
        let stays = |name: &str| changes.keys().all(|changed| canonical_name(changed) != canonical_name(name));
        let mut values = stored.spec.parameters().map_err(|fault| Problem::of_values(fault.messages().cloned()))?;
        values.retain(|name, _| stays(name));
        values.extend(changes.clone().into_iter().filter(|(_, value)| !value.is_null()));
        let mut site = stored.clone();
        site.spec.parameters = serde_json::value::to_raw_value(&values).ok();
        site.spec.parameters_from.retain(|source| stays(&source.name));
        Ok(Self { reviewed, solution, schema, stored: Some(stored), site })
    }

    async fn plan(&self) -> Result<Option<Estimate>, Fault> {
        let mut site = self.site.clone();
        site.metadata.name = site.metadata.name.filter(|name| names::is_dns_label(name)).or(Some("example".into()));
        site.metadata.uid = Some(member::identity_of(&site).site_id);
        let previewer = Previewer::for_schema(self.reviewed.portal.own.clone(), &self.schema).await?;
        Box::pin(previewer.estimate(&site, &self.solution.package)).await
    }

    /// As soon as the values allow one. Planning reads the owner's Secrets, so it is only for who may change the Site.
    pub async fn rough_estimate(&self) -> Option<Estimate> {
        match self.stored {
            Some(site) if !self.reviewed.member.may_change(site).await.ok()? => None,
            _ => self.plan().await.ok()?,
        }
    }

    async fn check(&self) -> Outcome<()> {
        let is_named = names::is_dns_label(&self.site.name_any());
        let mut messages = Vec::from_iter((!is_named).then(|| Message::from(Detail::InvalidName).about(Subject::Name)));
        match self.plan().await {
            Ok(_) => {}
            Err(fault) if fault.reason() == Reason::SourceUnavailable => {
                return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, fault.to_string()));
            }
            Err(fault) => messages.extend(fault.messages().cloned()),
        }
        if messages.is_empty() { Ok(()) } else { Err(Problem::of_values(messages)) }
    }

    /// The spec as it is stored, and the values that go into the Secret of this name.
    fn split(&self, secret: &str) -> (Json, JsonMap) {
        let given = self.site.spec.parameters().unwrap_or_default();
        let (mut shown, mut hidden) = (JsonMap::new(), JsonMap::new());
        for (written, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let name = canonical_name(&written);
            let typed = self.schema.parameters.get(&name).and_then(|parameter| parameter.accept(&value).ok());
            let value = typed.unwrap_or(value);
            let is_secret = member::is_secret_value(&self.schema, &name, &value)
                || self.stored.is_some_and(|stored| stored.spec.takes_from_secret(&name));
            if is_secret { &mut hidden } else { &mut shown }.insert(name, value);
        }
        let mut spec = json!(self.site.spec);
        let kept = self.site.spec.parameters_from.iter().map(|source| json!(source));
        spec["parametersFrom"] = kept.chain(hidden.keys().map(|name| member::parameter_from(secret, name))).collect();
        spec["parameters"] = shown.into();
        (spec, hidden)
    }

    /// For those who keep Sites in Git. It leaves out what they would not write.
    pub fn yaml(&self) -> String {
        let name = self.site.name_any();
        let secret = member::values_secret_name(&name);
        let (mut spec, hidden) = self.split(&secret);
        if let Some(values) = spec["parameters"].as_object_mut() {
            // A name that the template lacks may be a mistyped password's.
            values.retain(|name, _| self.schema.parameters.contains_key(name));
        }
        if let Some(fields) = spec.as_object_mut() {
            fields.retain(|_, value| ![json!([]), json!({}), json!(false), json!("Running")].contains(value));
        }
        let metadata = json!({"name": name, "namespace": self.site.namespace()});
        let site = json!({"apiVersion": Site::api_version(&()), "kind": "Site", "metadata": metadata, "spec": spec});
        let note = if hidden.is_empty() {
            String::new()
        } else {
            format!("# Put the hidden values in the Secret {secret:?}.\n")
        };
        note + &crate::jinja::yaml::write(&site).unwrap_or_default()
    }

    /// Nothing is made unless the values fit, and the cluster lets the caller write this very Site.
    pub async fn carry_out(&self, state: Option<State>) -> Outcome<Site> {
        let secret_name = format!("{}-{}", member::values_secret_name(&self.site.name_any()), random_text(6));
        let (mut spec, hidden) = self.split(&secret_name);
        if let (Some(state), Some(fields)) = (state, spec.as_object_mut()) {
            fields.extend(member::state_change(&self.site, state)["spec"].as_object().cloned().unwrap_or_default());
        }
        let site = with_spec(&self.site, &spec)?;
        // Before the check, which reads the Secrets of the Site's owner.
        if self.stored.is_some() && !self.reviewed.member.may_change(&site).await? {
            let message = "you may not change this Site; for another's that needs the verb act-as on sites";
            return Err(Problem::new(StatusCode::FORBIDDEN, message));
        }
        Box::pin(self.check()).await?;
        if hidden.is_empty() {
            let written = self.write(&site, false).await?;
            self.drop_replaced_values(&written).await;
            return Ok(written);
        }
        self.write(&site, true).await?;
        // The Secret comes first, so that the operator never misses it.
        let owner = site.spec.owner.as_ref().map(|owner| owner.username.as_str());
        let mut secret = member::values_secret(secret_name.clone(), owner, &hidden);
        secret.metadata.owner_references = site.owner_ref(&()).map(|owner| vec![owner]);
        self.secrets().create(&PostParams::default(), &secret).await?;
        match self.write(&site, false).await {
            Ok(written) => {
                if self.stored.is_none() {
                    self.patch_secret(&secret_name, json!({"metadata": {"ownerReferences": [written.owner_ref(&())]}}))
                        .await;
                }
                self.drop_replaced_values(&written).await;
                Ok(written)
            }
            // With no clear refusal the Site may have been written, and would need its Secret.
            Err(problem) if problem.status.is_server_error() => Err(problem),
            Err(problem) => {
                drop(self.secrets().delete(&secret_name, &DeleteParams::default()).await);
                Err(problem)
            }
        }
    }

    fn secrets(&self) -> Api<Secret> {
        Api::namespaced(self.reviewed.portal.own.clone(), &self.reviewed.member.project)
    }

    async fn patch_secret(&self, name: &str, patch: Json) {
        if let Err(error) = self.secrets().patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await {
            tracing::warn!(project = self.reviewed.member.project, name, %error, "cannot update a Secret of hidden values");
        }
    }

    async fn write(&self, site: &Site, dry_run: bool) -> Outcome<Site> {
        let sites = self.reviewed.member.sites();
        if self.stored.is_none() {
            return Ok(sites.create(&PostParams { dry_run, field_manager: None }, site).await?);
        }
        // The generation, and not the resource version, which each status write moves.
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": site.metadata.uid},
            {"op": "test", "path": "/metadata/generation", "value": site.metadata.generation},
            {"op": "replace", "path": "/spec", "value": site.spec},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(patch).map_err(kube::Error::SerdeError)?);
        match sites.patch(&site.name_any(), &PatchParams { dry_run, ..PatchParams::default() }, &patch).await {
            Err(kube::Error::Api(status))
                if status.code == 422 && status.details.as_ref().is_none_or(|details| details.causes.is_empty()) =>
            {
                Err(Problem::new(StatusCode::CONFLICT, "someone else has just changed the Site; try again"))
            }
            written => Ok(written?),
        }
    }

    /// Only from Secrets that were made for this very Site's values.
    async fn drop_replaced_values(&self, written: &Site) {
        let is_used = |name: &str, key: Option<&str>| {
            let mut sources = written.spec.parameters_from.iter().map(|source| &source.secret_key_ref);
            sources.any(|source| source.name == name && key.is_none_or(|key| source.key == key))
        };
        let prefix = member::values_secret_name(&written.name_any());
        for source in self.stored.map_or(&[][..], |stored| &stored.spec.parameters_from) {
            let (name, key) = (&source.secret_key_ref.name, &source.secret_key_ref.key);
            if is_used(name, Some(key)) || !name.starts_with(&prefix) || !names::is_object_name(name) {
                continue;
            }
            let Ok(secret) = self.secrets().get_metadata(name).await else { continue };
            if !secret.owner_references().iter().any(|owner| Some(&owner.uid) == written.metadata.uid.as_ref()) {
                continue;
            }
            if is_used(name, None) {
                self.patch_secret(name, json!({"data": {key: null}})).await;
            } else {
                drop(self.secrets().delete(name, &DeleteParams::default()).await);
            }
        }
    }
}
