//! One line for people, kept as data until a condition, an event or a page shows it.

use std::fmt;

use super::{Detail, Mask, ObjectId};

/// What a message is about.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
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

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The widest first: a parameter, then the Secret that it names. With none, it is about the whole Site or template.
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

    /// The words for a place that already shows the subject, such as a form's field.
    pub fn without_subject(&self) -> String {
        Self { subjects: self.subjects.iter().skip(1).cloned().collect(), detail: self.detail.clone() }.to_string()
    }

    /// Whether `without_subject` goes on from the subject's name.
    pub fn is_predicate(&self) -> bool {
        self.subjects.len() == 1 && self.detail.is_predicate()
    }

    /// With no hidden value in it. A parameter's name stays, so that a form still finds the field.
    pub fn redacted(self, mask: &Mask) -> Self {
        match self.subject() {
            Some(Subject::Parameter(name)) if mask.reveals(&self.without_subject()) => {
                let words = mask.apply(&self.without_subject());
                Self::of_parameter(name, if self.is_predicate() { Detail::Predicate(words) } else { words.into() })
            }
            Some(Subject::Parameter(_)) => self,
            _ if mask.reveals(&self.to_string()) => mask.apply(&self.to_string()).into(),
            _ => self,
        }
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
    use crate::api::Unmet;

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
    fn redacting_keeps_the_parameter_even_if_its_name_is_the_hidden_value() {
        let mut mask = Mask::default();
        mask.hide(&"password".into());
        let message = Message::of_parameter("password", "\"password\" is too plain").redacted(&mask);
        assert_eq!(message.to_string(), "parameter `password`: \"[hidden]\" is too plain");
        assert_eq!(Message::from("bad password").redacted(&mask).to_string(), "bad [hidden]");
    }
}
