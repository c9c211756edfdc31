//! One project's quota: who holds what, who waits, and whom each change wakes.

use std::collections::{BTreeSet, HashMap};

use super::{
    Name,
    limits::{Limit, Limits},
    line::{Expected, Line, Rank, Resources},
    owners::{Node, Owners},
    usage::Usage,
};
use crate::{
    api::{Detail, ObjectId},
    render::Demand,
};

#[derive(Clone, Debug)]
pub struct Request {
    pub rank: Rank,
    pub demand: Demand,
    pub running: Running,
    /// It is for a version that the Site can do without. It takes no place in the line, and holds nobody up.
    pub is_optional: bool,
}

/// How what a Site runs compares with what it asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Running {
    /// Nothing of it runs, or something else does.
    Otherwise,
    /// It was admitted with the same estimate. After a restart, that is what it holds.
    AtThisSize,
    /// Nothing is to be written, so it holds this, even if a new default has made the sum larger.
    AsAsked,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The demand is reserved, until it is committed or released.
    Admitted,
    /// Older Sites are about to ask, and there is no answer until they have.
    AfterOlderSites,
    NeverFits(Vec<Detail>),
    Behind(Resources),
    Short(Resources, Vec<Detail>),
}

/// What the end of a Site's reconcile means for its quota.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// It is sure to be woken, and will then ask.
    pub keeps_place: bool,
    /// It starts again in a moment, so Sites younger than this go on waiting for it.
    pub asks_again: Option<Rank>,
    /// Nothing of it is meant to run.
    pub gives_back: bool,
}

