//! Why a Site or a template cannot be ready until something changes.

use std::fmt;

use super::{Detail, Mask, Message, Subject};

/// The `reason` of a condition that is not met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TemplateNotFound,
    TemplateNotReady,
    TemplateNotAllowed,
    InvalidParameters,
    ReferenceNotFound,
    SourceUnavailable,
    QuotaExceeded,
    RenderFailed,
    Conflict,
    ApplyFailed,
    Progressing,
    Unhealthy,
    CannotStop,
    InvalidSchedule,
    InvalidPolicy,
    InvalidPool,
    InvalidProject,
    CannotReserve,
    InvalidRule,
    InvalidPackage,
    VersionNotNewer,
    ModuleDisabled,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub reason: Reason,
    /// Whether a person must act. Otherwise the cause may go by itself.
    pub is_stalled: bool,
    /// Whether it is tried again with backoff, because no watch will tell when the cause has gone.
    pub is_retried: bool,
    pub message: Message,
}

impl Problem {
    fn new(reason: Reason, message: Message) -> Self {
        let may_yet_come = matches!(
            reason,
            Reason::TemplateNotFound | Reason::TemplateNotReady | Reason::ReferenceNotFound | Reason::SourceUnavailable
        );
        Self { reason, is_stalled: !may_yet_come, is_retried: reason == Reason::SourceUnavailable, message }
    }
}

/// Every problem that a check or a write met. The first gives the condition its reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    first: Box<Problem>,
    others: Vec<Problem>,
}

impl Fault {
    pub fn new(reason: Reason, message: impl Into<Message>) -> Self {
        Self { first: Box::new(Problem::new(reason, message.into())), others: Vec::new() }
    }

    pub fn all(reason: Reason, messages: impl IntoIterator<Item = impl Into<Message>>) -> Self {
        let mut messages = messages.into_iter().map(Into::into);
        let first = Self::new(reason, messages.next().unwrap_or_else(|| reason.to_string().into()));
        messages.fold(first, Self::and)
    }

    /// A fault that may go by itself, such as a lost connection.
    pub fn transient(reason: Reason, message: impl Into<Message>) -> Self {
        Self::new(reason, message).map(|problem| Problem { is_stalled: false, is_retried: true, ..problem })
    }

    /// Fails with all of the problems as one fault, those that stall first.
    pub fn any(problems: impl IntoIterator<Item = Problem>) -> Result<(), Self> {
        let mut others = Vec::from_iter(problems);
        others.sort_by_key(|problem| !problem.is_stalled);
        if others.is_empty() { Ok(()) } else { Err(Self { first: Box::new(others.remove(0)), others }) }
    }

    /// With one more line, such as advice.
    pub fn and(mut self, message: impl Into<Message>) -> Self {
        self.others.push(Problem { message: message.into(), ..(*self.first).clone() });
        self
    }

    fn map(self, change: impl Fn(Problem) -> Problem) -> Self {
        Self { first: Box::new(change(*self.first)), others: self.others.into_iter().map(change).collect() }
    }

    pub fn about(self, subject: impl Into<Subject>) -> Self {
        let subject = subject.into();
        self.map_messages(|message| message.about(subject.clone()))
    }

    pub fn map_messages(self, change: impl Fn(Message) -> Message) -> Self {
        self.map(|problem| Problem { message: change(problem.message), ..problem })
    }

    pub fn retried(self) -> Self {
        self.map(|problem| Problem { is_retried: true, ..problem })
    }

    pub fn with_reason(self, reason: Reason) -> Self {
        self.map(|problem| Problem::new(reason, problem.message))
    }

    pub fn redacted(self, mask: &Mask) -> Self {
        self.map_messages(|message| message.redacted(mask))
    }

    /// Leaves out what is only a lack of rights to look, which says nothing about the Site.
    pub fn unless_only_forbidden(self) -> Result<(), Self> {
        Self::any(self.into_problems().filter(|problem| !matches!(problem.message.detail, Detail::Forbidden(_))))
    }

    pub fn reason(&self) -> Reason {
        self.first.reason
    }

    pub fn is_stalled(&self) -> bool {
        self.first.is_stalled
    }

    pub fn is_retried(&self) -> bool {
        self.problems().any(|problem| problem.is_retried)
    }

    fn problems(&self) -> impl Iterator<Item = &Problem> {
        std::iter::once(&*self.first).chain(&self.others)
    }

    pub fn into_problems(self) -> impl Iterator<Item = Problem> {
        std::iter::once(*self.first).chain(self.others)
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.problems().map(|problem| &problem.message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Message::join(self.messages(), "\n"))
    }
}

impl std::error::Error for Fault {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_that_stalls_gives_the_reason_and_any_problem_asks_for_a_retry() {
        let faults = [Fault::new(Reason::SourceUnavailable, "down"), Fault::new(Reason::InvalidParameters, "bad")];
        let fault = Fault::any(faults.into_iter().flat_map(Fault::into_problems)).unwrap_err();
        assert_eq!((fault.reason(), fault.is_stalled(), fault.is_retried()), (Reason::InvalidParameters, true, true));
        assert_eq!(fault.to_string(), "bad\ndown");
    }

    #[test]
    fn only_the_servers_own_refusal_counts_as_forbidden() {
        let words = "secrets is forbidden: User \"ann\" cannot get it";
        let refusal = Fault::new(Reason::SourceUnavailable, Detail::Forbidden(words.into()));
        assert_eq!(refusal.unless_only_forbidden(), Ok(()));
        assert!(Fault::new(Reason::InvalidParameters, words).unless_only_forbidden().is_err());
    }
}
