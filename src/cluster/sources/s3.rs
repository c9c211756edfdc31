//! The buckets that the project's own S3 keys own.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use serde::Deserialize;
use serde_json::json;

use super::{Project, Unlisted, http::Service, offers::S3_CREDENTIALS};
use crate::core::params::Choice;

/// As the AWS tools, the S3 CSI drivers and Rook spell them.
const KEY_NAMES: [(&str, &str); 3] =
    [("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), ("accessKeyID", "secretAccessKey"), ("AccessKey", "SecretKey")];

/// Ceph takes any region, and S3 itself takes this one for a listing.
const REGION: &str = "us-east-1";
const SIGNED_FOR_SECONDS: u64 = 60;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    buckets: Buckets,
    continuation_token: Option<String>,
}

#[derive(Deserialize)]
struct Buckets {
    #[serde(rename = "Bucket", default)]
    all: Vec<Bucket>,
}

#[derive(Deserialize)]
struct Bucket {
    #[serde(rename = "Name")]
    name: String,
}

pub async fn buckets(project: &Project) -> Result<Vec<Choice>, Unlisted> {
    let ceph = &project.platform.ceph;
    let endpoint = ceph.s3_endpoint.as_deref();
    let endpoint = endpoint.ok_or_else(|| {
        Unlisted::NotSetUp("GspPlatform/default has no spec.ceph.s3Endpoint; ask the platform's admin".into())
    })?;
    let service = Service::new("s3", endpoint, ceph.ca_bundle.as_deref())?;
    let (key, secret) = keys(project).await?;
    let (mut choices, mut token) = (Vec::new(), None::<String>);
    loop {
        let query = token.as_deref().map(|token| ("continuation-token", token)).into_iter();
        let (method, url) = (rusty_s3::Method::Get, service.url.clone());
        let signed = rusty_s3::signing::sign(
            &Timestamp::now(),
            method,
            url,
            &key,
            &secret,
            None,
            REGION,
            SIGNED_FOR_SECONDS,
            query,
            std::iter::empty(),
        );
        let answer = service.send(service.client.get(signed)).await?;
        service.check(&answer, &format!("listing buckets with Secret/{S3_CREDENTIALS}"))?;
        let page: Page = quick_xml::de::from_reader(answer.body.as_slice())
            .map_err(|_| service.failure("its answer is not a list of buckets"))?;
        let choice = |Bucket { name }| Choice::new(json!({"name": name, "mountpath": format!("/mnt/s3/{name}")}), name);
        choices.extend(page.buckets.all.into_iter().map(choice));
        token = page.continuation_token.filter(|token| !token.is_empty());
        if token.is_none() {
            return Ok(choices);
        }
    }
}

async fn keys(project: &Project) -> Result<(String, String), Unlisted> {
    let secret = Api::<Secret>::namespaced(project.client.clone(), &project.namespace).get_opt(S3_CREDENTIALS).await?;
    let data = secret.and_then(|secret| secret.data).unwrap_or_default();
    let text = |name: &str| Some(str::from_utf8(&data.get(name)?.0).ok()?.trim().to_owned());
    KEY_NAMES.iter().find_map(|(key, secret)| text(key).zip(text(secret))).ok_or_else(|| {
        Unlisted::NotSetUp(format!(
            "the project needs a Secret {S3_CREDENTIALS} with the keys {}, {} and endpoint",
            KEY_NAMES[1].0, KEY_NAMES[1].1
        ))
    })
}
