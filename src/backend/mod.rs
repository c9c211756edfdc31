//! What a package runs as: objects in the Site's namespace, or a Heat stack. The controller sees only [`Backend`].

mod context;
pub mod heat;
mod interface;
mod kubernetes;
mod objects;
mod quota;
mod run;

pub use context::Context;
pub use heat::Heat;
pub use interface::{Backend, Candidate, Findings};
pub use kubernetes::Kubernetes;
pub use quota::Quota;
pub use run::Run;
