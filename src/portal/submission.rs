//! A new or changed Site: checked as the operator would, then written with its hidden values in a Secret.

use std::{collections::BTreeMap, sync::Arc};

use axum::http::StatusCode;
use k8s_openapi::api::{authentication::v1::UserInfo, core::v1::Secret};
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
    api::{Detail, Fault, Json, JsonMap, Message, Site, State, Subject, names},
    member,
    params::{Schema, canonical_name},
    preview::{Checked, Previewer},
};

pub struct Submission<'a> {
    pub reviewed: Reviewed<'a>,
    pub solution: &'a Solution,
    schema: Arc<Schema>,
    pub stored: Option<&'a Site>,
    /// With the hidden values among its parameters, as only checks see it.
    pub site: Site,
    token: Option<String>,
}

fn name_taken() -> Message {
    Message::from(Detail::NameTaken).about(Subject::Name)
}

fn taken(name: &str) -> Problem {
    let message = format!("sites.gsp.io {name:?} already exists");
    Problem { status: StatusCode::CONFLICT, message, ..Problem::of_values([name_taken()]) }
}

fn unavailable(fault: &Fault) -> Problem {
    let chinese = format!("目前無法查詢選項，因此無法檢查設定，請稍後再試：{fault}");
    Problem::said(StatusCode::SERVICE_UNAVAILABLE, fault.to_string(), chinese)
}

fn with_spec(site: &Site, spec: &Json) -> Outcome<Site> {
    let spec = serde_json::from_str(&spec.to_string()).map_err(|error| Problem::of_values([error.to_string()]))?;
    Ok(Site { spec, ..site.clone() })
}

impl<'a> Submission<'a> {
    pub fn of_new(
        reviewed: Reviewed<'a>,
        solution: &'a Solution,
        name: &str,
        owner: &UserInfo,
        values: &JsonMap,
    ) -> Outcome<Self> {
        let project = &reviewed.member.project;
        let schema = solution.schema(project, if names::is_dns_label(name) { name } else { "example" })?;
        let owner = member::owner(owner, &schema).map_err(|why| Problem::of_values([why]))?;
        let spec = json!({"templateRef": {"name": solution.name}, "owner": owner, "parameters": values});
        let site = json!({"metadata": {"name": name, "namespace": project}, "spec": spec}).to_string();
        let site = serde_json::from_str(&site).map_err(|error| Problem::of_values([error.to_string()]))?;
        Ok(Self { reviewed, solution, schema, stored: None, site, token: None })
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
        Ok(Self { reviewed, solution, schema, stored: Some(stored), site, token: None })
    }

    pub fn in_group(mut self, group: Option<String>) -> Self {
        if let Some(group) = group {
            let shown = self.split("").0["parameters"].take();
            member::add_to_roster(&mut self.site, &group, &shown);
        }
        self
    }

    /// A form's press. The Site remembers it, so that the same press does not act again.
    pub fn pressed(mut self, token: String) -> Self {
        self.token = Some(token);
        self
    }

    /// Whether this very press has been carried out.
    pub async fn is_done(&self) -> bool {
        let now = self.reviewed.member.site(&self.site.name_any()).await;
        self.token.is_some()
            && now.is_ok_and(|(site, _)| site.annotations().get(names::SUBMISSION) == self.token.as_ref())
    }

    /// Planning reads the Secrets of the Site's owner, so it is only for who may change the Site.
    pub async fn previewer(&self) -> Outcome<Previewer> {
        if let Some(stored) = self.stored {
            self.reviewed.member.check_may_change(stored).await?;
        }
        Previewer::for_schema(self.reviewed.portal.own.clone(), &self.schema).await.map_err(|fault| unavailable(&fault))
    }

    /// `known` are faults that the caller has found.
    pub async fn check(&self, known: Vec<Message>) -> Outcome<Checked> {
        self.check_with(self.previewer().await?, known).await
    }

    /// For the API, whose callers may make a Site before they clear its way.
    pub async fn check_values(&self) -> Outcome<()> {
        self.check_with(self.previewer().await?.only_values(), Vec::new()).await.map(drop)
    }

