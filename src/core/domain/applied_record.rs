//! What a Site writes on its objects so that, restored without its status, it can carry on as it was.

use serde::{Deserialize, Serialize};

use crate::core::api::JsonMap;

/// It is written only with an object that is being written anyway, so objects may differ: the highest `serial` holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AppliedRecord {
    pub serial: u64,
    pub version: String,
    pub site_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restarted_at: Option<String>,
    /// The values that cannot be worked out again: ports, the address, and choices that were checked once.
    #[serde(skip_serializing_if = "JsonMap::is_empty")]
    pub values: JsonMap,
}

impl AppliedRecord {
    /// The newest of the records that a Site's objects carry, as text.
    pub fn latest<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Self> {
        texts.filter_map(|text| serde_json::from_str::<Self>(text).ok()).max_by_key(|record| record.serial)
    }

    /// This record, numbered to follow the one before unless it says the same.
    pub fn after(self, before: Option<&Self>) -> Self {
        let serial = before.map_or(1, |before| {
            before.serial.saturating_add(u64::from(*before != Self { serial: before.serial, ..self.clone() }))
        });
        Self { serial, ..self }
    }
}
