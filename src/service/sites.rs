//! Finding, watching and changing a project's Sites, with the caller's own rights.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, future::ready, stream::BoxStream};
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams},
    runtime::watcher::{self, Event},
};
use serde_json::json;

use super::{Caller, Error, Member, Result, Reviewed, Submission, read_time_limit};
use crate::client::{SiteChange, SiteQuery};
use crate::cluster::runtime::{RequestError, Store};
use crate::core::api::{Json, Site, State, names};

fn matches(query: &SiteQuery, caller: &Caller, site: &Site) -> bool {
    (!query.mine || site.owner_name() == Some(caller.name()))
        && (query.owner.is_none() || query.owner.as_deref() == site.owner_name())
        && query.solution.as_ref().is_none_or(|name| *name == site.spec.template_ref.name)
}

/// With no project, those of the whole cluster.
pub async fn all_sites(caller: &Caller, project: Option<&str>, query: &SiteQuery) -> Result<Vec<Arc<Site>>> {
    let mut sites =
        Store::of_sites(&caller.client).list(project, query.label_selector.as_deref().unwrap_or_default()).await?;
    sites.retain(|site| matches(query, caller, site));
    Ok(sites)
}

impl Member {
    pub(super) fn sites(&self) -> Api<Site> {
        Api::namespaced(self.caller.client.clone(), &self.project)
    }

    pub async fn list_sites(&self, query: &SiteQuery) -> Result<Vec<Arc<Site>>> {
        all_sites(&self.caller, Some(&self.project), query).await
    }

    /// That the caller could read a Site is review enough for what describes it.
    pub async fn site(&self, name: &str) -> Result<(Site, Reviewed<'_>)> {
        let site = if names::is_dns_label(name) { self.sites().get_opt(name).await? } else { None };
        let site = site.ok_or_else(|| Error::NoSite { name: name.to_owned(), project: self.project.clone() })?;
        Ok((site, self.as_reviewed()))
    }

    /// Each Site as it is, and then each change. It goes on after an error, if need be with a new list.
    pub fn watch(&self, query: SiteQuery, name: Option<&str>) -> BoxStream<'static, Result<Event<Site>>> {
        let (label_selector, field_selector) =
            (query.label_selector.clone(), name.map(|it| format!("metadata.name={it}")));
        let events =
            watcher::watcher(self.sites(), watcher::Config { label_selector, field_selector, ..Default::default() });
        let caller = self.caller.clone();
        let is_wanted = move |event: &Event<Site>| match event {
            Event::Apply(site) | Event::InitApply(site) | Event::Delete(site) => ready(matches(&query, &caller, site)),
            Event::Init | Event::InitDone => ready(true),
        };
        let failure = |error| match error {
            watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error) => error.into(),
            other => RequestError::Unanswered(other.to_string()).into(),
        };
        events.map_err(failure).try_filter(is_wanted).boxed()
    }

    /// Changes this very Site, and not a later one of its name.
    pub async fn patch(&self, site: &Site, mut patch: Json) -> Result<Site> {
        patch["metadata"]["uid"] = json!(site.uid());
        Ok(self.sites().patch(&site.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await?)
    }

    pub async fn change(
        &self,
        mut site: Site,
        SiteChange { parameters, state, hold, share, time_limit, interruptible, priority }: SiteChange,
    ) -> Result<Site> {
        // First, so that a Site which is started asks on these terms.
        let limit = time_limit.as_deref().map(read_time_limit).transpose()?.map(|it| ("timeLimit", json!(it)));
        let terms = limit
            .into_iter()
            .chain(interruptible.map(|it| ("interruptible", json!(it))))
            .chain(priority.map(|it| ("priority", json!(it))));
        let terms: Json = terms.collect();
        if terms != json!({}) {
            site = self.patch(&site, json!({"spec": terms})).await?;
        }
        // Stopping needs no template.
        if !parameters.is_empty() {
            let reviewed = self.review("create").await?;
            let solution = reviewed.solution_to_edit(&site).await?;
            let submission = Submission::of_change(reviewed, &solution, &site, &parameters)?;
            Box::pin(submission.check_values()).await?;
            site = Box::pin(submission.carry_out(state)).await?;
        }
        site = match state {
            Some(State::Stopped) if hold => self.hold(&site).await?,
            Some(state) => self.set_state(&site, state).await?,
            None => site,
        };
        if share.is_some() { self.patch(&site, json!({"spec": {"share": share}})).await } else { Ok(site) }
    }
}
