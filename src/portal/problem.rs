//! Why a request was refused. The API sends it as JSON, and a page shows it.

use axum::{
    Extension, Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::words::{self, Locale};
use crate::cluster::runtime::RequestError;
use crate::core::api::{Detail, Message, Subject};
use crate::service::Error;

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

    /// A refusal of ours that a person may meet.
    pub fn said(status: StatusCode, phrase: impl Fn(Locale) -> String) -> Self {
        let message = phrase(Locale::English);
        Self { words: Some(Box::new([sentence(&message), phrase(Locale::Chinese)])), ..Self::new(status, message) }
    }

    pub fn not_found(what: &str) -> Self {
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

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (words, message) = (words::refusal(&error).map(Box::new), error.to_string());
        let status = match error {
            Error::Values(faults) => return Self::of_values(faults),
            Error::NameTaken(_) => {
                let fault = Message::from(Detail::NameTaken).about(Subject::Name);
                return Self { status: StatusCode::CONFLICT, message, ..Self::of_values([fault]) };
            }
            Error::BadPeriod(_) | Error::BadHours | Error::Misspelt(_) | Error::BadName(_) => StatusCode::BAD_REQUEST,
            Error::MayNot { .. }
            | Error::MayNotHide(_)
            | Error::NotOpenToPortal(_)
            | Error::Removed
            | Error::NotPlatformAdmin
            | Error::NotRemovable(_)
            | Error::NotYoursToChange
            | Error::NotYoursToSee(_)
            | Error::NotYoursToRemove
            | Error::NoShell
            | Error::NoPort(_)
            | Error::NotItsOwn { .. } => StatusCode::FORBIDDEN,
            Error::NoProject
            | Error::NoSite { .. }
            | Error::NoSolution { .. }
            | Error::ProjectDeleted
            | Error::NoMember(_)
            | Error::NoKeptData(_)
            | Error::NoContainer(_)
            | Error::NotRevealable { .. }
            | Error::Unset(_) => StatusCode::NOT_FOUND,
            Error::Replaced
            | Error::NothingToExtend
            | Error::NoBudget
            | Error::BeyondProjectsBudget(_)
            | Error::Changed
            | Error::NoRunningPod(_)
            | Error::InUse(_)
            | Error::TemplateUnusable(_)
            | Error::NotManaged(_) => StatusCode::CONFLICT,
            Error::Unavailable(_) | Error::NotInForce(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Request(error) => {
                let passed_on = error.code().filter(|code| (400..500).contains(code));
                passed_on.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(StatusCode::BAD_GATEWAY)
            }
        };
        Self { words, ..Self::new(status, message) }
    }
}

impl From<RequestError> for Problem {
    fn from(error: RequestError) -> Self {
        Error::from(error).into()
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
