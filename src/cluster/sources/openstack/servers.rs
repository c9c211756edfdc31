//! A stack's servers, by Nova's word: one that Heat calls failed may well be running.

use reqwest::{Method, StatusCode};
use serde_json::json;

use super::{Cloud, heat::LiveResource, session::NOVA};
use crate::cluster::sources::Unlisted;
use crate::core::api::Json;

const STILL: [&str; 5] = ["SUSPENDED", "SHUTOFF", "ERROR", "SHELVED", "SHELVED_OFFLOADED"];

impl Cloud {
    pub(super) async fn servers_among(&self, resources: &[LiveResource]) -> Result<Vec<Json>, Unlisted> {
        let mut servers = self.all(NOVA, &["servers", "detail"], &[], "servers").await?;
        servers.retain(|server| resources.iter().any(|resource| server["id"] == resource.id));
        Ok(servers)
    }

    /// Returns whether none was running.
    pub async fn suspend_servers(&self, resources: &[LiveResource]) -> Result<bool, Unlisted> {
        self.tell_servers(resources, "suspend", |status| !STILL.contains(&status)).await
    }

    /// Returns whether none was suspended.
    pub async fn resume_servers(&self, resources: &[LiveResource]) -> Result<bool, Unlisted> {
        self.tell_servers(resources, "resume", |status| status == "SUSPENDED").await
    }

    async fn tell_servers(
        &self,
        resources: &[LiveResource],
        action: &str,
        needs_it: fn(&str) -> bool,
    ) -> Result<bool, Unlisted> {
        let mut servers = self.servers_among(resources).await?;
        servers.retain(|server| needs_it(server["status"].as_str().unwrap_or_default()));
        for id in servers.iter().filter_map(|server| server["id"].as_str()) {
            let (path, body) = (["servers", id, "action"], json!({action: null}));
            let (service, answer) = self.send((NOVA, Method::POST, &path), |request| request.json(&body)).await?;
            // A conflict says that Nova is at work on it already.
            if !answer.status.is_success() && answer.status != StatusCode::CONFLICT {
                return Err(service.failure(format!("{} when asked to {action} the server {id}", answer.status)));
            }
        }
        Ok(servers.is_empty())
    }
}
