//! Lists images through the distribution API: the catalog unless the platform names the repositories, then each one's tags.

use futures::{StreamExt, TryStreamExt, stream};
use reqwest::{
    StatusCode, Url,
    header::{LINK, WWW_AUTHENTICATE},
};

use super::{
    Unlisted,
    http::{Answer, Service},
    login::{AT_ONCE, Login, signed_in},
};
use crate::core::api::{Json, Registry, items_of};

const PAGE: usize = 100;

pub struct Lister<'a> {
    pub service: &'a Service,
    pub registry: &'a Registry,
    pub login: Option<&'a Login>,
}

pub async fn images(lister: &Lister<'_>, project: Option<&str>) -> Result<Vec<String>, Unlisted> {
    let mut repositories = lister.registry.repositories.clone();
    if repositories.is_empty() {
        repositories = lister.pages(lister.service.at(["v2", "_catalog"]), "repositories").await?;
    }
    repositories.retain(|name| {
        project.is_none_or(|project| name.strip_prefix(project).is_some_and(|rest| rest.starts_with('/')))
    });
    let tagged = repositories.into_iter().map(|repository| lister.tags(repository));
    stream::iter(tagged.collect::<Vec<_>>()).buffered(AT_ONCE).try_concat().await
}

impl Lister<'_> {
    pub async fn tags(&self, repository: String) -> Result<Vec<String>, Unlisted> {
        let url = self.service.at(["v2"].into_iter().chain(repository.split('/')).chain(["tags", "list"]));
        Ok(self.pages(url, "tags").await?.iter().map(|tag| format!("{repository}:{tag}")).collect())
    }

    async fn pages(&self, first: Url, key: &str) -> Result<Vec<String>, Unlisted> {
        let page_after = |last: Option<&String>| {
            let mut url = first.clone();
            url.query_pairs_mut().append_pair("n", &PAGE.to_string()).extend_pairs(last.map(|last| ("last", last)));
            url
        };
        let (mut names, mut token, mut next) = (Vec::new(), None, Some(page_after(None)));
        while let Some(url) = next {
            let answer = self.get(&url, &mut token).await?;
            // The catalog is not filtered: it also names repositories that are emptied, or not this project's to pull.
            if key == "tags" && names.is_empty() && matches!(answer.status.as_u16(), 401 | 403 | 404) {
                break;
            }
            if key == "repositories" && matches!(answer.status.as_u16(), 401 | 403 | 404) {
                let cure =
                    "check the project's credentials, or name the registry's `repositories` in GspPlatform/default";
                return Err(self.service.failure(format!("{} for {}; {cure}", answer.status, url.path())));
            }
            let page: Json = self.service.json(&answer, url.path())?;
            let listed = page
                .get(key)
                .ok_or_else(|| self.service.failure(format!("its answer for {} has no `{key}`", url.path())))?;
            let more: Vec<_> = items_of(listed).iter().filter_map(Json::as_str).map(str::to_owned).collect();
            next = match next_query(&answer) {
                _ if more.last().is_some() && more.last() == names.last() => None,
                // Only the query is the server's to choose, so the credentials go nowhere else.
                Some(query) => first.join(&format!("?{query}")).ok(),
                None => (more.len() == PAGE).then(|| page_after(more.last())),
            };
            names.extend(more);
        }
        Ok(names)
    }

    async fn get(&self, url: &Url, token: &mut Option<String>) -> Result<Answer, Unlisted> {
        let request = || self.service.client.get(url.clone());
        let answer =
            self.service.send(token.as_ref().map_or_else(request, |token| request().bearer_auth(token))).await?;
        if answer.status != StatusCode::UNAUTHORIZED {
            return Ok(answer);
        }
        *token = self.token(&answer).await?;
        self.service
            .send(token.as_ref().map_or_else(|| signed_in(request(), self.login), |token| request().bearer_auth(token)))
            .await
    }

    /// Answers a Bearer challenge, if that is what the refusal holds.
    async fn token(&self, refusal: &Answer) -> Result<Option<String>, Unlisted> {
        let header = refusal.headers.get(WWW_AUTHENTICATE).and_then(|header| header.to_str().ok()).unwrap_or_default();
        let challenges = http_auth::parse_challenges(header).unwrap_or_default();
        let Some(bearer) = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) else {
            return Ok(None);
        };
        let parameter = |wanted: &str| {
            bearer
                .params
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.to_unescaped())
        };
        let mut realm = parameter("realm")
            .and_then(|realm| Url::parse(&realm).ok())
            .ok_or_else(|| self.service.failure("its challenge has no realm"))?;
        let named =
            [Some(self.service.url.clone()), self.registry.auth_url.as_deref().and_then(|url| Url::parse(url).ok())];
        if !named.iter().flatten().any(|url| url.origin() == realm.origin()) {
            let origin = realm.origin().ascii_serialization();
            return Err(self.service.failure(format!("it asks to sign in at {origin}; if that is right, set it as the registry's authUrl in GspPlatform/default")));
        }
        let scopes = parameter("scope").unwrap_or_default();
        realm
            .query_pairs_mut()
            .extend_pairs(parameter("service").map(|name| ("service", name)))
            .extend_pairs(scopes.split_whitespace().map(|scope| ("scope", scope)));
        let answer = self.service.send(signed_in(self.service.client.get(realm), self.login)).await?;
        let granted: Json = self.service.json(&answer, "signing in")?;
        let token = granted["token"].as_str().or(granted["access_token"].as_str());
        token.map(|token| Some(token.to_owned())).ok_or_else(|| self.service.failure("signing in gave no token"))
    }
}

fn next_query(answer: &Answer) -> Option<&str> {
    let link = answer.headers.get(LINK)?.to_str().ok()?.split('<').find(|link| link.contains("next"))?;
    Some(link.split_once('>')?.0.split_once('?')?.1)
}
