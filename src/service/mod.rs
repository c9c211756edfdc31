//! What a member can do. Pages, the REST API and the commands all call this, and none of it knows of HTTP.

mod access;
mod budgets;
pub mod catalog;
mod columns;
pub mod deletion;
mod directory;
mod entrances;
mod error;
pub mod estimate;
pub mod headline;
mod hidden;
pub mod kept;
mod left_files;
pub mod logs;
mod manifests;
mod members;
mod notices;
pub mod overview;
pub mod pods;
mod pooled;
pub mod preview;
pub mod queue;
mod record;
mod reveal;
pub mod rights;
mod site_cache;
mod sites;
mod state;
mod submission;
pub mod usage;
mod views;

use std::sync::Arc;

pub use access::{Caller, Member, Reviewed, check_is_shown};
pub use catalog::Solution;
pub use columns::ColumnReader;
use directory::Directory;
pub use error::{Error, Private, Result};
pub use hidden::{hidden_in_spec, saved_variables};
use k8s_openapi::api::authentication::v1::{SelfSubjectReview, UserInfo};
use kube::{Api, Client, ResourceExt, api::PostParams};
use rand::distr::{Alphanumeric, SampleString};
pub use site_cache::SiteCache;
pub use sites::all_sites;
pub use state::waiting_first;
pub use submission::Submission;
pub use views::phase;

use crate::cluster::inputs::Catalog;
use crate::core::api::{Detail, JsonMap, Period, Site};
use crate::core::params::{Identity, canonical_name};

pub struct Service {
    /// It looks things up for callers who have passed an access review.
    pub own: Client,
    /// The same with no limit on silence, for logs.
    pub patient: Client,
    /// In a command nothing watches these, and each look is a request.
    pub catalog: Catalog,
    pub sites: Arc<SiteCache>,
    pub directory: Directory,
    ledgers: budgets::Ledgers,
    forwards: entrances::Forwards,
    /// In a command `own` is the caller's client, so the API server judges each request and no review is needed.
    is_command: bool,
}

impl Service {
    pub fn for_portal(own: Client, patient: Client) -> Self {
        Self {
            catalog: Catalog::new(&own),
            sites: Arc::new(SiteCache::new(&own)),
            directory: Directory::new(&own),
            ledgers: budgets::Ledgers::default(),
            forwards: entrances::Forwards::default(),
            own,
            patient,
            is_command: false,
        }
    }

    pub async fn for_command(client: Client) -> Result<Member> {
        let service = Arc::new(Self { is_command: true, ..Self::for_portal(client.clone(), client.clone()) });
        let (project, user) = (client.default_namespace().to_owned(), caller(&client).await?);
        Member::new(Caller { service, client, user }, project)
    }
}

pub fn random_text(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length).to_ascii_lowercase()
}

pub async fn caller(client: &Client) -> kube::Result<UserInfo> {
    let reviews = Api::<SelfSubjectReview>::all(client.clone());
    let review = reviews.create(&PostParams::default(), &SelfSubjectReview::default()).await?;
    Ok(review.status.and_then(|status| status.user_info).unwrap_or_default())
}

/// A blank, or `none`, is no limit.
pub fn read_time_limit(text: &str) -> Result<Option<Period>> {
    let given = Some(text.trim()).filter(|text| !["", "none"].contains(text));
    given.map(str::parse).transpose().map_err(|_| Error::of_values([Detail::InvalidTimeLimit]))
}

pub fn given_by(site: &Site) -> JsonMap {
    site.spec.parameters().unwrap_or_default().into_iter().map(|(name, value)| (canonical_name(&name), value)).collect()
}

pub fn identity_of(site: &Site) -> Identity {
    Identity {
        site_name: site.name_any(),
        site_id: site.uid().unwrap_or(Identity::example().site_id),
        project_name: site.namespace().unwrap_or_default(),
    }
}
