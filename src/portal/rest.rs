//! The REST API. Its `OpenAPI` document is generated from the same declarations as its routes.

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header::LOCATION},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::TryStreamExt;
use kube::runtime::watcher::Event;
use serde::Deserialize;
use utoipa::{
    IntoParams, OpenApi, ToSchema,
    openapi::{
        ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Shared,
    caller::Name,
    gateway::within_right,
    problem::{Outcome, Problem},
    words::Locale,
};
use crate::client::accounts::{Me, NewToken, TokenView, Tokens};
use crate::client::{
    Bill, BillQuery, Budgets, Containers, KeptList, Members, NewHours, NewMembers, NewSite, Pools, QueueView, Report,
    Revealed, SiteChange, SiteEvent, SiteQuery, SiteView, Sites, SolutionView, Solutions, UsageQuery, Wanted,
};
use crate::core::api::{JsonMap, Message, Subjects, Unmet};
use crate::core::params::{Schema, canonical_name};
use crate::service::{Caller, Member, Submission, queue};

#[derive(OpenApi)]
#[openapi(
    info(title = "GSP portal", version = "1", description = "A project's solutions and Sites. `Accept-Language` picks English or Traditional Chinese."),
    components(schemas(Problem)),
    security(("kubernetes" = []))
)]
struct Document;

pub fn routes() -> Router<Shared> {
    let (routes, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(get_me))
        .routes(routes!(list_solutions))
        .routes(routes!(get_solution))
        .routes(routes!(list_sites, create_site))
        .routes(routes!(get_site, change_site, delete_site))
        .routes(routes!(restart_site))
        .routes(routes!(watch_sites))
        .routes(routes!(get_parameters))
        .routes(routes!(reveal_parameter))
        .routes(routes!(list_containers))
        .routes(routes!(get_log))
        .routes(routes!(list_kept))
        .routes(routes!(remove_kept))
        .routes(routes!(get_usage))
        .routes(routes!(get_bill))
        .routes(routes!(list_budgets))
        .routes(routes!(grant_hours))
        .routes(routes!(get_queue))
        .routes(routes!(list_pools))
        .routes(routes!(list_members, add_members, remove_member))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(delete_token))
        .split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("kubernetes", bearer);
    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let refusal = ResponseBuilder::new()
        .description("401 with no good token, 403 without the right, 404, 409 for a name that is taken, 422 for values that do not fit, 429 for too many writes, or 5xx when the cluster or an outside service fails")
        .content("application/json", problem)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    routes.route("/api/v1/openapi.json", get(Json(document)))
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "the extractor `Member` reads it")]
struct InProject {
    /// The project's namespace.
    project: String,
}

/// Who the caller is, and their projects.
#[utoipa::path(get, path = "/api/v1/me", responses((status = OK, body = Me)))]
async fn get_me(caller: Caller) -> Outcome<Json<Me>> {
    let (username, projects) = (caller.name().to_owned(), caller.projects().await?);
    Ok(Json(Me { username, groups: caller.user.groups.unwrap_or_default(), projects }))
}

/// The templates that this project may use.
#[utoipa::path(get, path = "/api/v1/projects/{project}/solutions", params(InProject), responses((status = OK, body = Solutions)))]
async fn list_solutions(member: Member, locale: Locale) -> Outcome<Json<Solutions>> {
    let items = member.review("list").await?.solutions().await?.into_iter().map(|solution| {
        let [title, description, category] = solution.words(locale.tag());
        SolutionView {
            version: solution.package.metadata.version.clone(),
            name: solution.name,
            title,
            description,
            category,
        }
    });
    Ok(Json(Solutions { items: items.collect() }))
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum FormShape {
    Grouped,
    Flat,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FormQuery {
    /// `flat` is a map from each parameter's name to its options.
    #[param(inline)]
    shape: Option<FormShape>,
}

/// A template's form with this project's live options: `site_extra_prop`, or version 3's `create`.
#[utoipa::path(get, path = "/api/v1/projects/{project}/solutions/{name}", params(InProject, ("name" = String, Path), FormQuery),
    responses((status = OK, body = Object)))]
async fn get_solution(
    member: Member,
    locale: Locale,
    Path(Name { name }): Path<Name>,
    Query(query): Query<FormQuery>,
) -> Outcome<Json<crate::core::api::Json>> {
    let reviewed = member.review("create").await?;
    let solution = reviewed.solution(&name).await?;
    let schema = solution.schema(&member.project, "example")?;
    let listings = reviewed.whole_listings(&schema).await?;
    Ok(Json(match query.shape {
        Some(FormShape::Flat) => schema.form.flat(&listings.options),
        _ => schema.form.response(&schema.parameters, &listings.options, &solution.language(locale.tag())),
    }))
}

