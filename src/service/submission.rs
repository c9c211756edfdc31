//! A new or changed Site: checked as the operator would, then written with its hidden values in a Secret.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::{
    api::{authentication::v1::UserInfo, core::v1::Secret},
    jiff::Timestamp,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
};
use serde_json::json;

use super::{
    Error, Result, Reviewed, Solution, given_by,
    hidden::{hidden_in_spec, is_secret_value, parameter_from, values_secret, values_secret_name},
    identity_of,
    manifests::for_git,
    preview::{Checked, Previewer},
    random_text, read_time_limit,
    state::state_change,
};
use crate::client::NewSite;
use crate::core::api::{Detail, Fault, Json, JsonMap, Message, Schedule, Site, SiteDefaults, State, Subject, names};
use crate::core::domain::policy::Calendar;
use crate::core::params::{Automatic, Schema, canonical_name};

pub struct Submission<'a> {
    pub reviewed: Reviewed<'a>,
    pub solution: &'a Solution,
    schema: Arc<Schema>,
    pub stored: Option<&'a Site>,
    /// With the hidden values among its parameters, as only checks see it.
    pub site: Site,
    /// The annotations that are written with it.
    marks: BTreeMap<String, String>,
    /// The name of the Secret for its hidden values.
    secret: String,
}

fn unavailable(fault: &Fault) -> Error {
    Error::Unavailable(fault.to_string())
}

/// A script that runs a command can know the name. Otherwise nobody can take it beforehand.
fn secret_name(reviewed: Reviewed, site: &Site) -> String {
    let name = values_secret_name(&site.name_any());
    if reviewed.service.is_command { name } else { format!("{name}-{}", random_text(6)) }
}

/// The `spec.owner` of a Site that is made for the user.
fn owner_of(user: &UserInfo, schema: &Schema) -> Result<Json> {
    let needs_id = schema.parameters.values().any(|parameter| parameter.automatic() == Some(Automatic::OwnerId));
    match (needs_id, &user.uid) {
        (false, _) => Ok(json!({"username": user.username})),
        (true, Some(id)) => Ok(json!({"username": user.username, "id": id})),
        (true, None) => Err(Error::of_values([
            "the template needs its owner's user id, and none is known; a project admin can give it in a roster's column `owner_id`",
        ])),
    }
}

fn with_spec(site: &Site, spec: &Json) -> Result<Site> {
    let spec = serde_json::from_str(&spec.to_string()).map_err(|error| Error::of_values([error.to_string()]))?;
    Ok(Site { spec, ..site.clone() })
}

impl<'a> Submission<'a> {
    pub fn of_new(
        reviewed: Reviewed<'a>,
        solution: &'a Solution,
        name: &str,
        owner: &UserInfo,
        values: &JsonMap,
    ) -> Result<Self> {
        let project = &reviewed.member.project;
        let schema = solution.schema(project, if names::is_dns_label(name) { name } else { "example" })?;
        let owner = owner_of(owner, &schema)?;
        let SiteDefaults { time_limit, interruptible } = &solution.defaults;
        let spec = json!({"templateRef": {"name": solution.name}, "owner": owner, "parameters": values, "timeLimit": time_limit, "interruptible": interruptible});
        let site = json!({"metadata": {"name": name, "namespace": project}, "spec": spec}).to_string();
        let site: Site = serde_json::from_str(&site).map_err(|error| Error::of_values([error.to_string()]))?;
        Ok(Self {
            reviewed,
            solution,
            schema,
            stored: None,
            secret: secret_name(reviewed, &site),
            site,
            marks: BTreeMap::new(),
        })
    }

