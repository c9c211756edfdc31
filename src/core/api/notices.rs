//! Where the platform sends its notices.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Condition;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notices {
    /// To each person.
    pub mail: Option<Mail>,
    /// To one channel of Slack, Mattermost or Teams.
    pub webhook: Option<Webhook>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mail {
    /// The SMTP server's host and port. Port 465 starts with TLS, and any other with STARTTLS.
    #[schemars(length(max = 260), regex(pattern = r"^[^/@\s]+:[0-9]{1,5}$"))]
    pub server: String,
    /// The sender's address.
    #[schemars(length(min = 3, max = 320))]
    pub from: String,
    /// A Secret in the operator's namespace, with the keys username and password. Absent: no login.
    #[schemars(length(min = 1, max = 253))]
    pub secret_name: Option<String>,
    /// Makes an address of a user name that is none. Absent: such a person gets no mail.
    #[schemars(length(min = 1, max = 253))]
    pub domain: Option<String>,
    /// PEM certificates to trust in place of the system's.
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    /// A Secret in the operator's namespace, with the key url.
    #[schemars(length(min = 1, max = 253))]
    pub secret_name: String,
    /// Text, for Slack and Mattermost, or Card, for Teams.
    #[serde(default)]
    pub format: WebhookFormat,
    /// PEM certificates to trust in place of the system's.
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WebhookFormat {
    #[default]
    Text,
    Card,
}

/// It is absent until a notice has been sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlatformStatus {
    /// MailDelivered and WebhookDelivered: how the last attempt went.
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