/// The project's Sites.
#[utoipa::path(get, path = "/api/v1/projects/{project}/sites", params(InProject, SiteQuery), responses((status = OK, body = Sites)))]
async fn list_sites(member: Member, locale: Locale, Query(query): Query<SiteQuery>) -> Outcome<Json<Sites>> {
    Ok(Json(Sites { items: member.views(&query, locale.tag()).await? }))
}

/// The project's Sites, and then each change to them, one on each line. After an error it ends; ask again.
#[utoipa::path(get, path = "/api/v1/projects/{project}/changes", params(InProject, SiteQuery),
    responses((status = OK, body = SiteEvent, content_type = "application/x-ndjson")))]
async fn watch_sites(member: Member, Query(query): Query<SiteQuery>) -> Outcome<impl IntoResponse> {
    member.review("watch").await?;
    // So that a bad selector gets a status of its own.
    member.list_sites(&query).await?;
    let line = |site, deleted| {
        format!("{}\n", serde_json::json!(SiteEvent { deleted, site: SiteView::without_columns(&site) }))
    };
    let lines = member.watch(query, None).try_filter_map(move |event| {
        std::future::ready(Ok(match event {
            Event::Apply(site) | Event::InitApply(site) => Some(line(site, false)),
            Event::Delete(site) => Some(line(site, true)),
            Event::Init | Event::InitDone => None,
        }))
    });
    Ok(([("content-type", "application/x-ndjson"), ("x-accel-buffering", "no")], Body::from_stream(lines)))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CreateOptions {
    /// Check everything, and make nothing.
    #[serde(default)]
    dry_run: bool,
}

/// Makes a Site. The caller is its owner, unless the body names another.
///
/// A parameter may also come as the header `x-extra-property-<name>`. Nothing is made unless every value fits.
#[utoipa::path(post, path = "/api/v1/projects/{project}/sites", params(InProject, CreateOptions), request_body = NewSite,
    responses((status = CREATED, body = SiteView), (status = OK, body = SiteView, description = "For a dry run")))]
async fn create_site(
    member: Member,
    Query(CreateOptions { dry_run }): Query<CreateOptions>,
    headers: HeaderMap,
    Json(mut new): Json<NewSite>,
) -> Outcome<Response> {
    let reviewed = member.review("create").await?;
    let solution = reviewed.solution(&new.solution).await?;
    add_from_headers(&mut new.parameters, &headers, solution.package.example_schema())?;
    let submission = Submission::of_request(reviewed, &solution, &new).await?;
    Box::pin(submission.check_values()).await?;
    if dry_run {
        return Ok(Json(SiteView::without_columns(&submission.try_out().await?)).into_response());
    }
    let site = Box::pin(submission.carry_out(None)).await?;
    let location = format!("/api/v1/projects/{}/sites/{}", member.project, new.name);
    Ok((StatusCode::CREATED, [(LOCATION, location)], Json(SiteView::without_columns(&site))).into_response())
}

fn add_from_headers(values: &mut JsonMap, headers: &HeaderMap, schema: &Schema) -> Outcome<()> {
    for header in headers.keys() {
        let Some(written) = header.as_str().strip_prefix("x-extra-property-").map(canonical_name) else { continue };
        // A header's name has no case.
        let name =
            schema.parameters.keys().find(|name| name.eq_ignore_ascii_case(&written)).cloned().unwrap_or(written);
        let lines: Result<Vec<_>, _> =
            headers.get_all(header).iter().map(|line| str::from_utf8(line.as_bytes())).collect();
        let lines = lines.map_err(|_| Problem::of_values([Message::of_parameter(&name, Unmet::Utf8)]))?;
        if values.insert(name.clone(), lines.join(", ").into()).is_some() {
            return Err(Problem::of_values([Message::of_parameter(&name, Unmet::GivenTwice)]));
        }
    }
    Ok(())
}

/// One Site.
#[utoipa::path(get, path = "/api/v1/projects/{project}/sites/{name}", params(InProject, ("name" = String, Path)),
    responses((status = OK, body = SiteView)))]
async fn get_site(member: Member, locale: Locale, Path(Name { name }): Path<Name>) -> Outcome<Json<SiteView>> {
    let (site, reviewed) = member.site(&name).await?;
    Ok(Json(reviewed.view(&site, locale.tag()).await))
}

/// A Site's values, without the hidden ones.
#[utoipa::path(get, path = "/api/v1/projects/{project}/sites/{name}/parameters", params(InProject, ("name" = String, Path)),
    responses((status = OK, body = Object)))]
