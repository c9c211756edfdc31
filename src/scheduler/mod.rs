//! Who runs next. `schedule` goes from a snapshot of a project to grants and waits, and has no client, clock or memory.

mod cloud;
mod forecast;
mod limit;
pub mod object_quota;
mod owner;
mod quota;
mod snapshot;
mod turn;

pub use cloud::{CloudLimit, CloudRoom};
pub use forecast::{Outlook, forecast};
pub use owner::{dry_run, is_limited};
pub use quota::QuotaLimit;
pub use snapshot::{Holder, Name, Rank, Request, Size, Snapshot};
pub use turn::{Decision, Verdict, schedule};

/// Each constraint gives the limits that it sets in this snapshot. A Site is told of the first that keeps it back.
fn limits(snapshot: &Snapshot) -> Vec<Box<dyn limit::Limit + '_>> {
    owner::limits(snapshot).chain(quota::limits(snapshot)).chain(cloud::limits(snapshot)).collect()
}

#[cfg(test)]
mod tests;
