//! Lists images through Harbor's own API, which shows each account only what it may see.

use futures::{StreamExt, TryStreamExt, stream};
use reqwest::StatusCode;
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    Unlisted,
    login::{AT_ONCE, signed_in},
    oci::Lister,
};

/// Harbor's largest.
const PAGE: usize = 100;

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Artifact {
    #[serde(rename = "type")]
    type_: Option<String>,
    tags: Option<Vec<Named>>,
}

pub async fn images(lister: &Lister<'_>, project: Option<&str>) -> Result<Vec<String>, Unlisted> {
    let &Lister { service, login, .. } = lister;
    // Everywhere else Harbor takes a wrong password for none, and answers with the public images only.
    if login.is_some() {
        service
            .check(&service.send(signed_in(service.client.get(service.at(["v2", ""])), login)).await?, "signing in")?;
    }
    let repositories = match project {
        Some(project) => pages(lister, &["projects", project, "repositories"], &[]).await??,
        None => all_repositories(lister).await?,
    };
    let tagged = repositories.into_iter().map(|repository| tags(lister, repository.name));
    stream::iter(tagged.collect::<Vec<_>>()).buffered(AT_ONCE).try_concat().await
}

/// `/repositories` takes an OIDC user's CLI secret for no login, so that user's private projects are asked one by one.
async fn all_repositories(lister: &Lister<'_>) -> Result<Vec<Named>, Unlisted> {
    let mut repositories: Vec<Named> = pages(lister, &["repositories"], &[]).await??;
    if lister.login.is_some() {
        for Named { name } in pages(lister, &["projects"], &[("public", "false")]).await?.unwrap_or_default() {
            if !repositories.iter().any(|repository| repository.name.split('/').next() == Some(&name)) {
                repositories
                    .extend(pages(lister, &["projects", &name, "repositories"], &[]).await?.unwrap_or_default());
            }
        }
    }
    Ok(repositories)
}

async fn tags(lister: &Lister<'_>, repository: String) -> Result<Vec<String>, Unlisted> {
    let (project, name) = repository.split_once('/').unwrap_or(("library", &repository));
    // Harbor decodes the name twice.
    let path = ["projects", project, "repositories", &name.replace('/', "%2F"), "artifacts"];
    let Ok(artifacts) = pages::<Artifact>(lister, &path, &[("with_tag", "true"), ("q", "tags=*")]).await? else {
        // A robot that may only pull can still list the tags, though not tell images from charts.
        return lister.tags(repository).await;
    };
    let images = artifacts.into_iter().filter(|artifact| artifact.type_.as_deref() == Some("IMAGE"));
    Ok(images
        .flat_map(|artifact| artifact.tags.unwrap_or_default())
        .map(|tag| format!("{repository}:{}", tag.name))
        .collect())
}

/// Counts pages against the total, since Harbor's `Link` header is not escaped. The inner error is a lack of rights.
async fn pages<T: DeserializeOwned>(
    &Lister { service, login, .. }: &Lister<'_>,
    path: &[&str],
    query: &[(&str, &str)],
) -> Result<Result<Vec<T>, Unlisted>, Unlisted> {
    let url = service.at(["api", "v2.0"].iter().chain(path).copied());
    let mut rows = Vec::new();
    for page in 1.. {
        let request = service.client.get(url.clone()).query(query).query(&[("page", page), ("page_size", PAGE)]);
        let answer = service.send(signed_in(request, login)).await?;
        let more: Vec<T> = match service.json(&answer, url.path()) {
            Err(refusal) if answer.status == StatusCode::FORBIDDEN => return Ok(Err(refusal)),
            more => more?,
        };
        let total = answer.headers.get("x-total-count").and_then(|total| total.to_str().ok()?.parse().ok());
        let is_last =
            more.is_empty() || total.map_or(more.len() < PAGE, |total: usize| rows.len() + more.len() >= total);
        rows.extend(more);
        if is_last {
            break;
        }
    }
    Ok(Ok(rows))
}