    /// A null among the changes removes that parameter.
    pub fn of_change(
        reviewed: Reviewed<'a>,
        solution: &'a Solution,
        stored: &'a Site,
        changes: &JsonMap,
    ) -> Result<Self> {
        let schema = solution.schema(&reviewed.member.project, &stored.name_any())?;
        let stays = |name: &str| changes.keys().all(|changed| canonical_name(changed) != canonical_name(name));
        let mut values = stored.spec.parameters().map_err(|fault| Error::of_values(fault.messages().cloned()))?;
        values.retain(|name, _| stays(name));
        values.extend(changes.clone().into_iter().filter(|(_, value)| !value.is_null()));
        let mut site = stored.clone();
        site.spec.parameters = serde_json::value::to_raw_value(&values).ok();
        site.spec.parameters_from.retain(|source| stays(&source.name));
        Ok(Self {
            reviewed,
            solution,
            schema,
            stored: Some(stored),
            secret: secret_name(reviewed, &site),
            site,
            marks: BTreeMap::new(),
        })
    }

    pub async fn of_request(reviewed: Reviewed<'a>, solution: &'a Solution, new: &NewSite) -> Result<Self> {
        let owner = reviewed.member.user_to_act_as(new.owner.clone(), new.owner_id.clone()).await?;
        let mut submission = Self::of_new(reviewed, solution, &new.name, &owner, &new.parameters)?;
        submission.set_schedule(new.schedule.clone())?;
        let spec = &mut submission.site.spec;
        spec.time_limit = new.time_limit.as_deref().map_or(Ok(spec.time_limit.take()), read_time_limit)?;
        (spec.interruptible, spec.priority) = (new.interruptible.unwrap_or(spec.interruptible), new.priority);
        if let Some(group) = &new.group {
            submission.site.labels_mut().insert(names::GROUP_LABEL.into(), group.clone());
            submission.note_roster_values(&submission.roster_values());
        }
        Ok(submission)
    }

    pub fn set_schedule(&mut self, schedule: Option<Schedule>) -> Result<()> {
        let calendar = schedule.as_ref().map(|schedule| Calendar::of(schedule, Timestamp::now())).transpose();
        calendar.map_err(|fault| Error::of_values(fault.messages().cloned()))?;
        self.site.spec.schedule = schedule;
        Ok(())
    }

    /// Its values, typed and without the hidden ones, and any schedule under `ROSTER_SCHEDULE`.
    pub fn roster_values(&self) -> JsonMap {
        let mut values = self.split().0["parameters"].as_object().cloned().unwrap_or_default();
        values.extend(self.site.spec.schedule.as_ref().map(|it| (names::ROSTER_SCHEDULE.to_owned(), json!(it))));
        values
    }

    /// The roster's next run compares its cells with these.
    pub fn note_roster_values(&mut self, shown: &JsonMap) {
        self.marks.insert(names::ROSTER_VALUES.into(), json!(shown).to_string());
    }

    /// A form's press. The Site remembers it, so that the same press does not act again.
    pub fn pressed(mut self, token: String) -> Self {
        self.marks.insert(names::SUBMISSION.into(), token);
        self
    }

    /// Whether this very press has been carried out.
    pub async fn is_done(&self) -> bool {
        let (token, now) = (self.marks.get(names::SUBMISSION), self.reviewed.member.site(&self.site.name_any()).await);
        token.is_some() && now.is_ok_and(|(site, _)| site.annotations().get(names::SUBMISSION) == token)
    }

    /// Planning reads the Secrets of the Site's owner, so it is only for who may change the Site.
    pub async fn previewer(&self) -> Result<Previewer> {
        if let Some(stored) = self.stored {
            self.reviewed.member.check_may_change(stored).await?;
        }
        Previewer::for_schema(self.reviewed.service.own.clone(), &self.schema)
            .await
            .map_err(|fault| unavailable(&fault))
    }

    /// `known` are faults that the caller has found.
    pub async fn check(&self, known: Vec<Message>) -> Result<Checked> {
        self.check_with(&self.previewer().await?, known).await
    }

    /// What the package alone can tell. A command's machine may not reach what the operator checks the rest against.
    pub fn check_types(&self) -> Result<()> {
        let faults =
            self.schema.accept(&self.site.spec.parameters().unwrap_or_default(), &identity_of(&self.site)).faults;
        if faults.is_empty() { Ok(()) } else { Err(Error::of_values(faults)) }
    }

