//! Signing in with OpenID Connect. The ID token is then the caller's token for the API server.

use std::{convert::Infallible, time::Duration};

use axum::http::StatusCode;
use futures::future::BoxFuture;
use k8s_openapi::jiff::Timestamp;
use openidconnect::{
    AsyncHttpClient, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, LogoutRequest, Nonce, NonceVerifier, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, PostLogoutRedirectUrl, ProviderMetadataWithLogout, RedirectUrl, RefreshToken,
    Scope, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreIdToken, CoreTokenResponse},
};
use serde::{Deserialize, Serialize};

use super::{
    problem::{Outcome, Problem},
    recent::Recent,
    seal::Sealed,
    settings::Oidc,
};
use crate::sources::{Unlisted, http::Service};

pub const CALLBACK: &str = "/sign-in/callback";

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    service: Service,
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    scopes: Vec<Scope>,
    /// By the old ID token. A page sends several requests with it, and a provider may take a refresh token only once.
    pub renewed: Recent<String, Option<Session>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub id_token: String,
    refresh_token: Option<RefreshToken>,
    /// In seconds from 1970.
    renew_at: i64,
}

impl Sealed for Session {
    const KIND: &str = "session";
}

/// A sign-in that waits for the provider's answer.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub state: String,
    pub back: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

/// The newest first. Each tab has its own.
impl Sealed for Vec<Pending> {
    const KIND: &str = "pending";
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Problem {
    Problem::new(
        StatusCode::BAD_GATEWAY,
        format!("signing in with the provider failed: {:#}", anyhow::Error::from(error)),
    )
}

impl<'a> AsyncHttpClient<'a> for Provider {
    type Error = Unlisted;
    type Future = BoxFuture<'a, Result<HttpResponse, Unlisted>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let request = self.service.client.request(head.method, head.uri.to_string()).headers(head.headers).body(body);
        Box::pin(async {
            let answer = self.service.send(request).await?;
            let mut response = HttpResponse::new(answer.body);
            (*response.status_mut(), *response.headers_mut()) = (answer.status, answer.headers);
            Ok(response)
        })
    }
}

impl Provider {
    pub fn of(flags: &Oidc) -> anyhow::Result<Option<Self>> {
        let (Some(url), Some(id)) = (&flags.issuer_url, &flags.client_id) else { return Ok(None) };
        let issuer = IssuerUrl::new(url.clone()).ok().filter(|issuer| issuer.url().scheme() == "https");
        Ok(Some(Self {
            issuer: issuer.ok_or_else(|| anyhow::anyhow!("--oidc-issuer-url must be an https address"))?,
            service: Service::new("oidc", url, flags.ca_bundle.as_deref())
                .map_err(|_| anyhow::anyhow!("--oidc-ca-bundle is not PEM, or the system has no certificates"))?,
            client_id: ClientId::new(id.clone()),
            client_secret: flags.client_secret.as_ref().map(|secret| ClientSecret::new(secret.trim().to_owned())),
            scopes: flags
                .scopes
                .iter()
                .filter(|scope| !["", "openid"].contains(&scope.as_str()))
                .cloned()
                .map(Scope::new)
                .collect(),
            renewed: Recent::new(Duration::from_secs(20)),
        }))
    }

    /// Afresh each time, so that the provider may change its keys.
    async fn discover(&self) -> Outcome<ProviderMetadataWithLogout> {
        ProviderMetadataWithLogout::discover_async(self.issuer.clone(), self).await.map_err(failed)
    }

    async fn client(&self) -> Outcome<Client> {
        Ok(CoreClient::from_provider_metadata(
            self.discover().await?,
            self.client_id.clone(),
            self.client_secret.clone(),
        ))
    }

    async fn client_at(&self, origin: &str) -> Outcome<Client> {
        Ok(self.client().await?.set_redirect_uri(RedirectUrl::new(format!("{origin}{CALLBACK}")).map_err(failed)?))
    }

    /// Returns where to send the browser.
    pub async fn begin(&self, origin: &str, back: String) -> Outcome<(String, Pending)> {
        let ((challenge, verifier), client) = (PkceCodeChallenge::new_random_sha256(), self.client_at(origin).await?);
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let (url, state, nonce) = request.add_scopes(self.scopes.clone()).set_pkce_challenge(challenge).url();
        Ok((url.into(), Pending { state: state.into_secret(), back, nonce, verifier }))
    }

    pub async fn finish(&self, origin: &str, code: String, pending: Pending) -> Outcome<Session> {
        let client = self.client_at(origin).await?;
        let request =
            client.exchange_code(AuthorizationCode::new(code)).map_err(failed)?.set_pkce_verifier(pending.verifier);
        session(&client, &request.request_async(self).await.map_err(failed)?, &pending.nonce)
    }

    /// Nothing if it is not yet due, or cannot be renewed. Its ID token is then used for as long as the cluster takes it.
    pub async fn renew(&self, old: &Session) -> Option<Session> {
        let token = old.refresh_token.as_ref().filter(|_| old.renew_at <= Timestamp::now().as_second())?;
        let renew = || async {
            let client = self.client().await?;
            let answer = client.exchange_refresh_token(token).map_err(failed)?.request_async(self).await;
            let new = session(&client, &answer.map_err(failed)?, |_: Option<&Nonce>| Ok(()))?;
            Ok::<_, Problem>(Session { refresh_token: new.refresh_token.or_else(|| Some(token.clone())), ..new })
        };
        let noted = |problem: &Problem| tracing::info!(%problem, "a sign-in was not renewed");
        let once = || async { Ok::<_, Infallible>(renew().await.inspect_err(noted).ok()) };
        self.renewed.get(old.id_token.clone(), once).await.ok()?
    }

    /// Where the provider ends its own session, if it has such a page.
    pub async fn sign_out_url(&self, origin: &str, session: &Session) -> Option<String> {
        let page = self.discover().await.ok()?.additional_metadata().end_session_endpoint.clone()?;
        let request = LogoutRequest::from(page).set_client_id(self.client_id.clone());
        let request = request.set_id_token_hint(&session.id_token.parse::<CoreIdToken>().ok()?);
        Some(
            request
                .set_post_logout_redirect_uri(PostLogoutRedirectUrl::new(format!("{origin}/sign-in")).ok()?)
                .http_get_url()
                .into(),
        )
    }
}

fn session(client: &Client, answer: &CoreTokenResponse, nonce: impl NonceVerifier) -> Outcome<Session> {
    let token =
        answer.id_token().ok_or_else(|| Problem::new(StatusCode::BAD_GATEWAY, "the provider gave no ID token"))?;
    // The API server's audience may be another than the portal's client.
    let claims =
        token.claims(&client.id_token_verifier().set_other_audience_verifier_fn(|_| true), nonce).map_err(failed)?;
    let (issued, expires) = (claims.issue_time().timestamp(), claims.expiration().timestamp());
    let renew_at = expires - ((expires - issued) / 2).min(60);
    Ok(Session { id_token: token.to_string(), refresh_token: answer.refresh_token().cloned(), renew_at })
}
