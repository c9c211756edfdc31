//! Whose turn it is. Namespaces take turns, so that no project's burst or slow reconciles starve another.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use crate::core::api::Key;

/// How many of one namespace's keys may be running or awaited. Kubernetes' own controllers serve first come first, so
/// a burst that ran far ahead of them would starve other projects there.
const WINDOW: usize = 20;

#[derive(Default)]
pub struct FairQueue {
    /// The namespaces that have keys in line.
    turns: VecDeque<Arc<str>>,
    by_namespace: HashMap<Arc<str>, NamespaceQueue>,
    /// In a line, or to be put in one when its running reconcile ends.
    wanted: HashSet<Key>,
    running: HashSet<Key>,
    /// Between two reconciles of one piece of work. These keep their place in the window, and go first when woken.
    awaited: HashSet<Key>,
}

#[derive(Default)]
struct NamespaceQueue {
    keys: VecDeque<Key>,
    running: usize,
    awaited: usize,
}

impl FairQueue {
    pub fn len(&self) -> usize {
        self.wanted.len()
    }

    pub fn has(&self, key: &Key) -> bool {
        self.wanted.contains(key) || self.running.contains(key)
    }

    pub fn add(&mut self, key: Key) {
        if self.wanted.insert(key.clone()) && !self.running.contains(&key) {
            self.line_up(key);
        }
    }

    fn line_up(&mut self, key: Key) {
        let line = self.by_namespace.entry(key.namespace.clone()).or_default();
        if line.keys.is_empty() {
            self.turns.push_back(key.namespace.clone());
        }
        if self.awaited.contains(&key) { line.keys.push_front(key) } else { line.keys.push_back(key) }
    }

    /// All namespaces share `workers`. As many again are kept for namespaces that have no reconcile running.
    pub fn take(&mut self, workers: usize) -> Option<Key> {
        let may_go = |line: &NamespaceQueue| {
            self.running.len() < if line.running == 0 { 2 * workers } else { workers }
                && (line.running + line.awaited < WINDOW
                    || line.keys.front().is_some_and(|key| self.awaited.contains(key)))
        };
        let turn = self.turns.iter().position(|namespace| self.by_namespace.get(namespace).is_some_and(may_go))?;
        let namespace = self.turns.remove(turn)?;
        let line = self.by_namespace.get_mut(&namespace)?;
        let key = line.keys.pop_front()?;
        line.running += 1;
        line.awaited -= usize::from(self.awaited.remove(&key));
        if !line.keys.is_empty() {
            self.turns.push_back(namespace);
        }
        self.wanted.remove(&key);
        self.running.insert(key.clone());
        Some(key)
    }

    pub fn finish(&mut self, key: &Key, is_awaited: bool) {
        let Some(line) = self.by_namespace.get_mut(&key.namespace).filter(|_| self.running.remove(key)) else { return };
        line.running -= 1;
        line.awaited += usize::from(is_awaited && self.awaited.insert(key.clone()));
        if self.wanted.contains(key) {
            self.line_up(key.clone());
        } else if line.keys.is_empty() && line.running + line.awaited == 0 {
            self.by_namespace.remove(&key.namespace);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(keys: impl IntoIterator<Item = (&'static str, usize)>) -> FairQueue {
        let mut queue = FairQueue::default();
        keys.into_iter().for_each(|(namespace, number)| queue.add(Key::new(namespace, &number.to_string())));
        queue
    }

    fn taken(queue: &mut FairQueue, workers: usize) -> Vec<String> {
        std::iter::from_fn(|| queue.take(workers)).map(|key| key.to_string()).collect()
    }

    #[test]
    fn namespaces_take_turns() {
        let mut queue = with([("busy", 1), ("busy", 2), ("busy", 1), ("busy", 3), ("calm", 1)]);
        assert_eq!(taken(&mut queue, 9), ["busy/1", "calm/1", "busy/2", "busy/3"]);
    }

    #[test]
    fn a_namespace_that_holds_every_worker_does_not_block_another() {
        let mut queue = with((0..9).map(|number| ("slow", number)));
        assert_eq!(taken(&mut queue, 2), ["slow/0", "slow/1"]);
        for (namespace, name) in [("a", "1"), ("a", "2"), ("b", "1"), ("c", "1")] {
            queue.add(Key::new(namespace, name));
        }
        assert_eq!(taken(&mut queue, 2), ["a/1", "b/1"]);
    }

    #[test]
    fn a_key_woken_during_its_reconcile_runs_again_after_it() {
        let (mut queue, key) = (with([("team", 1)]), Key::new("team", "1"));
        assert_eq!(taken(&mut queue, 9), ["team/1"]);
        queue.add(key.clone());
        assert!(taken(&mut queue, 9).is_empty());
        queue.finish(&key, false);
        assert_eq!(taken(&mut queue, 9), ["team/1"]);
        queue.finish(&key, false);
        assert!(queue.by_namespace.is_empty());
    }

    #[test]
    fn awaited_keys_fill_the_window_and_go_first() {
        let mut queue = with((0..100).map(|number| ("burst", number)));
        while let Some(key) = queue.take(1) {
            queue.finish(&key, true);
        }
        assert_eq!(queue.len(), 100 - WINDOW);
        let woken = Key::new("burst", "7");
        queue.add(woken.clone());
        assert_eq!(taken(&mut queue, 9), ["burst/7"]);
        queue.finish(&woken, false);
        assert_eq!(taken(&mut queue, 9), [format!("burst/{WINDOW}")]);
    }
}
