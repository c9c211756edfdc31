//! What a Site must get back after a restore, which leaves its status behind. It is kept in a ConfigMap.

use serde::de::DeserializeOwned;
use serde_json::json;

use super::AppliedRecord;
use crate::core::api::{Clocks, Entry, Exposure, Json, JsonMap, Site, SiteStatus, Timing, names};

#[derive(Default, PartialEq)]
pub struct SavedState {
    pub timing: Timing,
    /// What it last ran. Its objects say that too, but finished work may have none left.
    pub applied: Option<AppliedRecord>,
    /// The work that must not run again.
    pub ended: Vec<Entry>,
    /// These two are rendered again once it runs. Until then its address, and the Sites that use it, need them.
    pub outputs: JsonMap,
    pub exposed: Option<Exposure>,
}

impl SavedState {
    pub fn of(site: &Site, status: &SiteStatus) -> Self {
        let Timing { start_time, stopped_by, clocks, .. } = status.timing.clone();
        let start_time = start_time.filter(|_| !clocks.awaits_pod);
        let clocks =
            Clocks { saved: None, warned_of: None, awaits_pod: false, terms: None, requeued_from: None, ..clocks };
        let applied = status.template_version.clone().map(|version| AppliedRecord {
            serial: 0,
            version,
            site_id: status.site_id.clone().or(site.metadata.uid.clone()).unwrap_or_default(),
            restarted_at: status.restarted_at.clone(),
            values: status.parameters.clone(),
        });
        let ended = status
            .resources
            .iter()
            .filter(|entry| entry.has_ended())
            .cloned()
            .map(|Entry { id, health, work, asked, .. }| Entry { health, work, asked, ..Entry::missing(id) });
        Self {
            timing: Timing { start_time, stopped_by, clocks, ..Timing::default() },
            applied,
            ended: ended.collect(),
            outputs: status.outputs.clone(),
            exposed: status.exposed.as_deref().cloned(),
        }
    }

    pub fn read(config_map: &Json) -> serde_json::Result<Self> {
        fn part<T: DeserializeOwned + Default>(text: &Json) -> serde_json::Result<T> {
            text.as_str().map_or_else(|| Ok(T::default()), serde_json::from_str)
        }
        let data = &config_map["data"];
        Ok(Self {
            timing: part(&data["clocks"])?,
            applied: part(&data["applied"])?,
            ended: part(&data["ended"])?,
            outputs: part(&data["outputs"])?,
            exposed: part(&data["exposed"])?,
        })
    }

    fn data(&self) -> JsonMap {
        let parts = [
            ("clocks", json!(self.timing)),
            ("applied", json!(self.applied)),
            ("ended", json!(self.ended)),
            ("outputs", json!(self.outputs)),
            ("exposed", json!(self.exposed)),
        ];
        let parts = parts
            .into_iter()
            .filter(|(key, part)| ![json!(null), json!([]), json!({})].contains(part) || *key == "clocks");
        parts.map(|(key, part)| (key.to_owned(), part.to_string().into())).collect()
    }

    pub fn digest(&self) -> String {
        names::digest(self.data().values().filter_map(Json::as_str).collect::<String>())
    }

    pub fn config_map(&self, site: &Site) -> Json {
        let annotations: Json = site.owner_name().into_iter().map(|owner| (names::OWNER, owner)).collect();
        let metadata = json!({
            "name": names::clocks_record(site.metadata.name.as_deref().unwrap_or_default()),
            "namespace": site.metadata.namespace,
            "labels": {names::SELECTABLE_LABEL: "false"},
            "annotations": annotations,
        });
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": self.data()})
    }
}
