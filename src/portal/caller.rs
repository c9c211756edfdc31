//! Finds a request's caller by its token, and its project by its path.

use axum::{
    extract::{FromRequestParts, Path},
    http::{HeaderMap, HeaderValue, Request, StatusCode, header::AUTHORIZATION, request::Parts},
};
use kube::{Client, client::Body};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{
    Portal, Shared,
    auth::SignedIn,
    headers::{bearer, header},
    problem::{Outcome, Problem},
};
use crate::service::{self, Caller, Error, Member};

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
            None => portal.service.own.clone(),
        };
        match service::caller(&client).await.map_err(Problem::from) {
            Ok(user) if user.username.as_deref().is_some_and(|name| name != "system:anonymous") => {
                Ok(Self { service: portal.service.clone(), client, user })
            }
            Err(problem) if !matches!(problem.status.as_u16(), 400 | 401 | 403) => Err(problem),
            _ => Err(unauthorized()),
        }
    }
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
        let Path(Named { project }) = Path::from_request_parts(request, portal).await.map_err(|_| Error::NoProject)?;
        let member = Self::new(caller, project)?;
        member.check_is_served().await?;
        Ok(member)
    }
}

/// The `{name}` in a request's path.
#[derive(Deserialize)]
pub struct Name {
    pub name: String,
}
