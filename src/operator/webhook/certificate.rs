//! Each replica signs a certificate for itself, and adds it to those that the API server trusts for the webhook.
//!
//! The key never leaves the process, so there is no Secret to guard or to share. The chart leaves `caBundle` out, so
//! neither Helm nor Argo CD sees drift.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use k8s_openapi::{
    ByteString,
    api::admissionregistration::v1::{ValidatingWebhookConfiguration, WebhookClientConfig},
    jiff::Timestamp,
};
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
    runtime::watcher::{Config, Event},
};
use parking_lot::RwLock;
use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use rustls::{
    crypto::ring::sign::any_supported_type,
    pki_types::PrivatePkcs8KeyDer,
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use serde_json::json;

use crate::cluster::runtime::{Update, timed, watch};
use crate::core::api::names;

const CONFIGURATION: &str = "gsp-operator";
const LIFETIME: Duration = Duration::from_hours(90 * 24);
const RENEWAL: Duration = Duration::from_hours(30 * 24);
const BETWEEN_LOOKS: Duration = Duration::from_hours(1);
const BETWEEN_TRIES: Duration = Duration::from_secs(5);
/// The oldest make way. If its replica still runs, it adds it again.
const MOST_TRUSTED: usize = 24;
const PEM_END: &str = "-----END CERTIFICATE-----\n";

#[derive(Debug, Default)]
pub struct Certificate(RwLock<Option<Arc<Issued>>>);

#[derive(Debug)]
struct Issued {
    host: String,
    at: Instant,
    pem: String,
    key: Arc<CertifiedKey>,
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.read().as_ref()?.key.clone())
    }
}

impl Issued {
    fn new(host: String) -> anyhow::Result<Self> {
        let (key, mut request) = (KeyPair::generate()?, CertificateParams::new([host.clone()])?);
        request.not_after = date_time_ymd(1970, 1, 1) + Timestamp::now().as_duration().unsigned_abs() + LIFETIME;
        let certificate = request.self_signed(&key)?;
        let signer = any_supported_type(&PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        let key = Arc::new(CertifiedKey::new(vec![certificate.der().clone()], signer));
        Ok(Self { host, at: Instant::now(), pem: certificate.pem(), key })
    }

    fn serves(&self, host: &str, now: Instant) -> bool {
        self.host == host && now.duration_since(self.at) < RENEWAL
    }
}

fn host_of(webhook: &WebhookClientConfig) -> Option<String> {
    let of_url = || Some(reqwest::Url::parse(webhook.url.as_ref()?).ok()?.host_str()?.to_owned());
    webhook.service.as_ref().map(|service| format!("{}.{}.svc", service.name, service.namespace)).or_else(of_url)
}

fn with_newest(bundle: &str, pem: &str) -> String {
    let others: Vec<_> = bundle.split_inclusive(PEM_END).filter(|other| other.ends_with(PEM_END)).collect();
    others[others.len().saturating_sub(MOST_TRUSTED - 1)..].concat() + pem
}

impl Certificate {
    pub async fn keep_trusted(&self, client: Client) {
        let (api, (sender, mut latest)) = (Api::all(client), tokio::sync::watch::channel(None));
        let only_ours = Config::default().fields(&format!("metadata.name={CONFIGURATION}"));
        let watching = watch(api.clone(), only_ours, |update| match update {
            Update::Event(Event::Apply(found) | Event::InitApply(found)) => drop(sender.send_replace(Some(found))),
            Update::Event(Event::Init | Event::Delete(_)) => drop(sender.send_replace(None)),
            _ => {}
        });
        let tending = async {
            loop {
                let (configuration, mut delay) = (latest.borrow_and_update().clone(), BETWEEN_LOOKS);
                if let Some(configuration) = configuration
                    && let Err(error) = self.tend(&api, configuration).await
                {
                    tracing::warn!(%error, "the API server does not trust this replica's webhook yet");
                    delay = BETWEEN_TRIES;
                }
                drop(tokio::time::timeout(delay, latest.changed()).await);
            }
        };
        tokio::select! {
            () = watching => {}
            () = tending => {}
        }
    }

    async fn tend(
        &self,
        api: &Api<ValidatingWebhookConfiguration>,
        configuration: ValidatingWebhookConfiguration,
    ) -> anyhow::Result<()> {
        let webhook = &configuration.webhooks.iter().flatten().next().context("it has no webhook")?.client_config;
        let host = host_of(webhook).context("its webhook has no address")?;
        let current = self.0.read().clone().filter(|issued| issued.serves(&host, Instant::now()));
        let issued = current.map_or_else(|| Issued::new(host).map(Arc::new), Ok)?;
        // Before the write, whose answer may be lost.
        *self.0.write() = Some(issued.clone());
        let bundle = String::from_utf8_lossy(webhook.ca_bundle.as_ref().map_or(&[], |bytes| &bytes.0));
        if bundle.contains(&issued.pem) {
            return Ok(());
        }
        let bundle = ByteString(with_newest(&bundle, &issued.pem).into_bytes());
        let steps = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": configuration.metadata.resource_version},
            {"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle},
        ]);
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        match timed(api.patch(CONFIGURATION, &parameters, &Patch::<()>::Json(serde_json::from_value(steps)?))).await {
            // Another replica was first, and the watch is about to say so.
            Err(error) if error.code() != Some(409) => Err(error.into()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_is_renewed_long_before_it_ends_and_the_bundle_stays_small() {
        let issued = Issued::new("gsp-operator.gsp-system.svc".into()).unwrap();
        assert!(issued.serves(&issued.host, issued.at + BETWEEN_LOOKS));
        assert!(!issued.serves(&issued.host, issued.at + LIFETIME / 2) && !issued.serves("elsewhere", issued.at));
        let bundle = (0..100).fold("junk".to_owned(), |bundle, n| with_newest(&bundle, &format!("{n}\n{PEM_END}")));
        assert_eq!(bundle.matches(PEM_END).count(), MOST_TRUSTED);
        assert!(bundle.starts_with("76\n") && with_newest(&bundle, &issued.pem).ends_with(&issued.pem));
    }
}
