//! A project's people. Its admins write the GspMembership with their own rights, and the operator makes the bindings.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use k8s_openapi::api::rbac::v1::RoleBinding;
use kube::{
    Api, ResourceExt,
    api::{ListParams, PostParams},
};

use super::{Error, Member, Result};
use crate::client::{MemberView, Members, NewMembers, SiteQuery};
use crate::core::api::{Condition, GspMembership, MembershipSpec, Role, Subjects};
use crate::core::domain::project::people::{Spellings, is_kubernetes_own};

const PATIENCE: Duration = Duration::from_secs(15);

/// Kubernetes' own roles take ours in.
pub(super) fn role_of(binding: &RoleBinding) -> Option<Role> {
    let is_it = |(role, usual): &(Role, &str)| [role.cluster_role(), usual].contains(&binding.role_ref.name.as_str());
    Role::ALL.into_iter().zip(["admin", "edit", "view"]).find(is_it).map(|(role, _)| role)
}

/// Each as its user's or its group's name, with whether it is a group.
pub(super) fn subjects_of(binding: &RoleBinding) -> impl Iterator<Item = (String, bool)> {
    binding.subjects.iter().flatten().map(|subject| match subject.kind.as_str() {
        "ServiceAccount" => {
            let namespace = subject.namespace.clone().or_else(|| binding.namespace()).unwrap_or_default();
            (format!("system:serviceaccount:{namespace}:{}", subject.name), false)
        }
        kind => (subject.name.clone(), kind == "Group"),
    })
}

impl Members {
    pub fn spellings(&self) -> Spellings {
        Spellings::of(self.items.iter().filter(|it| !it.is_group).map(|it| &it.name))
    }
}

impl Member {
    fn memberships(&self) -> Api<GspMembership> {
        Api::namespaced(self.caller.client.clone(), &self.project)
    }

    /// Whoever a binding gives a role, and whoever has been removed.
    pub async fn members(&self) -> Result<Members> {
        self.review("act-as").await?;
        let bindings = Api::<RoleBinding>::namespaced(self.caller.client.clone(), &self.project);
        let bindings = bindings.list(&ListParams::default()).await?;
        let is_ours = |binding: &RoleBinding| Role::ALL.iter().any(|role| role.binding() == binding.name_any());
        let managed = bindings.iter().any(is_ours);
        let added = if managed { self.memberships().get_opt(GspMembership::NAME).await? } else { None };
        let added = added.map(|membership| membership.spec).unwrap_or_default();
        let mut people = BTreeMap::new();
        for (binding, role) in bindings.iter().filter_map(|binding| Some((binding, role_of(binding)?))) {
            for (name, is_group) in subjects_of(binding) {
                let Subjects { users, groups } = added.roles.of(role);
                let was_added = || is_ours(binding) && if is_group { groups } else { users }.contains(&name);
                let is_removable = (managed && !is_group && role != Role::Admin) || was_added();
                let view = MemberView { name: name.clone(), is_group, role: Some(role), is_removable };
                let known = people.entry((name, is_group)).or_insert(view);
                (known.role, known.is_removable) = (known.role.min(Some(role)), known.is_removable && is_removable);
            }
        }
        for name in added.removed {
            let view = MemberView { name: name.clone(), is_group: false, role: None, is_removable: false };
            // A binding that was made by hand may still name them.
            if people.get(&(name.clone(), false)).is_none_or(|known| known.role != Some(Role::Admin)) {
                people.insert((name, false), view);
            }
        }
        let mut items: Vec<_> = people.into_values().collect();
        items.sort_by_key(|it| (it.role.is_none(), it.role));
        Ok(Members { items, managed })
    }

    async fn managed_members(&self) -> Result<Members> {
        Some(self.members().await?).filter(|it| it.managed).ok_or_else(|| Error::NotManaged(self.project.clone()))
    }

