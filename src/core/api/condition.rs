//! `Ready`, `Reconciling` and `Stalled`, as kstatus reads them.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fault, Mask, Message, Reason};

const MESSAGE_BYTES: usize = 4096;

/// One aspect of the object's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Ready, Reconciling or Stalled.
    #[serde(rename = "type")]
    #[schemars(length(max = 316))]
    pub type_: String,
    /// True or False.
    #[schemars(extend("enum" = ["True", "False", "Unknown"]))]
    pub status: String,
    /// The cause, as one word for programs.
    #[schemars(length(max = 1024))]
    pub reason: String,
    /// The cause and its cure, for people. One line for each fault.
    #[schemars(length(max = 32768))]
    pub message: String,
    /// The generation that this was judged from.
    pub observed_generation: i64,
    /// When `status` last changed.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Time,
}

impl Condition {
    pub fn ready_among(conditions: &[Self]) -> Option<&Self> {
        conditions.iter().find(|condition| condition.type_ == "Ready")
    }

    pub fn holds(conditions: &[Self], type_: &str) -> bool {
        conditions.iter().any(|condition| condition.type_ == type_ && condition.status == "True")
    }
}

/// Where an object stands. All three conditions come from this, so they cannot disagree.
#[derive(Debug)]
pub struct Standing {
    pub readiness: Readiness,
    pub messages: Vec<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readiness {
    Ready(Success),
    Reconciling(Reason),
    Stalled(Reason),
}

/// The `reason` of the conditions of an object that is Ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Success {
    Ready,
    Completed,
    Stopped,
    Accepted,
    Ended,
    Oversubscribed,
}

impl From<&Fault> for Standing {
    fn from(fault: &Fault) -> Self {
        let readiness = if fault.is_stalled() { Readiness::Stalled } else { Readiness::Reconciling };
        Self { readiness: readiness(fault.reason()), messages: fault.messages().cloned().collect() }
    }
}

impl Standing {
    pub fn ready(success: Success, message: impl Into<Message>) -> Self {
        Self { readiness: Readiness::Ready(success), messages: vec![message.into()] }
    }

    pub fn progressing(messages: Vec<Message>) -> Self {
        Self { readiness: Readiness::Reconciling(Reason::Progressing), messages }
    }

    /// Here the messages become words, without the mask's values.
    pub fn conditions(&self, generation: i64, before: &[Condition], mask: &Mask, now: Timestamp) -> Vec<Condition> {
        let lines: Vec<_> = self.messages.iter().map(|message| mask.apply(&message.to_string())).collect();
        let message = shortened(lines.join("\n"));
        let (true_type, reason) = match self.readiness {
            Readiness::Ready(success) => ("Ready", format!("{success:?}")),
            Readiness::Reconciling(reason) => ("Reconciling", reason.to_string()),
            Readiness::Stalled(reason) => ("Stalled", reason.to_string()),
        };
        let condition = |type_: &str| {
            let holds = type_ == true_type;
            let status = if holds { "True" } else { "False" };
            let unchanged = before.iter().find(|old| old.type_ == type_ && old.status == status);
            Condition {
                type_: type_.to_owned(),
                status: status.to_owned(),
                reason: reason.clone(),
                message: if holds || type_ == "Ready" { message.clone() } else { String::new() },
                observed_generation: generation,
                last_transition_time: unchanged.map_or_else(|| Time(now), |old| old.last_transition_time.clone()),
            }
        };
        ["Ready", "Reconciling", "Stalled"].map(condition).into()
    }
}

pub fn shortened(message: String) -> String {
    if message.len() <= MESSAGE_BYTES {
        return message;
    }
    let (kept, cut) = message.split_at(message.floor_char_boundary(MESSAGE_BYTES));
    format!("{kept}... ({} more lines)", cut.matches('\n').count())
}
