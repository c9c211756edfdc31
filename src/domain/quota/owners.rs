//! Whose pods are whose: the chain of owners from each pod of a project up to its Site.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::Name;
use crate::{api::ObjectId, render::Demand};

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Site(Name),
    Object(ObjectId),
}

/// A pod, or an object that may stand between a pod and its Site.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub owner: Option<Owner>,
    /// What it takes, if it is a pod that has not ended.
    pub demand: Option<Arc<Demand>>,
}

/// What some pods take together, and their Site, if they have one.
#[derive(Debug, PartialEq)]
pub struct Charge {
    pub site: Option<Name>,
    pub demand: Demand,
}

#[derive(Default)]
pub struct Owners {
    nodes: HashMap<ObjectId, Node>,
    /// An owner need not be known yet: the watches run side by side.
    dependents: HashMap<ObjectId, HashSet<ObjectId>>,
    /// Most pods take the same as many others, so each amount is stored once.
    shared: HashSet<Arc<Demand>>,
}

impl Owners {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.nodes.keys()
    }

    /// The owners that are not known themselves, as those of a kind that is not watched.
    pub fn unknown(&self) -> Vec<ObjectId> {
        self.dependents.keys().filter(|owner| !self.nodes.contains_key(owner)).cloned().collect()
    }

    /// Returns the charge for the pods at and below the object, before and after, if that has changed.
    pub fn set(&mut self, id: &ObjectId, node: Option<Node>) -> Option<(Charge, Charge)> {
        if self.nodes.get(id) == node.as_ref() {
            return None;
        }
        let before = self.charge(id);
        self.remove(id);
        if let Some(Node { owner, demand }) = node {
            if let Some(Owner::Object(owner)) = &owner {
                self.dependents.entry(owner.clone()).or_default().insert(id.clone());
            }
            let demand = demand.map(|demand| self.shared.get(&demand).cloned().unwrap_or(demand));
            self.shared.extend(demand.clone());
            self.nodes.insert(id.clone(), Node { owner, demand });
        }
        Some((before, self.charge(id))).filter(|(before, after)| before != after)
    }

    fn remove(&mut self, id: &ObjectId) {
        let Some(Node { owner, demand }) = self.nodes.remove(id) else { return };
        if let Some(Owner::Object(owner)) = owner
            && let Some(siblings) = self.dependents.get_mut(&owner)
            && siblings.remove(id)
            && siblings.is_empty()
        {
            self.dependents.remove(&owner);
        }
        // This one and the set's own.
        if let Some(last) = demand.filter(|demand| Arc::strong_count(demand) == 2) {
            self.shared.remove(&last);
        }
    }

    fn charge(&self, top: &ObjectId) -> Charge {
        let (mut demand, mut unvisited) = (Demand::default(), vec![top]);
        while let Some(id) = unvisited.pop() {
            self.nodes.get(id).iter().filter_map(|node| node.demand.as_ref()).for_each(|pod| demand.add(pod));
            // Each object has one owner, so a circle can only lead back to the top.
            unvisited.extend(self.dependents.get(id).into_iter().flatten().filter(|&dependent| dependent != top));
        }
        Charge { site: self.site_of(top).filter(|_| !demand.is_empty()), demand }
    }

    fn site_of<'a>(&'a self, mut id: &'a ObjectId) -> Option<Name> {
        // Any more steps than there are objects go round in a circle.
        for _ in 0..self.nodes.len() {
            match self.nodes.get(id)?.owner.as_ref()? {
                Owner::Site(site) => return Some(site.clone()),
                Owner::Object(owner) => id = owner,
            }
        }
        None
    }
}
