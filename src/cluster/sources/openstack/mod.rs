//! One project's way into OpenStack: the platform's address with the project's credentials.

mod credentials;
pub mod heat;
mod limits;
mod lists;
mod servers;
mod session;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::Secret;
pub use limits::{LimitReading, StackSize};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::json;
use session::{Api, Session};

use super::{
    Project, Unlisted,
    http::{Answer, Service},
    offers::OPENSTACK_CREDENTIALS,
};
use crate::cluster::runtime::Topic;
use crate::core::api::{Json, OpenStack, PlatformSpec};

/// The first version in which a flavor's list has its extra specs. The other services ignore it.
const NOVA_VERSION: (&str, &str) = ("X-OpenStack-Nova-API-Version", "2.61");
/// The first in which Placement tells a project's usage.
const PLACEMENT_VERSION: (&str, &str) = ("OpenStack-API-Version", "placement 1.9");
/// Heat works a stack's outputs out from the other services each time it is asked.
const LONGEST_READ: Duration = Duration::from_secs(20);
const KEPT_UNUSED: Duration = Duration::from_hours(1);

type SignedIn = Result<Arc<Session>, Unlisted>;

pub struct Cloud {
    /// It differs whenever the address or the credentials do.
    pub identity: Topic,
    settings: OpenStack,
    sign_in: Json,
    keystone: Service,
    session: tokio::sync::Mutex<Option<(SignedIn, Instant)>>,
}

impl Cloud {
    pub fn settings(platform: &PlatformSpec) -> Result<&OpenStack, Unlisted> {
        let absent =
            || Unlisted::NotSetUp("GspPlatform/default has no spec.openstack; ask the platform's admin".into());
        platform.openstack.as_ref().ok_or_else(absent)
    }

    /// The same settings and credentials give the same cloud, and so share a token.
    pub fn new(settings: &OpenStack, secret: Option<&Secret>) -> Result<Arc<Self>, Unlisted> {
        type Known = HashMap<String, (Arc<Cloud>, Instant)>;
        static KNOWN: LazyLock<parking_lot::Mutex<Known>> = LazyLock::new(Default::default);
        let sign_in = credentials::sign_in_request(secret)?;
        let (key, mut known) = (json!([settings, sign_in]).to_string(), KNOWN.lock());
        known.retain(|_, (_, used)| used.elapsed() < KEPT_UNUSED);
        let cloud = match known.remove(&key) {
            Some((cloud, _)) => cloud,
            None => Arc::new(Self {
                identity: Topic::new(&key),
                keystone: Service::new("keystone", &settings.auth_url, settings.ca_bundle.as_deref())?,
                settings: settings.clone(),
                sign_in,
                session: tokio::sync::Mutex::default(),
            }),
        };
        known.insert(key, (cloud.clone(), Instant::now()));
        Ok(cloud)
    }

    pub async fn of(project: &Project) -> Result<Arc<Self>, Unlisted> {
        let settings = Self::settings(&project.platform)?;
        let secrets = kube::Api::<Secret>::namespaced(project.client.clone(), &project.namespace);
        Self::new(settings, secrets.get_opt(OPENSTACK_CREDENTIALS).await?.as_ref())
    }

    fn uses_password(&self) -> bool {
        self.sign_in["auth"]["identity"]["password"].is_object()
    }

    /// `refused` is one whose token a service would not take.
    async fn session(&self, refused: Option<&Arc<Session>>) -> SignedIn {
        let mut kept = self.session.lock().await;
        let is_refused = |session: &Arc<Session>| refused.is_some_and(|refused| Arc::ptr_eq(refused, session));
        match &*kept {
            Some((known, until)) if Instant::now() < *until && !known.as_ref().is_ok_and(is_refused) => known.clone(),
            _ => {
                let (session, until) = session::sign_in(&self.keystone, &self.sign_in).await;
                kept.insert((session.map(Arc::new), until)).0.clone()
            }
        }
    }

    /// The project's id, and the region of its stacks.
    pub async fn place(&self) -> Result<(String, Option<String>), Unlisted> {
        let session = self.session(None).await?;
        Ok((session.project_id.clone(), session.region_of(session::HEAT, &self.settings)?))
    }

    /// A token may be revoked at any time, so after a 401 this signs in again, once.
    async fn send(
        &self,
        (api, method, path): (Api, Method, &[&str]),
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<(Service, Answer), Unlisted> {
        let mut refused = None;
        loop {
            let session = self.session(refused.as_ref()).await?;
            let (service, url) = session.locate(api, path, &self.keystone, &self.settings)?;
            let request = service.client.request(method.clone(), url).header("X-Auth-Token", &session.token);
            let request = request.header("Accept", "application/json").header(NOVA_VERSION.0, NOVA_VERSION.1);
            let versions = (api == session::PLACEMENT).then_some(PLACEMENT_VERSION);
            let request = versions.into_iter().fold(request, |request, (name, value)| request.header(name, value));
            let answer = service.send(finish(request.timeout(LONGEST_READ))).await?;
            if answer.status != StatusCode::UNAUTHORIZED || refused.replace(session).is_some() {
                return Ok((service, answer));
            }
        }
    }

    async fn get(&self, api: Api, path: &[&str], query: &[(&str, &str)]) -> Result<(Service, Json), Unlisted> {
        let (service, answer) = self.send((api, Method::GET, path), |request| request.query(query)).await?;
        let body = service.json(&answer, &path.join("/"))?;
        Ok((service, body))
    }
}
