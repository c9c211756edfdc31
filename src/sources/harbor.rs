//! Lists images through Harbor's own API, which shows each robot account only what it may see.

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    Unlisted,
    http::Service,
    login::{AT_ONCE, Login, signed_in},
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

pub async fn images(service: &Service, login: Option<&Login>, project: Option<&str>) -> Result<Vec<String>, Unlisted> {
    // Everywhere else Harbor takes a wrong password for none, and answers with the public images only.
    if login.is_some() {
        service
            .check(&service.send(signed_in(service.client.get(service.at(["v2", ""])), login)).await?, "signing in")?;
    }
    let path = project.map_or_else(|| vec!["repositories"], |project| vec!["projects", project, "repositories"]);
    let repositories: Vec<Named> = pages(service, login, &path, &[]).await?;
    let tagged = repositories.into_iter().map(|repository| tags(service, login, repository.name));
    stream::iter(tagged.collect::<Vec<_>>()).buffered(AT_ONCE).try_concat().await
}

async fn tags(service: &Service, login: Option<&Login>, repository: String) -> Result<Vec<String>, Unlisted> {
    let (project, name) = repository.split_once('/').unwrap_or(("library", &repository));
    // Harbor decodes the name twice.
    let path = ["projects", project, "repositories", &name.replace('/', "%2F"), "artifacts"];
    let artifacts: Vec<Artifact> = pages(service, login, &path, &[("with_tag", "true"), ("q", "tags=*")]).await?;
    let images = artifacts.into_iter().filter(|artifact| artifact.type_.as_deref() == Some("IMAGE"));
    Ok(images
        .flat_map(|artifact| artifact.tags.unwrap_or_default())
        .map(|tag| format!("{repository}:{}", tag.name))
        .collect())
}

/// Counts pages against the total, since Harbor's `Link` header is not escaped.
async fn pages<T: DeserializeOwned>(
    service: &Service,
    login: Option<&Login>,
    path: &[&str],
    query: &[(&str, &str)],
) -> Result<Vec<T>, Unlisted> {
    let url = service.at(["api", "v2.0"].iter().chain(path).copied());
    let mut rows = Vec::new();
    for page in 1.. {
        let request = service.client.get(url.clone()).query(query).query(&[("page", page), ("page_size", PAGE)]);
        let answer = service.send(signed_in(request, login)).await?;
        let more: Vec<T> = service.json(&answer, url.path())?;
        let total = answer.headers.get("x-total-count").and_then(|total| total.to_str().ok()?.parse().ok());
        let is_last =
            more.is_empty() || total.map_or(more.len() < PAGE, |total: usize| rows.len() + more.len() >= total);
        rows.extend(more);
        if is_last {
            break;
        }
    }
    Ok(rows)
}
