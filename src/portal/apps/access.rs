//! Who a visitor is, and whether they may still open the Site. The API server's RBAC decides.

use std::{future::ready, io, sync::Arc, time::Duration};

use axum::http::{StatusCode, header::AUTHORIZATION, request::Parts};
use futures::{Stream, StreamExt, stream};
use k8s_openapi::{
    api::{
        authentication::v1::UserInfo,
        authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    },
    jiff::Timestamp,
};
use kube::{Api, api::PostParams};
use sha2::{Digest, Sha256};

use super::entry::Pass;
use crate::{
    api::Site,
    member::rights,
    portal::{
        Portal, Shared,
        caller::Caller,
        cookies::Cookies,
        headers::bearer,
        problem::{Outcome, Problem},
        recent::Recent,
        seal::{Sealed, in_a_while},
    },
};

/// An answer is used for this long, and an open connection asks again this often. Together they stay within a minute.
const REVIEW_LASTS: Duration = Duration::from_secs(10);
/// An API server that does not answer for a moment must not cut every notebook off.
const LONGEST_DOUBT: Duration = Duration::from_secs(35);

pub struct Access {
    /// By the user as JSON, the Site's UID and whether it is shared.
    verdicts: Recent<(String, Option<String>, bool), bool>,
    /// By a bearer token's digest: the user as JSON, if the cluster accepts it.
    tokens: Recent<[u8; 32], Option<String>>,
    /// By the cookie, with when each ends. A page brings the same one with every request.
    passes: Recent<String, Arc<(Pass, i64)>>,
}

pub struct Visitor {
    /// As JSON.
    pub user: String,
    /// In seconds from 1970.
    until: i64,
}

impl Default for Access {
    fn default() -> Self {
        Self {
            verdicts: Recent::new(REVIEW_LASTS),
            tokens: Recent::new(REVIEW_LASTS * 3),
            passes: Recent::new(REVIEW_LASTS),
        }
    }
}

impl Access {
    pub fn sweep(&self) {
        self.verdicts.sweep();
        self.tokens.sweep();
        self.passes.sweep();
    }
}

/// A bearer token that the cluster accepts is the person's, and is taken out of the request. Any other is the app's own.
pub async fn visitor(portal: &Shared, site: &Site, request: &mut Parts) -> Outcome<Visitor> {
    let mut pass = None;
    if let Some(sealed) = Cookies::of(&request.headers).get(Pass::KIND) {
        let open = |sealed: &String| ready(portal.sealer.open::<Pass>(sealed).map(Arc::new).ok_or(()));
        pass = portal.apps.access.passes.get(sealed.clone(), || open(&sealed)).await.ok();
    }
    let pass = pass.filter(|it| it.0.site_uid == site.metadata.uid && Timestamp::now().as_second() < it.1);
    let mut by_token = None;
    if let Some(token) = bearer(&request.headers) {
        let ask = || async {
            portal.limits.sign_in(request)?;
            match Caller::with_token(portal, token).await {
                Err(problem) if problem.status == StatusCode::UNAUTHORIZED => Ok(None),
                caller => caller.map(|caller| Some(serde_json::json!(caller.user).to_string())),
            }
        };
        by_token = portal.apps.access.tokens.get(Sha256::digest(token).into(), ask).await?;
    }
    // Only the first line has been looked at.
    let first = request.headers.remove(AUTHORIZATION).filter(|_| by_token.is_none());
    request.headers.extend(first.map(|line| (AUTHORIZATION, line)));
    let by_token = by_token.map(|user| Visitor { user, until: in_a_while(portal.settings.session_lifetime) });
    let visitor = pass.map(|it| Visitor { user: it.0.user.clone(), until: it.1 }).or(by_token);
    visitor.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "you are not signed in here, or no longer; load the page again, or send a bearer token that the cluster accepts"))
}

impl Portal {
    /// `user` is JSON.
    pub(in crate::portal) async fn check_may_open(&self, user: &str, site: &Site) -> Outcome<()> {
        let key = (user.to_owned(), site.metadata.uid.clone(), site.is_shared());
        if self.apps.access.verdicts.get(key, || self.review(user, site, rights::to_open)).await? {
            return Ok(());
        }
        Err(Problem::said(
            StatusCode::FORBIDDEN,
            "this Site is open to its owner and the project's admins, and to the project only if its owner shares it",
            "這個服務只開放給擁有者與專案管理員；擁有者分享後，專案成員才能開啟。",
        ))
    }

    async fn review(
        &self,
        user: &str,
        site: &Site,
        needed: fn(&Site, &str) -> Vec<ResourceAttributes>,
    ) -> Outcome<bool> {
        let UserInfo { username, uid, groups, extra } = serde_json::from_str(user).map_err(kube::Error::SerdeError)?;
        let rights = needed(site, username.as_deref().unwrap_or_default());
        let who = SubjectAccessReviewSpec { user: username, uid, groups, extra, ..SubjectAccessReviewSpec::default() };
        for right in rights {
            let spec = SubjectAccessReviewSpec { resource_attributes: Some(right), ..who.clone() };
            let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
            let review: SubjectAccessReview =
                Api::all(self.own.clone()).create(&PostParams::default(), &review).await?;
            if review.status.is_some_and(|status| status.allowed) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Returns once `is_allowed` says no, or has had no answer for too long.
async fn until_refused<F: Future<Output = Outcome<bool>>>(until: i64, is_allowed: impl Fn() -> F) {
    let verdict = || async {
        loop {
            match is_allowed().await {
                Ok(verdict) => return verdict,
                Err(_) => tokio::time::sleep(REVIEW_LASTS / 2).await,
            }
        }
    };
    loop {
        tokio::time::sleep(REVIEW_LASTS).await;
        if Timestamp::now().as_second() >= until || tokio::time::timeout(LONGEST_DOUBT, verdict()).await != Ok(true) {
            return;
        }
    }
}

/// Returns once the visitor may no longer be there. An open connection is closed then.
pub async fn ends(portal: Shared, site: Arc<Site>, visitor: Visitor) {
    let label = site.exposed().map(|exposed| exposed.label.as_str()).unwrap_or_default();
    let is_allowed = || async {
        let Some(now) = portal.apps.known(label).filter(|now| now.metadata.uid == site.metadata.uid) else {
            return Ok(false);
        };
        match portal.check_may_open(&visitor.user, &now).await {
            Err(problem) if problem.status == StatusCode::FORBIDDEN => Ok(false),
            verdict => verdict.map(|()| true),
        }
    };
    until_refused(visitor.until, is_allowed).await;
}

/// The same for the Site's logs. It does not use the caller's token, which may expire while they read.
pub async fn right_to_change_ends(caller: Caller, site: Site) {
    let (portal, user) = (&caller.portal, serde_json::json!(caller.user).to_string());
    until_refused(in_a_while(portal.settings.session_lifetime), || portal.review(&user, &site, rights::to_change))
        .await;
}

/// It ends with an error if the right to it does, so that what was cut off is not taken for whole.
pub fn cut_off<T>(
    pieces: impl Stream<Item = io::Result<T>>,
    right_ends: impl Future<Output = ()>,
) -> impl Stream<Item = io::Result<T>> {
    let cut = stream::once(right_ends).map(|()| Some(Err(io::Error::other("access has ended"))));
    let both = stream::select(pieces.map(Some).chain(stream::iter([None])), cut);
    both.take_while(|piece| ready(piece.is_some())).filter_map(ready)
}
