//! Reads and writes one object of any kind.

use kube::{
    Client, Resource,
    api::{DynamicObject, GetParams, Patch, PatchParams},
    core::Request,
};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{
    discovery::Kind,
    requests::{RequestError, delete, timed},
};
use crate::core::api::{Json, names};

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

    /// Applies whether or not there is such an object, and whoever made it.
    pub async fn overwrite<T: DeserializeOwned>(&self, manager: &str, body: &Json) -> Result<T, RequestError> {
        self.send(self.collection.patch(self.name, &PatchParams::apply(manager).force(), &Patch::Apply(body))).await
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
        self.merged::<IgnoredAny>(patch).await.map(drop)
    }

    pub async fn merged<T: DeserializeOwned>(&self, patch: &Json) -> Result<T, RequestError> {
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        self.send(self.collection.patch(self.name, &parameters, &Patch::Merge(patch))).await
    }

    pub async fn merge_status(&self, patch: &Json) -> Result<(), RequestError> {
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        let request = self.collection.patch_subresource("status", self.name, &parameters, &Patch::Merge(patch));
        self.send::<IgnoredAny>(request).await.map(drop)
    }

    /// What admission would warn of, were the patch made.
    pub async fn warnings_on(&self, patch: &Json) -> Result<Vec<String>, RequestError> {
        let request = self.collection.patch(self.name, &PatchParams::default().dry_run(), &Patch::Merge(patch));
        let answer = timed(self.client.send(request.map_err(kube::Error::BuildRequest)?.map(Into::into))).await?;
        if !answer.status().is_success() && answer.status() != http::StatusCode::NOT_FOUND {
            return Err(RequestError::Unanswered(format!("a dry run got {}", answer.status())));
        }
        let words = |line: &http::HeaderValue| Some(line.to_str().ok()?.split_once('"')?.1.replace(['\\', '"'], ""));
        Ok(answer.headers().get_all(http::header::WARNING).iter().filter_map(words).collect())
    }

    /// Succeeds too when the object with this UID has already gone.
    pub async fn delete(&self, uid: &str) -> Result<(), RequestError> {
        delete(Some(uid.into()), |how| self.send::<IgnoredAny>(self.collection.delete(self.name, &how))).await
    }
}
