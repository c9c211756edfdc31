//! A store's objects, by their own name and by the Site that each is for.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::core::api::Key;

pub struct Objects<K> {
    by_key: BTreeMap<Key, Arc<K>>,
    site_of: fn(&K) -> Option<Key>,
    /// A Site, and the key of an object that is for it.
    by_site: BTreeSet<(Key, Key)>,
}

impl<K> Objects<K> {
    pub fn new(site_of: fn(&K) -> Option<Key>) -> Self {
        Self { by_key: BTreeMap::new(), site_of, by_site: BTreeSet::new() }
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<K>> {
        self.by_key.get(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Arc<K>> {
        self.by_key.values()
    }

    pub fn within(&self, namespace: &str) -> impl Iterator<Item = (&Key, &Arc<K>)> {
        let from_first = self.by_key.range(Key::new(namespace, "")..);
        from_first.take_while(move |(key, _)| *key.namespace == *namespace)
    }

    pub fn serving(&self, site: &Key) -> Vec<Arc<K>> {
        let is_it = |other: &Key| other.namespace == site.namespace && (site.name.is_empty() || other == site);
        let entries = self.by_site.range((site.clone(), Key::new("", ""))..).take_while(|(other, _)| is_it(other));
        entries.filter_map(|(_, key)| self.get(key).cloned()).collect()
    }

    pub fn insert(&mut self, key: Key, object: Arc<K>) -> Option<Arc<K>> {
        let before = self.remove(&key);
        self.by_site.extend((self.site_of)(&object).map(|site| (site, key.clone())));
        self.by_key.insert(key, object);
        before
    }

    pub fn remove(&mut self, key: &Key) -> Option<Arc<K>> {
        let gone = self.by_key.remove(key)?;
        if let Some(site) = (self.site_of)(&gone) {
            self.by_site.remove(&(site, key.clone()));
        }
        Some(gone)
    }

    /// Returns those that it had.
    pub fn replace(&mut self, all: BTreeMap<Key, Arc<K>>) -> BTreeMap<Key, Arc<K>> {
        self.by_site = all.iter().filter_map(|(key, object)| Some(((self.site_of)(object)?, key.clone()))).collect();
        std::mem::replace(&mut self.by_key, all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_found_only_by_the_site_that_it_is_for_now() {
        let mut objects = Objects::<(&str, &str)>::new(|(namespace, name)| Some(Key::new(namespace, name)));
        for (name, site) in [("1", ("a", "x")), ("2", ("a", "x")), ("3", ("ab", "x")), ("2", ("a", "xy"))] {
            objects.insert(Key::new("", name), Arc::new(site));
        }
        let counts = |objects: &Objects<_>| ["x", "xy", ""].map(|name| objects.serving(&Key::new("a", name)).len());
        assert_eq!(counts(&objects), [1, 1, 2]);
        objects.remove(&Key::new("", "1"));
        assert_eq!(counts(&objects), [0, 1, 1]);
        objects.replace([(Key::new("", "2"), Arc::new(("a", "x")))].into());
        assert_eq!(counts(&objects), [1, 0, 1]);
    }
}
