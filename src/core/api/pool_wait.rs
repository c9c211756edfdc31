//! Why a pool does not admit a Site. Other projects' Sites are only ever counted.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Period;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts", rename_all_fields = "camelCase")]
pub enum PoolWait {
    #[error("the GPUs that the Site could use are taken; it starts in its turn")]
    Full,
    #[error("the free GPUs are held for a Site that is ahead of this one")]
    Behind,
    #[error("the Site is next, and GPUs are held for it as they come free")]
    Next,
    #[error("the Site is within its project's guarantee, and borrowed GPUs are being given back")]
    Returning,
    #[error("the Site is next, but work with no time limit is in its way: {}", in_the_way(own, *others))]
    InTheWay { own: Vec<String>, others: usize },
    #[error("the Site cannot start until other work of its owner has ended")]
    OwnWork,
    #[error(
        "the free GPUs are guaranteed to other projects, and are lent only to a Site that is interruptible or has a time limit of at most {limit}"
    )]
    CannotBorrow { limit: Period },
    #[error(
        "the GPUs that the Site would need are reserved from {from}; before then they are lent only to a Site that is interruptible or ends in time"
    )]
    Reserved { from: Timestamp },
    #[error("the free GPUs are reserved; those that stay unused come back at {until}")]
    ReservedNow { until: Timestamp },
    #[error("the Site is within its project's reservation, and starts as soon as the GPUs have been given back")]
    OnReservation,
    #[error("too few of its nodes are in service; the Site starts when they are back")]
    OutOfService,
    #[error("its nodes have no room for {gpus} GPUs in {pods} such pods, even when empty; choose a smaller size")]
    NeverFits { gpus: i64, pods: i64 },
    #[error(
        "the project can have at most {most} GPUs that it need not give back; make the Site interruptible, give it a time limit of at most {limit}, or choose a smaller size"
    )]
    MustBorrow { most: i64, limit: Period },
    #[error("the Site needs {needed} GPUs, and the project may hold {limit} at once; choose a smaller size")]
    OverLimit { needed: i64, limit: i64 },
    #[error("the project may hold {limit} GPUs at once; the Site starts when its other Sites leave room")]
    AtLimit { limit: i64 },
    #[error(
        "the Site's pods could land on its nodes or on others; choose a flavor with the node selector {selector}, or one that keeps off those nodes"
    )]
    Unbound { selector: String },
    #[error("the Site also has pods in the pool {other}, and a Site can use only one; choose flavors of the same pool")]
    TwoPools { other: String },
    #[error("the most that the Site may take is unknown; its template must state its size and its most replicas")]
    Uncounted,
}

fn in_the_way(own: &[String], others: usize) -> String {
    let others = (others > 0).then(|| format!("{others} of other projects' Sites"));
    own.iter().cloned().chain(others).collect::<Vec<_>>().join(", ")
}

impl PoolWait {
    /// Whether no amount of waiting would help.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::NeverFits { .. }
                | Self::MustBorrow { .. }
                | Self::OverLimit { .. }
                | Self::Unbound { .. }
                | Self::TwoPools { .. }
                | Self::Uncounted
        )
    }
}
