//! Single requests to the API server, and what their failures mean.

use std::{fmt, time::Duration};

use kube::{
    Client, Resource,
    api::{DeleteParams, DynamicObject, GetParams, Patch, PatchParams, Preconditions},
    core::{Request, Status},
};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Kind;
use crate::api::{Fault, Json, Reason, names};

const TIMEOUT: Duration = Duration::from_secs(35);

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{}", .0.message)]
    Answered(Box<Status>),
    #[error("the API server did not answer: {0}")]
    Unanswered(String),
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

impl RequestError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Answered(status) => Some(status.code),
            Self::Unanswered(_) => None,
        }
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

    pub fn is_over_quota(&self) -> bool {
        self.code() == Some(403) && self.to_string().contains("exceeded quota")
    }

    pub fn into_fault(self, subject: impl fmt::Display) -> Fault {
        if self.is_immutable() {
            // The server's own words hold the whole field, values and all.
            let cure = format!("go back, delete the object, or give it the annotation {}", names::RECREATE);
            return Fault::new(
                Reason::ApplyFailed,
                format!("{subject}: {} is immutable; {cure}", self.fields().join(", ")),
            );
        }
        let mut message = format!("{subject}: {self}");
        message.truncate(message.find('\n').unwrap_or(message.len()));
        match self.code() {
            Some(413 | 422) => Fault::new(Reason::ApplyFailed, message),
            // A field that the kind does not have, or of the wrong type.
            Some(500)
                if ["failed to create typed", "failed to convert new"].iter().any(|text| message.contains(text)) =>
            {
                Fault::new(Reason::ApplyFailed, message)
            }
            // Rights, a quota or a policy: a refusal, but one that an admin can lift unseen.
            Some(400 | 403) => Fault::new(Reason::ApplyFailed, message).retried(),
            _ => Fault::passing(Reason::ApplyFailed, message),
        }
    }
}

/// One object's address.
pub struct Target<'a> {
    client: &'a Client,
    collection: Request,
    name: &'a str,
    /// The user to impersonate.
    pub user: Option<String>,
}

impl<'a> Target<'a> {
    pub fn new(client: &'a Client, kind: &Kind, namespace: &str, name: &'a str) -> Self {
        let path = DynamicObject::url_path(&kind.resource, kind.namespaced.then_some(namespace));
        Self { client, collection: Request::new(path), name, user: None }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<T, RequestError> {
        let mut request = request.map_err(kube::Error::BuildRequest)?;
        if let Some(user) = &self.user {
            let user = user.parse().map_err(|error| kube::Error::HttpError(http::Error::from(error)))?;
            request.headers_mut().insert("Impersonate-User", user);
        }
        let text = timed(self.client.request_text(request)).await?;
        // Parsed here, because kube logs a body that it cannot parse, and this one may be a Secret's.
        serde_json::from_str(&text)
            .map_err(|error| RequestError::Unanswered(format!("its answer is unreadable at column {}", error.column())))
    }

    pub async fn get<T: DeserializeOwned>(&self) -> Result<Option<T>, RequestError> {
        match self.send(self.collection.get(self.name, &GetParams::default())).await {
            Err(error) if error.code() == Some(404) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Applies to the object with this UID, or with none, only if there is no object yet.
    pub async fn apply<T: DeserializeOwned>(
        &self,
        body: &Json,
        uid: Option<&str>,
        dry_run: bool,
    ) -> Result<T, RequestError> {
        self.apply_as(names::MANAGER, body, uid, dry_run).await
    }

    pub async fn apply_as<T: DeserializeOwned>(
        &self,
        manager: &str,
        body: &Json,
        uid: Option<&str>,
        dry_run: bool,
    ) -> Result<T, RequestError> {
        let mut body = body.clone();
        match uid {
            Some(uid) => body["metadata"]["uid"] = uid.into(),
            // No stored object has this version, so an existing one answers 409, where a plain apply would take it over.
            None => body["metadata"]["resourceVersion"] = "1".into(),
        }
        let parameters = PatchParams { dry_run, ..PatchParams::apply(manager).force() };
        self.send(self.collection.patch(self.name, &parameters, &Patch::Apply(body))).await
    }

    pub async fn merge(&self, patch: &Json) -> Result<(), RequestError> {
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        self.send::<IgnoredAny>(self.collection.patch(self.name, &parameters, &Patch::Merge(patch))).await.map(drop)
    }

    /// Succeeds too when the object with this UID has already gone.
    pub async fn delete(&self, uid: &str) -> Result<(), RequestError> {
        // Without a policy, a Job would leave its pods behind.
        let parameters =
            DeleteParams::background().preconditions(Preconditions { uid: Some(uid.into()), resource_version: None });
        match self.send::<IgnoredAny>(self.collection.delete(self.name, &parameters)).await {
            Err(error) if !matches!(error.code(), Some(404 | 409)) => Err(error),
            _ => Ok(()),
        }
    }
}
