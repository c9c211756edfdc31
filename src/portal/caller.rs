//! Who is asking, and for which project.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{HeaderMap, HeaderValue, Request, StatusCode, header::AUTHORIZATION, request::Parts},
};
use k8s_openapi::api::authentication::v1::UserInfo;
use kube::{Api, Client, client::Body};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{
    Portal, Shared,
    auth::SignedIn,
    headers::{bearer, header},
    problem::{Outcome, Problem},
};
use crate::{
    api::{Site, names},
    member::{self, rights},
    runtime::Store,
};

#[derive(Clone)]
pub struct Caller {
    pub portal: Shared,
    /// With the caller's rights, and no others.
    pub client: Client,
    pub user: UserInfo,
}

/// A caller, and the project in the request's path. Nothing says yet that they have any right there.
pub struct Member {
    pub caller: Caller,
    pub project: String,
}

/// Proof that an access review has passed, and so the way to the portal's own account.
#[derive(Clone, Copy)]
pub struct Reviewed<'a> {
    pub member: &'a Member,
    pub portal: &'a Portal,
}

fn unauthorized() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "sign in with a bearer token that the cluster accepts")
}

/// From a program, or a sign-in proxy.
pub fn header_token(headers: &HeaderMap) -> Option<&str> {
    let from_proxy =
        || ["x-forwarded-access-token", "x-auth-request-access-token"].iter().find_map(|name| header(headers, name));
    bearer(headers).or_else(from_proxy)
}

impl Portal {
    pub(super) fn is_private_key(&self, token: &str) -> bool {
        // Digests, so that the time taken says nothing of the key.
        self.private_key().is_some_and(|key| Sha256::digest(key) == Sha256::digest(token))
    }

    pub(super) fn client_with(&self, token: &str) -> Outcome<Client> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| unauthorized())?;
        bearer.set_sensitive(true);
        let bare = self.bare.clone();
        let send = move |mut request: Request<Body>| {
            request.headers_mut().insert(AUTHORIZATION, bearer.clone());
            let bare = bare.clone();
            async move { bare.send(request).await }
        };
        Ok(Client::new(tower::service_fn(send), self.bare.default_namespace()))
    }
}

impl Caller {
    pub async fn with_token(portal: &Shared, token: &str) -> Outcome<Self> {
        let client = match &portal.settings.link_token {
            _ if !portal.is_private_key(token) => portal.client_with(token.trim())?,
            Some(of_link) => portal.client_with(of_link)?,
            None => portal.own.clone(),
        };
        match member::caller(&client).await.map_err(Problem::from) {
            Ok(user) if user.username.as_deref().is_some_and(|name| name != "system:anonymous") => {
                Ok(Self { portal: portal.clone(), client, user })
            }
            Err(problem) if !matches!(problem.status.as_u16(), 400 | 401 | 403) => Err(problem),
            _ => Err(unauthorized()),
        }
    }

    pub fn name(&self) -> &str {
        self.user.username.as_deref().unwrap_or_default()
    }

    pub async fn may(&self, verb: &str, project: &str) -> Outcome<bool> {
        self.may_on(verb, project, rights::SITES).await
    }

    pub async fn may_on(&self, verb: &str, project: &str, resource: (&str, &str, Option<&str>)) -> Outcome<bool> {
        Ok(rights::holds_any(&self.client, vec![rights::right(verb, project, resource)]).await?)
    }
}

impl Member {
    pub fn sites(&self) -> Api<Site> {
        Api::namespaced(self.caller.client.clone(), &self.project)
    }

    pub async fn list_sites(&self) -> Outcome<Vec<Arc<Site>>> {
        Ok(Store::of_sites(&self.caller.client).list(Some(&self.project), "").await?)
    }

