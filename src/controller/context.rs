//! What the reconcilers share, and which change wakes which of them.

use std::{sync::Arc, time::Duration};

use kube::{Client, ResourceExt};
use tokio::task::JoinSet;

use super::{catalog::Catalog, queue::Queue, store::Store};
use crate::{
    api::{GspPlatform, PlatformSpec, Site},
    apply::{Cluster, Interests, Key, Topic},
};

/// A burst of Sites changes a template's counts once in this time, not once for each.
const RECOUNT: Duration = Duration::from_secs(1);

pub struct Context {
    pub cluster: Cluster,
    pub catalog: Catalog,
    pub sites: Store<Site>,
    platforms: Store<GspPlatform>,
    pub site_queue: Arc<Queue>,
    pub template_queue: Arc<Queue>,
}

impl Context {
    pub fn start(client: Client, tasks: &mut JoinSet<()>) -> Arc<Self> {
        let site_queue = Arc::<Queue>::default();
        let woken = site_queue.clone();
        let context = Arc::new(Self {
            catalog: Catalog::new(&client),
            sites: Store::new(&client),
            platforms: Store::new(&client),
            cluster: Cluster::new(client, Arc::new(Interests::new(move |key| woken.add(key)))),
            site_queue,
            template_queue: Arc::default(),
        });
        let watching = context.clone();
        tasks.spawn(async move { watching.follow().await });
        context
    }

    async fn follow(&self) {
        let interests = &self.cluster.interests;
        tokio::join!(
            self.sites.follow(|site, before| {
                if before.is_none_or(|before| before.resource_version() != site.resource_version()) {
                    self.site_queue.add(Key::of(site));
                }
                self.template_queue.add_after(Key::new("", &site.spec.template_ref.name), RECOUNT);
            }),
            self.catalog.templates.follow(|template, _| {
                self.template_queue.add(Key::of(template));
                self.catalog.announce(&template.name_any(), interests);
            }),
            self.catalog.revisions.follow(|revision, _| {
                self.template_queue.add(Key::new("", &revision.spec.template));
                self.catalog.announce(&revision.spec.template, interests);
            }),
            self.platforms.follow(|_, _| {
                interests.notify(Self::platform_topic());
                self.catalog
                    .templates
                    .all(|_| true)
                    .iter()
                    .for_each(|template| self.template_queue.add(Key::of(&**template)));
            }),
        );
    }

    pub async fn filled(&self) {
        tokio::join!(
            self.sites.filled(),
            self.catalog.templates.filled(),
            self.catalog.revisions.filled(),
            self.platforms.filled()
        );
    }

    pub fn platform_topic() -> Topic {
        Topic::new("platform")
    }

    pub fn platform(&self) -> Arc<GspPlatform> {
        self.platforms
            .named(GspPlatform::NAME)
            .unwrap_or_else(|| Arc::new(GspPlatform::new(GspPlatform::NAME, PlatformSpec::default())))
    }
}
