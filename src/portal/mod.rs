//! The web portal and the REST API. It stores nothing: Sites are read and written with the caller's own token.

mod api;
mod caller;
mod guard;
mod headers;
mod pages;
mod problem;
mod sites;
mod solutions;
mod submission;
mod usage;

use std::{sync::Arc, time::Duration};

use anyhow::ensure;
use axum::{Router, extract::DefaultBodyLimit, http::StatusCode, middleware, routing::get};
use futures::FutureExt;
use kube::{Client, Config, ResourceExt, config::AuthInfo};
use rand::distr::{Alphanumeric, SampleString};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{
    inputs::Catalog,
    member,
    runtime::{Subscriptions, timed},
};

/// A Site's 128 KiB of parameters, with every byte escaped.
const LARGEST_BODY: usize = 512 << 10;
/// For a write that is under way. Streams of changes never end by themselves.
const LAST_REQUESTS: Duration = Duration::from_secs(3);

pub struct Portal {
    /// The portal's own account. It looks things up for callers who have passed an access review.
    own: Client,
    /// The same server with no credentials, to which each caller's token is added.
    bare: Client,
    catalog: Catalog,
    hosts: Vec<String>,
    /// On a laptop, the token that stands for the kubeconfig's user.
    private_key: Option<String>,
}

type Shared = Arc<Portal>;

impl Portal {
    pub async fn new(config: Config, hosts: Vec<String>, is_private: bool) -> anyhow::Result<Self> {
        let mut anonymous = config.clone();
        anonymous.auth_info = AuthInfo::default();
        let bare = Client::try_from(anonymous)?;
        let own = Client::try_from(config)?;
        let private_key = is_private.then(|| random_text(40));
        let portal = Self { catalog: Catalog::new(&own), own, bare, hosts, private_key };
        timed(member::caller(&portal.own)).await?;
        // As `kubectl proxy` does, which would make every caller its own user.
        let ignores_tokens = timed(member::caller(&portal.client_with("no-such-token")?)).await.is_ok();
        ensure!(
            !ignores_tokens,
            "this address of the cluster accepts any token, so the portal cannot tell callers apart"
        );
        Ok(portal)
    }

    pub fn private_key(&self) -> Option<&str> {
        self.private_key.as_deref()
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
        let stop = stop.shared();
        let server = axum::serve(listener, routes(portal.clone())).with_graceful_shutdown(stop.clone());
        tokio::select! {
            outcome = server => Ok(outcome?),
            () = Box::pin(portal.watch_catalog()) => anyhow::bail!("the watch of the catalog stopped"),
            () = stop.then(|()| tokio::time::sleep(LAST_REQUESTS)) => Ok(()),
        }
    }

    async fn watch_catalog(&self) {
        let (catalog, nobody) = (&self.catalog, Subscriptions::new(drop));
        tokio::join!(
            catalog.templates.watch(|template, _| catalog.announce(&template.name_any(), &nobody)),
            catalog.revisions.watch(|revision, _| catalog.announce(&revision.spec.template, &nobody)),
        );
    }

    async fn catalog(&self) -> &Catalog {
        self.catalog.synced().await;
        &self.catalog
    }
}

fn routes(portal: Shared) -> Router {
    let watched = portal.clone();
    let readiness =
        async move || watched.catalog().now_or_never().map(|_| "ok\n").ok_or(StatusCode::SERVICE_UNAVAILABLE);
    (api::routes().merge(pages::routes()))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(portal.clone(), guard::guard))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(portal)
}

fn random_text(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length).to_ascii_lowercase()
}
