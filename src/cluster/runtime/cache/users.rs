//! Which owners' workloads and pods refer to each name, whether or not there is an object of that name.

use std::collections::BTreeSet;

use crate::cluster::runtime::Topic;

/// The name that is used, whose the user is, and the user.
#[derive(Default)]
pub struct Users(BTreeSet<[Topic; 3]>);

impl Users {
    /// `used` is `Kind/name`.
    pub fn name(namespace: &str, used: &str) -> Topic {
        Topic::new((namespace, used))
    }

    pub fn add(&mut self, user: Topic, owner: Topic, names: &[Topic]) {
        self.0.extend(names.iter().map(|&name| [name, owner, user]));
    }

    pub fn remove(&mut self, user: Topic, owner: Topic, names: &[Topic]) {
        for &name in names {
            self.0.remove(&[name, owner, user]);
        }
    }

    pub fn has_other_than(&self, owner: Topic, name: Topic) -> bool {
        let users = self.0.range([name, Topic::FIRST, Topic::FIRST]..).take_while(|[used, ..]| *used == name);
        users.map(|[_, whose, _]| *whose).any(|whose| whose != owner)
    }
}
