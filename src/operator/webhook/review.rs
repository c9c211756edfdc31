//! Reads an `AdmissionReview` and answers it. The path, `/warn` or `/deny`, is the mode.

use std::time::Duration;

use axum::{
    body::{Body, to_bytes},
    http::{Request, StatusCode},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::{sync::Semaphore, time::timeout};

use super::{Caches, sites, templates};
use crate::core::api::Json;
use crate::operator::backend::Context;

/// An object and its earlier self, each at the API server's limit.
const LARGEST_BODY: usize = 7 << 20;
static BODIES: Semaphore = Semaphore::const_new(16);
/// For reading and for judging each. Together they are within the API server's patience.
const DEADLINE: Duration = Duration::from_millis(900);
const MOST_LINES: usize = 12;

#[derive(Default)]
pub struct Findings {
    /// What can never work.
    pub lasting: Vec<String>,
    pub warnings: Vec<String>,
    /// Then it is refused in either mode.
    pub is_past_a_limit: bool,
}

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: Question<'a>,
}

/// The objects stay unparsed, since a member's values may nest too deep for a tree.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    uid: String,
    kind: Json,
    #[serde(borrow)]
    object: &'a RawValue,
    old_object: Option<&'a RawValue>,
}

impl Question<'_> {
    fn objects<K: DeserializeOwned>(&self) -> Option<(K, Option<K>)> {
        let read = |raw: &RawValue| serde_json::from_str(raw.get()).ok();
        Some((read(self.object)?, self.old_object.and_then(read)))
    }

    async fn judge(&self, context: &Context) -> Option<Findings> {
        match self.kind["kind"].as_str()? {
            "Site" => sites::judge(context, self.objects()?).await,
            "GspTemplate" => templates::judge(context, self.objects()?).await,
            _ => None,
        }
    }
}

pub async fn answer(caches: &dyn Caches, request: Request<Body>) -> Response {
    let denies = request.uri().path() == "/deny";
    let read = async { (BODIES.acquire().await, to_bytes(request.into_body(), LARGEST_BODY).await) };
    let Ok((_permit, Ok(body))) = timeout(DEADLINE, read).await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let Ok(Review { request }) = serde_json::from_slice(&body) else { return StatusCode::BAD_REQUEST.into_response() };
    // In doubt it says nothing. The status will.
    let findings = timeout(DEADLINE, async { request.judge(caches.when_synced()?).await }).await;
    let response = response(&request.uid, findings.ok().flatten().unwrap_or_default(), denies);
    axum::Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
        .into_response()
}

fn response(uid: &str, Findings { lasting, warnings, is_past_a_limit }: Findings, denies: bool) -> Json {
    // The API server drops a warning that has a control character.
    let lines =
        |all: &[String]| all.iter().take(MOST_LINES).map(|it| it.replace(char::is_control, " ")).collect::<Vec<_>>();
    if (denies || is_past_a_limit) && !lasting.is_empty() {
        let status = json!({"code": 403, "reason": "Forbidden", "message": lines(&lasting).join("\n")});
        return json!({"uid": uid, "allowed": false, "status": status, "warnings": lines(&warnings)});
    }
    json!({"uid": uid, "allowed": true, "warnings": lines(&[lasting, warnings].concat())})
}
