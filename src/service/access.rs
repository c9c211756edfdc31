//! Who is asking, for which project, and what they may do there.

use std::sync::Arc;

use k8s_openapi::api::{authentication::v1::UserInfo, authorization::v1::ResourceAttributes};
use kube::Client;

use super::{Error, Result, Service, rights};
use crate::core::api::{Site, names};

#[derive(Clone)]
pub struct Caller {
    pub service: Arc<Service>,
    /// With the caller's rights, and no others.
    pub client: Client,
    pub user: UserInfo,
}

/// A caller, and the project that they name. Nothing says yet that they have any right there.
pub struct Member {
    pub caller: Caller,
    pub project: String,
}

/// Proof that an access review has passed, and so the way to the service's own account.
#[derive(Clone, Copy)]
pub struct Reviewed<'a> {
    pub member: &'a Member,
    pub service: &'a Service,
}

impl Caller {
    pub fn name(&self) -> &str {
        self.user.username.as_deref().unwrap_or_default()
    }

    pub async fn may(&self, verb: &str, project: &str) -> Result<bool> {
        self.may_on(verb, project, rights::SITES).await
    }

    pub async fn may_on(&self, verb: &str, project: &str, resource: (&str, &str, Option<&str>)) -> Result<bool> {
        self.holds_any(vec![rights::right(verb, project, resource)]).await
    }

    async fn holds_any(&self, rights: Vec<ResourceAttributes>) -> Result<bool> {
        Ok(self.service.is_command || rights::holds_any(&self.client, rights).await?)
    }
}

impl Member {
    pub fn new(caller: Caller, project: String) -> Result<Self> {
        // It goes into the paths of our own requests.
        let is_name = (1..=63).contains(&project.len()) && names::slug(&project) == project;
        is_name.then_some(Self { caller, project }).ok_or(Error::NoProject)
    }

    /// For what describes Sites that the caller has been able to read.
    pub(super) fn as_reviewed(&self) -> Reviewed<'_> {
        Reviewed { member: self, service: &self.caller.service }
    }

    pub async fn review(&self, verb: &'static str) -> Result<Reviewed<'_>> {
        let refusal = || Error::MayNot { user: self.caller.name().to_owned(), verb, project: self.project.clone() };
        self.caller.may(verb, &self.project).await?.then(|| self.as_reviewed()).ok_or_else(refusal)
    }

    /// The owner of a new Site. The right is asked first, since checking a Site's values looks at its owner's objects.
    pub async fn user_to_act_as(&self, username: Option<String>, id: Option<String>) -> Result<UserInfo> {
        let own = &self.caller.user;
        if (username.is_none() || username == own.username) && (id.is_none() || id == own.uid) {
            return Ok(own.clone());
        }
        self.review("act-as").await?;
        Ok(UserInfo { username: username.or_else(|| own.username.clone()), uid: id, ..UserInfo::default() })
    }

    pub async fn check_may_change(&self, site: &Site) -> Result<()> {
        self.may_change(site).await?.then_some(()).ok_or(Error::NotYoursToChange)
    }

    /// What RBAC and the owner policy would say. They still decide the write itself.
    pub async fn may_change(&self, site: &Site) -> Result<bool> {
        self.caller.holds_any(rights::to_change(site, self.caller.name())).await
    }
}

/// `uid` is that of the Site that a page showed.
pub fn check_is_shown(site: &Site, uid: Option<&str>) -> Result<()> {
    (uid.is_none() || uid == site.metadata.uid.as_deref()).then_some(()).ok_or(Error::Replaced)
}
