//! What may stop a Site: the policies, its namespace, who has been removed from it, and how long it has been quiet.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::{api::core::v1::Namespace, jiff::Timestamp};
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use crate::cluster::runtime::{Store, WatchState};
use crate::core::api::{GspMembership, GspPolicy, GspProject, Key, Site, StopCause};
use crate::core::domain::{
    policy::{Cover, covers, idle::Quiet, selects},
    project::Marks,
    usage::BudgetSettings,
};

pub struct Policies {
    pub store: Store<GspPolicy>,
    pub namespaces: Store<Namespace>,
    pub projects: Store<GspProject>,
    pub memberships: Store<GspMembership>,
    /// Only the leader's memory has this, so a new leader starts every idle clock afresh.
    pub quiet: Mutex<HashMap<QuietKey, Quiet>>,
}

/// With the policy's generation, so that an edited policy stops nothing at once.
#[derive(PartialEq, Eq, Hash)]
pub struct QuietKey(Key, Option<String>, Option<i64>);

impl QuietKey {
    pub fn of(site: &Site, policy: &GspPolicy) -> Self {
        Self(Key::of(site), policy.uid(), policy.metadata.generation)
    }
}

impl Policies {
    pub fn new(client: &Client) -> Self {
        Self {
            store: Store::new(client),
            namespaces: Store::new(client),
            projects: Store::new(client),
            memberships: Store::new(client),
            quiet: Mutex::default(),
        }
    }

    /// Calls `changed` with a test for the Sites whose policies may have changed, and `project_changed` with the name of
    /// a project and whether that concerns its Sites.
    pub async fn watch(&self, changed: impl Fn(&dyn Fn(&Site) -> bool), project_changed: impl Fn(&str, bool)) {
        let policies = self.store.watch(|policy, before| {
            if before.is_none_or(|before| (before.uid(), &before.spec) != (policy.uid(), &policy.spec)) {
                changed(&|site| before.into_iter().chain([policy]).any(|policy| self.is_covered(site, policy)));
            }
        });
        let namespaces = self.namespaces.watch(|namespace, before| {
            let is_selected_by = |policy: &GspPolicy| policy.spec.namespace_selector.is_some();
            let is_relabelled = before.is_none_or(|before| before.labels() != namespace.labels())
                && !self.store.all(is_selected_by).is_empty();
            let is_marked = before.map(Marks::of).unwrap_or_default() != Marks::of(namespace);
            project_changed(&namespace.name_any(), is_relabelled || is_marked);
        });
        let memberships = self.memberships.watch(|membership, before| {
            let removes = before.is_none_or(|before| before.spec.removed != membership.spec.removed);
            project_changed(&Key::of(membership).namespace, removes);
        });
        let projects = self.projects.watch(|project, before| {
            let is_edited = before.is_none_or(|before| {
                (&before.spec.roles.admins, &before.spec.budget) != (&project.spec.roles.admins, &project.spec.budget)
            });
            project_changed(&project.name_any(), is_edited);
        });
        tokio::select! {
            () = policies => {}
            () = namespaces => {}
            () = memberships => {}
            () = projects => {}
        }
    }

    pub fn states(&self) -> [&Sender<WatchState>; 4] {
        [&self.store.state, &self.namespaces.state, &self.projects.state, &self.memberships.state]
    }

    /// Nothing while the watch has yet to bring the Site's namespace.
    pub fn project_of(&self, site: &Site) -> Option<Marks> {
        self.namespace_of(site).as_deref().map(Marks::of)
    }

    pub fn has_ended(&self, project: &str, now: Timestamp) -> bool {
        self.namespaces.named(project).is_some_and(|namespace| Marks::of(&namespace).has_ended(now))
    }

    pub fn membership_in(&self, project: &str) -> Option<Arc<GspMembership>> {
        self.memberships.get(&Key::new(project, GspMembership::NAME))
    }

    pub fn is_removed(&self, project: &str, user: &str) -> bool {
        let admins = || self.projects.named(project).map(|it| it.spec.roles.admins.users.clone()).unwrap_or_default();
        self.membership_in(project).is_some_and(|membership| membership.spec.has_removed(user, admins))
    }

    /// Why the Site may not run at all.
    pub fn bar(&self, site: &Site, project: &Marks, now: Timestamp) -> Option<StopCause> {
        let is_removed = |owner| project.is_a_projects() && self.is_removed(&Key::of(site).namespace, owner);
        let removed = site.owner_name().is_some_and(is_removed).then_some(StopCause::OwnerRemoved);
        project.has_ended(now).then_some(StopCause::ProjectEnd).or(removed)
    }

    fn namespace_of(&self, site: &Site) -> Option<Arc<Namespace>> {
        self.namespaces.named(site.metadata.namespace.as_deref()?)
    }

    pub fn is_covered(&self, site: &Site, policy: &GspPolicy) -> bool {
        covers(policy, self.namespace_of(site).unwrap_or_default().labels(), &site.spec.template_ref.name)
    }

    pub fn with_allowance_in(&self, namespace: &str) -> Vec<Arc<GspPolicy>> {
        let namespace = self.namespaces.named(namespace).unwrap_or_default();
        self.store.all(|policy| policy.spec.per_owner.is_some() && selects(policy, namespace.labels()))
    }

    pub fn budgets_in(&self, namespace: &str) -> BudgetSettings {
        BudgetSettings {
            of_project: self.projects.named(namespace).and_then(|project| project.spec.budget.clone()),
            policies: self.with_allowance_in(namespace),
            extra_hours: self.membership_in(namespace).map(|it| it.spec.extra_hours.clone()).unwrap_or_default(),
        }
    }

    pub fn covering(&self, site: &Site) -> Vec<Cover> {
        let policies = self.store.all(|policy| self.is_covered(site, policy));
        let quiet = self.quiet.lock();
        policies
            .into_iter()
            .map(|policy| Cover { quiet: quiet.get(&QuietKey::of(site, &policy)).copied(), policy })
            .collect()
    }
}
