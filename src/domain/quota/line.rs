//! The Sites that wait for quota, and the older ones that are about to ask for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use k8s_openapi::jiff::Timestamp;

use super::Name;
use crate::{
    api::{Site, Timing},
    render::Demand,
};

/// A Site's place in the line. The least goes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// When it was last started, or else made.
    pub since: Option<Timestamp>,
    pub created: Option<Timestamp>,
    pub site: Name,
}

impl Rank {
    pub fn of(site: &Site) -> Self {
        Self::with(site, site.timing())
    }

    pub fn with(site: &Site, timing: &Timing) -> Self {
        let created = site.metadata.creation_timestamp.as_ref().map(|time| time.0);
        let since = timing.clocks.woken_at.as_ref().map(|time| time.0).max(created);
        Self { since, created, site: site.metadata.name.as_deref().unwrap_or_default().into() }
    }
}

/// The limited resources that a Site wants more of.
pub type Resources = Vec<String>;

/// Sites that want more of the same resources cannot pass each other, so only the first of each such group is ever
/// looked at. That keeps a turn of the line from growing with its length.
#[derive(Default)]
pub struct Line {
    groups: HashMap<Resources, BTreeMap<Rank, Demand>>,
    places: HashMap<Name, (Resources, Rank)>,
}

impl Line {
    pub fn contains(&self, site: &str) -> bool {
        self.places.contains_key(site)
    }

    pub fn sites(&self) -> Vec<Name> {
        self.places.keys().cloned().collect()
    }

    /// Returns the Site that was first in the group, if this one has gone before it.
    pub fn insert(&mut self, rank: Rank, resources: Resources, demand: Demand) -> Option<Name> {
        self.places.insert(rank.site.clone(), (resources.clone(), rank.clone()));
        let group = self.groups.entry(resources).or_default();
        let passed = group.keys().next().filter(|&first| *first > rank).map(|first| first.site.clone());
        group.insert(rank, demand);
        passed
    }

    pub fn remove(&mut self, site: &str) -> Option<(Rank, Demand)> {
        let (resources, rank) = self.places.remove(site)?;
        let group = self.groups.get_mut(&resources)?;
        let removed = group.remove_entry(&rank);
        if group.is_empty() {
            self.groups.remove(&resources);
        }
        removed
    }

    /// The first of each group, oldest first.
    pub fn heads(&self) -> BTreeMap<Rank, Demand> {
        let heads = self.groups.values().filter_map(BTreeMap::first_key_value);
        heads.map(|(rank, demand)| (rank.clone(), demand.clone())).collect()
    }
}

/// Sites that have been woken and may be about to ask. Reconciles run side by side, so a younger one may ask first.
#[derive(Default)]
pub struct Expected {
    ranks: BTreeSet<Rank>,
    /// With whether it was woken after its last reconcile began.
    sites: HashMap<Name, (Rank, bool)>,
}

impl Expected {
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    pub fn any_before(&self, rank: &Rank) -> bool {
        self.ranks.iter().find(|other| other.site != rank.site).is_some_and(|first| first < rank)
    }

    pub fn insert(&mut self, rank: Rank) {
        self.remove(&rank.site);
        self.ranks.insert(rank.clone());
        self.sites.insert(rank.site.clone(), (rank, true));
    }

    pub fn begin(&mut self, site: &str) {
        self.sites.get_mut(site).into_iter().for_each(|(_, is_due)| *is_due = false);
    }

    /// Its reconcile has ended without asking. It stays expected if another is due.
    pub fn end(&mut self, site: &str) {
        if self.sites.get(site).is_some_and(|(_, is_due)| !is_due) {
            self.remove(site);
        }
    }

    pub fn remove(&mut self, site: &str) {
        if let Some((rank, _)) = self.sites.remove(site) {
            self.ranks.remove(&rank);
        }
    }
}
