//! The `gsp` command: a Kubernetes operator for GSP packages, and the tools of their authors and users.
//!
//! The custom resources and the command line are the public interface. The library offers only [`run`].

mod admission;
mod api;
mod apply;
mod backend;
mod cli;
mod controller;
mod domain;
mod inputs;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod jinja;
mod kinds;
mod lint;
mod member;
mod metrics;
mod package;
mod params;
mod portal;
mod preview;
mod render;
mod runtime;
mod scheduler;
mod sources;

pub use cli::run;