    /// For the API, whose callers may make a Site before they clear its way.
    pub async fn check_values(&self) -> Result<()> {
        self.check_with(&self.previewer().await?.only_values(), Vec::new()).await.map(drop)
    }

    pub async fn check_with(&self, previewer: &Previewer, mut known: Vec<Message>) -> Result<Checked> {
        let name = self.site.name_any();
        let is_taken = self.stored.is_none() && self.reviewed.member.site(&name).await.is_ok();
        known.extend(is_taken.then(|| Message::from(Detail::NameTaken).about(Subject::Name)));
        let checked = Box::pin(previewer.check(&self.site, self.stored, &self.solution.package, known)).await;
        match checked.map_err(|fault| unavailable(&fault))? {
            checked if checked.faults.is_empty() => Ok(checked),
            checked if is_taken && checked.faults.len() == 1 => Err(Error::NameTaken(name)),
            checked => Err(Error::of_values(checked.faults)),
        }
    }

    /// The spec as it is stored, and the values that go into the Secret.
    fn split(&self) -> (Json, JsonMap) {
        let given = self.site.spec.parameters().unwrap_or_default();
        let (mut shown, mut hidden) = (JsonMap::new(), JsonMap::new());
        // The portal moves what someone has written into the Site. A command may have no right to.
        let staying = self.stored.filter(|_| self.reviewed.service.is_command).map(given_by).unwrap_or_default();
        for (written, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let name = canonical_name(&written);
            let typed = self.schema.parameters.get(&name).and_then(|parameter| parameter.accept(&value).ok());
            let value = typed.unwrap_or(value);
            let is_secret = is_secret_value(&self.schema, &name, &value)
                || self.stored.is_some_and(|stored| stored.spec.takes_from_secret(&name));
            if is_secret && !staying.contains_key(&name) { &mut hidden } else { &mut shown }.insert(name, value);
        }
        let mut spec = json!(self.site.spec);
        let kept = self.site.spec.parameters_from.iter().map(|source| json!(source));
        spec["parametersFrom"] = kept.chain(hidden.keys().map(|name| parameter_from(&self.secret, name))).collect();
        spec["parameters"] = shown.into();
        (spec, hidden)
    }

    /// For those who keep Sites in Git. Nothing if it has hidden values that are in no Secret yet.
    pub fn yaml(&self) -> Option<String> {
        let (mut spec, hidden) = self.split();
        if let Some(values) = spec["parameters"].as_object_mut() {
            // A name that the template lacks may be a mistyped password's.
            values.retain(|name, _| self.schema.parameters.contains_key(name));
        }
        with_spec(&self.site, &spec).ok().filter(|_| hidden.is_empty()).map(|site| for_git(&site, &hidden))
    }

    /// The same with a Secret to fill in.
    pub fn for_git(&self) -> Result<String> {
        let (spec, hidden) = self.split();
        Ok(for_git(&with_spec(&self.site, &spec)?, &hidden))
    }

    /// After `check`. The new Site, if the cluster would let the caller make it.
    pub async fn try_out(&self) -> Result<Site> {
        let (spec, hidden) = self.split();
        let site = self.write(&with_spec(&self.site, &spec)?, true).await?;
        if !hidden.is_empty() {
            self.make_secret(&self.site, &hidden, true).await?;
        }
        Ok(site)
    }

