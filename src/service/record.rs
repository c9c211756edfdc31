//! The record of who has looked into a Site.

use kube::{
    Resource, ResourceExt,
    runtime::events::{Event, EventType, Recorder},
};

use super::{Member, Result};
use crate::core::api::Site;

impl Member {
    /// An event on the Site, and a line in the log, for something that must not happen unrecorded.
    pub(super) async fn record(&self, site: &Site, (reason, action): (&str, &str), note: &str) -> Result<()> {
        let note = &note[..note.floor_char_boundary(1024)];
        let event = Event {
            type_: EventType::Normal,
            reason: reason.into(),
            note: Some(note.into()),
            action: action.into(),
            secondary: None,
        };
        let reporter = format!("gsp.io/{}", action.to_ascii_lowercase());
        Recorder::new(self.caller.service.own.clone(), reporter.into()).publish(&event, &site.object_ref(&())).await?;
        tracing::info!(project = self.project, site = site.name_any(), user = self.caller.name(), reason, "{note}");
        Ok(())
    }
}
