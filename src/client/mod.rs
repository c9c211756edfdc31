//! The types of the REST API, and its client.

pub mod accounts;
mod bill;
mod kept;
mod logs;
mod members;
mod queue;
pub mod relayed;
mod sites;
pub mod tunnel;
mod usage;

use std::{net::IpAddr, time::Duration};

use accounts::{Claim, Me, NewSignIn, NewToken, SIGN_INS, TokenView, Tokens};
use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
pub use bill::{Bill, BillQuery, BudgetView, Budgets, NewHours};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use http::{
    Method, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
pub use kept::{Kept, KeptList, KeptObject};
use kube::{Api, Client, Config, client::Body, config::AuthInfo};
pub use logs::{Container, Containers, Wanted};
pub use members::{MemberView, Members, NewMembers};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
pub use queue::{PoolView, Pools, QueueItem, QueueView};
use serde::de::DeserializeOwned;
use serde_json::json;
pub use sites::{
    ColumnView, ConditionView, NewSite, ObjectView, Revealed, SiteChange, SiteEvent, SiteQuery, SiteView, Sites,
    SolutionView, Solutions,
};
use tokio_util::bytes::Bytes;
use tunnel::{Exec, Forward, Shell, Socket, Target};
pub use usage::{Report, UsageQuery};

use crate::cluster::runtime::{RequestError, timed};
use crate::core::api::{GspPlatform, Json, items_of};

/// For one project.
#[derive(Clone)]
pub struct PortalClient {
    client: Client,
    url: String,
    project: String,
    /// Whether its token is from `gsp login`, and not from a kubeconfig.
    pub is_signed_in: bool,
}

/// The portal has judged the request, and said no.
#[derive(Debug, thiserror::Error)]
#[error("the portal at {url} answers {status}: {}", lines.join("\n  "))]
pub struct Refused {
    url: String,
    pub status: StatusCode,
    lines: Vec<String>,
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
        let AuthInfo { token, token_file, auth_provider, exec, impersonate, .. } = cluster.auth_info.clone();
        ensure!(impersonate.is_none(), "the portal cannot act as another user; sign in with a token of your own");
        Self::new(
            url,
            AuthInfo { token, token_file, auth_provider, exec, ..AuthInfo::default() },
            &cluster.default_namespace,
        )
    }

    /// With no token, it can only sign in.
    pub fn signed_in(url: &str, token: Option<&str>, project: &str) -> anyhow::Result<Self> {
        let auth_info = AuthInfo { token: token.map(Into::into), ..AuthInfo::default() };
        Ok(Self { is_signed_in: true, ..Self::new(url.to_owned(), auth_info, project)? })
    }

    fn new(url: String, auth_info: AuthInfo, project: &str) -> anyhow::Result<Self> {
        let mut config = Config::new(url.parse().with_context(|| format!("{url:?} is no address"))?);
        ensure!(
            is_private(&config.cluster_url),
            "the portal at {url} does not use HTTPS, so your token is not sent there"
        );
        // A log may be silent for hours.
        (config.auth_info, config.default_retry, config.read_timeout) = (auth_info, false, None);
        Ok(Self { client: Client::try_from(config)?, url, project: project.to_owned(), is_signed_in: false })
    }

    /// Returns the new sign-in's token.
    pub async fn sign_in(&self, claim: &Claim) -> anyhow::Result<String> {
        Ok(self.json::<NewSignIn>(Method::POST, SIGN_INS, Some(&json!(claim))).await?.token)
    }

    pub async fn sign_out(&self) -> anyhow::Result<()> {
        self.send(Method::DELETE, SIGN_INS, None).await.map(drop)
    }

    pub async fn me(&self) -> anyhow::Result<Me> {
        self.json(Method::GET, "/api/v1/me", None).await
    }

    pub async fn make_token(&self, new: &NewToken) -> anyhow::Result<TokenView> {
        self.json(Method::POST, "tokens", Some(&json!(new))).await
    }

    pub async fn tokens(&self) -> anyhow::Result<Tokens> {
        self.json(Method::GET, "tokens", None).await
    }

    pub async fn delete_token(&self, id: &str) -> anyhow::Result<()> {
        self.send(Method::DELETE, &format!("tokens/{}", utf8_percent_encode(id, NON_ALPHANUMERIC)), None)
            .await
            .map(drop)
    }

    pub async fn shells(&self, site: &str) -> anyhow::Result<Vec<Shell>> {
        self.json(Method::GET, &format!("sites/{site}/shells"), None).await
    }

    pub async fn target(&self, site: &str, wanted: &Forward) -> anyhow::Result<Target> {
        self.json(Method::GET, &format!("sites/{site}/target?{}", serde_urlencoded::to_string(wanted)?), None).await
    }

    pub async fn exec(&self, site: &str, wanted: &Exec) -> anyhow::Result<Socket> {
        self.connect(&format!("sites/{site}/exec?{}", serde_urlencoded::to_string(wanted)?), wanted.command.as_deref())
            .await
    }

    pub async fn forward(&self, site: &str, wanted: &Forward) -> anyhow::Result<Socket> {
        self.connect(&format!("sites/{site}/forward?{}", serde_urlencoded::to_string(wanted)?), None).await
    }

    pub async fn change(&self, site: &str, change: &SiteChange) -> anyhow::Result<()> {
        self.send(Method::PATCH, &format!("sites/{site}"), Some(&json!(change))).await.map(drop)
    }

    pub async fn create(&self, site: &NewSite, dry_run: bool) -> anyhow::Result<()> {
        self.send(Method::POST, &format!("sites?dryRun={dry_run}"), Some(&json!(site))).await.map(drop)
    }

    pub async fn reveal(&self, site: &str, parameter: &str) -> anyhow::Result<String> {
        let path = format!("sites/{site}/parameters/{}/reveal", utf8_percent_encode(parameter, NON_ALPHANUMERIC));
        Ok(self.json::<Revealed>(Method::POST, &path, None).await?.value)
    }

    pub async fn containers(&self, site: &str) -> anyhow::Result<Vec<Container>> {
        Ok(self.json::<Containers>(Method::GET, &format!("sites/{site}/containers"), None).await?.items)
    }

    pub async fn log(&self, site: &str, wanted: &Wanted) -> anyhow::Result<BoxStream<'static, std::io::Result<Bytes>>> {
        let body = self
            .send(Method::GET, &format!("sites/{site}/logs?{}", serde_urlencoded::to_string(wanted)?), None)
            .await?;
        Ok(axum::body::Body::new(body).into_data_stream().map_err(std::io::Error::other).boxed())
    }

    pub async fn kept(&self) -> anyhow::Result<Vec<Kept>> {
        Ok(self.json::<KeptList>(Method::GET, "kept", None).await?.items)
    }

    pub async fn remove_kept(&self, Kept { site, id, .. }: &Kept) -> anyhow::Result<()> {
        self.send(Method::DELETE, &format!("kept/{site}?id={id}"), None).await.map(drop)
    }

    pub async fn usage(&self, query: &UsageQuery) -> anyhow::Result<Report> {
        self.json(Method::GET, &format!("usage?{}", serde_urlencoded::to_string(query)?), None).await
    }

    pub async fn bill(&self, query: &BillQuery) -> anyhow::Result<Bill> {
        self.json(Method::GET, &format!("bill?{}", serde_urlencoded::to_string(query)?), None).await
    }

    pub async fn budgets(&self) -> anyhow::Result<Budgets> {
        self.json(Method::GET, "budgets", None).await
    }

    pub async fn grant_hours(&self, hours: &NewHours) -> anyhow::Result<()> {
        self.send(Method::POST, "budgets/hours", Some(&json!(hours))).await.map(drop)
    }

    async fn json<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<&Json>) -> anyhow::Result<T> {
        let body = self.send(method, path, body).await?.collect_bytes().await?;
        serde_json::from_slice(&body).with_context(|| format!("{} does not answer as the portal does", self.url))
    }

    /// One that starts with no slash is within the project.
    fn path(&self, path: &str) -> String {
        if path.starts_with('/') { path.to_owned() } else { format!("/api/v1/projects/{}/{path}", self.project) }
    }

    fn unreachable(&self, error: &RequestError) -> anyhow::Error {
        anyhow::anyhow!("cannot reach the portal at {}: {}", self.url, error.cause())
    }

    async fn connect(&self, path: &str, command: Option<&str>) -> anyhow::Result<Socket> {
        let mut request = http::Request::get(self.path(path));
        if let Some(command) = command {
            request = request.header(tunnel::COMMAND_HEADER, BASE64_STANDARD.encode(command));
        }
        match timed(self.client.connect(request.body(Vec::new())?)).await {
            Ok(connection) => Ok(connection.into_stream()),
            Err(RequestError::Answered(status)) => {
                anyhow::bail!("the portal at {} answers: {}", self.url, status.message)
            }
            Err(error) => Err(self.unreachable(&error)),
        }
    }

    /// It waits while the portal asks it to, as it does of a long roster.
    async fn exchange(&self, request: http::Request<Vec<u8>>) -> anyhow::Result<http::Response<Body>> {
        loop {
            let answer = timed(self.client.send(request.clone().map(Body::from))).await;
            let answer = answer.map_err(|error| self.unreachable(&error))?;
            match answer.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok()) {
                Some(seconds @ 1..=60) if answer.status() == StatusCode::TOO_MANY_REQUESTS => {
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                }
                _ => return Ok(answer),
            }
        }
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Json>) -> anyhow::Result<Body> {
        let request =
            http::Request::builder().method(method).uri(self.path(path)).header(CONTENT_TYPE, "application/json");
        let answer = self.exchange(request.body(body.map(Json::to_string).unwrap_or_default().into_bytes())?).await?;
        let (status, body) = (answer.status(), answer.into_body());
        if status.is_success() {
            return Ok(body);
        }
        ensure!(
            status != StatusCode::UNAUTHORIZED || self.is_signed_in,
            "the portal needs a bearer token, and your kubeconfig gives none that the cluster accepts; run: gsp login {}",
            self.url
        );
        let refusal = serde_json::from_slice::<Json>(&body.collect_bytes().await?).unwrap_or_default();
        let lines = [&refusal].into_iter().chain(items_of(&refusal["faults"])).filter_map(|it| it["message"].as_str());
        Err(Refused { url: self.url.clone(), status, lines: lines.map(str::to_owned).collect() }.into())
    }
}
