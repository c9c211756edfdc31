//! Signing in with OpenID Connect. The ID token is then the caller's token for the API server, which checks its signature.
//!
//! Only the fields that are used are read. Providers bend the types of the others, and the usual crates refuse that.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::{RequestBuilder, Url};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    seal::{Sealed, now},
    sign_in::notice,
};
use crate::cluster::sources::{Unlisted, http::Service};
use crate::core::api::{Json, items_of};
use crate::portal::{problem::Problem, recent::Recent, settings::Oidc};
use crate::service::random_text;

pub const CALLBACK: &str = "/sign-in/callback";
/// A proxy takes 4 KiB for an answer's headers.
const LONGEST_HINT: usize = 2800;
/// Giving up would lose a refresh token that the provider goes on to replace.
const PATIENCE_FOR_TOKENS: Duration = Duration::from_secs(25);

pub struct Provider {
    service: Service,
    client_id: String,
    client_secret: Option<String>,
    scope: String,
    parameters: Vec<(String, String)>,
    endpoints: Recent<(), Arc<Endpoints>>,
}

#[derive(Deserialize)]
struct Endpoints {
    #[serde(rename = "authorization_endpoint")]
    authorization: String,
    #[serde(rename = "token_endpoint")]
    token: String,
    #[serde(rename = "end_session_endpoint")]
    end_session: Option<String>,
    #[serde(rename = "revocation_endpoint")]
    revocation: Option<String>,
}

/// Times are in seconds from 1970.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub id_token: String,
    pub refresh_token: Option<String>,
    pub expires_at: i64,
    pub renew_at: i64,
    pub is_renewing: bool,
}

/// A sign-in that waits for the provider's answer.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub state: String,
    pub back: String,
    nonce: String,
    verifier: String,
}

impl Sealed for Pending {
    const KIND: &str = "pending";
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Asking again would not help.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unanswered(#[from] Unlisted),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, format!("signing in with the provider failed: {failure}"))
    }
}

fn refused(why: &str) -> Failure {
    Failure::Refused(why.to_owned())
}

impl Provider {
    pub fn of(flags: &Oidc) -> anyhow::Result<Option<Self>> {
        let (Some(url), Some(id)) = (&flags.issuer_url, &flags.client_id) else { return Ok(None) };
        anyhow::ensure!(
            Url::parse(url).is_ok_and(|url| url.scheme() == "https"),
            "--oidc-issuer-url must be an https address"
        );
        let scopes = flags.scopes.iter().map(String::as_str).filter(|scope| !["", "openid"].contains(scope));
        Ok(Some(Self {
            service: Service::new("oidc", url, flags.ca_bundle.as_deref())
                .map_err(|_| anyhow::anyhow!("--oidc-ca-bundle is not PEM, or the system has no certificates"))?,
            client_id: id.clone(),
            client_secret: flags.client_secret.as_ref().map(|secret| secret.trim().to_owned()),
            scope: ["openid"].into_iter().chain(scopes).collect::<Vec<_>>().join(" "),
            parameters: flags.parameters.clone(),
            endpoints: Recent::new(Duration::from_mins(5)),
        }))
    }

    async fn discover(&self) -> Result<Arc<Endpoints>, Unlisted> {
        let (service, url) = (&self.service, self.service.at([".well-known", "openid-configuration"]));
        service.json(&service.send(service.client.get(url)).await?, "its configuration")
    }

    async fn endpoints(&self) -> Result<Arc<Endpoints>, Unlisted> {
        self.endpoints.get((), || self.discover()).await
    }

    fn address<'a>(
        &self,
        endpoint: &str,
        query: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Url, Unlisted> {
        let url = Url::parse_with_params(endpoint, query).ok().filter(|url| url.scheme() == "https");
        url.ok_or_else(|| self.service.failure(format!("its endpoint {endpoint:?} is not an https address")))
    }

