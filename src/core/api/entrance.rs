//! Where a Site's owner may come in: a container to run commands in, or a port to forward.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ObjectId, Site};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entrance {
    #[serde(flatten)]
    pub id: ObjectId,
    /// For a workload, the container that its annotation gsp.io/shell names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub shell: Option<String>,
    /// For a Service, the port that its annotation gsp.io/forward names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub forward: Option<String>,
}

impl Site {
    pub fn entrances(&self) -> &[Entrance] {
        self.status.as_ref().map_or(&[], |status| &status.entrances)
    }

    pub fn has_shell(&self) -> bool {
        self.entrances().iter().any(|entrance| entrance.shell.is_some())
    }
}
