//! What a new Site asks of the queue, for `gsp create` and `gsp run`.

use crate::client::NewSite;
use crate::core::api::Priority;

#[derive(clap::Args)]
pub struct QueueFlags {
    /// Stop it after running for this long, as in 4h, or none [default: the template's]
    #[arg(long = "time", value_name = "LENGTH")]
    time_limit: Option<String>,
    /// Let it be stopped and queued again, and so use GPUs that others will need [default: the template's]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    interruptible: Option<bool>,
    /// Its order among the project's waiting Sites. High needs act-as
    #[arg(long, value_enum, ignore_case = true)]
    priority: Option<Priority>,
}

impl QueueFlags {
    /// A Site that has only these.
    pub fn site(&self) -> NewSite {
        NewSite {
            time_limit: self.time_limit.clone(),
            interruptible: self.interruptible,
            priority: self.priority,
            ..NewSite::default()
        }
    }
}
