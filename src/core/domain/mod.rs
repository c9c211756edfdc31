//! The operator's decisions, as pure functions and data. Nothing here has a client, a clock or an `async`.

mod access;
mod applied_record;
pub mod deadline;
mod intent;
pub mod network;
mod next_status;
pub mod notice;
mod outcome;
pub mod policy;
pub mod project;
pub mod reservation;
pub mod rollout;
mod saved_state;
pub mod usage;
pub mod versions;
pub mod work;
mod working_status;

pub use access::{check_namespace, is_opened_to_all};
pub use applied_record::AppliedRecord;
pub use intent::{Intent, intent};
pub use next_status::next_status;
pub use outcome::{Blocked, Observation, Outcome, Postponed, Until, Wait};
pub use saved_state::SavedState;
pub use working_status::{Fact, WorkingStatus};

#[cfg(test)]
mod tests;
