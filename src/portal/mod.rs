//! The web portal, the REST API, and the way in to Sites' apps. Sites are written with the caller's own token.

pub(crate) mod auth;
mod caller;
mod commands;
pub(crate) mod gateway;
mod guard;
mod headers;
mod limits;
mod pages;
mod problem;
mod recent;
mod rest;
mod server;
mod settings;
pub mod words;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::ensure;
use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{StatusCode, uri::Authority},
    middleware,
    routing::get,
};
use futures::FutureExt;
use kube::{Client, Config, ResourceExt, config::AuthInfo};

pub use settings::Settings;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::cluster::runtime::{Store, Subscriptions, timed};
use crate::core::api::GspPlatform;
use crate::service::{self, Service, random_text};

/// A Site's 128 KiB of parameters, with every byte escaped.
const LARGEST_BODY: usize = 512 << 10;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(30);

pub struct Portal {
    service: Arc<Service>,
    /// The same server with no credentials, to which each caller's token is added.
    bare: Client,

    platforms: Store<GspPlatform>,
    settings: Settings,
    address: SocketAddr,
    /// On a laptop, the token that stands for the kubeconfig's user.
    private_key: Option<String>,
    auth: auth::Auth,
    limits: limits::Limits,

    apps: gateway::Apps,
}

type Shared = Arc<Portal>;

impl Portal {
    pub async fn new(config: Config, settings: Settings, address: SocketAddr) -> anyhow::Result<Self> {
        let mut unhurried = config.clone();
        unhurried.read_timeout = None;
        let mut of_secrets = config.clone();
        of_secrets.default_namespace = settings.secrets_namespace.clone().unwrap_or(of_secrets.default_namespace);
        let (own, patient) = (Client::try_from(config)?, Client::try_from(unhurried.clone())?);
        unhurried.auth_info = AuthInfo::default();
        timed(service::caller(&own)).await?;
        let service = Arc::new(Service::for_portal(own.clone(), patient));
        let portal = Self {
            bare: Client::try_from(unhurried)?,

            platforms: Store::new(&own),
            private_key: (address.ip().is_loopback() && settings.hosts.is_empty()).then(|| random_text(40)),
            auth: auth::Auth::new(&Client::try_from(of_secrets)?, &settings).await?,
            limits: limits::Limits::new(&settings),
            apps: gateway::Apps::new(service.sites.clone()),
            service,
            settings,
            address,
        };
        // As `kubectl proxy` does, which would make every caller its own user.
        let ignores_tokens = timed(service::caller(&portal.client_with("no-such-token")?)).await.is_ok();
        ensure!(
            !ignores_tokens,
            "this address of the cluster accepts any token, so the portal cannot tell callers apart"
        );
        Ok(portal)
    }

    pub fn private_key(&self) -> Option<&str> {
        self.private_key.as_deref()
    }

    /// Where people reach it, as the platform has it.
    fn url(&self) -> Option<String> {
        Some(self.platforms.named(GspPlatform::NAME)?.spec.portal.as_ref()?.url.trim_end_matches('/').to_owned())
    }

    fn is_own(&self, host: &Authority) -> bool {
        let is_named = |name: &str| name.eq_ignore_ascii_case(host.host());
        headers::is_loopback(host)
            || self.settings.hosts.iter().any(|name| is_named(name))
            || self
                .url()
                .and_then(|url| url.parse::<axum::http::Uri>().ok())
                .is_some_and(|url| url.host().is_some_and(is_named))
    }

    pub async fn serve(self, listener: TcpListener) -> anyhow::Result<()> {
        let mut terminate = signal(SignalKind::terminate())?;
        let portal = Arc::new(self);
        let stop = async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = tokio::signal::ctrl_c() => {}
            }
        };
        tokio::select! {
            () = server::serve(portal.clone(), routes(portal.clone()), listener, stop) => {
                portal.auth.finish_renewals().await;
                Ok(())
            }
            () = Box::pin(portal.watch()) => anyhow::bail!("the watches stopped"),
        }
    }

    async fn watch(&self) {
        let (catalog, nobody) = (&self.service.catalog, Subscriptions::new(drop));
        tokio::join!(
            catalog.templates.watch(|template, _| catalog.announce(&template.name_any(), &nobody)),
            catalog.revisions.watch(|revision, _| catalog.announce(&revision.spec.template, &nobody)),
            self.platforms.watch(|_, _| ()),
            self.service.directory.watch(),
            self.apps.watch(&self.service.own),
            self.auth.watch(&self.settings),
            self.sweep(),
            self.delete_dead_app_tokens(),
        );
    }

    async fn sweep(&self) {
        loop {
            tokio::time::sleep(BETWEEN_SWEEPS).await;
            self.limits.sweep();
            self.apps.sweep();
            self.auth.sweep();
        }
    }

    async fn synced(&self) {
        tokio::join!(self.service.catalog.synced(), self.platforms.synced(), self.service.directory.listed());
    }
}

fn routes(portal: Shared) -> Router {
    let watched = portal.clone();
    let readiness =
        async move || watched.synced().now_or_never().map(|()| "ok\n").ok_or(StatusCode::SERVICE_UNAVAILABLE);
    (rest::routes().merge(commands::routes()).merge(pages::routes()))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(portal.clone(), guard::guard))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(portal)
}
