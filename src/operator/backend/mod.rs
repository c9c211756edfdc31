//! What a package runs as: objects in the Site's namespace, or a Heat stack. The controller sees only [`Backend`].

mod context;
pub mod heat;
mod incidents;
mod interface;
mod isolation;
mod kind_controllers;
mod kubernetes;
mod last_applied;
mod migration;
mod objects;
mod pod_defaults;
mod policies;
mod run;
mod saved_logs;
mod saved_state;
pub mod scheduling;
mod surge;
mod timers;

pub use context::Context;
pub use heat::Heat;
pub use interface::{Backend, Candidate, Findings};
pub use isolation::Isolation;
pub use kubernetes::Kubernetes;
pub use pod_defaults::DefaultsCache;
pub use policies::{Policies, QuietKey};
pub use run::Run;
pub use saved_logs::SavedLogs;
pub use scheduling::Scheduler;
