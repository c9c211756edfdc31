//! Requests to an outside service: bounded in time and size, and never redirected to another address.

use std::time::Duration;

use reqwest::{Certificate, RequestBuilder, StatusCode, Url, header::HeaderMap, redirect::Policy};
use serde::de::DeserializeOwned;

use super::Unlisted;
use crate::cluster::metrics::{self, METRICS};

const ONE_REQUEST: Duration = Duration::from_secs(8);
pub const WHOLE_LISTING: Duration = Duration::from_secs(30);
const LARGEST_ANSWER: usize = 16 << 20;

pub struct Service {
    /// Its label in the metrics.
    name: &'static str,
    pub url: Url,
    pub client: reqwest::Client,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Service {
    pub fn new(name: &'static str, url: &str, ca_bundle: Option<&str>) -> Result<Self, Unlisted> {
        let misconfigured = |error: anyhow::Error| Unlisted::NotSetUp(format!("GspPlatform/default: {url}: {error:#}"));
        // An error only says that it has been done already.
        #[expect(deprecated, reason = "kube uses ring, and a process can have only one provider")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let mut builder = reqwest::Client::builder().timeout(ONE_REQUEST).redirect(Policy::none());
        // With no bundle, plain HTTP would still load the system's certificates, and a small image has none.
        if ca_bundle.is_some() || url.starts_with("http:") {
            let certificates = Certificate::from_pem_bundle(ca_bundle.unwrap_or_default().as_bytes());
            builder = builder.tls_certs_only(certificates.map_err(|error| misconfigured(error.into()))?);
        }
        let client = builder.build().map_err(|error| misconfigured(error.into()))?;
        Ok(Self { name, url: Url::parse(url).map_err(|error| misconfigured(error.into()))?, client })
    }

    /// The path after the service's own. Each segment stays one segment, whatever it holds.
    pub fn at<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// As `at`, after `version` unless the service's own path already ends with that.
    pub fn below(&self, version: Option<&str>, path: &[&str]) -> Url {
        let last = self.url.path().trim_end_matches('/').rsplit('/').next();
        self.at(version.filter(|&version| last != Some(version)).into_iter().chain(path.iter().copied()))
    }

    /// Another service that this one has named, with the same certificates.
    pub fn beside(&self, name: &'static str, url: &str) -> Result<Self, Unlisted> {
        let url =
            Url::parse(url).map_err(|error| self.failure(format!("its address for {name} is not valid: {error}")))?;
        Ok(Self { name, url, client: self.client.clone() })
    }

    pub fn failure(&self, what: impl std::fmt::Display) -> Unlisted {
        Unlisted::Unavailable(format!("{} at {}: {what}", self.name, self.url.origin().ascii_serialization()))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Answer, Unlisted> {
        // A signed URL is a credential.
        let failed = |error: reqwest::Error| self.failure(anyhow::Error::from(error.without_url()).root_cause());
        let timer = METRICS.outside_requests.start(self.name);
        let response = request.send().await;
        timer.end(metrics::code(response.as_ref().ok().map(reqwest::Response::status)));
        let mut response = response.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_ANSWER {
                return Err(self.failure("its answer is past the limit of 16 MiB"));
            }
        }
        Ok(Answer { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
    }

    pub fn check(&self, answer: &Answer, what: &str) -> Result<(), Unlisted> {
        match answer.status {
            StatusCode::OK => Ok(()),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(self.failure(format!("{status} for {what}; check the project's credentials")))
            }
            status => Err(self.failure(format!("{status} for {what}"))),
        }
    }

    pub fn json<T: DeserializeOwned>(&self, answer: &Answer, what: &str) -> Result<T, Unlisted> {
        self.check(answer, what)?;
        serde_json::from_slice(&answer.body)
            .map_err(|_| self.failure(format!("its answer for {what} is not the JSON expected")))
    }
}
