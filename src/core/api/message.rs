//! One line for people, kept as data until a condition, an event or a page shows it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Detail, Json, Mask, ObjectId};

/// What a message is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts")]
pub enum Subject {
    /// The Site's own name.
    #[error("name")]
    Name,
    #[error("parameter `{0}`")]
    Parameter(String),
    #[error("{0}")]
    Object(ObjectId),
    /// What the operator was doing, such as "taking port 30001".
    #[error("{0}")]
    Action(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// The widest first: a parameter, then the Secret that it names. With none, it is about the whole Site or template.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    subjects: Vec<Subject>,
    pub detail: Detail,
}

impl Message {
    pub fn about(mut self, subject: impl Into<Subject>) -> Self {
        self.subjects.insert(0, subject.into());
        self
    }

    pub fn of_parameter(name: &str, detail: impl Into<Detail>) -> Self {
        Self::from(detail).about(Subject::Parameter(name.to_owned()))
    }

    pub fn of_object(id: &ObjectId, detail: impl Into<Detail>) -> Self {
        Self::from(detail).about(id)
    }

    pub fn subject(&self) -> Option<&Subject> {
        self.subjects.first()
    }

    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// For a status. A short hidden value such as `1` must not cost it its meaning, so each text is masked by itself.
    pub fn as_data(&self, mask: &Mask) -> Json {
        fn hide(part: &mut Json, mask: &Mask) {
            // Its kind, and what the rest of the status and the quota show anyway.
            let is_public = |key: &str| ["type", "cause", "at", "needed", "hard", "free"].contains(&key);
            match part {
                Json::String(text) => *text = mask.apply(text),
                // As the API server stores it.
                Json::Number(number) => *part = number.to_string().trim_end_matches(".0").parse().unwrap_or_default(),
                Json::Array(items) => items.iter_mut().for_each(|item| hide(item, mask)),
                Json::Object(fields) => {
                    fields.iter_mut().filter(|(key, _)| !is_public(key)).for_each(|(_, field)| hide(field, mask));
                }
                _ => {}
            }
        }
        let mut data = serde_json::json!(self);
        hide(&mut data, mask);
        data
    }

    /// The words for a place that already shows the subject, such as a form's field.
    pub fn without_subject(&self) -> String {
        Self { subjects: self.subjects.iter().skip(1).cloned().collect(), detail: self.detail.clone() }.to_string()
    }

    /// With no hidden value in it. A parameter's name stays, so that a form still finds the field.
    pub fn redacted(self, mask: &Mask) -> Self {
        let mut masked =
            Self::deserialize(self.as_data(mask)).unwrap_or_else(|_| mask.apply(&self.without_subject()).into());
        if let Some(parameter @ Subject::Parameter(_)) = self.subjects.into_iter().next() {
            masked.subjects.splice(..masked.subjects.len().min(1), [parameter]);
        }
        masked
    }

    pub fn join<'a>(messages: impl IntoIterator<Item = &'a Self>, separator: &str) -> String {
        messages.into_iter().map(Self::to_string).collect::<Vec<_>>().join(separator)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, subject) in (1..).zip(&self.subjects) {
            let runs_on = position == self.subjects.len() && self.detail.is_predicate();
            write!(out, "{subject}{}", if runs_on { " " } else { ": " })?;
        }
        self.detail.fmt(out)
    }
}

impl<T: Into<Detail>> From<T> for Message {
    fn from(detail: T) -> Self {
        Self { subjects: Vec::new(), detail: detail.into() }
    }
}

impl From<&ObjectId> for Subject {
    fn from(id: &ObjectId) -> Self {
        Self::Object(id.clone())
    }
}

impl From<String> for Subject {
    fn from(action: String) -> Self {
        Self::Action(action)
    }
}

impl From<&str> for Subject {
    fn from(action: &str) -> Self {
        Self::Action(action.to_owned())
    }
}

#[cfg(test)]
impl PartialEq<String> for Message {
    fn eq(&self, words: &String) -> bool {
        self.to_string().eq(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::api::{Cause, ContainerState, ContainerTrouble, StopCause, Unmet};

    #[test]
    fn subjects_come_before_the_words() {
        let secret = ObjectId::new("v1", "Secret", "db");
        let given = Detail::Value { shown: Some("7".into()), unmet: Unmet::Text };
        for (message, whole, beside_its_subject) in [
            (Message::of_parameter("n", Unmet::Required), "parameter `n` is required", "is required"),
            (Message::of_parameter("n", given), "parameter `n`: 7 must be text", "7 must be text"),
            (
                Message::of_object(&secret, "gone").about(Subject::Parameter("n".into())),
                "parameter `n`: Secret/db: gone",
                "Secret/db: gone",
            ),
        ] {
            assert_eq!((&*message.to_string(), &*message.without_subject()), (whole, beside_its_subject));
        }
    }

    #[test]
    fn as_data_it_keeps_its_meaning_and_shows_no_hidden_value() {
        let mut mask = Mask::default();
        mask.hide(&serde_json::json!(["1", "hunter22"]));
        let cause = |words: &str| Cause::PodsReady { ready: 0, wanted: 1 }.and(Cause::Unschedulable(words.into()));
        let stored = Message::from(cause("no node has hunter22")).as_data(&mask);
        assert_eq!(Message::deserialize(stored).unwrap(), Message::from(cause("no node has [hidden]")));
    }

    #[test]
    fn a_hidden_value_that_is_part_of_a_variants_name_leaves_that_name() {
        let mut mask = Mask::default();
        mask.hide(&serde_json::json!(["memory", "require", "Parameter", "schedule"]));
        let (state, name) = (ContainerState::OutOfMemory, "app".into());
        let killed = Cause::Container(ContainerTrouble { name, state, is_backing_off: true, restarts: 2 }.into());
        let stopped = Detail::StoppedBy { cause: StopCause::Schedule, policy: None };
        for message in [killed.into(), stopped.into(), Message::of_parameter("n", Unmet::Required)] {
            assert_eq!(Message::deserialize(message.as_data(&mask)).unwrap(), message);
        }
    }

    #[test]
    fn redacting_keeps_the_parameter_even_if_its_name_is_the_hidden_value() {
        let mut mask = Mask::default();
        mask.hide(&"password".into());
        let message = Message::of_parameter("password", "\"password\" is too plain").redacted(&mask);
        assert_eq!(message.to_string(), "parameter `password`: \"[hidden]\" is too plain");
        assert_eq!(Message::from("bad password").redacted(&mask).to_string(), "bad [hidden]");
    }
}
