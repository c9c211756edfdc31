//! Who a visitor is, and whether they may still open the Site. The API server's RBAC decides.

use std::{future::ready, sync::Arc, time::Duration};

use axum::http::{StatusCode, header::AUTHORIZATION, request::Parts};
use k8s_openapi::api::{
    authentication::v1::UserInfo,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use kube::{Api, api::PostParams};

use super::entry::Pass;
use crate::client::{Container, Wanted};
use crate::core::api::Site;
use crate::portal::{
    Portal, Shared,
    auth::{
        Handle, Person, Standing,
        cookies::Cookies,
        person_of,
        seal::Sealed,
        streams::{OFTEN, cut_off, until_refused},
    },
    headers::bearer,
    problem::{Outcome, Problem},
    recent::Recent,
};
use crate::service::{Member, logs::Log, rights};
use axum::body::Bytes;
use futures::{StreamExt, stream::BoxStream};

/// An answer is used for this long.
const REVIEW_LASTS: Duration = Duration::from_secs(10);

pub struct Access {
    /// By the person's digest, the Site's UID and whether it is shared.
    verdicts: Recent<([u8; 32], Option<String>, bool), bool>,
    /// By the cookie. A page brings the same one with every request.
    passes: Recent<String, Arc<Pass>>,
}

#[derive(Clone)]
pub struct Visitor {
    pub person: Arc<Person>,
    /// A program that sends a token has none.
    pub pass: Option<Arc<Pass>>,
    /// If that token is one of the portal's own.
    pub token: Option<Handle>,
}

impl Default for Access {
    fn default() -> Self {
        Self { verdicts: Recent::new(REVIEW_LASTS), passes: Recent::new(REVIEW_LASTS) }
    }
}

impl Access {
    pub fn sweep(&self) {
        self.verdicts.sweep();
        self.passes.sweep();
    }
}

/// The request's cookie for this Site, and how its sign-in stands.
pub async fn pass(portal: &Shared, site: &Site, cookies: &Cookies) -> Outcome<Option<(Arc<Pass>, Standing)>> {
    let Some(sealed) = cookies.get(Pass::KIND) else { return Ok(None) };
    let open = || ready(portal.auth.sealer.open::<Pass>(&sealed).map(Arc::new).ok_or(()));
    let pass = portal.apps.access.passes.get(sealed.clone(), open).await;
    let Some(pass) = pass.ok().filter(|pass| pass.site_uid == site.metadata.uid) else { return Ok(None) };
    let standing = pass.sign_in.standing(portal, true).await?;
    Ok(Some((pass, standing)))
}

/// A bearer token of the portal's, or one that the cluster accepts, is taken out of the request. Any other is the app's own.
pub async fn visitor(portal: &Shared, site: &Site, cookies: &Cookies, request: &mut Parts) -> Outcome<Visitor> {
    let token = bearer(&request.headers).and_then(Handle::of_token);
    let by_token = match (&token, bearer(&request.headers)) {
        (Some(handle), _) => match handle.standing(portal, true).await? {
            Standing::Live(it) if it.app().is_none_or(|app| app.site_uid == site.metadata.uid) => {
                portal.auth.note_use(handle);
                Some(it.person.clone())
            }
            _ => None,
        },
        (None, Some(token)) => person_of(portal, token).await?,
        (None, None) => None,
    };
    let is_refused = bearer(&request.headers).is_some() && by_token.is_none();
    // Only the first line has been looked at.
    let first = request.headers.remove(AUTHORIZATION).filter(|_| by_token.is_none() && token.is_none());
    request.headers.extend(first.map(|line| (AUTHORIZATION, line)));
    match (pass(portal, site, cookies).await?, by_token) {
        (Some((pass, Standing::Live(sign_in))), _) => {
            Ok(Visitor { person: sign_in.person.clone(), pass: Some(pass), token: None })
        }
        (_, Some(person)) => Ok(Visitor { person, pass: None, token }),
        // An app's script tries again after this status. After 401, JupyterLab gives its kernel up for dead.
        (Some((_, Standing::Lapsed)), _) if request.headers.contains_key("sec-fetch-site") => Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "your sign-in has expired; sign in again in another tab, and then go on here",
        )),
        _ => {
            if let Some(source) = request.extensions.get().filter(|_| is_refused) {
                portal.limits.refusal(*source).await?;
            }
            let advice = "load the page again, or send a bearer token from `gsp token create`";
            Err(Problem::new(StatusCode::UNAUTHORIZED, format!("you are not signed in here, or no longer; {advice}")))
        }
    }
}

