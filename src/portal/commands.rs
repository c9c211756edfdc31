//! The routes that only `gsp` and the terminal's page use. They are no part of the REST API, and may change with a release.

use axum::{
    Extension, Json, Router,
    body::{Body, Bytes},
    extract::{FromRequestParts, Path, Query, State},
    http::{HeaderMap, Method, Request, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{
    Shared,
    auth::command,
    caller::Name,
    gateway::tunnel::Tunnel,
    headers::Source,
    problem::{Outcome, Problem},
};
use crate::client::{
    accounts::{Claim, NewSignIn, SIGN_INS},
    relayed::{CLUSTER, Relayed, relayed},
    tunnel::{COMMAND_HEADER, Exec, Forward, Shell, Target},
};
use crate::cluster::runtime::timed;
use crate::service::{Caller, Member};

pub fn routes() -> Router<Shared> {
    let of_site = |route: &str| format!("/api/v1/projects/{{project}}/sites/{{name}}/{route}");
    Router::new()
        .route(SIGN_INS, post(sign_in).delete(sign_out))
        .route(&format!("{CLUSTER}/{{*path}}"), any(relay))
        .route(&of_site("shells"), get(shells))
        .route(&of_site("target"), get(target))
        .route(&of_site("exec"), get(exec))
        .route(&of_site("forward"), get(forward))
}

async fn sign_in(
    State(portal): State<Shared>,
    Extension(source): Extension<Source>,
    Json(claim): Json<Claim>,
) -> Outcome<Json<NewSignIn>> {
    let token = command::claim(&portal, claim).await;
    if token.as_ref().is_err_and(|problem| problem.status == StatusCode::UNAUTHORIZED) {
        portal.limits.refusal(source).await?;
    }
    Ok(Json(NewSignIn { token: token? }))
}

async fn sign_out(State(portal): State<Shared>, headers: HeaderMap) -> Outcome<StatusCode> {
    portal.end_token(&headers).await.map(|()| StatusCode::NO_CONTENT)
}

async fn relay(State(portal): State<Shared>, mut head: Parts, body: Bytes) -> Outcome<Response> {
    let (method, uri) = (head.method.clone(), head.uri.clone());
    let rest = |whole: &'_ str| whole.strip_prefix(CLUSTER).unwrap_or_default().to_owned();
    let (path, refused) = (rest(uri.path()), |why| Problem::new(StatusCode::FORBIDDEN, why));
    let scope = relayed(&method, &path).ok_or_else(|| refused("the portal does not relay that request"))?;
    if scope == Relayed::Review {
        // So that it does not count among the caller's changes.
        head.method = Method::GET;
    }
    let caller = Caller::from_request_parts(&mut head, &portal).await?;
    if let Relayed::InProject(project) = scope {
        Member::new(caller.clone(), project.to_owned())?.check_is_served().await?;
    }
    let mut request = Request::builder().method(method).uri(rest(uri.path_and_query().map_or("", |it| it.as_str())));
    for name in [header::CONTENT_TYPE, header::ACCEPT] {
        if let Some(value) = head.headers.get(&name) {
            request = request.header(name, value);
        }
    }
    let request = request.body(body.to_vec().into()).map_err(|_| refused("that is no request for the cluster"))?;
    let (answer, body) = timed(caller.client.send(request)).await?.into_parts();
    Ok((answer.status, [("content-type", "application/json"), ("x-accel-buffering", "no")], Body::new(body))
        .into_response())
}

async fn shells(member: Member, Path(Name { name }): Path<Name>) -> Outcome<Json<Vec<Shell>>> {
    Ok(Json(member.shells(&member.site(&name).await?.0).await?))
}

async fn target(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Forward>,
) -> Outcome<Json<Target>> {
    Ok(Json(member.target(&member.site(&name).await?.0, &wanted).await?))
}

async fn exec(
    member: Member,
    tunnel: Tunnel,
    headers: HeaderMap,
    Path(Name { name }): Path<Name>,
    Query(mut wanted): Query<Exec>,
) -> Outcome<Response> {
    let (site, _) = member.site(&name).await?;
    if let Some(encoded) = headers.get(COMMAND_HEADER) {
        let command = BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        wanted.command =
            Some(command.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "the command is not text in base64"))?);
    }
    let pod = member.exec(&site, &wanted).await?;
    Ok(tunnel.open(member.caller.user, site, pod, wanted.terminal.is_some()))
}

async fn forward(
    member: Member,
    tunnel: Tunnel,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Forward>,
) -> Outcome<Response> {
    let (site, _) = member.site(&name).await?;
    let pod = member.forward(&site, &wanted).await?;
    Ok(tunnel.open(member.caller.user, site, pod, false))
}
