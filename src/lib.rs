//! The `gsp` command: a Kubernetes operator for GSP packages, and the tools of their authors and users.
//!
//! The custom resources and the command line are the public interface. The library offers only [`run`].

mod cli;
mod client;
mod cluster;
mod core;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod operator;
mod portal;
mod scheduler;
mod service;

pub use cli::run;
