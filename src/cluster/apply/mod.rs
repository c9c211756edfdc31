//! Makes a namespace hold a set of objects: diff, dry run, apply, prune, stop and observe. It knows no GSP kind.

mod claims;
mod diff;
mod fields;
mod inventory;
mod kueue;
mod migration;
mod observe;
mod order;
mod parent;
mod pod_additions;
mod pods;
mod prune;
mod renames;
mod repair_backoff;
mod resume;
mod secret_revisions;
mod step;
mod stop;
mod stuck_pods;
mod write;

pub use claims::{note_settings, tend_claims};
pub use diff::diff;
pub use inventory::Inventory;
pub use observe::{assess, has_failed_by_its_pods, observe};
pub use parent::Parent;
pub use prune::prune;
pub use repair_backoff::RepairBackoff;
pub use step::{Change, Done, Occasion, Start, Step, Wanted};
pub use stop::Stopper;
pub use stuck_pods::replace_stuck_pods;
pub use write::{Writer, dry_run};
