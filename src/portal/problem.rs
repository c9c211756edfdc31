//! Why a request was refused. The API sends it as JSON, and a page shows it.

use axum::{
    Extension, Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    api::{Detail, Message, Subject},
    runtime::RequestError,
};

pub type Outcome<T> = Result<T, Problem>;

#[derive(Clone, Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,
    /// In seconds.
    #[serde(skip)]
    pub retry_after: Option<u64>,
    pub message: String,
    /// What a page says in its place, in English and in Chinese.
    #[serde(skip)]
    pub words: Option<Box<[String; 2]>>,
    /// With the status 422, everything that is wrong with the values.
    pub faults: Vec<ValueFault>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ValueFault {
    /// Null for a fault of the Site's name, or of no one parameter.
    pub parameter: Option<String>,
    #[serde(serialize_with = "as_words")]
    #[schema(value_type = String)]
    pub message: Message,
}

fn as_words<S: serde::Serializer>(message: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(message)
}

pub fn sentence(words: &str) -> String {
    let (first, rest) = words.split_at(words.ceil_char_boundary(1));
    format!("{}{}.", first.to_ascii_uppercase(), rest.trim_end_matches('.'))
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, retry_after: None, message: message.into(), words: None, faults: Vec::new() }
    }

    /// A refusal of ours that a person may meet, in English and in Chinese.
    pub fn said(status: StatusCode, english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self::new(status, english).in_chinese(chinese)
    }

    pub fn in_chinese(self, chinese: impl Into<String>) -> Self {
        Self { words: Some(Box::new([sentence(&self.message), chinese.into()])), ..self }
    }

    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no {what}"))
    }

    pub fn of_values(messages: impl IntoIterator<Item = impl Into<Message>>) -> Self {
        let fault = |message: Message| match message.subject() {
            Some(Subject::Parameter(name)) => ValueFault { parameter: Some(name.clone()), message },
            _ => ValueFault { parameter: None, message },
        };
        let faults = messages.into_iter().map(|message| fault(message.into())).collect();
        Self { faults, ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, "the values do not fit the template") }
    }
}

impl From<RequestError> for Problem {
    fn from(error: RequestError) -> Self {
        let passed_on = error.code().filter(|code| (400..500).contains(code));
        let status = passed_on.and_then(|code| StatusCode::from_u16(code).ok());
        let by_role = [
            "Your role in this project does not allow that. A project admin can change it.",
            "您在這個專案的角色不允許這項操作，請洽專案管理員。",
        ];
        let words = matches!(error.detail(), Detail::Forbidden(_)).then(|| Box::new(by_role.map(str::to_owned)));
        Self { words, ..Self::new(status.unwrap_or(StatusCode::BAD_GATEWAY), error.to_string()) }
    }
}

impl From<kube::Error> for Problem {
    fn from(error: kube::Error) -> Self {
        RequestError::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([("www-authenticate", "Bearer")]);
        (self.status, challenge, Extension(self.clone()), Json(self)).into_response()
    }
}
