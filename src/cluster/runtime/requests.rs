//! Bounds the wait for the API server, and says what its refusals mean.

use std::{fmt::Debug, time::Duration};

use kube::{
    Api,
    api::{DeleteParams, ListParams, Preconditions},
    core::Status,
};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::core::api::{Detail, Fault, Reason, Subject};

const TIMEOUT: Duration = Duration::from_secs(35);

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{}", .0.message)]
    Answered(Box<Status>),
    #[error("the API server did not answer: {0}")]
    Unanswered(String),
    /// A request that had to come first failed.
    #[error("{0}: {1}")]
    Preparing(&'static str, Box<Self>),
}

impl From<kube::Error> for RequestError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Answered(status),
            other => Self::Unanswered(format!("{:#}", anyhow::Error::from(other))),
        }
    }
}

/// kube sets no limit of its own on the wait for an answer.
pub async fn timed<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, RequestError> {
    let answer = tokio::time::timeout(TIMEOUT, Box::pin(request)).await;
    Ok(answer.map_err(|_| RequestError::Unanswered("timed out".into()))??)
}

/// Each item goes through `keep` as its page comes, so that no more than a page is held whole.
pub async fn list_all<K: Clone + DeserializeOwned + Debug, T>(
    api: &Api<K>,
    mut request: ListParams,
    keep: impl Fn(K) -> Option<T>,
) -> Result<Vec<T>, RequestError> {
    static PAGES_AT_ONCE: Semaphore = Semaphore::const_new(2);
    let mut all = Vec::new();
    loop {
        let _permit = PAGES_AT_ONCE.acquire().await;
        let page = timed(api.list(&request)).await?;
        all.extend(page.items.into_iter().filter_map(&keep));
        request.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if request.continue_token.is_none() {
            return Ok(all);
        }
    }
}

/// Deletes only the object with this UID, and succeeds too when that has already gone.
pub(super) async fn delete<T, Answer: Future<Output = Result<T, RequestError>>>(
    uid: Option<String>,
    send: impl FnOnce(DeleteParams) -> Answer,
) -> Result<(), RequestError> {
    // Without a policy, a Job would leave its pods behind.
    match send(DeleteParams::background().preconditions(Preconditions { uid, resource_version: None })).await {
        Err(error) if !matches!(error.code(), Some(404 | 409)) => Err(error),
        _ => Ok(()),
    }
}