    /// Returns where to send the browser. With `afresh`, the provider is asked not to rely on a session of its own.
    pub async fn begin(&self, origin: &str, back: String, afresh: bool) -> Result<(String, Pending), Failure> {
        let pending = Pending { state: random_text(24), back, nonce: random_text(32), verifier: random_text(64) };
        let (callback, challenge) =
            (format!("{origin}{CALLBACK}"), BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&pending.verifier)));
        let mut query = BTreeMap::from_iter(afresh.then_some(("prompt", "login")));
        query.extend(self.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        query.extend([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &callback),
            ("scope", &self.scope),
            ("state", &pending.state),
            ("nonce", &pending.nonce),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        Ok((self.address(&self.endpoints().await?.authorization, query)?.into(), pending))
    }

    pub async fn finish(&self, origin: &str, code: &str, pending: &Pending) -> Result<Tokens, Failure> {
        let callback = format!("{origin}{CALLBACK}");
        let grant = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &callback),
            ("code_verifier", &pending.verifier),
        ];
        tokens(&self.ask(grant).await?, &self.client_id, Some(&pending.nonce))
    }

    pub async fn renew(&self, old: &Tokens) -> Result<Tokens, Failure> {
        let grant =
            vec![("grant_type", "refresh_token"), ("refresh_token", old.refresh_token.as_deref().unwrap_or_default())];
        let new = tokens(&self.ask(grant).await?, &self.client_id, None)?;
        Ok(Tokens { refresh_token: new.refresh_token.or_else(|| old.refresh_token.clone()), ..new })
    }

    fn post<'a>(&'a self, endpoint: &str, mut form: Vec<(&str, &'a str)>) -> Result<RequestBuilder, Unlisted> {
        let mut request = self.service.client.post(self.address(endpoint, [])?);
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        match &self.client_secret {
            Some(secret) => request = request.basic_auth(encoded(&self.client_id), Some(encoded(secret))),
            None => form.push(("client_id", &self.client_id)),
        }
        Ok(request.header("accept", "application/json").form(&form))
    }

    async fn ask(&self, grant: Vec<(&str, &str)>) -> Result<Json, Failure> {
        let request = self.post(&self.endpoints().await?.token, grant)?;
        let answer = self.service.send(request.timeout(PATIENCE_FOR_TOKENS)).await?;
        let body: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
        if let (400..=403, Some(error)) = (answer.status.as_u16(), body["error"].as_str()) {
            return Err(refused(format!("{error} {}", body["error_description"].as_str().unwrap_or_default()).trim()));
        }
        Ok(self.service.json(&answer, "a token")?)
    }

    /// Returns where the provider ends its own session, if it has such a page. It fails if the provider is not there now.
    pub async fn sign_out(&self, origin: &str, tokens: Option<&Tokens>) -> Result<Option<String>, Failure> {
        let endpoints = self.discover().await?;
        if let Some((endpoint, token)) =
            endpoints.revocation.as_ref().zip(tokens.and_then(|it| it.refresh_token.as_deref()))
        {
            // Our copy has gone anyway. Some providers end their session with it.
            drop(
                self.service
                    .send(self.post(endpoint, vec![("token", token), ("token_type_hint", "refresh_token")])?)
                    .await,
            );
        }
        let Some(page) = &endpoints.end_session else { return Ok(None) };
        // The address stays in the browser's history, so never with a token that the cluster still accepts.
        let spent = tokens.filter(|it| it.expires_at + 60 < now() && it.id_token.len() <= LONGEST_HINT);
        let (back, hint) = (format!("{origin}/sign-in"), spent.map(|it| it.id_token.as_str()));
        let query = [("client_id", self.client_id.as_str()), ("post_logout_redirect_uri", &back)];
        Ok(Some(self.address(page, query.into_iter().chain(hint.map(|token| ("id_token_hint", token))))?.into()))
    }
}

/// From the token endpoint's answer. That came over TLS from the provider itself.
fn tokens(answer: &Json, client_id: &str, nonce: Option<&str>) -> Result<Tokens, Failure> {
    let id_token = answer["id_token"].as_str().ok_or_else(|| refused("the provider gave no ID token"))?;
    let payload = id_token.split('.').nth(1).and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok());
    let claims: Json = payload
        .and_then(|payload| serde_json::from_slice(&payload).ok())
        .ok_or_else(|| refused("its ID token is not a signed JWT"))?;
    // The API server's audience may stand beside the portal's client.
    if claims["aud"] != client_id && !items_of(&claims["aud"]).iter().any(|audience| audience == client_id) {
        return Err(refused("its ID token is for another client"));
    }
    if nonce.is_some_and(|nonce| claims["nonce"] != nonce) {
        return Err(refused("its ID token is of another sign-in"));
    }
    let seconds = claims["exp"].to_string();
    let expires_at = seconds.trim_matches('"').split('.').next().and_then(|whole| whole.parse::<u32>().ok());
    let expires_at = i64::from(expires_at.ok_or_else(|| refused("its ID token does not say when it expires"))?);
    Ok(Tokens {
        id_token: id_token.to_owned(),
        refresh_token: answer["refresh_token"].as_str().filter(|token| !token.is_empty()).map(str::to_owned),
        expires_at,
        renew_at: (expires_at - notice(expires_at - now())).max(now() + 1),
        is_renewing: false,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(more: &Json) -> Result<i64, String> {
        let mut claims = json!({"aud": "gsp", "nonce": "n", "exp": 4_000_000_000_u32});
        claims.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let id_token = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        let answer = json!({"id_token": id_token, "expires_in": "3600", "token_type": 7});
        tokens(&answer, "gsp", Some("n")).map(|it| it.expires_at).map_err(|failure| failure.to_string())
    }

    #[test]
    fn claims_that_are_not_used_may_have_any_type_and_the_others_are_checked() {
        for claims in [
            json!({"updated_at": "2026-01-02T03:04:05.678Z", "email_verified": "true", "address": "here"}),
            json!({"aud": ["kubernetes", "gsp"], "exp": 4_000_000_000.5}),
        ] {
            assert_eq!(read(&claims), Ok(4_000_000_000));
        }
        for (claims, words) in [
            (json!({"aud": ["kubernetes"]}), "for another client"),
            (json!({"nonce": null}), "of another sign-in"),
            (json!({"exp": -1}), "when it expires"),
        ] {
            assert!(read(&claims).unwrap_err().contains(words));
        }
    }
}
