//! The images in the platform's registries, as the project's own credentials see them.

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt, api::ListParams};

use super::{Project, Unlisted, cluster::PULL_SECRET_TYPES, harbor, http::Service, login::Login, oci};
use crate::core::api::{Json, Registry, RegistryKind, names};
use crate::core::params::Choice;

fn host(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.split('/').next().unwrap_or(rest)
}

/// Whether the text is the full name, or that without its host, or without its project too.
pub fn is_spelling_of(full: &str, given: &str) -> bool {
    std::iter::successors(Some(full), |name| Some(name.split_once('/')?.1)).take(3).any(|name| name == given)
}

fn default_registry(project: &Project) -> Result<&Registry, Unlisted> {
    project.platform.registries.first().ok_or_else(|| {
        Unlisted::NotSetUp("GspPlatform/default has no spec.registries; ask the platform's admin".into())
    })
}

pub async fn all_images(project: &Project) -> Result<Vec<Choice>, Unlisted> {
    let registry = default_registry(project)?;
    let images = images(project, registry, None).await?;
    Ok(images.iter().map(|image| Choice::plain(&format!("{}/{image}", host(&registry.url)))).collect())
}

/// Each of `listed` is a project of the default registry, or `host/project`, or a host alone.
pub async fn project_images(project: &Project, listed: &[String]) -> Result<Vec<Choice>, Unlisted> {
    let mut choices: Vec<Choice> = Vec::new();
    for name in listed {
        let (first, rest) = name.split_once('/').unwrap_or((name, ""));
        let (registry, within) = match project.platform.registries.iter().find(|registry| host(&registry.url) == first)
        {
            Some(registry) => (registry, rest),
            None if !rest.is_empty() && first.contains(['.', ':']) => {
                return Err(Unlisted::NotSetUp(format!(
                    "{first} is not in spec.registries of GspPlatform/default; ask the platform's admin"
                )));
            }
            None => (default_registry(project)?, name.as_str()),
        };
        let earlier = choices.len();
        for image in images(project, registry, Some(within).filter(|within| !within.is_empty())).await? {
            let full = format!("{}/{image}", host(&registry.url));
            match choices[..earlier].iter().find(|choice| choice.shown == image) {
                Some(same) if same.value == full => {}
                Some(_) => choices.push(Choice::plain(&full)),
                None => choices.push(Choice::new(image, full)),
            }
        }
    }
    Ok(choices)
}

/// As `repository:tag`.
async fn images(project: &Project, registry: &Registry, within: Option<&str>) -> Result<Vec<String>, Unlisted> {
    let service = Service::new("registry", &registry.url, registry.ca_bundle.as_deref())?;
    let login = login(project, host(&registry.url)).await?;
    let lister = oci::Lister { service: &service, registry, login: login.as_ref() };
    let mut images = match registry.kind {
        RegistryKind::Harbor if registry.repositories.is_empty() => harbor::images(&lister, within).await?,
        _ => oci::images(&lister, within).await?,
    };
    // A signature or an attestation is stored under a tag made from its image's digest.
    images.retain(|image| !image.contains(":sha256-"));
    images.sort();
    images.dedup();
    Ok(images)
}

/// From the project's first docker-registry Secret, by name, that has an entry for the host and is no one member's.
async fn login(project: &Project, wanted: &str) -> Result<Option<Login>, Unlisted> {
    let api = Api::<Secret>::namespaced(project.client.clone(), &project.namespace);
    for type_ in PULL_SECRET_TYPES {
        let secrets = api.list(&ListParams::default().fields(&format!("type={type_}"))).await?;
        let shared = secrets.iter().filter(|secret| !secret.annotations().contains_key(names::OWNER));
        for file in shared
            .flat_map(|secret| secret.data.iter().flatten())
            .filter_map(|(_, bytes)| serde_json::from_slice::<Json>(&bytes.0).ok())
        {
            let entries = file.get("auths").unwrap_or(&file).as_object().into_iter().flatten();
            if let Some(login) =
                entries.filter(|(address, _)| host(address) == wanted).find_map(|(_, entry)| login_of(entry))
            {
                return Ok(Some(login));
            }
        }
    }
    Ok(None)
}

fn login_of(entry: &Json) -> Option<Login> {
    let login =
        |(username, password): (&str, &str)| Login { username: username.to_owned(), password: password.to_owned() };
    let joined = entry["auth"].as_str().and_then(|auth| String::from_utf8(BASE64_STANDARD.decode(auth).ok()?).ok());
    joined
        .as_deref()
        .and_then(|joined| joined.split_once(':'))
        .or(entry["username"].as_str().zip(entry["password"].as_str()))
        .map(login)
}