#[derive(Default)]
pub struct Ledger {
    limits: Limits,
    owners: Owners,
    usage: Usage,
    line: Line,
    expected: Expected,
    /// What each Site at the head of the line was last told.
    told: HashMap<Name, Answer>,
    /// What the heads of the line are short of, oldest first.
    shortages: Vec<(Rank, Resources)>,
    /// Those that were told to wait for older Sites to ask.
    deferred: BTreeSet<Rank>,
    /// Those that were refused, and stand in no line.
    bystanders: HashMap<Name, (Request, Answer)>,
    /// The total when all the bystanders were last judged.
    total_seen: Option<Demand>,
    woken: Vec<Name>,
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        self.limits.is_empty() && self.owners.is_empty() && self.usage.is_empty() && self.expected.is_empty()
    }

    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The Sites whose answer has changed since the last call.
    pub fn take_woken(&mut self) -> Vec<Name> {
        std::mem::take(&mut self.woken)
    }

    pub fn set_limits(&mut self, limits: Limits) {
        if limits == self.limits {
            return;
        }
        self.limits = limits;
        self.usage.recount();
        for site in self.line.sites() {
            self.regroup(&site);
            self.woken.push(site);
        }
        for (site, (request, _)) in self.bystanders.drain() {
            // One that could never fit may do so now, and is then not to be passed.
            if !request.is_optional {
                self.expected.insert(request.rank);
            }
            self.woken.push(site);
        }
        self.settle();
    }

    pub fn set_node(&mut self, id: &ObjectId, node: Option<Node>) {
        if let Some((before, after)) = self.owners.set(id, node) {
            self.usage.recharge(before, after);
            self.settle();
        }
    }

    pub fn unknown_owners(&self) -> Vec<ObjectId> {
        self.owners.unknown()
    }

    pub fn retain_nodes(&mut self, exists: impl Fn(&ObjectId) -> bool) {
        for gone in self.owners.ids().filter(|id| !exists(id)).cloned().collect::<Vec<_>>() {
            self.set_node(&gone, None);
        }
    }

    /// Forgets all that reconciles have told it, which another leader may have changed since.
    pub fn reset(&mut self) {
        self.usage.forget_all_but_pods();
        let Self { limits, owners, usage, .. } = std::mem::take(self);
        *self = Self { limits, owners, usage, ..Self::default() };
    }

    /// A reconcile of the Site is due. If it may ask for quota, younger Sites wait until it has.
    pub fn expect(&mut self, rank: Rank, has_objects: bool) {
        if self.limits.is_empty() || self.line.contains(&rank.site) {
            return;
        }
        let account = self.usage.account(&rank.site);
        match account.holds {
            // After a restart it has yet to say what it holds, and everyone waits for that.
            None if has_objects => self.expected.insert(Rank { since: None, created: None, ..rank }),
            holds if holds.as_ref().is_none_or(Demand::is_empty) && account.granted.is_empty() => {
                self.expected.insert(rank);
            }
            _ => {}
        }
    }

    pub fn begin(&mut self, site: &Name) {
        self.expected.begin(site);
        self.bystanders.remove(site);
    }

    pub fn ask(&mut self, request: &Request) -> Answer {
        let Request { rank, demand, .. } = request;
        let site = &rank.site;
        // Then a wake is news of a newer version that it has just asked about.
        let has_asked_before = self.deferred.contains(rank) || self.bystanders.contains_key(site);
        self.usage.change(site, |account| match request.running {
            Running::Otherwise => {}
            Running::AtThisSize => _ = account.holds.get_or_insert_with(|| demand.clone()),
            Running::AsAsked => account.holds = Some(demand.clone()),
        });
        if !request.is_optional {
            self.expected.remove(site);
            self.leave_line(site);
            if !self.is_granted(site, demand) {
                self.usage.change(site, |account| account.granted = Demand::default());
                self.join_line(rank.clone(), demand.clone());
            }
            self.settle();
        }
        let answer = if self.is_granted(site, demand) { Answer::Admitted } else { self.judge(rank, demand) };
        match &answer {
            Answer::Admitted => self.usage.change(site, |account| account.reserved = demand.clone()),
            Answer::AfterOlderSites => drop(self.deferred.insert(rank.clone())),
            _ if request.is_optional || !self.line.contains(site) => {
                self.bystanders.insert(site.clone(), (request.clone(), answer.clone()));
            }
            _ => {}
        }
        self.settle();
        if !request.is_optional && !has_asked_before {
            // It has its answer in hand.
            self.woken.retain(|woken| woken != site);
        }
        answer
    }

    /// The Site's workloads have been written for what it reserved.
    pub fn commit(&mut self, site: &Name) {
        self.expected.remove(site);
        self.leave_line(site);
        self.usage.change(site, |account| {
            (account.holds, account.granted) = (Some(std::mem::take(&mut account.reserved)), Demand::default());
        });
        self.settle();
    }

    /// Nothing has come of the Site's reservation.
    pub fn release(&mut self, site: &Name) {
        self.usage.change(site, |account| account.reserved = Demand::default());
        self.settle();
    }

    pub fn end(&mut self, site: &Name, ending: Ending) {
        match ending.asks_again {
            Some(rank) if self.has_limits() && !self.line.contains(site) => self.expected.insert(rank),
            _ => self.expected.end(site),
        }
        if !ending.keeps_place {
            self.leave_line(site);
            self.usage.change(site, |account| account.granted = Demand::default());
        }
        if ending.gives_back {
            self.usage.change(site, |account| account.holds = Some(Demand::default()));
            self.regroup(site);
        }
        self.settle();
    }

    /// The Site has gone. Its pods count until they have gone too.
    pub fn close(&mut self, site: &Name) {
        self.usage.change(site, |account| account.holds = None);
        self.begin(site);
        self.end(site, Ending::default());
    }

    fn is_granted(&self, site: &str, demand: &Demand) -> bool {
        let account = self.usage.account(site);
        self.limits
            .iter()
            .all(|(_, limit)| limit.taken_by(demand) <= account.held(limit).max(limit.taken_by(&account.granted)))
    }

    fn growth(&self, site: &str, demand: &Demand) -> Resources {
        let account = self.usage.account(site);
        self.limits
            .iter()
            .filter(|(_, limit)| limit.taken_by(demand) > account.held(limit))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn join_line(&mut self, rank: Rank, demand: Demand) {
        if matches!(self.judge(&rank, &demand), Answer::NeverFits(_)) {
            return;
        }
        let resources = self.growth(&rank.site, &demand);
        let passed = self.line.insert(rank, resources, demand);
        self.woken.extend(passed.filter(|passed| self.told.remove(passed).is_some()));
    }

    fn leave_line(&mut self, site: &str) -> Option<(Rank, Demand)> {
        self.told.remove(site);
        self.line.remove(site)
    }

    /// For when the resources that a waiting Site wants more of may have changed.
    fn regroup(&mut self, site: &Name) {
        let Some((rank, demand)) = self.line.remove(site) else { return };
        self.join_line(rank, demand);
        if !self.line.contains(site) {
            self.told.remove(site);
            self.woken.push(site.clone());
        }
    }

    fn judge(&self, rank: &Rank, demand: &Demand) -> Answer {
        let (growth, used) = (self.growth(&rank.site, demand), self.usage.of_others(&rank.site));
        let is_awaited = |name: &String| self.shortages.iter().any(|(head, short)| head < rank && short.contains(name));
        let free = |_: &String, limit: &Limit| limit.hard.less(limit.taken_by(&used));
        match self.limits.judge(demand, &growth, free, is_awaited) {
            Answer::Short(..) | Answer::Admitted if !growth.is_empty() && self.expected.any_before(rank) => {
                Answer::AfterOlderSites
            }
            answer => answer,
        }
    }

    /// Grants what can be granted, and wakes every Site whose answer has changed.
    fn settle(&mut self) {
        let shortages_before = std::mem::take(&mut self.shortages);
        while self.grant_next() {}
        while self.deferred.first().is_some_and(|first| !self.expected.any_before(first)) {
            self.woken.extend(self.deferred.pop_first().map(|rank| rank.site));
        }
        if self.bystanders.is_empty() {
            self.total_seen = None;
        } else if self.shortages != shortages_before || self.total_seen.as_ref() != Some(self.usage.total()) {
            self.wake_bystanders();
        }
    }

    /// Returns whether a Site was granted its demand. If none was, each head of the line is told why.
    fn grant_next(&mut self) -> bool {
        self.shortages.clear();
        let mut answers = Vec::new();
        for (rank, demand) in self.line.heads() {
            let answer = self.judge(&rank, &demand);
            match &answer {
                Answer::Admitted => {
                    self.leave_line(&rank.site);
                    self.usage.change(&rank.site, |account| account.granted = demand);
                    self.woken.push(rank.site);
                    return true;
                }
                Answer::AfterOlderSites => continue,
                Answer::Short(resources, _) => self.shortages.push((rank.clone(), resources.clone())),
                Answer::Behind(_) | Answer::NeverFits(_) => {}
            }
            answers.push((rank.site, answer));
        }
        for (site, answer) in answers {
            if self.told.insert(site.clone(), answer.clone()) != Some(answer) {
                self.woken.push(site);
            }
        }
        false
    }

    fn wake_bystanders(&mut self) {
        self.total_seen = Some(self.usage.total().clone());
        for (site, (request, told)) in std::mem::take(&mut self.bystanders) {
            match self.judge(&request.rank, &request.demand) {
                Answer::AfterOlderSites => self.total_seen = None,
                answer if answer == told => {}
                _ => {
                    self.woken.push(site);
                    continue;
                }
            }
            self.bystanders.insert(site, (request, told));
        }
    }
}
