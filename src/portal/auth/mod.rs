//! Who people are. A sign-in is a record on the server, and every cookie or token only names one.

mod app_tokens;
mod bearer;
mod browser;
pub mod command;
pub mod cookies;
pub mod oidc;
mod records;
mod renewal;
pub mod seal;
mod sign_in;
pub mod streams;

use std::{collections::HashSet, sync::Arc, time::Duration};

use axum::http::StatusCode;
pub use browser::{SignedIn, resume};
use kube::Client;
use parking_lot::Mutex;
pub use records::sign_out_everywhere;
use sha2::{Digest, Sha256};
pub use sign_in::{Handle, Person, Proof, SignIn, Standing};

use tokio::sync::RwLock;

use super::{Settings, Shared, problem::Outcome, recent::Recent};
use crate::service::Caller;

/// What the API server has said of a token is used for this long.
const VERDICT_LASTS: Duration = Duration::from_secs(30);

pub struct Auth {
    pub sealer: seal::Sealer,
    pub provider: Option<oidc::Provider>,
    records: records::Records,
    /// By a token's digest. Nothing if the cluster refuses it.
    people: Recent<[u8; 32], Option<Arc<Person>>>,
    app_tokens: Recent<String, Option<Arc<SignIn>>>,
    /// The sign-ins whose renewal this replica has just set off.
    renewing: Recent<String, ()>,
    /// Each renewal holds it for reading.
    renewals: RwLock<()>,
    /// The sign-ins that a person has used since that was last stored.
    used: Mutex<HashSet<String>>,
}

impl Auth {
    pub async fn new(client: &Client, settings: &Settings) -> anyhow::Result<Self> {
        let shared_key = settings.cookie_secret.as_deref();
        Ok(Self {
            sealer: seal::Sealer::new(client, shared_key).await?,
            provider: oidc::Provider::of(&settings.oidc)?,
            records: records::Records::new(shared_key.map(|_| client)),
            people: Recent::new(VERDICT_LASTS),
            app_tokens: Recent::new(Duration::from_hours(24)),
            renewing: Recent::new(Duration::from_secs(1)),
            renewals: RwLock::default(),
            used: Mutex::default(),
        })
    }

    pub async fn watch(&self, settings: &Settings) {
        tokio::join!(self.records.watch(), self.records.collect_garbage(), self.store_use(settings.session_lifetime));
    }

    /// Before the process ends, or a token that the provider has just replaced would be lost.
    pub async fn finish_renewals(&self) {
        drop(tokio::time::timeout(Duration::from_secs(20), self.renewals.write()).await);
    }

    pub fn sweep(&self) {
        self.records.sweep();
        self.people.sweep();
        self.app_tokens.sweep();
        self.renewing.sweep();
    }
}

/// Whose token it is, if the cluster accepts it.
pub async fn person_of(portal: &Shared, token: &str) -> Outcome<Option<Arc<Person>>> {
    let ask = || async {
        match Caller::with_token(portal, token).await {
            Err(problem) if problem.status == StatusCode::UNAUTHORIZED => Ok(None),
            caller => caller.map(|caller| Some(Arc::new(caller.user.into()))),
        }
    };
    portal.auth.people.get(Sha256::digest(token).into(), ask).await
}
