//! Serves each exposed Site on a host name of its own, to those who may open it.

mod access;
mod activity;
mod entry;
pub mod filter;

mod relay;
mod route;
mod tab;
pub mod tunnel;
mod upstream;
mod visits;

use std::{collections::HashMap, sync::Arc};

pub use access::within_right;
use axum::{
    extract::Request,
    http::{HeaderMap, Method, StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
pub use entry::Ticket;
use k8s_openapi::jiff::Timestamp;
use kube::{Client, ResourceExt};
use parking_lot::RwLock;

use super::{
    Portal, Shared,
    auth::cookies::Cookies,
    guard::with_safe_headers,
    headers::{header, host, is_same_origin},
    pages::aside,
    problem::{Outcome, Problem},
    words::Locale,
};
use crate::cluster::runtime::listed;
use crate::core::api::{Exposure, Key, Site};
use crate::service::SiteCache;

pub struct Apps {
    sites: Arc<SiteCache>,
    by_label: RwLock<HashMap<String, Key>>,
    access: access::Access,
    routes: route::Routes,
    upstream: upstream::Upstream,

    visits: visits::Visits,
}

/// A host name in the form that Sites have.
pub struct AppHost {
    name: String,
    port: Option<u16>,
}

impl AppHost {
    pub fn of(portal: &Portal, headers: &HeaderMap) -> Option<Self> {
        let host = host(headers)?;
        let name = host.host().to_ascii_lowercase();
        let is_configured = || portal.settings.hosts.iter().any(|own| own.eq_ignore_ascii_case(&name));
        (Exposure::is_label(name.split_once('.')?.0) && !is_configured()).then(|| Self { port: host.port_u16(), name })
    }

    fn label(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Every Site has this name too, which needs no DNS.
    fn is_local(&self) -> bool {
        self.name.strip_prefix(self.label()) == Some(".localhost")
    }

    fn portal_origin(&self, portal: &Portal) -> Outcome<String> {
        let origin = match (self.is_local(), portal.private_key()) {
            (true, Some(_)) => Some(format!("http://{}", portal.address)),
            (true, None) => Some(format!("http://localhost:{}", self.port.unwrap_or(80))),
            (false, _) => portal.url(),
        };
        origin
            .ok_or_else(|| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "GspPlatform/default has no spec.portal.url"))
    }

    /// The Site's page in the portal, or with no Site the portal's first page.
    fn link(&self, portal: &Portal, site: Option<&Site>) -> String {
        let page =
            site.map(|site| format!("projects/{}/sites/{}", site.namespace().unwrap_or_default(), site.name_any()));
        format!("{}/{}", self.portal_origin(portal).unwrap_or_default(), page.unwrap_or_default())
    }

    async fn site(&self, portal: &Portal) -> Outcome<Arc<Site>> {
        let site = portal.apps.site(self.label()).await?;
        let is_its = self.is_local() || site.exposed().and_then(Exposure::host) == Some(&self.name);
        is_its.then_some(site).ok_or_else(no_site)
    }
}

impl Apps {
    pub fn new(sites: Arc<SiteCache>) -> Self {
        Self {
            sites,
            by_label: RwLock::default(),
            access: access::Access::default(),
            routes: route::Routes::default(),
            upstream: upstream::Upstream::default(),
            visits: visits::Visits::default(),
        }
    }

    pub async fn watch(&self, client: &Client) {
        let note = |site: &Site| {
            self.by_label.write().extend(site.exposed().map(|exposed| (exposed.label.clone(), Key::of(site))));
        };
        tokio::join!(self.sites.watch(note), self.visits.report(client));
    }

    pub fn sweep(&self) {
        self.by_label.write().retain(|label, key| self.stored(key, label).is_some());
        self.access.sweep();
        self.routes.sweep();
    }

    fn stored(&self, key: &Key, label: &str) -> Option<Arc<Site>> {
        self.sites.store.get(key).filter(|site| site.exposed().is_some_and(|exposed| exposed.label == label))
    }

    fn known(&self, label: &str) -> Option<Arc<Site>> {
        self.stored(self.by_label.read().get(label)?, label)
    }

    pub async fn site(&self, label: &str) -> Outcome<Arc<Site>> {
        if let Some(site) = self.known(label) {
            return Ok(site);
        }
        listed(&self.sites.store.state).await;
        self.known(label).ok_or_else(no_site)
    }
}

fn no_site() -> Problem {
    Problem::said(StatusCode::NOT_FOUND, |t| t.there_is_no_site_at_address().to_owned())
}

impl Portal {
    pub(super) async fn is_serving(&self, site: &Site) -> bool {
        !site.is_stopped(Timestamp::now()) && self.apps.routes.of(&self.service.own, site).await.is_ok()
    }
}

/// Whether a person has gone to the page itself, as by a link. No other site's page can read the answer to that.
fn is_top_level_get(request: &Parts) -> bool {
    let is = |name, value| header(&request.headers, name) == Some(value);
    request.method == Method::GET
        && is("sec-fetch-mode", "navigate")
        && is("sec-fetch-dest", "document")
        && !request.headers.contains_key("upgrade")
}

pub async fn serve(portal: &Shared, host: AppHost, request: Request) -> Response {
    let (head, body) = request.map(upstream::upload).into_parts();
    let reader = is_top_level_get(&head).then(|| Locale::of(&head.headers));
    admit(portal, &host, Request::from_parts(head, body), reader.is_some()).await.unwrap_or_else(|problem| {
        let retry = problem.retry_after.map(|seconds| [("retry-after", seconds.to_string())]);
        let answer = match reader {
            // Only someone who was let in gets this far, and may know its project.
            Some(t) if problem.status == StatusCode::BAD_GATEWAY => {
                aside::not_answering(t, &problem, &host.link(portal, portal.apps.known(host.label()).as_deref()))
            }
            Some(t) => aside::refusal(t, &problem, &host.link(portal, None)),
            None => format!("{problem}\n").into_response(),
        };
        with_safe_headers((problem.status, retry, answer).into_response())
    })
}

async fn admit(portal: &Shared, host: &AppHost, request: Request, is_page: bool) -> Outcome<Response> {
    let (mut head, body) = request.into_parts();
    // Hosts under one domain are same-site, so the cookie's SameSite does not keep one member's app from another's.
    if !is_page && !is_same_origin(&head.headers) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "a page of another site may not send this request"));
    }
    if head.headers.contains_key("service-worker") && entry::would_see_tickets(head.uri.path()) {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "an app behind the portal may register a service worker only for a subfolder",
        ));
    }
    if head.uri.path().starts_with("/.gsp/") {
        return Box::pin(serve_own(portal, host, &head)).await.map(with_safe_headers);
    }
    let (site, cookies) = (host.site(portal).await?, Cookies::of(&head.headers));
    // The app's own button would end nothing, since the portal signs its visitor in again.
    if is_page && head.uri.path() == "/logout" && site.exposed().is_some_and(Exposure::has_login) {
        return Ok(with_safe_headers(
            Redirect::to(&format!("{}/sign-out", host.portal_origin(portal)?)).into_response(),
        ));
    }
    let way = async {
        let visitor = access::visitor(portal, &site, &cookies, &mut head).await?;
        portal.check_may_open(&visitor.person, &site).await?;
        if site.is_stopped(Timestamp::now()) {
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the Site is stopped; start it in the portal"));
        }
        Ok((visitor, portal.apps.routes.of(&portal.service.own, &site).await?))
    };
    match way.await {
        Ok((visitor, route)) => {
            let visit = relay::Visit { portal: portal.clone(), site, visitor };
            visit.forward(&route, cookies, Request::from_parts(head, body)).await
        }
        // The portal signs them in, or says what is wrong in their language.
        Err(problem) if is_page && matches!(problem.status.as_u16(), 401 | 403 | 503) => {
            entry::begin(portal, host, &head)
        }
        Err(problem) => Err(problem),
    }
}

/// The portal's paths on an app's host.
async fn serve_own(portal: &Shared, host: &AppHost, request: &Parts) -> Outcome<Response> {
    let t = Locale::of(&request.headers);
    match request.uri.path() {
        entry::ENTER => entry::enter(portal, &*host.site(portal).await?, request),
        entry::AGAIN => entry::begin(portal, host, request),
        entry::SIGNED_IN => Ok(aside::signed_in(t).into_response()),
        tab::REPORT if request.method == Method::POST => tab::report(portal, host, request).await,
        path => aside::file(t, path).ok_or_else(|| Problem::not_found("such page of the portal's")),
    }
}