    pub async fn review(&self, verb: &str) -> Outcome<Reviewed<'_>> {
        if self.caller.may(verb, &self.project).await? {
            return Ok(Reviewed { member: self, portal: &self.caller.portal });
        }
        let message = format!("{} may not {verb} Sites in the project {}", self.caller.name(), self.project);
        let words = if verb == "act-as" {
            ["Only the project's admins may do that.", "只有專案管理員可以執行這項操作。"]
        } else if verb == "create" {
            [
                "You may look at this project's Sites, but not make or change one. A project admin can make you a member.",
                "您只能檢視這個專案的服務，不能建立或變更。請專案管理員將您加為成員。",
            ]
        } else {
            [
                "You are not a member of this project, or there is none of that name.",
                "您不是這個專案的成員，或這個專案不存在。",
            ]
        };
        Err(Problem { words: Some(Box::new(words.map(str::to_owned))), ..Problem::new(StatusCode::FORBIDDEN, message) })
    }

    /// The owner of a new Site. The right is asked first, since checking a Site's values looks at its owner's objects.
    pub async fn user_to_act_as(&self, username: Option<String>, id: Option<String>) -> Outcome<UserInfo> {
        let own = &self.caller.user;
        if (username.is_none() || username == own.username) && (id.is_none() || id == own.uid) {
            return Ok(own.clone());
        }
        self.review("act-as").await?;
        Ok(UserInfo { username: username.or_else(|| own.username.clone()), uid: id, ..UserInfo::default() })
    }

    pub async fn check_may_change(&self, site: &Site) -> Outcome<()> {
        if self.may_change(site).await? {
            return Ok(());
        }
        let words = [
            "Only its owner and the project's admins may change this Site.",
            "只有擁有者與專案管理員可以變更這個服務。",
        ];
        let message = "you may not change this Site; one that is not your own needs the verb act-as on sites";
        Err(Problem { words: Some(Box::new(words.map(str::to_owned))), ..Problem::new(StatusCode::FORBIDDEN, message) })
    }

    /// What RBAC and the owner policy would say. They still decide the write itself.
    pub async fn may_change(&self, site: &Site) -> Outcome<bool> {
        Ok(rights::holds_any(&self.caller.client, rights::to_change(site, self.caller.name())).await?)
    }

    /// That the caller could read a Site is review enough for what describes it.
    pub async fn site(&self, name: &str) -> Outcome<(Site, Reviewed<'_>)> {
        let site = if names::is_dns_label(name) { self.sites().get_opt(name).await? } else { None };
        let absent = || Problem::not_found(format!("Site {name:?} in the project {}", self.project));
        let site = site.ok_or_else(|| {
            absent().in_chinese(format!("專案 {} 中沒有服務「{name}」，它可能已被刪除。", self.project))
        })?;
        Ok((site, Reviewed { member: self, portal: &self.caller.portal }))
    }
}

/// `uid` is that of the Site that a page showed.
pub fn check_is_shown(site: &Site, uid: Option<&str>) -> Outcome<()> {
    if uid.is_none() || uid == site.metadata.uid.as_deref() {
        return Ok(());
    }
    Err(Problem::said(
        StatusCode::CONFLICT,
        "the Site that the page showed has been deleted, and a new one has its name; nothing has been done to that",
        "頁面上的服務已被刪除，現在同名的是另一個新服務；未對它做任何變更。",
    ))
}

impl FromRequestParts<Shared> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, portal: &Shared) -> Outcome<Self> {
        let own = request.extensions.get::<SignedIn>().and_then(|signed_in| signed_in.sign_in.token());
        // A proxy may go on sending a token that has expired.
        for token in [header_token(&request.headers), own].into_iter().flatten() {
            match Self::with_token(portal, token).await {
                Err(problem) if problem.status == StatusCode::UNAUTHORIZED => {}
                Ok(caller) if !request.method.is_safe() => return portal.limits.write(caller.name()).map(|()| caller),
                outcome => return outcome,
            }
        }
        Err(unauthorized())
    }
}

impl FromRequestParts<Shared> for Member {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, portal: &Shared) -> Outcome<Self> {
        #[derive(Deserialize)]
        struct Named {
            project: String,
        }
        let caller = Caller::from_request_parts(request, portal).await?;
        match Path::from_request_parts(request, portal).await {
            // It goes into the paths of our own requests.
            Ok(Path(Named { project })) if (1..=63).contains(&project.len()) && names::slug(&project) == project => {
                Ok(Self { caller, project })
            }
            _ => Err(Problem::not_found("project of such a name").in_chinese("沒有這個名稱的專案。")),
        }
    }
}

/// The `{name}` in a request's path.
#[derive(Deserialize)]
pub struct Name {
    pub name: String,
}
