//! What one owner may run at once.

use std::{collections::HashMap, sync::Arc};

use kube::ResourceExt;

use super::cover::has_template;
use crate::{
    api::{Detail, Estimate, GspPolicy, ObjectId, Quantity, Resources, Site},
    domain::quota::{self, Rank, resource_named},
};

/// The name under which Sites are counted, as if they were a resource.
pub const SITES: &str = "Sites";
const NAMED_OTHERS: usize = 8;

/// One of an owner's Sites, and what counts against them for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub rank: Rank,
    /// Nothing for pods whose Site has gone unseen. They count under every policy.
    pub template: Option<String>,
    pub takes: Resources,
}

/// A Site that wants to run.
#[derive(Clone)]
pub struct Applicant {
    pub wants: Holder,
    /// What it has been admitted for already.
    pub holds: Option<Resources>,
    /// An object that may take more than it wants, by an unknown amount.
    pub uncounted: Option<ObjectId>,
    /// Those that cover it.
    pub policies: Vec<Arc<GspPolicy>>,
}

pub fn of_estimate(estimate: Option<&Estimate>, gpu_resource: &str) -> Resources {
    let amounts = estimate.into_iter().flat_map(|estimate| quota::amounts(estimate, gpu_resource));
    amounts
        .filter(|(_, amount)| *amount > Quantity::ZERO)
        .map(|(name, amount)| (format!("requests.{name}"), amount))
        .collect()
}

/// A Site that ran before any policy covered it has only its estimate to show.
pub fn held_by(site: &Site, gpu_resource: &str) -> Option<Resources> {
    let status = site.status.as_ref()?;
    let estimated = || status.timing.start_time.as_ref().map(|_| of_estimate(status.estimate.as_ref(), gpu_resource));
    status.admitted_for.clone().or_else(estimated)
}

impl Holder {
    pub fn new(site: &Site, takes: Resources) -> Self {
        Self { rank: Rank::of(site), template: Some(site.spec.template_ref.name.clone()), takes }
    }

    /// Its pods may take more than it was admitted for, as while they are replaced.
    pub fn at_least(mut self, pods: Resources) -> Self {
        for (name, amount) in pods {
            self.takes.entry(name).and_modify(|takes| *takes = amount.max(*takes)).or_insert(amount);
        }
        self
    }
}

fn amount(takes: &Resources, resource: &str) -> Quantity {
    if resource == SITES { Quantity::ONE } else { takes.get(resource).copied().unwrap_or_default() }
}

fn limits(policy: &GspPolicy) -> impl Iterator<Item = (String, Quantity)> {
    policy.spec.per_owner.iter().flat_map(|limits| {
        let sites = limits.sites.and_then(|sites| Some((SITES.to_owned(), Quantity::of(&sites.into())?)));
        sites.into_iter().chain(limits.hard.iter().filter_map(|(name, hard)| Some((resource_named(name)?, *hard))))
    })
}

/// Whether an enforced policy limits any of these resources.
pub fn is_limited<'a>(mut policies: impl Iterator<Item = &'a GspPolicy>, takes: &Resources) -> bool {
    policies.any(|policy| !policy.spec.dry_run && limits(policy).any(|(resource, _)| takes.contains_key(&resource)))
}

fn counted<'a>(policy: &'a GspPolicy, others: &'a [Holder], resource: &'a str) -> impl Iterator<Item = &'a Holder> {
    others.iter().filter(move |other| {
        other.template.as_ref().is_none_or(|name| has_template(policy, name))
            && amount(&other.takes, resource) > Quantity::ZERO
    })
}

fn free(policy: &GspPolicy, others: &[Holder], resource: &str, hard: Quantity) -> Quantity {
    counted(policy, others, resource).fold(hard, |left, other| left.less(amount(&other.takes, resource)))
}

/// What the enforced policies leave for one more Site.
pub fn left(policies: &[Arc<GspPolicy>], others: &[Holder]) -> HashMap<String, Quantity> {
    let mut left = HashMap::<_, Quantity>::new();
    for policy in policies.iter().filter(|policy| !policy.spec.dry_run) {
        for (resource, hard) in limits(policy) {
            let free = free(policy, others, &resource, hard);
            left.entry(resource).and_modify(|least| *least = free.min(*least)).or_insert(free);
        }
    }
    left
}

impl Applicant {
    fn enforced(&self) -> impl Iterator<Item = &Arc<GspPolicy>> {
        self.policies.iter().filter(|policy| !policy.spec.dry_run)
    }

    fn wants_more(&self, resource: &str) -> bool {
        (self.uncounted.is_some() && resource != SITES)
            || amount(&self.wants.takes, resource)
                > self.holds.as_ref().map(|holds| amount(holds, resource)).unwrap_or_default()
    }

    /// Only growth is judged, so a new or tightened policy leaves what runs alone.
    pub fn grows(&self) -> bool {
        self.enforced().flat_map(|policy| limits(policy)).any(|(resource, _)| self.wants_more(&resource))
    }

    /// Why it must wait. The owner's Sites that have waited longer, and now fit, go first.
    pub fn refusals(&self, holders: &[Holder], waiting: &[Self]) -> Vec<Detail> {
        let mut holders = holders.to_vec();
        let mut older: Vec<_> = waiting.iter().filter(|other| other.wants.rank < self.wants.rank).collect();
        older.sort_by_key(|other| &other.wants.rank);
        for other in older.into_iter().filter(|other| other.wants.rank.site != self.wants.rank.site) {
            if other.refusals(&holders, &[]).is_empty() {
                holders.retain(|holder| holder.rank.site != other.wants.rank.site);
                holders.push(other.wants.clone());
            }
        }
        holders.retain(|holder| holder.rank.site != self.wants.rank.site);
        self.enforced().flat_map(|policy| self.shortages(policy, &holders, |name| self.wants_more(name))).collect()
    }

    /// As if the dry runs had been in force when it came, after the owner's older Sites.
    pub fn dry_run_notes(&self, holders: &[Holder]) -> Vec<Detail> {
        let is_older = |other: &&Holder| other.rank < self.wants.rank && other.rank.site != self.wants.rank.site;
        let older: Vec<_> = holders.iter().filter(is_older).cloned().collect();
        let dry_runs = self.policies.iter().filter(|policy| policy.spec.dry_run);
        dry_runs
            .flat_map(|policy| self.shortages(policy, &older, |_| true))
            .map(|why| Detail::WouldWait(why.into()))
            .collect()
    }

    fn shortages(&self, policy: &GspPolicy, others: &[Holder], is_judged: impl Fn(&str) -> bool) -> Vec<Detail> {
        if let Some(object) = self.uncounted.clone().filter(|_| limits(policy).any(|(resource, _)| resource != SITES)) {
            return vec![Detail::Uncounted { policy: policy.name_any(), object }];
        }
        let shortage = |(resource, hard): (String, Quantity)| {
            let needed = amount(&self.wants.takes, &resource);
            let is_short = is_judged(&resource) && needed > free(policy, others, &resource, hard);
            let mut others: Vec<_> = counted(policy, others, &resource).map(|it| it.rank.site.to_string()).collect();
            others.sort();
            others.truncate(NAMED_OTHERS);
            let policy = policy.name_any();
            is_short.then_some(if needed > hard {
                Detail::NeverAllowed { policy, resource, needed, hard }
            } else {
                Detail::OwnerShort { policy, resource, needed, hard, others }
            })
        };
        limits(policy).filter_map(shortage).collect()
    }
}
