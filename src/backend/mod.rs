//! What a package runs as: objects in the Site's namespace, or a Heat stack. The controller sees only [`Backend`].

mod context;
pub mod heat;
mod interface;
mod kubernetes;
mod last_applied;
mod objects;
mod pod_defaults;
mod quota;
mod run;

pub use context::Context;
pub use heat::Heat;
pub use interface::{Backend, Candidate, Findings};
pub use kubernetes::Kubernetes;
pub use pod_defaults::DefaultsCache;
pub use quota::Quota;
pub use run::Run;
