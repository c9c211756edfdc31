//! Makes a namespace hold a set of objects: check, apply, prune and observe. It knows no GSP kind.

mod cluster;
mod fields;
mod fights;
mod follow;
mod health;
mod index;
mod interest;
mod inventory;
mod kinds;
mod live;
mod observe;
mod order;
mod parent;
mod pods;
mod prune;
mod requests;
mod stop;
mod store;
mod survey;
mod write;

pub use cluster::{Cluster, View};
use follow::{Update, follow};
pub use interest::{Interests, Key, Topic};
pub use inventory::Inventory;
pub use kinds::Kind;
pub use live::is_kept;
pub use observe::{Observation, observe};
pub use order::may_run_pods;
pub use parent::Parent;
pub use pods::workload_of;
pub use prune::prune;
pub use requests::{RequestError, timed};
pub use stop::stop;
pub use store::Store;
pub use survey::{Change, Step, Wanted, survey};
pub use write::{Done, Postponed, Writer, dry_run};