    /// No role is above the caller's own.
    pub async fn add_members(&self, NewMembers { users, groups, role }: NewMembers) -> Result<()> {
        let mut spellings = self.managed_members().await?.spellings();
        let is_unfit = |name: &&String| !(1..=253).contains(&name.len()) || name.trim() != *name;
        let all = users.iter().map(|name| (name, false)).chain(groups.iter().map(|name| (name, true)));
        let unfit = all
            .clone()
            .find(|(name, is_group)| is_unfit(name) || is_kubernetes_own(name, *is_group))
            .map(|(name, _)| name);
        unfit.map_or(Ok(()), |name| Err(Error::BadName(name.clone())))?;
        users.iter().try_for_each(|user| spellings.check(user))?;
        groups.iter().try_for_each(|group| Spellings::default().check(group))?;
        let new = Subjects { users: users.clone(), groups: groups.clone() };
        self.edit_membership(|spec| spec.add(role, &new)).await?;
        self.await_membership().await?;
        // The caller may just have lowered their own role.
        let (added, after): (HashSet<_>, _) =
            (all.collect(), self.members().await.map(|it| it.items).unwrap_or_default());
        let is_above =
            |it: &&MemberView| it.role.is_some_and(|held| held < role) && added.contains(&(&it.name, it.is_group));
        after.iter().find(is_above).map_or(Ok(()), |it| Err(Error::NotRemovable(it.name.clone())))
    }

    /// Kubernetes cannot list a group's people, so with a group any name passes that is not misspelt.
    pub(super) async fn check_is_member(&self, user: &str) -> Result<()> {
        let (members, sites) = (self.members().await?, self.list_sites(&SiteQuery::default()).await?);
        let is_known = members.items.iter().any(|it| it.name == user && !it.is_group)
            || sites.iter().any(|it| it.owner_name() == Some(user));
        let may_be = (1..=253).contains(&user.len()) && members.items.iter().any(|it| it.is_group);
        if is_known || may_be { Ok(members.spellings().check(user)?) } else { Err(Error::NoMember(user.to_owned())) }
    }

    /// A user's Sites stop, even if they are in one of the project's groups.
    pub async fn remove_members(&self, gone: &Subjects) -> Result<()> {
        let (members, sites) = (self.managed_members().await?, self.list_sites(&SiteQuery::default()).await?);
        let (mut spellings, has_groups) = (members.spellings(), members.items.iter().any(|it| it.is_group));
        let all = gone.users.iter().map(|name| (name, false)).chain(gone.groups.iter().map(|name| (name, true)));
        for (name, is_group) in all {
            match members.items.iter().find(|it| it.name == *name && it.is_group == is_group) {
                Some(known) if known.is_removable || known.role.is_none() => {}
                Some(_) => return Err(Error::NotRemovable(name.clone())),
                None if !is_group && sites.iter().any(|site| site.owner_name() == Some(name)) => {}
                None if !is_group && has_groups => spellings.check(name)?,
                None => return Err(Error::NoMember(name.clone())),
            }
        }
        self.edit_membership(|spec| spec.remove(gone)).await?;
        self.await_membership().await
    }

    pub(super) async fn edit_membership(&self, edit: impl Fn(&mut MembershipSpec)) -> Result<()> {
        let (api, how) = (self.memberships(), PostParams::default());
        let mut outcome = Ok(());
        // Two admins may be at work, and the operator writes the status.
        for _ in 0..10 {
            let stored = api.get_opt(GspMembership::NAME).await?;
            let mut next =
                stored.clone().unwrap_or_else(|| GspMembership::new(GspMembership::NAME, MembershipSpec::default()));
            edit(&mut next.spec);
            let written = match stored {
                Some(_) => api.replace(GspMembership::NAME, &how, &next).await,
                None => api.create(&how, &next).await,
            };
            outcome = written.map(drop).map_err(Error::from);
            if outcome.as_ref().err().and_then(Error::code) != Some(409) {
                break;
            }
        }
        outcome
    }

    /// Returns once the operator has changed the bindings.
    async fn await_membership(&self) -> Result<()> {
        let seen = async {
            loop {
                let membership = match self.memberships().get(GspMembership::NAME).await.map_err(Error::from) {
                    // The caller has removed themselves.
                    Err(error) if error.code() == Some(403) => return Ok(()),
                    read => read?,
                };
                let status =
                    membership.status.filter(|it| Some(it.observed_generation) == membership.metadata.generation);
                match status.as_ref().and_then(|status| Condition::ready_among(&status.conditions)) {
                    Some(ready) if ready.reason == "ReferenceNotFound" => {
                        return Err(Error::NotInForce(ready.message.clone()));
                    }
                    Some(_) => return Ok(()),
                    None => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        };
        let late = || Err(Error::NotInForce("the operator has not taken it up".into()));
        tokio::time::timeout(PATIENCE, seen).await.unwrap_or_else(|_| late())
    }
}
