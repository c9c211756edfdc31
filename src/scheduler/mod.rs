//! Who runs next. `schedule` goes from a snapshot to grants, waits and interruptions, and has no client, clock or memory.

mod backfill;
mod budget;
mod cloud;
mod counters;
mod decisions;
mod forecast;
mod history;
mod lending;
mod limit;
pub mod object_quota;
mod order;
mod owner;
mod pool;
mod queue;
mod quota;
mod remainder;
mod reservation;
mod room;
mod shape;
pub mod simulate;
mod snapshot;
mod survey;
mod turn;

pub use budget::Budgets;
pub use cloud::{CloudLimit, CloudRoom};
pub use decisions::{Decision, Decisions, NewTerms, Verdict, schedule};
pub use forecast::{Outlook, forecast};
pub use history::{History, Meter};
pub use owner::{dry_run, is_limited};
pub use pool::Pool;
pub use quota::QuotaLimit;
pub use reservation::Prospect;
pub use snapshot::{Holder, Name, PlacedPod, Project, Rank, Request, RunPlan, Size, Snapshot};
pub use survey::survey;

/// Since the epoch, or a length of time.
type Seconds = i64;

/// The end of work that has no time limit.
const NEVER: Seconds = i64::MAX;
const HOUR: Seconds = 3600;

/// Each constraint gives the limits that it sets on this project. A Site is told of the first that keeps it back.
fn limits<'a>(project: &'a Project, shares: Vec<pool::Share<'a>>) -> Vec<Box<dyn limit::Limit + 'a>> {
    let shares = shares.into_iter().map(|it| Box::new(it) as Box<dyn limit::Limit>);
    owner::limits(project).chain(quota::limits(project)).chain(cloud::limits(project)).chain(shares).collect()
}

#[expect(clippy::cast_precision_loss, reason = "it only weighs")]
fn real(count: i64) -> f64 {
    count as f64
}

#[cfg(test)]
mod tests;
