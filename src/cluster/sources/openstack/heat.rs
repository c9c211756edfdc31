//! The calls to Heat, and what its answers mean.

use std::{collections::HashMap, time::Duration};

use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::{Cloud, session::HEAT};
use crate::cluster::sources::{Unlisted, http::Answer, offers::OPENSTACK_CREDENTIALS};
use crate::core::api::{Health, Json, JsonMap, items_of};

/// Heat checks a whole template against the other services before it answers. Its own limit is a minute.
pub const LONGEST_WRITE: Duration = Duration::from_secs(70);
/// Heat's default limit.
const NESTED_DEPTH: &str = "5";

/// Heat calls a template invalid when a service that it asks about it is down.
const OUTAGE_WORDS: [&str; 6] = [
    "Unable to establish connection",
    "Connection refused",
    "ConnectFailure",
    "timed out",
    "(HTTP 50",
    "Service Unavailable",
];

/// Heat answers 500 to these faults of a template, as it does to its own. The first is a name that two networks have.
const TEMPLATE_FAULTS: [&str; 12] = [
    "NoUniqueMatch",
    "NameAmbiguity",
    "Invalid",
    "Propert",
    "Unsupported",
    "CircularDependency",
    "LimitExceeded",
    "EgressRuleNotAllowed",
    "KeyError",
    "TypeError",
    "ValueError",
    "AttributeError",
];

pub const SERVER: &str = "OS::Nova::Server";

pub enum Trouble {
    /// The same request would be refused again.
    Refused(String),
    /// The stack's name is not free yet, or Heat is at work on it.
    Busy(String),
    /// The project has as many stacks as Heat allows.
    Full(String),
    Unanswered(Unlisted),
}

impl From<Unlisted> for Trouble {
    fn from(why: Unlisted) -> Self {
        Self::Unanswered(why)
    }
}

#[derive(Clone, Deserialize)]
pub struct LiveStack {
    pub id: String,
    #[serde(rename = "stack_name")]
    pub name: String,
    #[serde(rename = "stack_status")]
    pub state: String,
    #[serde(rename = "stack_status_reason")]
    pub reason: Option<String>,
    tags: Option<Vec<String>>,
    #[serde(default)]
    outputs: Json,
}

impl LiveStack {
    pub fn is_busy(&self) -> bool {
        self.state.ends_with("_IN_PROGRESS")
    }

    /// After a rollback the stack is whole, but the change has failed.
    pub fn has_failed(&self) -> bool {
        self.state.ends_with("_FAILED") || self.state == "ROLLBACK_COMPLETE"
    }

    pub fn action(&self) -> &str {
        self.state.split('_').next().unwrap_or_default()
    }

    pub fn tags(&self) -> &[String] {
        self.tags.as_deref().unwrap_or_default()
    }
}

pub struct LiveResource {
    /// The names of the groups that hold it, and then its own.
    pub path: Vec<String>,
    pub type_: String,
    /// Its own service's id for it. Empty if it was never made.
    pub id: String,
    pub state: String,
}

impl LiveResource {
    pub fn health(&self) -> Health {
        match self.state.split_once('_') {
            Some(("INIT", _) | ("DELETE", "COMPLETE")) => Health::Missing,
            Some((_, "COMPLETE")) => Health::Healthy,
            Some((_, "FAILED")) => Health::Unhealthy,
            _ => Health::Progressing,
        }
    }
}

