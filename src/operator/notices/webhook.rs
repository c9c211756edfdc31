//! One message to a chat service's incoming webhook.

use anyhow::{anyhow, bail};
use reqwest::{StatusCode, Url};

use super::{Refused, secret};
use crate::cluster::sources::http::Service;
use crate::core::api::Webhook;
use crate::core::domain::notice::Digest;
use crate::operator::backend::Context;

/// The path is the webhook's password, so no error shows more than the host.
pub async fn send(context: &Context, webhook: &Webhook, digest: &Digest) -> anyhow::Result<()> {
    let [url] = secret(context, &webhook.secret_name, ["url"]).await?;
    let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| anyhow!("the url in Secret/{} is no web address", webhook.secret_name))?;
    let service = Service::new("webhook", &url.origin().ascii_serialization(), webhook.ca_bundle.as_deref())?;
    let status = service.send(service.client.post(url).json(&digest.for_chat(webhook.format))).await?.status;
    match status {
        _ if status.is_success() => Ok(()),
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => {
            Err(Refused(service.failure(format!("{status}; for Teams, set format to Card")).to_string()).into())
        }
        _ => bail!(service.failure(status)),
    }
}
