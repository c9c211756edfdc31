//! Why a Site or a template is not ready, and what will cure it.

use std::fmt;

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
    InvalidPackage,
    VersionNotNewer,
    ModuleDisabled,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// A watch will tell when the cause has gone.
    OnChange,
    /// Nothing will tell, so try again with backoff.
    Later,
    /// The pass met another one. It starts again in a moment, and reports nothing.
    AtOnce,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub reason: Reason,
    pub stalled: bool,
    pub retry: Retry,
    pub messages: Vec<String>,
}

impl Fault {
    pub fn new(reason: Reason, message: impl fmt::Display) -> Self {
        Self::all(reason, [message])
    }

    pub fn all(reason: Reason, messages: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        let waits = matches!(
            reason,
            Reason::TemplateNotFound
                | Reason::TemplateNotReady
                | Reason::ReferenceNotFound
                | Reason::SourceUnavailable
                | Reason::QuotaExceeded
                | Reason::Progressing
        );
        let retry = if reason == Reason::SourceUnavailable { Retry::Later } else { Retry::OnChange };
        let messages = messages.into_iter().map(|message| message.to_string()).collect();
        Self { reason, stalled: !waits, retry, messages }
    }

    /// A fault that may pass by itself, such as a lost connection.
    pub fn passing(reason: Reason, message: impl fmt::Display) -> Self {
        Self { stalled: false, ..Self::new(reason, message).retried() }
    }

    pub fn again() -> Self {
        Self { retry: Retry::AtOnce, ..Self::new(Reason::Progressing, "waiting for another Site's pass") }
    }

    /// Puts the subject before each message.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { messages: self.messages.iter().map(|message| format!("{subject}: {message}")).collect(), ..self }
    }

    pub fn retried(self) -> Self {
        Self { retry: Retry::Later, ..self }
    }

    /// Fails with all of the faults as one, under the reason of the first that stalls.
    pub fn any(mut faults: Vec<Self>) -> Result<(), Self> {
        faults.sort_by_key(|fault| (!fault.stalled, fault.reason == Reason::Progressing));
        let joined = faults.into_iter().reduce(|mut all, next| {
            all.messages.extend(next.messages);
            if next.retry == Retry::Later { all.retried() } else { all }
        });
        joined.map_or(Ok(()), Err)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.messages.join("\n"))
    }
}

impl std::error::Error for Fault {}