/// A change to a stack. `Create` and `Update` hold their request.
#[derive(Clone, Copy)]
pub enum StackRequest<'a> {
    Create(&'a Json),
    Update(&'a LiveStack, &'a Json),
    Suspend(&'a LiveStack),
    Resume(&'a LiveStack),
    Delete(&'a LiveStack),
}

fn error_of(answer: &Answer) -> Json {
    serde_json::from_slice::<Json>(&answer.body).map(|body| body["error"].clone()).unwrap_or_default()
}

/// The id of the stack that holds the resource, unless that is the outermost.
fn nested_stack_of(resource: &Json) -> Option<&str> {
    let link = items_of(&resource["links"]).iter().find(|link| link["rel"] == "stack")?;
    link["href"].as_str()?.rsplit('/').next().filter(|_| resource["parent_resource"].is_string())
}

impl Cloud {
    /// The stack with this id if it is still there, or else whichever has the name.
    pub async fn find_stack(&self, name: &str, id: Option<&str>) -> Result<Option<LiveStack>, Unlisted> {
        if let Some(id) = id
            && let Some(stack) = self.stack(name, id, false).await?
        {
            return Ok(Some(stack));
        }
        let (service, answer) = self.send((HEAT, Method::GET, &["stacks", name]), |request| request).await?;
        let location = answer.headers.get("location").and_then(|url| url.to_str().ok()?.rsplit('/').next());
        match location {
            Some(id) if answer.status == StatusCode::FOUND => self.stack(name, id, false).await,
            _ if error_of(&answer)["type"] == "EntityNotFound" => Ok(None),
            _ => Err(service.failure(format!("{} for the stack {name}", answer.status))),
        }
    }

    async fn stack(&self, name: &str, id: &str, with_outputs: bool) -> Result<Option<LiveStack>, Unlisted> {
        #[derive(Deserialize)]
        struct Reply {
            stack: LiveStack,
        }
        let (path, query) = (["stacks", name, id], [("resolve_outputs", with_outputs)]);
        let (service, answer) = self.send((HEAT, Method::GET, &path), |request| request.query(&query)).await?;
        // A proxy's 404 says nothing of the stack.
        if answer.status == StatusCode::NOT_FOUND && error_of(&answer)["type"] == "EntityNotFound" {
            return Ok(None);
        }
        let Reply { stack } = service.json(&answer, &format!("the stack {name}"))?;
        Ok(Some(stack).filter(|stack| stack.state != "DELETE_COMPLETE"))
    }

    /// Without those that Heat could not work out.
    pub async fn outputs(&self, stack: &LiveStack) -> Result<JsonMap, Unlisted> {
        let outputs = self.stack(&stack.name, &stack.id, true).await?.map(|stack| stack.outputs).unwrap_or_default();
        let known =
            items_of(&outputs).iter().filter(|it| it["output_error"].is_null() && !it["output_value"].is_null());
        Ok(known.filter_map(|it| Some((it["output_key"].as_str()?.to_owned(), it["output_value"].clone()))).collect())
    }

    pub async fn resources(&self, stack: &LiveStack) -> Result<Vec<LiveResource>, Unlisted> {
        let path = ["stacks", &stack.name, &stack.id, "resources"];
        let (_, body) = self.get(HEAT, &path, &[("nested_depth", NESTED_DEPTH)]).await?;
        let all = items_of(&body["resources"]);
        let text = |resource: &Json, key: &str| resource[key].as_str().unwrap_or_default().to_owned();
        // A group's id is that of the stack which holds its members.
        let by_id: HashMap<_, _> = all.iter().map(|it| (text(it, "physical_resource_id"), it)).collect();
        let live = |resource: &Json| {
            let parent = |inner: &&Json| by_id.get(nested_stack_of(inner)?).copied();
            let line = std::iter::successors(Some(resource), parent).take(all.len());
            let mut path: Vec<_> = line.map(|it| text(it, "resource_name")).collect();
            path.reverse();
            LiveResource {
                path,
                id: text(resource, "physical_resource_id"),
                type_: text(resource, "resource_type"),
                state: text(resource, "resource_status"),
            }
        };
        let mut resources: Vec<_> = all.iter().map(live).collect();
        resources.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(resources)
    }

    pub async fn carry_out(&self, request: StackRequest<'_>) -> Result<(), Trouble> {
        self.send_request(request, false).await
    }

    /// Whether Heat would take a `Create` or an `Update`. Nothing is changed.
    pub async fn preview(&self, request: StackRequest<'_>) -> Result<(), Trouble> {
        self.send_request(request, true).await
    }

    async fn send_request(&self, request: StackRequest<'_>, is_preview: bool) -> Result<(), Trouble> {
        let (method, stack, last, body) = match request {
            StackRequest::Create(request) => (Method::POST, None, None, Some(request)),
            StackRequest::Update(stack, request) => (Method::PUT, Some(stack), None, Some(request)),
            StackRequest::Suspend(stack) => {
                (Method::POST, Some(stack), Some("actions"), Some(&json!({"suspend": null})))
            }
            StackRequest::Resume(stack) => (Method::POST, Some(stack), Some("actions"), Some(&json!({"resume": null}))),
            StackRequest::Delete(stack) => (Method::DELETE, Some(stack), None, None),
        };
        let mut path = vec!["stacks"];
        path.extend(stack.into_iter().flat_map(|stack| [stack.name.as_str(), &stack.id]));
        path.extend(last.or(is_preview.then_some("preview")));
        let finish = |request: RequestBuilder| body.iter().fold(request.timeout(LONGEST_WRITE), RequestBuilder::json);
        let (service, answer) = self.send((HEAT, method, &path), finish).await?;
        let (status, error) = (answer.status, error_of(&answer));
        let type_ = error["type"].as_str();
        let message = error["message"].as_str().map_or_else(|| status.to_string(), str::to_owned);
        match status.as_u16() {
            ..300 => Ok(()),
            409 => Err(Trouble::Busy(message)),
            // Its other limits have the same type, and are the template's fault.
            400 if type_ == Some("RequestLimitExceeded") && message.contains("maximum stacks per tenant") => {
                Err(Trouble::Full(message))
            }
            403 if !self.uses_password() => Err(Trouble::Refused(format!(
                "an application credential can list, but Heat makes no stack with one; \
                 put OS_USERNAME, OS_PASSWORD and OS_PROJECT_NAME in Secret/{OPENSTACK_CREDENTIALS}"
            ))),
            400 | 403 | 404 if type_.is_some() && !OUTAGE_WORDS.iter().any(|words| message.contains(words)) => {
                Err(Trouble::Refused(message))
            }
            413 => Err(Trouble::Refused(message)),
            500 if type_.is_some_and(|type_| TEMPLATE_FAULTS.iter().any(|fault| type_.contains(fault))) => {
                Err(Trouble::Refused(message))
            }
            // A preview can fail on a sound template, where the real request does not.
            500 if is_preview => Ok(()),
            _ => Err(service.failure(message).into()),
        }
    }
}