    /// After `check`. Nothing is made unless the cluster lets the caller write this very Site.
    pub async fn carry_out(&self, state: Option<State>) -> Result<Site> {
        let (mut spec, hidden) = self.split();
        if let (Some(state), Some(fields)) = (state, spec.as_object_mut()) {
            fields.extend(state_change(&self.site, state)["spec"].as_object().cloned().unwrap_or_default());
        }
        let site = with_spec(&self.site, &spec)?;
        if hidden.is_empty() {
            let written = self.write(&site, false).await?;
            self.drop_replaced_values(&written).await;
            return Ok(written);
        }
        if self.reviewed.service.is_command {
            // The Site comes first, since a command that is cut off would leave a Secret in its own way.
            self.try_out().await?;
            let written = self.write(&site, false).await?;
            return self.make_secret(&written, &hidden, false).await.map(|()| written);
        }
        self.write(&site, true).await?;
        // The Secret comes first, so that the operator never misses it.
        self.make_secret(&site, &hidden, false).await?;
        match self.write(&site, false).await {
            Ok(written) => {
                if self.stored.is_none() {
                    self.patch_secret(&self.secret, json!({"metadata": {"ownerReferences": [written.owner_ref(&())]}}))
                        .await;
                }
                self.drop_replaced_values(&written).await;
                Ok(written)
            }
            // With no clear refusal the Site may have been written, and would need its Secret.
            Err(error @ Error::Request(_)) if error.code().is_none_or(|code| code >= 500) => Err(error),
            Err(error) => {
                drop(self.secrets().delete(&self.secret, &DeleteParams::default()).await);
                Err(error)
            }
        }
    }

    async fn make_secret(&self, site: &Site, hidden: &JsonMap, dry_run: bool) -> Result<()> {
        let mut secret = values_secret(self.secret.clone(), site.owner_name(), hidden);
        secret.metadata.owner_references = site.owner_ref(&()).map(|owner| vec![owner]);
        match self.secrets().create(&PostParams { dry_run, field_manager: None }, &secret).await {
            Err(kube::Error::Api(status)) if status.code == 403 && self.reviewed.service.is_command => {
                Err(Error::MayNotHide(hidden.keys().cloned().collect()))
            }
            made => Ok(made.map(drop)?),
        }
    }

    fn secrets(&self) -> Api<Secret> {
        Api::namespaced(self.reviewed.service.own.clone(), &self.reviewed.member.project)
    }

    async fn patch_secret(&self, name: &str, patch: Json) {
        if let Err(error) = self.secrets().patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await {
            tracing::warn!(project = self.reviewed.member.project, name, %error, "cannot update a Secret of hidden values");
        }
    }

    async fn write(&self, site: &Site, dry_run: bool) -> Result<Site> {
        let sites = self.reviewed.member.sites();

        if self.stored.is_none() {
            let mut site = site.clone();
            site.annotations_mut().extend(self.marks.clone());
            return match sites.create(&PostParams { dry_run, field_manager: None }, &site).await {
                Err(kube::Error::Api(status)) if status.code == 409 => Err(Error::NameTaken(site.name_any())),
                made => Ok(made?),
            };
        }
        let mark = |(key, value): (&String, _)| json!({"op": "add", "path": format!("/metadata/annotations/{}", key.replace('/', "~1")), "value": value});
        let marks = match &site.metadata.annotations {
            None if !self.marks.is_empty() => {
                vec![json!({"op": "add", "path": "/metadata/annotations", "value": self.marks})]
            }
            _ => self.marks.iter().map(mark).collect(),
        };
        // The generation, and not the resource version, which each status write moves.
        let steps = [
            json!({"op": "test", "path": "/metadata/uid", "value": site.metadata.uid}),
            json!({"op": "test", "path": "/metadata/generation", "value": site.metadata.generation}),
            json!({"op": "replace", "path": "/spec", "value": site.spec}),
        ];
        // kubectl's copy of the Site would go on showing the hidden values that it had.
        let had_hidden = self.stored.is_some_and(|stored| !hidden_in_spec(stored, &self.schema).is_empty());
        let has_copy = site.annotations().contains_key("kubectl.kubernetes.io/last-applied-configuration");
        let copy =
            json!({"op": "remove", "path": "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"});
        let patch = steps.into_iter().chain(marks).chain((had_hidden && has_copy).then_some(copy)).collect();
        let patch = Patch::<()>::Json(serde_json::from_value(patch).map_err(kube::Error::SerdeError)?);
        match sites.patch(&site.name_any(), &PatchParams { dry_run, ..PatchParams::default() }, &patch).await {
            Err(kube::Error::Api(status))
                if status.code == 422 && status.details.as_ref().is_none_or(|details| details.causes.is_empty()) =>
            {
                Err(Error::Changed)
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
        let prefix = values_secret_name(&written.name_any());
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