async fn get_parameters(member: Member, Path(Name { name }): Path<Name>) -> Outcome<Json<JsonMap>> {
    let (site, reviewed) = member.site(&name).await?;
    Ok(Json(reviewed.parameters(&site).await))
}

#[derive(Deserialize)]
struct OneParameter {
    name: String,
    parameter: String,
}

/// One of the values in the Site's `revealable`, for its owner or a project admin. An event records who asked.
#[utoipa::path(post, path = "/api/v1/projects/{project}/sites/{name}/parameters/{parameter}/reveal",
    params(InProject, ("name" = String, Path), ("parameter" = String, Path)), responses((status = OK, body = Revealed)))]
async fn reveal_parameter(
    member: Member,
    Path(OneParameter { name, parameter }): Path<OneParameter>,
) -> Outcome<Json<Revealed>> {
    Ok(Json(Revealed { value: member.reveal(&member.site(&name).await?.0, &parameter).await? }))
}

/// The containers of a Site's pods, the newest pod's first.
#[utoipa::path(get, path = "/api/v1/projects/{project}/sites/{name}/containers", params(InProject, ("name" = String, Path)),
    responses((status = OK, body = Containers)))]
async fn list_containers(member: Member, Path(Name { name }): Path<Name>) -> Outcome<Json<Containers>> {
    Ok(Json(Containers { items: member.containers(&member.site(&name).await?.0).await? }))
}

/// The log of one of those.
#[utoipa::path(get, path = "/api/v1/projects/{project}/sites/{name}/logs", params(InProject, ("name" = String, Path), Wanted),
    responses((status = OK, body = String, content_type = "text/plain")))]
async fn get_log(
    State(portal): State<Shared>,
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<impl IntoResponse> {
    let (site, _) = member.site(&name).await?;
    let (_, log) = within_right(portal, &member, &site, &wanted).await?;
    Ok(([("content-type", "text/plain; charset=utf-8"), ("x-accel-buffering", "no")], Body::from_stream(log)))
}

/// Changes a Site's values or who may open it, or stops or starts it. Starting one that runs keeps it awake.
#[utoipa::path(patch, path = "/api/v1/projects/{project}/sites/{name}", params(InProject, ("name" = String, Path)),
    request_body = SiteChange, responses((status = OK, body = SiteView)))]
async fn change_site(
    member: Member,
    Path(Name { name }): Path<Name>,
    headers: HeaderMap,
    Json(mut change): Json<SiteChange>,
) -> Outcome<Json<SiteView>> {
    let (site, reviewed) = member.site(&name).await?;

    let solution = reviewed.solution_to_edit(&site).await;
    let unknown = Schema::default();
    let schema = solution.as_ref().map_or(&unknown, |solution| solution.package.example_schema());
    add_from_headers(&mut change.parameters, &headers, schema)?;
    Ok(Json(SiteView::without_columns(&Box::pin(member.change(site, change)).await?)))
}

/// Replaces a Site's pods, runs its work again, and takes a version that it waits for. It starts a stopped Site.
#[utoipa::path(post, path = "/api/v1/projects/{project}/sites/{name}/restart", params(InProject, ("name" = String, Path)),
    responses((status = OK, body = SiteView)))]
async fn restart_site(member: Member, Path(Name { name }): Path<Name>) -> Outcome<Json<SiteView>> {
    Ok(Json(SiteView::without_columns(&member.restart(&member.site(&name).await?.0).await?)))
}

/// Deletes a Site and its objects. Its claims are kept.
#[utoipa::path(delete, path = "/api/v1/projects/{project}/sites/{name}", params(InProject, ("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_site(member: Member, Path(Name { name }): Path<Name>) -> Outcome<StatusCode> {
    member.delete(&member.site(&name).await?.0).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The data that has outlived the project's Sites.
