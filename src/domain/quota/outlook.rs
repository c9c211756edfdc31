//! What the ledger would answer a Site, worked out from what the cluster shows. It is for those who have no ledger.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::ResourceQuota;

use super::{Answer, Limits, Rank, limits::Limit};
use crate::{
    api::{Detail, Phase, Quantity, Site},
    domain::policy::allowance::of_estimate,
    render::Demand,
};

/// The project as it is.
pub struct Situation<'a> {
    pub quotas: &'a [Arc<ResourceQuota>],
    /// All of its Sites but the one that asks.
    pub others: &'a [Arc<Site>],
    /// What the pods of that one take now.
    pub own_pods: Demand,
    /// What it has been admitted for.
    pub holds: Demand,
    /// Nothing for one that would join the back of the queue.
    pub rank: Option<Rank>,
    pub gpu_resource: &'a str,
}

pub struct Outlook {
    /// By each limit's name: what the Site needs, and what is free for it.
    pub limits: BTreeMap<String, [Quantity; 2]>,
    /// Why it would wait. Empty if it would start.
    pub waits_for: Vec<Detail>,
}

impl Situation<'_> {
    pub fn outlook(&self, demand: &Demand) -> Outlook {
        let quotas = || self.quotas.iter().map(AsRef::as_ref);
        let (limits, unused) = (
            Limits::of(quotas()),
            Limits::tightest(quotas(), |quota, name| quota.status.as_ref()?.used.as_ref()?.get(name)),
        );
        // A Site that is admitted holds its share before its pods exist.
        let admitted = self.others.iter().filter(|site| site.timing().start_time.is_some());
        let shares: Vec<_> = admitted
            .map(|site| of_estimate(site.status.as_ref().and_then(|it| it.estimate.as_ref()), self.gpu_resource))
            .collect();
        let free = |name: &String, limit: &Limit| {
            let by_pods = unused.get(name).map_or(limit.hard, |left| left.hard.plus(limit.taken_by(&self.own_pods)));
            shares
                .iter()
                .filter_map(|share| share.get(name))
                .fold(limit.hard, |left, &taken| left.less(taken))
                .min(by_pods)
        };
        let grows = |(_, limit): &(&String, &Limit)| limit.taken_by(demand) > limit.taken_by(&self.holds);
        let growth: Vec<_> = limits.iter().filter(grows).map(|(name, _)| name.clone()).collect();
        let awaited = self.awaited();
        let waits_for = match limits.judge(demand, &growth, free, |name| awaited.contains(name)) {
            Answer::NeverFits(details) | Answer::Short(_, details) => details,
            Answer::Behind(resources) => vec![Detail::BehindOlderSites { resources }],
            Answer::Admitted | Answer::AfterOlderSites => Vec::new(),
        };
        let limits = limits.iter().map(|(name, limit)| (name.clone(), [limit.taken_by(demand), free(name, limit)]));
        Outlook { limits: limits.collect(), waits_for }
    }

    /// What older Sites are short of.
    fn awaited(&self) -> Vec<String> {
        let older = self.others.iter().filter(|site| self.rank.as_ref().is_none_or(|rank| Rank::of(site) < *rank));
        let queued =
            older.filter_map(|site| site.status.as_ref()).filter(|status| status.phase == Some(Phase::Queueing));
        let short_of = |detail| if let Detail::QuotaShort { resource, .. } = detail { Some(resource) } else { None };
        queued.flat_map(crate::api::SiteStatus::messages).filter_map(|message| short_of(message.detail)).collect()
    }
}
