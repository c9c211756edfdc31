//! Where a label's options come from. A form lists them, and the operator checks a choice, with the same code.

pub mod activity;
pub mod cluster;
pub mod flavors;
mod harbor;
pub mod history;
pub mod http;
mod login;
pub mod nodes;
mod oci;
pub mod offers;
pub mod openstack;
pub mod registry;
mod s3;

use futures::future::join_all;
use indexmap::IndexMap;
use kube::Client;

use crate::core::api::{Detail, Fault, PlatformSpec, Reason, nearest};
use crate::core::params::{Choice, Options, Parameter, Rule, Schema, Source};

const NEAREST: usize = 5;

/// Why there is no list. It is never to be read as an empty one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unlisted {
    /// The platform or the project lacks a setting.
    #[error("{0}")]
    NotSetUp(String),
    /// Kubernetes does not let the caller see it.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Unavailable(String),
}

impl From<kube::Error> for Unlisted {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 403 => Self::Forbidden(status.message),
            kube::Error::Api(status) => Self::Unavailable(status.message),
            other => Self::Unavailable(other.to_string()),
        }
    }
}

impl From<Unlisted> for Fault {
    fn from(why: Unlisted) -> Self {
        let fault = match why {
            Unlisted::NotSetUp(why) => Self::new(Reason::ReferenceNotFound, why),
            Unlisted::Forbidden(why) => Self::new(Reason::SourceUnavailable, Detail::Forbidden(why)),
            Unlisted::Unavailable(why) => Self::new(Reason::SourceUnavailable, why),
        };
        fault.retried()
    }
}

/// Each parameter's options, or why it has none to show.
#[derive(Default)]
pub struct Listings {
    pub options: Options,
    pub unlisted: IndexMap<String, Unlisted>,
}

/// Who is asking.
#[derive(Clone)]
pub struct Project {
    pub client: Client,
    pub namespace: String,
    pub owner: Option<String>,
    pub platform: PlatformSpec,
}

impl Project {
    pub async fn listings(&self, schema: &Schema) -> Listings {
        let parameters: Vec<_> = schema.form.fields().map(|field| &schema.parameters[&field.parameter]).collect();
        let found = join_all(parameters.iter().map(|parameter| self.options(parameter)).collect::<Vec<_>>()).await;
        let mut listings = Listings::default();
        for (parameter, listing) in parameters.into_iter().zip(found) {
            match listing {
                Ok(choices) => listings.options.extend(choices.map(|choices| (parameter.name.clone(), choices))),
                Err(why) => drop(listings.unlisted.insert(parameter.name.clone(), why)),
            }
        }
        listings
    }

    /// A parameter's options, straight from their source, or nothing if it takes any value.
    pub async fn options(&self, parameter: &Parameter) -> Result<Option<Vec<Choice>>, Unlisted> {
        let plain = |values: &[String]| values.iter().map(|value| Choice::plain(value)).collect();
        let Some(source) = parameter.source() else {
            return Ok(parameter.constraints.iter().find_map(|constraint| match &constraint.rule {
                Rule::OneOf(allowed) => Some(plain(allowed)),
                _ => None,
            }));
        };
        let mut choices = match source {
            Source::Automatic(_) => return Ok(None),
            Source::Listed => parameter.listed_choices(),
            Source::Secrets | Source::PullSecrets | Source::Claims | Source::Objects | Source::Sites => {
                cluster::choices(self, parameter).await?
            }
            Source::PublicFlavors
            | Source::ListedFlavors
            | Source::PublicAndListedFlavors
            | Source::ListedOrPrivateFlavors => flavors::choices(parameter, &cluster::all(&self.client).await?),
            Source::GpuCounts | Source::Zones | Source::GpuZones => {
                nodes::choices(source, &cluster::all(&self.client).await?, &self.platform.gpu)
            }
            Source::DefaultRegistry | Source::RegistryProjects | Source::Buckets | Source::OpenStack(_) => {
                self.outside(source, &parameter.listed).await?
            }
        };
        // Offer nothing that a constraint would then refuse.
        choices.retain(|choice| parameter.shape().is_list() || parameter.accept(&choice.value.as_str().into()).is_ok());
        Ok(Some(choices))
    }

    /// The options that come from a service outside Kubernetes.
    pub async fn outside(&self, source: Source, listed: &[String]) -> Result<Vec<Choice>, Unlisted> {
        let listing = async {
            match source {
                Source::DefaultRegistry => registry::all_images(self).await,
                Source::RegistryProjects => registry::project_images(self, listed).await,
                Source::OpenStack(list) => openstack::Cloud::of(self).await?.choices(list, listed).await,
                _ => s3::buckets(self).await,
            }
        };
        let timed_out =
            |_| Unlisted::Unavailable(format!("the listing took more than {} s", http::WHOLE_LISTING.as_secs()));
        tokio::time::timeout(http::WHOLE_LISTING, listing).await.map_err(timed_out)?
    }
}

/// The choice that the text names, in either spelling.
pub fn pick<'a>(choices: &'a [Choice], given: &str) -> Option<&'a Choice> {
    choices
        .iter()
        .find(|choice| choice.value == given)
        .or_else(|| choices.iter().find(|choice| choice.label() == given))
}

/// A clause to end a refusal with.
pub fn nearest_choices(choices: &[Choice], given: &str) -> String {
    let labels: Vec<_> = choices.iter().map(Choice::label).collect();
    match nearest(given, labels.iter().map(String::as_str), NEAREST).join(", ") {
        none if none.is_empty() => "there are no choices".to_owned(),
        some => format!("the nearest choices are: {some}"),
    }
}