    async fn check_with(&self, previewer: Previewer, mut known: Vec<Message>) -> Outcome<Checked> {
        let name = self.site.name_any();
        let is_taken = self.stored.is_none() && self.reviewed.member.site(&name).await.is_ok();
        known.extend(is_taken.then(name_taken));
        let checked = Box::pin(previewer.check(&self.site, self.stored, &self.solution.package, known)).await;
        match checked.map_err(|fault| unavailable(&fault))? {
            checked if checked.faults.is_empty() => Ok(checked),
            checked if is_taken && checked.faults.len() == 1 => Err(taken(&name)),
            checked => Err(Problem::of_values(checked.faults)),
        }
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

    /// For those who keep Sites in Git. Nothing if it has hidden values that are in no Secret yet.
    pub fn yaml(&self) -> Option<String> {
        let (mut spec, hidden) = self.split("");
        if let Some(values) = spec["parameters"].as_object_mut() {
            // A name that the template lacks may be a mistyped password's.
            values.retain(|name, _| self.schema.parameters.contains_key(name));
        }
        with_spec(&self.site, &spec).ok().filter(|_| hidden.is_empty()).map(|site| member::for_git(&site, &hidden))
    }

    /// After `check`. The new Site, if the cluster would let the caller make it.
    pub async fn try_out(&self) -> Outcome<Site> {
        let (spec, _) = self.split(&member::values_secret_name(&self.site.name_any()));
        self.write(&with_spec(&self.site, &spec)?, true).await
    }

    /// After `check`. Nothing is made unless the cluster lets the caller write this very Site.
    pub async fn carry_out(&self, state: Option<State>) -> Outcome<Site> {
        let secret_name = format!("{}-{}", member::values_secret_name(&self.site.name_any()), random_text(6));
        let (mut spec, hidden) = self.split(&secret_name);
        if let (Some(state), Some(fields)) = (state, spec.as_object_mut()) {
            fields.extend(member::state_change(&self.site, state)["spec"].as_object().cloned().unwrap_or_default());
        }
        let site = with_spec(&self.site, &spec)?;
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
        let marks: Option<BTreeMap<_, _>> =
            self.token.clone().map(|token| [(names::SUBMISSION.to_owned(), token)].into());
        if self.stored.is_none() {
            let mut site = site.clone();
            site.annotations_mut().extend(marks.unwrap_or_default());
            return match sites.create(&PostParams { dry_run, field_manager: None }, &site).await {
                Err(kube::Error::Api(status)) if status.code == 409 => Err(taken(&site.name_any())),
                made => Ok(made?),
            };
        }
        let mark = match &site.metadata.annotations {
            Some(_) => json!({"op": "add", "path": "/metadata/annotations/gsp.io~1submission", "value": self.token}),
            None => json!({"op": "add", "path": "/metadata/annotations", "value": marks}),
        };
        // The generation, and not the resource version, which each status write moves.
        let steps = [
            json!({"op": "test", "path": "/metadata/uid", "value": site.metadata.uid}),
            json!({"op": "test", "path": "/metadata/generation", "value": site.metadata.generation}),
            json!({"op": "replace", "path": "/spec", "value": site.spec}),
        ];
        // kubectl's copy of the Site would go on showing the hidden values that it had.
        let had_hidden = self.stored.is_some_and(|stored| !member::hidden_in_spec(stored, &self.schema).is_empty());
        let has_copy = site.annotations().contains_key("kubectl.kubernetes.io/last-applied-configuration");
        let copy =
            json!({"op": "remove", "path": "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"});
        let patch =
            steps.into_iter().chain(marks.map(|_| mark)).chain((had_hidden && has_copy).then_some(copy)).collect();
        let patch = Patch::<()>::Json(serde_json::from_value(patch).map_err(kube::Error::SerdeError)?);
        match sites.patch(&site.name_any(), &PatchParams { dry_run, ..PatchParams::default() }, &patch).await {
            Err(kube::Error::Api(status))
                if status.code == 422 && status.details.as_ref().is_none_or(|details| details.causes.is_empty()) =>
            {
                Err(Problem::said(
                    StatusCode::CONFLICT,
                    "someone else has just changed the Site; try again",
                    "其他人剛剛變更了這個服務，請再試一次。",
                ))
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
