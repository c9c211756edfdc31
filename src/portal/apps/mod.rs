//! Serves each exposed Site on a host name of its own, to those who may open it.

mod access;
mod activity;
mod entry;
pub mod filter;
mod pool;
mod relay;
mod route;
mod visits;

use std::{collections::HashMap, sync::Arc};

pub use access::{cut_off, right_to_change_ends};
use axum::{
    extract::Request,
    http::{HeaderMap, Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
pub use entry::{Farewell, LEAVE, Ticket};
use k8s_openapi::jiff::Timestamp;
use kube::Client;
use parking_lot::RwLock;
pub use pool::close_idle_connections;

use super::{
    Portal, Shared,
    guard::with_safe_headers,
    headers::{header, host, is_same_origin},
    problem::{Outcome, Problem},
    site_cache::SiteCache,
};
use crate::{
    api::{Exposure, Key, Site},
    runtime::listed,
};

pub struct Apps {
    sites: Arc<SiteCache>,
    by_label: RwLock<HashMap<String, Key>>,
    access: access::Access,
    routes: route::Routes,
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
}

impl Apps {
    pub fn new(sites: Arc<SiteCache>) -> Self {
        Self {
            sites,
            by_label: RwLock::default(),
            access: access::Access::default(),
            routes: route::Routes::default(),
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
    Problem::not_found("Site at this address; it may have been deleted")
        .in_chinese("這個網址沒有對應的服務，它可能已被刪除。")
}

impl Portal {
    pub(super) async fn is_serving(&self, site: &Site) -> bool {
        !site.is_stopped(Timestamp::now()) && self.apps.routes.of(&self.own, site).await.is_ok()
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
    admit(portal, &host, request).await.unwrap_or_else(|problem| {
        let retry = problem.retry_after.map(|seconds| [("retry-after", seconds.to_string())]);
        with_safe_headers((problem.status, retry, problem.message + "\n").into_response())
    })
}

async fn admit(portal: &Shared, host: &AppHost, request: Request) -> Outcome<Response> {
    let (mut head, body) = request.into_parts();
    let is_page = is_top_level_get(&head);
    // Hosts under one domain are same-site, so the cookie's SameSite does not keep one member's app from another's.
    if !is_page && !is_same_origin(&head.headers) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "a page of another site may not send this request"));
    }
    // A worker would see each ticket on its way to this host, and could use it as its visitor.
    if head.headers.contains_key("service-worker") {
        return Err(Problem::new(StatusCode::FORBIDDEN, "an app behind the portal may not register a service worker"));
    }
    if head.uri.path() == LEAVE {
        return entry::leave(portal, host, &head);
    }
    let site = portal.apps.site(host.label()).await?;
    if !host.is_local() && site.exposed().and_then(Exposure::host) != Some(&host.name) {
        return Err(no_site());
    }
    if head.uri.path() == entry::ENTER {
        return entry::enter(portal, &site, &head);
    }
    let way = async {
        let visitor = access::visitor(portal, &site, &mut head).await?;
        portal.check_may_open(&visitor.user, &site).await?;
        if site.is_stopped(Timestamp::now()) {
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the Site is stopped; start it in the portal"));
        }
        Ok((visitor, portal.apps.routes.of(&portal.own, &site).await?))
    };
    match way.await {
        Ok((visitor, route)) => relay::forward(portal, &site, visitor, &route, Request::from_parts(head, body)).await,
        // The portal signs them in, or says what is wrong in their language.
        Err(problem) if is_page && matches!(problem.status.as_u16(), 401 | 403 | 503) => {
            entry::begin(portal, host, &head)
        }
        Err(problem) => Err(problem),
    }
}
