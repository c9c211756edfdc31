//! Runs a `vm` package as a Heat stack.

mod backend;
mod cache;
mod converge;
mod deletion;
mod messages;
mod observed_stack;
mod preview;
mod quota;
mod requests;
mod stopping;
mod tags;

pub use backend::Heat;
pub use preview::preview;
