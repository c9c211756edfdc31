//! A roster is the class list: its owners are checked against the project's people, and become members.

use std::collections::HashMap;

use super::sheet::Sheet;
use crate::client::{Members, NewMembers};
use crate::core::api::Role;
use crate::service::{self, Member};

pub struct Enrolment {
    /// The owners who have no role that lets them use a Site.
    newcomers: Vec<String>,
    is_managed: bool,
    has_groups: bool,
}

impl Enrolment {
    /// Takes the rows of misspelt owners and of removed people out of the sheet, and says so there.
    pub async fn check(member: &Member, sheet: &mut Sheet) -> anyhow::Result<Self> {
        let listed = if sheet.rows.iter().any(|row| row.owner.is_some()) { Some(member.members().await) } else { None };
        let is_forbidden = |listed: &service::Result<_>| listed.as_ref().is_err_and(|error| error.code() == Some(403));
        if listed.as_ref().is_some_and(is_forbidden) {
            sheet.notes.push("you may not list the project's people, so no owner is checked against them".into());
        }
        let members = listed.filter(|listed| !is_forbidden(listed)).transpose()?;
        let (is_known, members) = (members.is_some(), members.unwrap_or(Members { items: Vec::new(), managed: false }));
        let users = members.items.iter().filter(|it| !it.is_group);
        let (roles, mut spellings): (HashMap<_, _>, _) =
            (users.map(|it| (&it.name, it.role)).collect(), members.spellings());
        let (Sheet { rows, faults, notes }, mut newcomers) = (sheet, indexmap::IndexSet::new());
        rows.retain(|row| {
            let Some(owner) = &row.owner else { return true };
            match (spellings.check(owner), roles.get(owner)) {
                (Err(why), _) => faults.push((row.number, format!("the owner {why}"))),
                (_, Some(None)) => {
                    notes.push(format!(
                        "row {} is passed over, since {owner} was removed; undo that with: gsp member add {owner}",
                        row.number
                    ));
                }
                (_, role) => {
                    let may_use = role.is_some_and(|role| *role != Some(Role::Viewer));
                    newcomers.extend((is_known && !may_use).then(|| owner.clone()));
                    return true;
                }
            }
            false
        });
        let has_groups = members.items.iter().any(|it| it.is_group);
        Ok(Self { newcomers: newcomers.into_iter().collect(), is_managed: members.managed, has_groups })
    }

    pub async fn carry_out(self, member: &Member, dry_run: bool) -> anyhow::Result<()> {
        let count = self.newcomers.len();
        match self.newcomers.first() {
            Some(_) if self.is_managed && dry_run => eprintln!("New members that would be added: {count}"),
            Some(_) if self.is_managed => {
                member.add_members(NewMembers { users: self.newcomers, ..NewMembers::default() }).await?;
                eprintln!("New members added: {count}");
            }
            Some(first) if !self.has_groups => eprintln!(
                "warning: no RoleBinding here makes {first:?} a member (owners like that: {count}). Only in a GspProject does a roster give access."
            ),
            _ => {}
        }
        Ok(())
    }
}