#[utoipa::path(get, path = "/api/v1/projects/{project}/kept", params(InProject), responses((status = OK, body = KeptList)))]
async fn list_kept(member: Member) -> Outcome<Json<KeptList>> {
    Ok(Json(KeptList { items: member.kept().await? }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichKept {
    /// As it was listed. Nothing is removed if it has changed since.
    id: Option<String>,
}

/// Removes a deleted Site's data for good, for its owner or a project admin. It answers 409 while anything uses it.
#[utoipa::path(delete, path = "/api/v1/projects/{project}/kept/{name}", params(InProject, ("name" = String, Path), WhichKept),
    responses((status = NO_CONTENT)))]
async fn remove_kept(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(which): Query<WhichKept>,
) -> Outcome<StatusCode> {
    member.remove_kept(&name, which.id.as_deref()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The GPU, CPU and memory hours that the caller's Sites have held. For a project admin, the whole project's.
#[utoipa::path(get, path = "/api/v1/projects/{project}/usage", params(InProject, UsageQuery), responses((status = OK, body = Report)))]
async fn get_usage(member: Member, Query(query): Query<UsageQuery>) -> Outcome<Json<Report>> {
    let record = member.usage(&query).await?;
    Ok(Json(record.report(&query.columns()?)))
}

/// A month's GPU-hours at their pools' rates: the caller's, or for a project admin, the whole project's.
#[utoipa::path(get, path = "/api/v1/projects/{project}/bill", params(InProject, BillQuery), responses((status = OK, body = Bill)))]
async fn get_bill(member: Member, Query(query): Query<BillQuery>) -> Outcome<Json<Bill>> {
    Ok(Json(member.usage(&query.period()?).await?.bill()))
}

/// What is left of the project's budget and the caller's. A project admin gets everyone's.
#[utoipa::path(get, path = "/api/v1/projects/{project}/budgets", params(InProject), responses((status = OK, body = Budgets)))]
async fn list_budgets(member: Member) -> Outcome<Json<Budgets>> {
    Ok(Json(member.budgets().await?))
}

/// For a project admin: adds hours to one person's budget, until that is next renewed.
#[utoipa::path(post, path = "/api/v1/projects/{project}/budgets/hours", params(InProject), request_body = NewHours, responses((status = NO_CONTENT)))]
async fn grant_hours(member: Member, Json(hours): Json<NewHours>) -> Outcome<StatusCode> {
    member.grant_hours(&hours).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The project's Sites that run, and those that wait, with their places and expected starts.
#[utoipa::path(get, path = "/api/v1/projects/{project}/queue", params(InProject), responses((status = OK, body = QueueView)))]
async fn get_queue(member: Member) -> Outcome<Json<QueueView>> {
    Ok(Json(queue::queue(&member.caller, Some(&member.project)).await?))
}

/// The pools of GPUs, with each project's guarantee and use.
#[utoipa::path(get, path = "/api/v1/projects/{project}/pools", params(InProject), responses((status = OK, body = Pools)))]
async fn list_pools(member: Member) -> Outcome<Json<Pools>> {
    member.review("list").await?;
    Ok(Json(Pools { items: queue::pools(&member.caller).await? }))
}

/// The project's people, for its admins.
#[utoipa::path(get, path = "/api/v1/projects/{project}/members", params(InProject), responses((status = OK, body = Members)))]
async fn list_members(member: Member) -> Outcome<Json<Members>> {
    Ok(Json(member.members().await?))
}

/// Gives people a role in a `GspProject`, or another role. It answers once that is in force.
#[utoipa::path(post, path = "/api/v1/projects/{project}/members", params(InProject), request_body = NewMembers, responses((status = NO_CONTENT)))]
async fn add_members(member: Member, Json(new): Json<NewMembers>) -> Outcome<StatusCode> {
    member.add_members(new).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichMember {
    user: Option<String>,
    group: Option<String>,
}

/// Takes a user or a group out of a `GspProject`. A user's Sites stop, and their data stays.
#[utoipa::path(delete, path = "/api/v1/projects/{project}/members", params(InProject, WhichMember), responses((status = NO_CONTENT)))]
async fn remove_member(member: Member, Query(WhichMember { user, group }): Query<WhichMember>) -> Outcome<StatusCode> {
    member.remove_members(&Subjects { users: Vec::from_iter(user), groups: Vec::from_iter(group) }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The caller's tokens for this project's apps.
#[utoipa::path(get, path = "/api/v1/projects/{project}/tokens", params(InProject), responses((status = OK, body = Tokens)))]
async fn list_tokens(State(portal): State<Shared>, member: Member) -> Outcome<Json<Tokens>> {
    member.review("list").await?;
    Ok(Json(Tokens { items: portal.app_tokens(&member).await? }))
}

/// Makes a bearer token that opens one Site's app and nothing else. Only this answer shows it.
#[utoipa::path(post, path = "/api/v1/projects/{project}/tokens", params(InProject), request_body = NewToken, responses((status = CREATED, body = TokenView)))]
async fn create_token(
    State(portal): State<Shared>,
    member: Member,
    Json(new): Json<NewToken>,
) -> Outcome<(StatusCode, Json<TokenView>)> {
    Ok((StatusCode::CREATED, Json(portal.make_app_token(&member, &new).await?)))
}

/// Ends one of the caller's tokens, by its id.
#[utoipa::path(delete, path = "/api/v1/projects/{project}/tokens/{name}", params(InProject, ("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn delete_token(
    State(portal): State<Shared>,
    member: Member,
    Path(Name { name }): Path<Name>,
) -> Outcome<StatusCode> {
    portal.delete_app_token(&member, &name).await.map(|()| StatusCode::NO_CONTENT)
}
