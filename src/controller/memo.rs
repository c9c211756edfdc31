//! What a Site writes on its objects so that, restored without its status, it can carry on as it was.

use serde::{Deserialize, Serialize};

use crate::{
    api::{JsonMap, SiteStatus},
    apply::Inventory,
};

/// It is written only with an object that is being written anyway, so objects may differ: the highest `serial` holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Memo {
    pub serial: u64,
    pub version: String,
    pub site_id: String,
    /// The values that cannot be worked out again: ports, the address, and choices that were checked once.
    #[serde(skip_serializing_if = "JsonMap::is_empty")]
    pub values: JsonMap,
}

impl Memo {
    pub fn latest(inventory: &Inventory) -> Option<Self> {
        inventory.memos().filter_map(|text| serde_json::from_str::<Self>(text).ok()).max_by_key(|memo| memo.serial)
    }

    /// This memo, numbered to follow the one before unless it says the same.
    pub fn after(self, before: Option<&Self>) -> Self {
        let serial = before.map_or(1, |before| {
            before.serial.saturating_add(u64::from(*before != Self { serial: before.serial, ..self.clone() }))
        });
        Self { serial, ..self }
    }

    pub fn restore(self, status: &mut SiteStatus, uid: &str) {
        status.template_version = Some(self.version);
        status.site_id = Some(self.site_id).filter(|id| id != uid && !id.is_empty());
        status.parameters = self.values;
    }
}
