use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
};

use crate::{
    Service,
    harness::{manifests::*, *},
};

/// Pushes an image with no layers under each `repository:tag`.
const PUSH: &str = r#"
digest=sha256:$(printf '{}' | sha256sum | cut -d' ' -f1)
type=application/vnd.docker.distribution.manifest.v2+json
manifest='{"schemaVersion": 2, "mediaType": "'$type'", "layers": [],
  "config": {"mediaType": "application/vnd.docker.container.image.v1+json", "size": 2, "digest": "'$digest'"}}'
push() {
  upload=$(curl -fsS -X POST -o /dev/null -w '%header{location}' "$url/v2/$1/blobs/uploads/")
  curl -fsS -X PUT -H 'Content-Type: application/octet-stream' -d '{}' "$upload&digest=$digest"
  curl -fsS -X PUT -H "Content-Type: $type" -d "$manifest" "$url/v2/$1/manifests/$2"
}
"#;

/// Makes the registry trust a new key, and prints a token signed with it that may see the catalog and `ml/torch`.
const TOKEN: &str = r#"
openssl req -x509 -newkey rsa:2048 -nodes -keyout token.key -out token.crt -subj /CN=tokens 2>/dev/null
echo "auth: {token: {realm: '$realm', service: registry, issuer: tests, rootcertbundle: $PWD/token.crt}}" >extra.yaml
encode() { base64 -w0 | tr '+/' '-_' | tr -d =; }
head=$(echo '{"alg": "RS256", "typ": "JWT", "x5c": ["'"$(openssl x509 -in token.crt -outform der | base64 -w0)"'"]}' | encode)
claims=$(echo '{"iss": "tests", "aud": "registry", "exp": 4000000000, "nbf": 1, "access": [
  {"type": "registry", "name": "catalog", "actions": ["*"]}, {"type": "repository", "name": "ml/torch", "actions": ["pull"]}]}' | encode)
printf %s "$head.$claims.$(printf %s "$head.$claims" | openssl dgst -sha256 -sign token.key | encode)"
"#;

#[test]
fn images_are_listed_across_pages_and_a_new_one_is_noticed() {
    let project = Project::alone();
    let registry = Service::start("registry.sh");
    let own = &project.name;
    registry.shell(&format!(
        "{PUSH}for i in $(seq 105); do push many/r$i 1; done; push {own}/team/app 'v[1-120]'; push {own}x/app 1"
    ));
    project.set_platform(&json!({"registries": [{"url": registry.url(), "kind": "Oci"}]}));
    let parameters = "any: {label: default_image_repo, default: ''}, own: {label: harbor_image, description: [allowed_values: ['{{ project_name }}']]}";
    project.publish(parameters, &config_map("m", "{{ own }}"));
    let (form, host) = (project.form("-o flat"), registry.url().replace("http://", ""));
    assert_eq!((items(&form["any"]).len(), items(&form["own"]).len()), (226, 120));
    assert_eq!(
        [&form["any"][0], &form["own"][0]],
        [&json!(format!("{host}/many/r100:1")), &json!(format!("{own}/team/app:v1"))]
    );

    project.site("a", json!({"own": format!("{own}/team/app:new")}));
    project.expect("a", "ReferenceNotFound", false, "is not a choice");
    registry.shell(&format!("{PUSH}push {own}/team/app new"));
    project.ready("a");
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], format!("{host}/{own}/team/app:new"));
}

#[test]
fn signing_in_by_token_goes_only_to_an_address_that_the_platform_names() {
    let project = Project::alone();
    let registry = Service::start("registry.sh");
    registry.shell(&format!("{PUSH}push ml/torch 2; push other/private 1"));
    // The registry checks tokens but does not issue them, so the issuer is a stand-in.
    let file = registry.folder.path().join("token");
    let issue = async move |headers: HeaderMap| match headers.get("authorization") {
        Some(login) if login == "Basic Y2k6cmlnaHQ=" => {
            Ok(Json(json!({"access_token": std::fs::read_to_string(&file).unwrap()})))
        }
        _ => Err(StatusCode::UNAUTHORIZED),
    };
    let issuer = format!("http://{}", api::serve(Router::new().fallback(issue)));
    registry.shell(&format!("realm={issuer}/token\n{{ {TOKEN} }} >token"));
    registry.control("start").ok();

    let host = registry.url().replace("http://", "");
    project.add_login(&host, "ci", "wrong");
    project.set_platform(&json!({"registries": [{"url": registry.url(), "kind": "Oci"}]}));
    project.publish("image: {label: default_image_repo}", &config_map("m", "{{ image }}"));
    project.site("a", json!({"image": format!("{host}/ml/torch:2")}));
    project.expect("a", "SourceUnavailable", false, "set it as the registry's authUrl");
    project.set_platform(&json!({"registries": [{"url": registry.url(), "kind": "Oci", "authUrl": issuer}]}));
    project.expect("a", "SourceUnavailable", false, "401 Unauthorized for signing in");
    project.add_login(&host, "ci", "right");
    project.ready("a");
    assert_eq!(project.form("-o flat"), json!({"image": [format!("{host}/ml/torch:2")]}));
}

#[test]
fn a_registry_that_hides_its_catalog_offers_the_repositories_that_the_platform_names() {
    let project = Project::alone();
    let registry = Service::start("registry.sh");
    registry.shell(&format!("{PUSH}push ml/torch 2; push ml/unnamed 1"));
    let real = registry.url();
    let hide = async move |uri: Uri| {
        if uri.path() == "/v2/_catalog" {
            return (StatusCode::NOT_FOUND, String::new());
        }
        let answer = portal::CLIENT.get(format!("{real}{uri}")).send().await.unwrap();
        (answer.status(), answer.text().await.unwrap())
    };
    let host = api::serve(Router::new().fallback(hide));
    let mut settings = json!({"registries": [{"url": format!("http://{host}"), "kind": "Oci"}]});
    project.set_platform(&settings);
    project.publish("image: {label: default_image_repo}", &config_map("m", "{{ image }}"));
    project.site("a", json!({"image": format!("{host}/ml/torch:2")}));
    project.expect("a", "SourceUnavailable", false, "name the registry's `repositories`");
    settings["registries"][0]["repositories"] = json!(["ml/torch", "ml/absent"]);
    project.set_platform(&settings);
    project.ready("a");
    assert_eq!(project.form("-o flat"), json!({"image": [format!("{host}/ml/torch:2")]}));
}

#[test]
fn a_registry_with_its_own_authority_needs_its_ca_bundle() {
    let project = Project::alone();
    let registry = Service::start("registry.sh");
    let authority = registry.shell(&format!(
        "{PUSH}push ml/torch 2
        make() {{ openssl req -x509 -newkey rsa:2048 -nodes -keyout $1.key -out $1.crt -subj /CN=$1 \"${{@:2}}\" 2>/dev/null; }}
        make ca; make tls -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
        echo \"http: {{addr: '${{url#http://}}', tls: {{certificate: $PWD/tls.crt, key: $PWD/tls.key}}}}\" >extra.yaml; cat ca.crt"
    ));
    registry.control("start").ok();
    let url = registry.url().replace("http:", "https:");
    project.set_platform(&json!({"registries": [{"url": url, "kind": "Oci"}]}));
    project
        .publish("image: {label: harbor_image, description: [allowed_values: [ml]]}", &config_map("m", "{{ image }}"));
    project.site("a", json!({"image": "ml/torch:2"}));
    project.expect("a", "SourceUnavailable", false, "certificate");
    project.set_platform(&json!({"registries": [{"url": url, "kind": "Oci", "caBundle": authority}]}));
    project.ready("a");
}
