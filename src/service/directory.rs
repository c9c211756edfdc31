//! The portal's watches of the namespaces, of who has a role in each, and of their budgets.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{authentication::v1::UserInfo, core::v1::Namespace, rbac::v1::RoleBinding};
use kube::{Client, ResourceExt};

use super::{
    Caller, Error, Member, Result,
    members::{role_of, subjects_of},
    rights,
};
use crate::cluster::runtime::{Store, listed};
use crate::core::api::{GspMembership, GspPolicy, GspProject, Key, ProjectSpec, Role, names};
use crate::core::domain::{policy::selects, project::Marks, usage::BudgetSettings};

pub struct Directory {
    namespaces: Store<Namespace>,
    bindings: Store<RoleBinding>,
    memberships: Store<GspMembership>,
    projects: Store<GspProject>,
    policies: Store<GspPolicy>,
}

impl Directory {
    pub fn new(client: &Client) -> Self {
        let only_removed = |it: &mut GspMembership| (it.spec.roles, it.spec.erase, it.status) = Default::default();
        let only_budget = |it: &mut GspProject| {
            (it.spec, it.status) = (ProjectSpec { budget: it.spec.budget.take(), ..ProjectSpec::default() }, None);
        };
        Self {
            namespaces: Store::new(client),
            bindings: Store::new(client),
            memberships: Store::new(client).trimmed(only_removed),
            projects: Store::new(client).trimmed(only_budget),
            policies: Store::new(client),
        }
    }

    pub async fn watch(&self) {
        tokio::join!(
            self.namespaces.watch(|_, _| ()),
            self.bindings.watch(|_, _| ()),
            self.memberships.watch(|_, _| ()),
            self.projects.watch(|_, _| ()),
            self.policies.watch(|_, _| ())
        );
    }

    /// Returns once each has been listed, or refused as on a laptop.
    pub async fn listed(&self) {
        tokio::join!(
            listed(&self.namespaces.state),
            listed(&self.bindings.state),
            listed(&self.memberships.state),
            listed(&self.projects.state)
        );
    }

    pub fn marks(&self, project: &str) -> Marks {
        self.namespaces.named(project).as_deref().map(Marks::of).unwrap_or_default()
    }

    pub(super) async fn budgets_in(&self, project: &str) -> Result<BudgetSettings> {
        let (key, of_people) = (Key::new("", project), Key::new(project, GspMembership::NAME));
        let (object, namespace, membership) = tokio::try_join!(
            self.projects.look_up(&key),
            self.namespaces.look_up(&key),
            self.memberships.look_up(&of_people)
        )?;
        let mut policies =
            if self.policies.is_listed() { self.policies.all(|_| true) } else { self.policies.list(None, "").await? };
        policies.retain(|policy| namespace.as_ref().is_some_and(|namespace| selects(policy, namespace.labels())));
        Ok(BudgetSettings {
            of_project: object.and_then(|it| it.spec.budget.clone()),
            policies,
            extra_hours: membership.map(|it| it.spec.extra_hours.clone()).unwrap_or_default(),
        })
    }

    /// As far as the project's own bindings say. It only decides which links a page shows.
    pub fn is_admin(&self, project: &str, user: &UserInfo) -> bool {
        self.admins(project)
            .iter()
            .any(|name| user.username.as_ref() == Some(name) || user.groups.iter().flatten().any(|it| it == name))
    }

    pub fn title(&self, project: &str) -> String {
        let title = self.namespaces.named(project).and_then(|it| it.annotations().get(names::DISPLAY_NAME).cloned());
        title.filter(|title| !title.trim().is_empty()).unwrap_or_else(|| project.to_owned())
    }

    /// RBAC may still let them in, by a group.
    pub fn is_removed(&self, project: &str, user: &str) -> bool {
        let membership = self.memberships.get(&Key::new(project, GspMembership::NAME));
        membership.is_some_and(|it| it.spec.has_removed(user, || self.admins(project)))
            && self.marks(project).is_a_projects()
    }

    pub fn admins(&self, project: &str) -> Vec<String> {
        let bindings = self.bindings.within(project);
        let of_admins = bindings.iter().filter(|binding| role_of(binding) == Some(Role::Admin));
        of_admins.flat_map(|binding| subjects_of(binding)).map(|(name, _)| name).collect()
    }

    /// The namespaces where a binding of any role names the user, or one of their groups.
    fn naming(&self, user: &UserInfo) -> BTreeSet<String> {
        let is_theirs = |(name, is_group): (String, bool)| {
            if is_group { user.groups.iter().flatten().any(|it| *it == name) } else { user.username == Some(name) }
        };
        self.bindings
            .all(|binding| subjects_of(binding).any(is_theirs))
            .iter()
            .filter_map(|it| it.namespace())
            .collect()
    }

    /// Where no namespace has the label, as on a laptop, they all count.
    fn all_projects(&self) -> BTreeSet<String> {
        let labelled = self.namespaces.all(|namespace| Marks::of(namespace).is_open_to_portal());
        let all = if labelled.is_empty() { self.namespaces.all(|_| true) } else { labelled };
        all.iter().map(|namespace| namespace.name_any()).filter(|name| !name.starts_with("kube-")).collect()
    }
}

impl Caller {
    /// It takes an access review for each of the caller's own, however many others there are.
    pub async fn projects(&self) -> Result<Vec<String>> {
        let (directory, own) = (&self.service.directory, &self.service.own);
        if directory.namespaces.is_listed() && self.may("list", "").await? {
            return Ok(directory.all_projects().into_iter().collect());
        }
        let mut names = directory.naming(&self.user);
        names.extend((!directory.bindings.is_listed()).then(|| own.default_namespace().to_owned()));
        names.retain(|name| !name.starts_with("kube-") && !directory.is_removed(name, self.name()));
        let reviews =
            stream::iter(names).map(|name| async { self.may("list", &name).await.map(|may| may.then_some(name)) });
        Ok(reviews.buffered(16).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }
}

impl Member {
    /// Whether the portal serves this person in this project. Someone with no right there learns nothing of it.
    pub async fn check_is_served(&self) -> Result<()> {
        let (Self { caller, project }, service) = (self, &self.caller.service);
        if service.directory.is_removed(project, caller.name()) && !caller.may("act-as", project).await? {
            return Err(Error::Removed);
        }
        let may_read_secrets =
            || rights::holds_any(&service.own, vec![rights::right("list", project, rights::SECRETS)]);
        let is_labelled =
            service.directory.marks(project).is_open_to_portal() || !service.directory.namespaces.is_listed();
        if !is_labelled && !may_read_secrets().await? && caller.may("list", project).await? {
            let is_deleted = service.directory.marks(project).is_a_projects();
            return Err(if is_deleted { Error::ProjectDeleted } else { Error::NotOpenToPortal(project.clone()) });
        }
        Ok(())
    }
}
