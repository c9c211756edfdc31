//! Who has which role in a project.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use fancy_regex::Regex;

use crate::core::api::{MembershipSpec, Role, Roles, Subjects};

/// Those that the GspProject names and those that its admins have added, each in their strongest role.
pub fn with_roles(named: &Roles, membership: &MembershipSpec) -> Roles {
    let mut removed: HashSet<_> = membership.removed.iter().collect();
    removed.retain(|user| !named.admins.users.contains(user));
    let (mut roles, mut users, mut groups) = (Roles::default(), removed, HashSet::new());
    for role in Role::ALL {
        let (named, added) = (named.of(role), membership.roles.of(role));
        let added_users = added.users.iter().filter(|user| !is_kubernetes_own(user, false));
        let added_groups = added.groups.iter().filter(|group| !is_kubernetes_own(group, true));
        *roles.of_mut(role) = Subjects {
            users: named.users.iter().chain(added_users).filter(|it| users.insert(*it)).cloned().collect(),
            groups: named.groups.iter().chain(added_groups).filter(|it| groups.insert(*it)).cloned().collect(),
        };
    }
    roles
}

/// Some of those stand for everyone, or for everyone who has not signed in. One service account may be added.
pub fn is_kubernetes_own(name: &str, is_group: bool) -> bool {
    name.starts_with("system:") && (is_group || !name.starts_with("system:serviceaccount:"))
}

impl MembershipSpec {
    /// A project's admins cannot be removed.
    pub fn has_removed(&self, user: &str, admins: impl FnOnce() -> Vec<String>) -> bool {
        self.removed.iter().any(|it| it == user) && !admins().iter().any(|admin| admin == user)
    }

    /// Each then has this role and no other here. One who had been removed is back, and their home is not erased.
    pub fn add(&mut self, role: Role, new: &Subjects) {
        self.forget(new);
        let (subjects, mut seen) = (self.roles.of_mut(role), HashSet::new());
        subjects.users.extend(new.users.iter().filter(|user| seen.insert(*user)).cloned());
        subjects.groups.extend(new.groups.iter().cloned());
        self.erase.retain(|request| request.user.as_ref().is_none_or(|user| !seen.contains(user)));
    }

    pub fn remove(&mut self, gone: &Subjects) {
        self.forget(gone);
        self.removed.extend(gone.users.iter().cloned());
    }

    fn forget(&mut self, Subjects { users, groups }: &Subjects) {
        let users: HashSet<_> = users.iter().collect();
        self.removed.retain(|user| !users.contains(user));
        for role in Role::ALL {
            self.roles.of_mut(role).users.retain(|user| !users.contains(user));
            self.roles.of_mut(role).groups.retain(|group| !groups.contains(group));
        }
    }
}

/// The user names that are known, to catch one that only looks like one of them.
#[derive(Default)]
pub struct Spellings {
    exact: HashSet<String>,
    by_lower_case: HashMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Misspelling {
    #[error("{given:?} has the invisible character U+{:04X}; type the name again", u32::from(*character))]
    Invisible { given: String, character: char },
    #[error("{given:?} differs from {known:?} only by case, and the cluster takes them for two people")]
    Case { given: String, known: String },
}

impl Spellings {
    pub fn of<'a>(users: impl IntoIterator<Item = &'a String>) -> Self {
        let exact: HashSet<_> = users.into_iter().cloned().collect();
        Self { by_lower_case: exact.iter().map(|user| (user.to_lowercase(), user.clone())).collect(), exact }
    }

    /// A name that passes is known from then on.
    pub fn check(&mut self, user: &str) -> Result<(), Misspelling> {
        static INVISIBLE: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\S ]").ok());
        if self.exact.contains(user) {
            return Ok(());
        }
        let hidden = INVISIBLE.as_ref().and_then(|pattern| pattern.find(user).ok()??.as_str().chars().next());
        if let Some(character) = hidden {
            return Err(Misspelling::Invisible { given: user.to_owned(), character });
        }
        let known = self.by_lower_case.entry(user.to_lowercase()).or_insert_with(|| user.to_owned());
        if known == user { Ok(()) } else { Err(Misspelling::Case { given: user.to_owned(), known: known.clone() }) }
    }
}
