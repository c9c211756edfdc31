//! Harbor cannot run here, so this is a stand-in, written from its API description (`api/v2.0/swagger.yaml`, v2.16).

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU16, AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};

use crate::harness::{manifests::*, *};

const HANG: u16 = 1;
/// `robot$ml+ci:right`
const ROBOT: &str = "Basic cm9ib3QkbWwrY2k6cmlnaHQ=";
/// `puller:right`, a robot that may only pull.
const PULLER: &str = "Basic cHVsbGVyOnJpZ2h0";
/// `ada:right`, an OIDC user's CLI secret.
const CLI_SECRET: &str = "Basic YWRhOnJpZ2h0";

#[derive(Default)]
struct Harbor {
    /// A status code to answer with, or `HANG`.
    trouble: AtomicU16,
    requests: AtomicUsize,
}

async fn answer(
    State(harbor): State<Arc<Harbor>>,
    uri: Uri,
    headers: HeaderMap,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    harbor.requests.fetch_add(1, Ordering::Relaxed);
    match harbor.trouble.load(Ordering::Relaxed) {
        0 => {}
        HANG => tokio::time::sleep(Duration::from_mins(1)).await,
        code => return StatusCode::from_u16(code).unwrap().into_response(),
    }
    // As in Harbor, a wrong password counts as none.
    let login = headers.get("authorization").map_or("", |header| header.to_str().unwrap());
    let signed_in = [ROBOT, PULLER, CLI_SECRET].contains(&login);
    let image = |tag: &str| json!({"type": "IMAGE", "tags": [{"name": tag}]});
    let (public, private) = (json!({"name": "library/nginx"}), json!({"name": "ml/team/torch"}));
    let rows = match uri.path().trim_start_matches("/api/v2.0") {
        "/repositories" if signed_in && login != CLI_SECRET => vec![public, private],
        "/repositories" | "/projects/library/repositories" => vec![public],
        "/projects/library/repositories/nginx/artifacts" => vec![
            image("1.27"),
            json!({"type": "CHART", "tags": [{"name": "chart"}]}),
            json!({"type": "IMAGE", "tags": null}),
        ],
        _ if !signed_in => return StatusCode::UNAUTHORIZED.into_response(),
        "/v2/" => return StatusCode::OK.into_response(),
        "/v2/ml/team/torch/tags/list" => return Json(json!({"tags": ["v000"]})).into_response(),
        "/projects" => vec![json!({"name": "ml"})],
        _ if login == PULLER => return StatusCode::FORBIDDEN.into_response(),
        "/projects/ml/repositories" => vec![private],
        "/projects/ml/repositories/team%252Ftorch/artifacts" => {
            (0..230).map(|tag| image(&format!("v{tag:03}"))).collect()
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let number = |key: &str, default: usize| query.get(key).map_or(default, |text| text.parse().unwrap());
    let (page, size) = (number("page", 1), number("page_size", 10));
    if size > 100 {
        return StatusCode::UNPROCESSABLE_ENTITY.into_response();
    }
    ([("x-total-count", rows.len().to_string())], Json(rows.chunks(size).nth(page - 1).unwrap_or_default()))
        .into_response()
}

fn start(project: &Project) -> (Arc<Harbor>, String) {
    let harbor = Arc::<Harbor>::default();
    let host = api::serve(Router::new().fallback(answer).with_state(harbor.clone()));
    project.set_platform(&json!({"registries": [{"url": format!("http://{host}")}]}));
    (harbor, host)
}

#[test]
fn each_project_sees_the_images_that_its_own_credentials_allow() {
    let project = Project::alone();
    let (_, host) = start(&project);
    project.publish("image: {label: default_image_repo}", &config_map("m", "{{ image }}"));
    assert_eq!(project.form("-o flat"), json!({"image": [format!("{host}/library/nginx:1.27")]}));
    project.add_login("other.example", "robot$ml+ci", "right");
    assert_eq!(items(&project.form("-o flat")["image"]).len(), 1, "a login goes only to its own host");
    project.add_login(&host, "robot$ml+ci", "wrong");
    project.site("a", json!({"image": format!("{host}/ml/team/torch:v229")}));
    project.expect("a", "SourceUnavailable", false, "401 Unauthorized for signing in");
    project.add_login(&host, "robot$ml+ci", "right");
    project.ready("a");

    let listed = format!("image: {{label: harbor_image, description: [allowed_values: [library, '{host}/ml']]}}");
    project.publish(&listed, &config_map("{{ site_name }}", "{{ image }}"));
    let offered = project.form("-o flat");
    assert_eq!(
        (items(&offered["image"]).len(), &offered["image"][0], &offered["image"][1]),
        (231, &json!("library/nginx:1.27"), &json!("ml/team/torch:v000"))
    );
    project.site("b", json!({"image": "library/nginx:1.72"}));
    project.expect("b", "ReferenceNotFound", false, "the nearest choices are: library/nginx:1.27");
    for spelling in ["library/nginx:1.27", "nginx:1.27", &format!("{host}/library/nginx:1.27")] {
        project.site("b", json!({"image": spelling}));
        project.ready("b");
        assert_eq!(project.get("ConfigMap", "b")["data"]["key"], format!("{host}/library/nginx:1.27"));
    }
}

#[test]
fn a_robot_that_may_only_pull_and_a_cli_secret_see_their_private_images() {
    let project = Project::alone();
    let (_, host) = start(&project);
    project.publish("image: {label: default_image_repo}", &config_map("m", "{{ image }}"));
    for (user, count) in [("puller", 2), ("ada", 231)] {
        project.add_login(&host, user, "right");
        let offered = project.form("-o flat");
        assert_eq!(
            (items(&offered["image"]).len(), &offered["image"][1]),
            (count, &json!(format!("{host}/ml/team/torch:v000")))
        );
    }
}

#[test]
fn a_registry_that_fails_or_hangs_disturbs_only_the_sites_that_need_it() {
    let project = Project::alone();
    let (harbor, _) = start(&project);
    let parameters =
        "image: {label: harbor_image, default: '', description: [allowed_values: [library]]}, x: {default: a}";
    project.publish(parameters, &config_map("{{ site_name }}", "{{ image }}{{ x }}"));
    for name in ["a", "b", "c"] {
        project.site(name, json!({"image": "library/nginx:1.27"}));
    }
    project.ready("c");
    project.ready("a");
    assert_eq!(harbor.requests.load(Ordering::Relaxed), 2, "one listing serves the project's Sites");

    harbor.trouble.store(HANG, Ordering::Relaxed);
    let other = project.neighbour();
    let waiting = |name: &str| {
        other.site_with(
            name,
            json!({"templateRef": {"name": project.name}, "parameters": {"image": "library/nginx:1.27"}}),
        )
    };
    for index in 0..20 {
        waiting(&format!("w{index}"));
    }
    project.site("a", json!({"image": "library/nginx:1.27", "x": "b"}));
    project.ready("a");
    other.expect("w19", "Progressing", false, "being looked up");
    other.expect("w0", "SourceUnavailable", false, "timed out");
    harbor.trouble.store(503, Ordering::Relaxed);
    assert_has(&other.shell(&format!("gsp form {}", project.name)).failed(), "503 Service Unavailable");
    harbor.trouble.store(0, Ordering::Relaxed);
    other.ready("w0");
    other.delete("Namespace", &other.name);
}
