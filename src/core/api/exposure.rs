//! The Service that people open through the portal, its address, and who may.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SecretKeyRef, names};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Share {
    Owner,
    Project,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The Service that has the annotation gsp.io/expose.
    #[schemars(length(max = 253))]
    pub service: String,
    /// The name of its port.
    #[schemars(length(max = 63))]
    pub port: String,
    /// What the portal sends as the header Authorization.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authorization: Option<SecretKeyRef>,
    /// What the portal sends as a cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cookie: Option<SecretKeyRef>,
    /// The first label of its host name.
    #[schemars(length(max = 63))]
    pub label: String,
    /// Where people open it. Absent while the platform has no portal.appsDomain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub url: Option<String>,
}

const DIGEST_LENGTH: usize = 16;

impl Exposure {
    /// A later Site of the same name gets another, and so nothing that a browser has kept for this one.
    pub fn label_of(project: &str, site: &str, site_id: &str) -> String {
        let readable = &site[..site.floor_char_boundary(62 - DIGEST_LENGTH)];
        format!("{}-{}", readable.trim_end_matches('-'), names::digest(format!("{project}/{site}/{site_id}")))
    }

    pub fn is_label(text: &str) -> bool {
        let is_digest = |end: &str| end.len() == DIGEST_LENGTH && end.bytes().all(|byte| byte.is_ascii_hexdigit());
        names::is_dns_label(text) && text.rsplit_once('-').is_some_and(|(_, end)| is_digest(end))
    }

    /// Whether the portal signs its visitors in to the app.
    pub fn has_login(&self) -> bool {
        self.authorization.is_some() || self.cookie.is_some()
    }

    /// Without a port.
    pub fn host(&self) -> Option<&str> {
        self.url.as_deref()?.split_once("://")?.1.split(':').next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::api::platform::Portal;

    #[test]
    fn an_address_never_changes_and_is_no_other_sites() {
        let label = Exposure::label_of("cs101", "lab", "1");
        assert_eq!(label, "lab-9b92557779cc1a4f");
        assert_ne!(label, Exposure::label_of("cs101", "lab", "2"));
        assert_ne!(label, Exposure::label_of("cs102", "lab", "1"));
        assert!(Exposure::is_label(&label) && !Exposure::is_label("portal") && !Exposure::is_label("gsp-portal"));
        assert!(Exposure::is_label(&Exposure::label_of("p", &format!("{}-{}", "a".repeat(45), "b".repeat(17)), "1")));
        let url = |url: &str| Portal { url: url.into(), apps_domain: Some("apps.test".into()) }.app_url("a");
        assert_eq!(url("https://gsp.example.com/").unwrap(), "https://a.apps.test");
        assert_eq!(url("http://[::1]:8088").unwrap(), "http://a.apps.test:8088");
    }
}
