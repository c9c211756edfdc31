//! A token from Keystone, and the addresses that come with it.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::{StatusCode, header::HeaderValue};
use serde::Deserialize;

use crate::cluster::sources::{Unlisted, http::Service, offers::OPENSTACK_CREDENTIALS};
use crate::core::api::{Json, OpenStack};

/// Many reconciles may wait on one sign-in, and need not each wait for it to fail.
const AFTER_AN_OUTAGE: Duration = Duration::from_secs(2);
/// Keystone may lock an account that is tried too often. A changed Secret is tried at once.
const AFTER_A_REFUSAL: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, PartialEq)]
pub struct Api {
    /// Its label in the metrics.
    name: &'static str,
    /// What the catalog calls it. Keystone has none: the platform gives its address.
    types: &'static [&'static str],
    /// The start of every path, which the catalog's address may or may not end with.
    version: Option<&'static str>,
}

pub const KEYSTONE: Api = Api { name: "keystone", types: &[], version: Some("v3") };
pub const NOVA: Api = Api { name: "nova", types: &["compute"], version: None };
pub const NEUTRON: Api = Api { name: "neutron", types: &["network"], version: Some("v2.0") };
pub const GLANCE: Api = Api { name: "glance", types: &["image"], version: Some("v2") };
pub const CINDER: Api = Api { name: "cinder", types: &["block-storage", "volumev3"], version: None };
pub const PLACEMENT: Api = Api { name: "placement", types: &["placement"], version: None };
pub const HEAT: Api = Api { name: "heat", types: &["orchestration"], version: None };

pub struct Session {
    pub token: HeaderValue,
    pub project_id: String,
    catalog: Vec<Entry>,
}

#[derive(Deserialize)]
struct Reply {
    token: Token,
}

#[derive(Deserialize)]
struct Token {
    issued_at: String,
    expires_at: String,
    project: Scope,
    #[serde(default)]
    catalog: Vec<Entry>,
}

#[derive(Deserialize)]
struct Scope {
    id: String,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    id: String,
    r#type: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region_id: Option<String>,
    url: String,
}

/// The session or why there is none, and until when that answer holds.
pub async fn sign_in(keystone: &Service, request: &Json) -> (Result<Session, Unlisted>, Instant) {
    let url = keystone.below(Some("v3"), &["auth", "tokens"]);
    let answer = match keystone.send(keystone.client.post(url).json(request).timeout(super::LONGEST_READ)).await {
        Ok(answer) => answer,
        Err(why) => return (Err(why), Instant::now() + AFTER_AN_OUTAGE),
    };
    let token = answer.headers.get("x-subject-token").cloned().filter(|_| answer.status.is_success());
    let status = answer.status;
    // A deleted application credential is a 404, as a wrong address is.
    let is_refused = matches!(status, StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
        || (status == StatusCode::NOT_FOUND
            && String::from_utf8_lossy(&answer.body).contains("Application Credential"));
    let (why, wait) = match (token, serde_json::from_slice(&answer.body)) {
        (Some(mut token), Ok(Reply { token: facts })) => {
            token.set_sensitive(true);
            let renew_at = Instant::now() + facts.lifetime().unwrap_or_default().mul_f64(0.8);
            return (Ok(Session { token, project_id: facts.project.id, catalog: facts.catalog }), renew_at);
        }
        _ if is_refused => (format!("{status} for signing in; check Secret/{OPENSTACK_CREDENTIALS}"), AFTER_A_REFUSAL),
        _ => (format!("{status} and no project's token for signing in"), AFTER_AN_OUTAGE),
    };
    (Err(keystone.failure(why)), Instant::now() + wait)
}

impl Token {
    /// By Keystone's clock alone, which may not agree with ours.
    fn lifetime(&self) -> Option<Duration> {
        let (from, to): (Timestamp, Timestamp) = (self.issued_at.parse().ok()?, self.expires_at.parse().ok()?);
        to.duration_since(from).try_into().ok()
    }
}

impl Session {
    fn endpoint(&self, api: Api, settings: &OpenStack) -> Result<&Endpoint, Unlisted> {
        let interface = format!("{:?}", settings.interface).to_ascii_lowercase();
        let of_type =
            |type_| self.catalog.iter().filter(move |entry| entry.r#type == type_).flat_map(|it| &it.endpoints);
        let found: Vec<_> = (api.types.iter().copied().flat_map(of_type))
            .filter(|endpoint| endpoint.interface == interface)
            .filter(|endpoint| settings.region.is_none() || endpoint.region_id == settings.region)
            .collect();
        let what = match found.as_slice() {
            [first, rest @ ..] if rest.iter().all(|other| other.region_id == first.region_id) => return Ok(first),
            [] => format!("no {interface} {} service in the region", api.types[0]),
            _ => "several regions".to_owned(),
        };
        Err(Unlisted::NotSetUp(format!(
            "OpenStack's catalog has {what}; the platform's admin must check spec.openstack of GspPlatform/default"
        )))
    }

    pub fn region_of(&self, api: Api, settings: &OpenStack) -> Result<Option<String>, Unlisted> {
        Ok(self.endpoint(api, settings)?.region_id.clone())
    }

    pub fn service_id(&self, api: Api) -> &str {
        self.catalog.iter().find(|entry| api.types.contains(&entry.r#type.as_str())).map_or("", |entry| &entry.id)
    }

    /// The service, and the address of this path in it.
    pub fn locate(
        &self,
        api: Api,
        path: &[&str],
        keystone: &Service,
        settings: &OpenStack,
    ) -> Result<(Service, reqwest::Url), Unlisted> {
        let address = if api.types.is_empty() { &settings.auth_url } else { &self.endpoint(api, settings)?.url };
        let service = keystone.beside(api.name, address)?;
        let url = service.below(api.version, path);
        Ok((service, url))
    }
}
