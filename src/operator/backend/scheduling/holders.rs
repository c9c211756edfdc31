//! Finds whose each pod and workload of a project is.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use k8s_openapi::jiff::Timestamp;

use super::account::Account;
use crate::cluster::runtime::{Live, PodUsage, Topic};
use crate::core::api::names;
use crate::core::render::Demand;
use crate::scheduler::{Holder, Name, PlacedPod, Size};

/// The pods of no Site.
const STRANGERS: usize = 0;

struct Holders {
    all: Vec<Holder>,
    /// By the topic of the owner's hash, and the Site's name.
    by_labels: HashMap<(Topic, Name), usize>,
    owners: HashMap<Topic, Option<Name>>,
}

impl Holders {
    /// What a deleted Site has left counts against its owner, who matters only while they have another Site.
    fn labelled(&mut self, labels: (Topic, Name)) -> usize {
        *self.by_labels.entry(labels).or_insert_with_key(|(hash, name)| {
            let owner = self.owners.get(hash).cloned().unwrap_or(Some(Name::default()));
            self.all.push(Holder { name: format!("{name} (deleted)").into(), owner, ..Holder::default() });
            self.all.len() - 1
        })
    }
}

fn add(Size { pods, peak, .. }: &mut Size, demand: Arc<Demand>, counts_for_owner: bool) {
    match pods {
        Some(sum) => Arc::make_mut(sum).add(&demand),
        None => *pods = Some(demand),
    }
    if counts_for_owner {
        peak.clone_from(pods);
    }
}

/// A pod is its Site's by its labels, or else by its chain of owners.
pub fn holders(
    accounts: &BTreeMap<Name, Account>,
    workloads: &[Arc<Live>],
    pods: Vec<PodUsage>,
    now: Timestamp,
) -> Vec<Holder> {
    let mut holders = Holders { all: vec![Holder::default()], by_labels: HashMap::new(), owners: HashMap::new() };
    let mut by_workload = HashMap::new();
    for (name, account) in accounts {
        let (holder, at) = (account.holder(name.clone()), holders.all.len());
        by_workload.extend(account.workloads.iter().map(|&workload| (workload, at)));
        holders.by_labels.insert((account.owner_hash, name.clone()), at);
        holders.owners.insert(account.owner_hash, holder.owner.clone());
        holders.all.push(holder);
    }
    let ended = Arc::new(Demand::of_ended_pod());
    for PodUsage { workload, site, demand, node, gone_by, uncounted_from } in pods {
        let at =
            site.map_or_else(|| by_workload.get(&workload).copied().unwrap_or(STRANGERS), |it| holders.labelled(it));
        let demand = if uncounted_from.is_some_and(|at| at <= now) { ended.clone() } else { demand };
        let (holder, counts_for_owner) = (&mut holders.all[at], at != STRANGERS && demand != ended);
        holder.gone_by = holder.gone_by.max(gone_by);
        let is_ours = counts_for_owner && !accounts.get(&holder.name).is_some_and(|account| account.cover.is_kueues);
        let node = node.filter(|_| is_ours && demand.devices().next().is_some());
        holder.pods.extend(node.map(|node| PlacedPod {
            node,
            demand: demand.clone(),
            is_terminating: gone_by.is_some(),
        }));
        add(
            if uncounted_from.is_some() { &mut holder.terminating } else { &mut holder.running },
            demand,
            counts_for_owner,
        );
    }
    // A workload counts before its pods exist, and until the garbage collector has taken it.
    let mut written = HashMap::<_, Size>::new();
    for (live, (site, takes)) in workloads.iter().filter_map(|it| Some((it, it.site.as_deref().zip(it.takes.clone())?)))
    {
        let own = accounts.get(site).filter(|account| account.owner.as_deref() == live.owner.as_deref());
        let hash =
            own.map_or_else(|| Topic::new(names::owner_hash(live.owner.as_deref())), |account| account.owner_hash);
        add(written.entry(holders.labelled((hash, site.into()))).or_default(), takes, true);
    }
    for (at, written) in written {
        holders.all[at].running = holders.all[at].running.max(&written);
    }
    holders.all
}
