//! Asks the platform's portal for what the caller's own rights do not reach.

use std::{net::IpAddr, time::Duration};

use anyhow::{Context, bail, ensure};
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use kube::{Api, Client, Config, client::Body, config::AuthInfo};
use serde::de::DeserializeOwned;

use crate::{
    api::{GspPlatform, Json, items_of},
    runtime::timed,
};

pub struct PortalClient {
    client: Client,
    url: String,
}

/// A token must not cross a network in the clear.
fn is_private(url: &http::Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let is_loopback = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    url.scheme_str() == Some("https") || is_loopback || host == "localhost"
}

impl PortalClient {
    /// It signs in as `cluster` does, with a token that is stored or that a plug-in gives.
    pub async fn find(cluster: &Config) -> anyhow::Result<Self> {
        let platform = Api::<GspPlatform>::all(Client::try_from(cluster.clone())?).get_opt(GspPlatform::NAME).await?;
        let portal = platform.and_then(|platform| platform.spec.portal);
        let url = portal
            .context("the platform names no portal to ask; an admin sets spec.portal.url in GspPlatform/default")?
            .url;
        let mut config = Config::new(url.parse()?);
        ensure!(
            is_private(&config.cluster_url),
            "the portal at {url} does not use HTTPS, so your token is not sent there"
        );
        let AuthInfo { token, token_file, auth_provider, exec, impersonate, .. } = cluster.auth_info.clone();
        ensure!(impersonate.is_none(), "the portal cannot act as another user; sign in with a token of your own");
        config.auth_info = AuthInfo { token, token_file, auth_provider, exec, ..AuthInfo::default() };
        (config.default_retry, config.read_timeout) = (false, cluster.read_timeout);
        Ok(Self { client: Client::try_from(config)?, url })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.json("GET", path).await
    }

    pub async fn json<T: DeserializeOwned>(&self, method: &str, path: &str) -> anyhow::Result<T> {
        let body = self.send(method, path).await?.collect_bytes().await?;
        serde_json::from_slice(&body).with_context(|| format!("{} does not answer as the portal does", self.url))
    }

    pub async fn send(&self, method: &str, path: &str) -> anyhow::Result<Body> {
        self.send_json(method, path, None).await
    }

    /// It waits while the portal asks it to, as it does of a long roster.
    pub async fn send_json(&self, method: &str, path: &str, body: Option<&Json>) -> anyhow::Result<Body> {
        let answer = loop {
            let request = http::Request::builder().method(method).uri(path).header(CONTENT_TYPE, "application/json");
            let request = request.body(body.map_or_else(Body::empty, |body| body.to_string().into_bytes().into()))?;
            let answer = timed(self.client.send(request)).await;
            let answer = answer
                .map_err(|error| anyhow::anyhow!("cannot reach the portal at {}: {}", self.url, error.cause()))?;
            match answer.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok()) {
                Some(seconds @ 1..=60) if answer.status() == http::StatusCode::TOO_MANY_REQUESTS => {
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                }
                _ => break answer,
            }
        };
        let (status, body) = (answer.status(), answer.into_body());
        if status.is_success() {
            return Ok(body);
        }
        ensure!(
            status != http::StatusCode::UNAUTHORIZED,
            "the portal at {} needs a bearer token, and your kubeconfig gives none that the cluster accepts",
            self.url
        );
        let refusal = serde_json::from_slice::<Json>(&body.collect_bytes().await?).unwrap_or_default();
        let lines = [&refusal].into_iter().chain(items_of(&refusal["faults"])).filter_map(|it| it["message"].as_str());
        bail!("the portal at {} answers {status}: {}", self.url, lines.collect::<Vec<_>>().join("\n  "))
    }
}

pub fn is_forbidden(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 403)
}