impl Visitor {
    pub fn sign_in(&self) -> Option<&Handle> {
        self.pass.as_ref().map(|pass| &pass.sign_in).or(self.token.as_ref())
    }
}

impl Portal {
    pub(in crate::portal) async fn check_may_open(&self, person: &Person, site: &Site) -> Outcome<()> {
        let key = (person.digest, site.metadata.uid.clone(), site.is_shared());
        if self.apps.access.verdicts.get(key, || self.review(&person.info, site, rights::to_open)).await? {
            return Ok(());
        }
        Err(Problem::said(StatusCode::FORBIDDEN, |t| t.site_is_open_to_owner().to_owned()))
    }

    async fn review(
        &self,
        user: &UserInfo,
        site: &Site,
        needed: fn(&Site, &str) -> Vec<ResourceAttributes>,
    ) -> Outcome<bool> {
        let UserInfo { username, uid, groups, extra } = user.clone();
        let (name, project) =
            (username.as_deref().unwrap_or_default(), site.metadata.namespace.as_deref().unwrap_or_default());
        let rights = if self.service.directory.is_removed(project, name) {
            vec![rights::right("act-as", project, rights::SITES)]
        } else {
            needed(site, name)
        };
        let who = SubjectAccessReviewSpec { user: username, uid, groups, extra, ..SubjectAccessReviewSpec::default() };
        for right in rights {
            let spec = SubjectAccessReviewSpec { resource_attributes: Some(right), ..who.clone() };
            let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
            let review: SubjectAccessReview =
                Api::all(self.service.own.clone()).create(&PostParams::default(), &review).await?;
            if review.status.is_some_and(|status| status.allowed) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Returns once the visitor may no longer be there. An open connection is closed then.
pub async fn ends(portal: Shared, site: Arc<Site>, visitor: Visitor) {
    let label = site.exposed().map(|exposed| exposed.label.as_str()).unwrap_or_default();
    let is_allowed = || async {
        let Some(now) = portal.apps.known(label).filter(|now| now.metadata.uid == site.metadata.uid) else {
            return Ok(false);
        };
        let mut person = visitor.person.clone();
        if let Some(handle) = visitor.sign_in() {
            let Standing::Live(sign_in) = handle.standing(&portal, true).await? else { return Ok(false) };
            person = sign_in.person.clone();
        }
        match portal.check_may_open(&person, &now).await {
            Err(problem) if problem.status == StatusCode::FORBIDDEN => Ok(false),
            verdict => verdict.map(|()| true),
        }
    };
    let longest =
        if visitor.sign_in().is_some() { Duration::MAX } else { portal.settings.session_lifetime.unsigned_abs() };
    drop(tokio::time::timeout(longest, until_refused(OFTEN, || Box::pin(is_allowed()))).await);
}

/// Returns once the user may no longer change the Site. That is not judged by their token, which may expire meanwhile.
pub async fn may_not_change(portal: Shared, user: UserInfo, site: Arc<Site>, sign_in: Option<Handle>) {
    let is_allowed = || async {
        let Some(handle) = &sign_in else { return portal.review(&user, &site, rights::to_change).await };
        let Standing::Live(sign_in) = handle.standing(&portal, true).await? else { return Ok(false) };
        portal.review(&sign_in.person.info, &site, rights::to_change).await
    };
    let refused = until_refused(REVIEW_LASTS, || Box::pin(is_allowed()));
    match sign_in.clone() {
        Some(handle) => tokio::select! {
            () = refused => {}
            () = Box::pin(handle.ends(portal.clone())) => {}
        },
        None => drop(tokio::time::timeout(portal.settings.session_lifetime.unsigned_abs(), refused).await),
    }
}

/// A log that ends when the caller's right to it does.
pub async fn within_right(
    portal: Shared,
    member: &Member,
    site: &Site,
    wanted: &Wanted,
) -> Outcome<(Container, BoxStream<'static, std::io::Result<Bytes>>)> {
    let Log { container, bytes, is_lent } = member.log(site, wanted).await?;
    let right_ends = may_not_change(portal, member.caller.user.clone(), Arc::new(site.clone()), None);
    Ok((container, if is_lent { cut_off(bytes, right_ends).boxed() } else { bytes }))
}
