//! What any operator needs: work queues, leader election, caches fed by watches, and a gate for writes.

mod cache;
mod discovery;
mod election;
mod fair_queue;
pub mod gate;
mod locks;
mod objects;
mod queue;
mod requests;
mod store;
mod subscriptions;
mod supervisor;
mod target;
mod watch;

pub use cache::{
    Cluster, Index, Known, Live, Membership, PodSummary, PodUsage, Seen, Stage, View, shared, shared_footprint,
    unserved,
};
pub use discovery::Kind;
pub use election::{Election, Term};
pub use locks::ProjectLocks;
pub use queue::{Action, LONGEST_RETRY, Queue};
pub use requests::{RequestError, list_all, timed};
pub use store::{Store, Stored};
pub use subscriptions::{Subscriptions, Topic};
pub use supervisor::{Supervisor, Tasks};
pub use target::Target;
pub use watch::{Refusal, Update, WatchState, listed, watch};
