//! What stands between a Site's object and its pods, as a RayCluster does under a RayJob.

use std::{collections::HashMap, sync::Arc};

use crate::cluster::runtime::Topic;
use crate::core::api::ObjectId;

/// More steps than any real chain has. Owners can go round in a circle.
const DEEPEST: usize = 16;

/// An object that another object owns.
#[derive(Debug, PartialEq)]
pub struct Dependent {
    pub namespace: Box<str>,
    pub id: ObjectId,
    pub uid: Box<str>,
}

struct Link {
    owner: Topic,
    /// Nothing for a pod, or once the object has gone. The link then lasts while anything is below it, since pods take
    /// longer to go than their owners.
    dependent: Option<Arc<Dependent>>,
}

#[derive(Default)]
pub struct Lineage {
    links: HashMap<Topic, Link>,
    below: HashMap<Topic, Vec<Topic>>,
}

impl Lineage {
    /// Returns whether that is news.
    pub fn link(&mut self, object: Topic, owner: Topic, dependent: Option<Dependent>) -> bool {
        let known = self.links.get(&object);
        if object == owner || known.is_some_and(|it| it.owner == owner && it.dependent.as_deref() == dependent.as_ref())
        {
            return false;
        }
        self.unlink(object);
        self.below.entry(owner).or_default().push(object);
        self.links.insert(object, Link { owner, dependent: dependent.map(Arc::new) });
        true
    }

    pub fn unlink(&mut self, object: Topic) -> Option<Topic> {
        let owner = self.links.remove(&object)?.owner;
        let siblings = self.below.get_mut(&owner)?;
        siblings.retain(|&sibling| sibling != object);
        if siblings.is_empty() {
            self.below.remove(&owner);
        }
        Some(owner)
    }

    pub fn mark_gone(&mut self, object: Topic) {
        self.links.entry(object).and_modify(|link| link.dependent = None);
    }

    /// Drops the links at and above the object that no longer lead to anything.
    pub fn prune(&mut self, mut object: Topic, has_pods: impl Fn(Topic) -> bool) {
        while self.links.get(&object).is_some_and(|link| link.dependent.is_none())
            && !self.below.contains_key(&object)
            && !has_pods(object)
            && let Some(owner) = self.unlink(object)
        {
            object = owner;
        }
    }

    pub fn is_owner(&self, object: Topic) -> bool {
        self.below.contains_key(&object)
    }

    pub fn owners(&self) -> Vec<Topic> {
        self.below.keys().copied().collect()
    }

    pub fn dependents(&self) -> impl Iterator<Item = (Topic, &Dependent)> {
        self.links.iter().filter_map(|(&object, link)| Some((object, link.dependent.as_deref()?)))
    }

    pub fn dependent(&self, object: Topic) -> Option<Arc<Dependent>> {
        self.links.get(&object)?.dependent.clone()
    }

    pub fn directly_below(&self, object: Topic) -> &[Topic] {
        self.below.get(&object).map_or(&[], Vec::as_slice)
    }

    /// The object, and all that owns it.
    pub fn upwards(&self, object: Topic) -> Vec<Topic> {
        std::iter::successors(Some(object), |object| Some(self.links.get(object)?.owner)).take(DEEPEST).collect()
    }

    /// The object, and all that it owns. Each has one owner, so a circle can only lead back to the top.
    pub fn downwards(&self, top: Topic) -> Vec<Topic> {
        let (mut all, mut next) = (vec![top], 0);
        while let Some(&object) = all.get(next) {
            all.extend(self.directly_below(object).iter().filter(|&&below| below != top));
            next += 1;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_lasts_until_its_pods_have_gone_and_a_circle_ends() {
        let [job, cluster] = ["job", "cluster"].map(Topic::new);
        let dependent =
            || Some(Dependent { namespace: "a".into(), id: ObjectId::new("v1", "K", "a"), uid: "1".into() });
        let mut lineage = Lineage::default();
        assert!(lineage.link(cluster, job, dependent()) && !lineage.link(cluster, job, dependent()));
        lineage.mark_gone(cluster);
        lineage.prune(cluster, |_| true);
        assert_eq!(lineage.downwards(job), [job, cluster]);
        lineage.prune(cluster, |_| false);
        assert!(lineage.links.is_empty() && lineage.below.is_empty());

        lineage.link(cluster, job, dependent());
        lineage.link(job, cluster, dependent());
        assert_eq!((lineage.downwards(job).len(), lineage.upwards(job).len()), (2, DEEPEST));
    }
}