impl RequestError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Answered(status) => Some(status.code),
            Self::Unanswered(_) | Self::Preparing(..) => None,
        }
    }

    /// Without naming the API server, for a request that went elsewhere.
    pub fn cause(&self) -> String {
        if let Self::Unanswered(why) = self { why.clone() } else { self.to_string() }
    }

    /// The object is not the one that the request was meant for: it has come, gone or been replaced.
    pub fn is_stale(&self) -> bool {
        let Self::Answered(status) = self else { return false };
        status.code == 409
            || status.details.iter().flat_map(|details| &details.causes).any(|cause| cause.field == "metadata.uid")
    }

    /// The fields that the server's refusal names.
    pub fn fields(&self) -> Vec<&str> {
        let Self::Answered(status) = self else { return Vec::new() };
        let mut fields: Vec<_> =
            status.details.iter().flat_map(|details| &details.causes).map(|cause| cause.field.as_str()).collect();
        fields.dedup();
        fields
    }

    /// Each kind words it differently.
    pub fn is_immutable(&self) -> bool {
        const WORDS: [&str; 5] = [
            "immutable",
            "updates to statefulset spec",
            "pod updates may not change",
            "cannot change roleRef",
            "may not change once set",
        ];
        let Self::Answered(status) = self else { return false };
        // Only the server's own last words count, not a member's value that it echoes before them.
        let verdict = |message: &str| {
            let own_words = message
                .strip_prefix("Forbidden: ")
                .map_or_else(|| message.rsplit(": ").next(), |words| words.lines().next());
            WORDS.iter().any(|words| own_words.is_some_and(|own| own.contains(words)))
        };
        status.code == 422
            && !self.is_stale()
            && status.details.iter().flat_map(|details| &details.causes).any(|cause| verdict(&cause.message))
    }

    /// Whether only a new object can have the change. A webhook has no code for that, only its words.
    pub fn needs_new_object(&self) -> bool {
        let of_webhook = |words: &str| ["immutable", "may not change"].iter().any(|word| words.contains(word));
        self.is_immutable()
            || matches!(self, Self::Answered(status) if status.message.starts_with("admission webhook ")
                && status.message.split_once(" denied the request: ").is_some_and(|(_, words)| of_webhook(words)))
    }

    /// What follows `resource "name" is forbidden: `. The server has no code for it, but these are its first words,
    /// where no member's text can stand.
    fn forbidden_because(&self) -> Option<&str> {
        match self {
            Self::Answered(status) if status.code == 403 => {
                let (object, why) = status.message.split_once(" is forbidden: ")?;
                (object.matches(' ').count() <= 1).then_some(why)
            }
            Self::Preparing(_, first) => first.forbidden_because(),
            _ => None,
        }
    }

    pub fn is_over_quota(&self) -> bool {
        self.forbidden_because().is_some_and(|why| why.starts_with("exceeded quota"))
    }

    pub fn lacks_service_account(&self) -> bool {
        self.forbidden_because().is_some_and(|why| why.starts_with("error looking up service account"))
    }

    /// A field that the kind does not have, or of the wrong type.
    pub fn is_ill_typed(&self) -> bool {
        let Self::Answered(status) = self else { return false };
        let before_the_object = status.message.split('(').next().unwrap_or_default();
        status.code == 500
            && ["failed to create typed", "failed to convert new"].iter().any(|words| before_the_object.contains(words))
    }

    /// Whether the same object may be taken later: an address is freed, or a policy is changed.
    fn may_pass(&self) -> bool {
        let is_allocated = |field: &str| ["nodePort", "NodePort", "clusterIP"].iter().any(|name| field.contains(name));
        self.code() == Some(422)
            && !self.is_immutable()
            && self.fields().iter().all(|field| field.is_empty() || is_allocated(field))
    }

    /// Whether it may only be that another object has the port, the address or the route.
    pub fn may_be_taken(&self) -> bool {
        self.may_pass() || matches!(self, Self::Answered(status) if status.message.starts_with("admission webhook "))
    }

    pub fn detail(&self) -> Detail {
        let first_line = self.to_string().lines().next().unwrap_or_default().to_owned();
        if self.is_immutable() {
            // The server's own words hold the whole field, values and all.
            Detail::Immutable { fields: self.fields().into_iter().map(str::to_owned).collect() }
        } else if self.forbidden_because().is_some_and(|why| why.starts_with("User ")) {
            Detail::Forbidden(first_line)
        } else if self.is_over_quota() {
            Detail::OverQuota(first_line)
        } else {
            Detail::Text(first_line)
        }
    }

    pub fn into_fault(self, subject: impl Into<Subject>) -> Fault {
        let fault = match self.code() {
            _ if self.may_pass() => Fault::new(Reason::ApplyFailed, self.detail()).retried(),
            code if matches!(code, Some(413 | 422)) || self.is_ill_typed() => {
                Fault::new(Reason::ApplyFailed, self.detail())
            }
            // Rights, a quota or a policy: a refusal, but one that an admin can lift unseen.
            Some(400 | 403) => Fault::new(Reason::ApplyFailed, self.detail()).retried(),
            _ => Fault::transient(Reason::ApplyFailed, self.detail()),
        };
        fault.about(subject)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(code: u16, message: &str) -> RequestError {
        RequestError::Answered(Box::new(Status { code, message: message.to_owned(), ..Status::default() }))
    }

    #[test]
    fn a_webhook_needs_no_code_to_ask_for_a_new_object() {
        let denied = |code, words| refusal(code, &format!("admission webhook \"w\" denied the request: {words}"));
        assert!(denied(400, "job updates may not change fields other than `minAvailable`").needs_new_object());
        assert!(denied(403, "spec.replicatedJobs: field is immutable").needs_new_object());
        assert!(!denied(400, "not today").needs_new_object());
        assert!(!refusal(400, "field is immutable").needs_new_object());
    }

    #[test]
    fn a_members_text_in_a_refusal_does_not_change_its_kind() {
        let is_forbidden = |code, message| matches!(refusal(code, message).detail(), Detail::Forbidden(_));
        assert!(is_forbidden(403, r#"secrets "db" is forbidden: User "ann" cannot get resource "secrets""#));
        assert!(is_forbidden(403, r#"nodes is forbidden: User "ann" cannot list resource "nodes""#));
        assert!(!is_forbidden(403, r#"pods "a" is forbidden: violates PodSecurity: "x is forbidden: User ann""#));
        assert!(!is_forbidden(403, r#"admission webhook "w" denied the request: x is forbidden: User ann"#));
        assert!(!is_forbidden(422, r#"x is forbidden: User "ann""#));

        assert!(refusal(403, r#"pods "a" is forbidden: exceeded quota: q"#).is_over_quota());
        assert!(!refusal(403, r#"pods "a" is forbidden: label "exceeded quota" is not allowed"#).is_over_quota());
    }
}
