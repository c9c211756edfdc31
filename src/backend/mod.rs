//! What a package runs as: objects in the Site's namespace, or a Heat stack. The controller sees only [`Backend`].

mod allowances;
mod context;
pub mod heat;
mod incidents;
mod interface;
mod isolation;
mod kind_controllers;
mod kubernetes;
mod last_applied;
mod limits;
mod objects;
mod pod_defaults;
mod policies;
mod quota;
mod run;
mod saved_logs;
mod saved_state;
mod surge;

pub use allowances::Allowances;
pub use context::Context;
pub use heat::Heat;
pub use interface::{Backend, Candidate, Findings};
pub use isolation::Isolation;
pub use kubernetes::Kubernetes;
pub use pod_defaults::DefaultsCache;
pub use policies::{Policies, QuietKey};
pub use quota::Quota;
pub use run::Run;
pub use saved_logs::SavedLogs;
