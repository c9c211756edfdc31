//! The constraint of a GspPolicy's `perOwner`: what one owner may run at once.

use std::sync::Arc;

use kube::ResourceExt;

use super::{
    Holder, Name, Project, Rank, Request, Size, Snapshot, Verdict,
    limit::{Limit, Shortage},
    schedule,
};
use crate::core::api::{Detail, GspPolicy, Quantity, Resources};
use crate::core::domain::policy::has_template;
use crate::core::render::resource_named;

/// The name under which Sites are counted, as if they were a resource.
const SITES: &str = "Sites";

struct Allowance<'a> {
    policy: &'a GspPolicy,
    resource: String,
    hard: Quantity,
}

fn allowances(policy: &GspPolicy) -> impl Iterator<Item = Allowance<'_>> {
    let amounts = policy.spec.per_owner.iter().filter(|_| !policy.spec.dry_run).flat_map(|limits| {
        let sites = limits.sites.and_then(|sites| Some((SITES.to_owned(), Quantity::of(&sites.into())?)));
        sites.into_iter().chain(limits.hard.iter().filter_map(|(name, hard)| Some((resource_named(name)?, *hard))))
    });
    amounts.map(move |(resource, hard)| Allowance { policy, resource, hard })
}

pub(super) fn limits(project: &Project) -> impl Iterator<Item = Box<dyn Limit + '_>> {
    project.policies.iter().flat_map(|policy| allowances(policy)).map(|it| Box::new(it) as Box<dyn Limit>)
}

/// Whether an enforced policy limits any of these resources.
pub fn is_limited<'a>(policies: impl Iterator<Item = &'a GspPolicy>, takes: &Resources) -> bool {
    policies.flat_map(allowances).any(|allowance| takes.contains_key(&allowance.resource))
}

impl Allowance<'_> {
    fn covers(&self, holder: &Holder) -> bool {
        holder.template.as_ref().is_none_or(|template| has_template(self.policy, template))
    }
}

impl Limit for Allowance<'_> {
    fn source(&self) -> String {
        format!("GspPolicy/{}", self.policy.name_any())
    }

    fn resource(&self) -> &str {
        &self.resource
    }

    fn is_per_owner(&self) -> bool {
        true
    }

    fn taken_by(&self, holder: &Holder, size: &Size) -> Quantity {
        let peak = size.peak.as_ref().filter(|_| self.covers(holder));
        peak.map(|peak| if self.resource == SITES { Quantity::ONE } else { peak.get(&self.resource) })
            .unwrap_or_default()
    }

    fn capacity(&self, _: &Request) -> Quantity {
        self.hard
    }

    fn refusal(&self, holder: &Holder, request: &Request, needed: Option<Quantity>) -> Option<Detail> {
        let (policy, hard) = (|| self.policy.name_any(), self.hard);
        if let Some(object) = request.uncounted.as_ref().filter(|_| self.resource != SITES && self.covers(holder)) {
            return Some(Detail::Uncounted { policy: policy(), object: object.clone() });
        }
        let needed = needed.filter(|&needed| needed > hard)?;
        Some(Detail::NeverAllowed { policy: policy(), resource: self.resource.clone(), needed, hard })
    }

    fn shortage(&self, _: &Request, Shortage { needed, others, .. }: Shortage) -> Detail {
        Detail::OwnerShort {
            policy: self.policy.name_any(),
            resource: self.resource.clone(),
            needed,
            hard: self.hard,
            others,
        }
    }
}

/// Why each running Site would have waited, had the policies that are dry runs been in force when it came.
pub fn dry_run(project: &Project, rank_of: impl Fn(&Name) -> Option<Rank>) -> Vec<(Name, Vec<Detail>)> {
    let enforced = |policy: &Arc<GspPolicy>| {
        let mut policy = GspPolicy::clone(policy);
        std::mem::take(&mut policy.spec.dry_run).then(|| Arc::new(policy))
    };
    let asking = |holder: &Holder| {
        let request = Request { rank: rank_of(&holder.name)?, wants: holder.granted.clone(), ..Request::default() };
        let Holder { name, owner, template, .. } = holder.clone();
        Some(Holder { name, owner, template, requests: vec![request.into()], ..Holder::default() })
    };
    let policies: Vec<_> = project.policies.iter().filter_map(enforced).collect();
    let holders = project.holders.iter().filter(|_| !policies.is_empty()).filter_map(asking).collect();
    let replay =
        Snapshot { projects: vec![Project { policies, holders, ..Project::default() }], ..Snapshot::default() };
    let notes = schedule(&replay).requests.into_iter().filter_map(|decision| {
        let (Verdict::Wait(reasons) | Verdict::Refuse(reasons)) = decision.verdict else { return None };
        Some((decision.holder.name.clone(), reasons.into_iter().map(|why| Detail::WouldWait(why.into())).collect()))
    });
    notes.collect()
}
