//! The part of Kubernetes' API that the portal relays for a command, with its caller's own token.

use http::{Method, Request, Response, StatusCode};
use kube::{Client, client::Body};
use serde_json::json;

use super::PortalClient;
use crate::core::api::{Json, names};

pub const CLUSTER: &str = "/api/v1/cluster";

#[derive(Debug, PartialEq)]
pub enum Relayed<'a> {
    /// A question about the caller, which changes nothing.
    Review,
    Catalog,
    InProject(&'a str),
}

/// Nothing for any other request, so that an admin's sign-in is no key to the rest of the cluster.
pub fn relayed<'a>(method: &Method, path: &'a str) -> Option<Relayed<'a>> {
    let parts: Vec<_> = path.strip_prefix("/apis/")?.split('/').collect();
    if !parts.iter().all(|part| names::is_object_name(part)) {
        return None;
    }
    match (method.as_str(), &parts[..]) {
        (
            "POST",
            ["authentication.k8s.io", "v1", "selfsubjectreviews"]
            | ["authorization.k8s.io", "v1", "selfsubjectaccessreviews"],
        ) => Some(Relayed::Review),
        (
            "GET",
            ["gsp.io", _, "namespaces", project, _]
            | ["gsp.io", _, "namespaces", project, _, _]
            | ["rbac.authorization.k8s.io", "v1", "namespaces", project, "rolebindings"],
        )
        | ("POST", ["gsp.io", _, "namespaces", project, "sites" | "gspmemberships"])
        | ("PUT" | "PATCH" | "DELETE", ["gsp.io", _, "namespaces", project, "sites" | "gspmemberships", _]) => {
            Some(Relayed::InProject(project))
        }
        ("GET", ["gsp.io", _, _] | ["gsp.io", _, _, _]) => Some(Relayed::Catalog),
        _ => None,
    }
}

fn refusal(code: StatusCode, message: &Json) -> Response<Body> {
    let reason = code.canonical_reason().unwrap_or_default().replace(' ', "");
    let status =
        json!({"kind": "Status", "status": "Failure", "code": code.as_u16(), "reason": reason, "message": message});
    let mut response = Response::new(status.to_string().into_bytes().into());
    *response.status_mut() = code;
    response
}

impl PortalClient {
    /// The cluster, as far as the portal relays it. The rest is forbidden, as it is to any member.
    pub fn cluster(&self) -> Client {
        let portal = self.clone();
        Client::new(tower::service_fn(move |request| portal.clone().relay(request)), &self.project)
    }

    async fn relay(self, request: Request<Body>) -> anyhow::Result<Response<Body>> {
        let (mut head, body) = request.into_parts();
        if relayed(&head.method, head.uri.path()).is_none() {
            return Ok(refusal(
                StatusCode::FORBIDDEN,
                &json!(format!("{} is not open through the portal", head.uri.path())),
            ));
        }
        head.uri = format!("{CLUSTER}{}", head.uri).parse()?;
        let answer = self.exchange(Request::from_parts(head, body.collect_bytes().await?.to_vec())).await?;
        if answer.status().is_success() {
            return Ok(answer);
        }
        let (head, body) = answer.into_parts();
        let said = body.collect_bytes().await?;
        Ok(match serde_json::from_slice::<Json>(&said) {
            Ok(problem) if problem.is_object() && problem["kind"] != "Status" => {
                refusal(head.status, &problem["message"])
            }
            _ => Response::from_parts(head, said.to_vec().into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_members_commands_need_is_relayed() {
        let sites = "/apis/gsp.io/v1alpha1/namespaces/a/sites";
        assert_eq!(relayed(&Method::PATCH, &format!("{sites}/b")), Some(Relayed::InProject("a")));
        assert_eq!(relayed(&Method::GET, "/apis/gsp.io/v1alpha1/gsptemplates"), Some(Relayed::Catalog));
        for (method, path) in [
            (Method::GET, "/api/v1/namespaces/a/secrets"),
            (Method::GET, &format!("{sites}/../../../../../../api/v1/secrets")),
            (Method::GET, &format!("{sites}/%2e%2e")),
            (Method::PATCH, &format!("{sites}/b/status")),
            (Method::DELETE, sites),
            (Method::POST, "/apis/gsp.io/v1alpha1/gsptemplates"),
            (Method::POST, "/apis/rbac.authorization.k8s.io/v1/namespaces/a/rolebindings"),
        ] {
            assert_eq!(relayed(&method, path), None, "{method} {path}");
        }
    }
}
