//! A cluster in plain numbers, which plays the operator and Kubernetes' scheduler around `schedule`.

use std::collections::BTreeMap;

use k8s_openapi::{api::core::v1::Node, apimachinery::pkg::apis::meta::v1::Time};

use super::*;
use crate::core::api::{GspPool, GspProject, QueuePlace, ReservedPeriod, Terms};
use crate::core::render::{Footprint, Placement, PodGroup};

pub const MINUTE: i64 = 60;
pub const GRACE: i64 = 30;
const GPU: &str = "requests.a.com/gpu";

/// A name is its project's letter, its owner's letter, and anything.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub name: String,
    /// The pods, and the GPUs of each.
    pub size: [i64; 2],
    pub run: RunPlan,
    pub left: i64,
    pub since: i64,
    pub claims_since: Option<Timestamp>,
    pub terms: Option<Terms>,
    /// The node of each pod.
    pub pods: Vec<usize>,
    pub wanted_end: Option<Timestamp>,
    pub starts: Vec<i64>,
}

pub fn work(name: &str, gpus: i64) -> Work {
    Work {
        name: name.into(),
        size: [1, gpus],
        left: i64::MAX / 2,
        run: RunPlan { grace: GRACE, ..RunPlan::default() },
        ..Work::default()
    }
}

impl Work {
    pub fn limited(self, minutes: i64) -> Self {
        Self { left: minutes * MINUTE, run: RunPlan { limit: Some(minutes * MINUTE), ..self.run }, ..self }
    }

    pub fn lasting(self, minutes: i64) -> Self {
        Self { left: minutes * MINUTE, ..self }
    }

    pub fn interruptible(self) -> Self {
        Self { run: RunPlan { is_interruptible: true, ..self.run }, ..self }
    }

    pub fn gpus(&self) -> i64 {
        self.size[0] * self.size[1]
    }

    pub fn stops_at(&self) -> Option<i64> {
        let terms = self.terms.as_ref()?;
        Some(terms.interrupt_at.as_ref().or(terms.stop.as_ref().map(|stop| &stop.at))?.0.as_second())
    }

    /// When it finishes, and when an interruption takes it away.
    fn ends(&self) -> [i64; 2] {
        let start = self.starts.last().filter(|_| self.terms.is_some());
        [start.map_or(i64::MAX, |start| start + self.left), self.stops_at().map_or(i64::MAX, |at| at + GRACE)]
    }
}

#[derive(Clone, Default)]
pub struct Cluster {
    pub now: i64,
    /// The GPUs of each, and whether it is in service.
    pub nodes: Vec<(i64, bool)>,
    /// By project, the rest of its entry for the pool.
    pub shares: Vec<(&'static str, Json)>,
    pub works: Vec<Work>,
    pub ended: Vec<Work>,
    pub histories: BTreeMap<String, History>,
    pub again: Option<i64>,
    pub periods: Vec<ReservedPeriod>,
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

pub fn node(name: &str, labels: &Json, gpus: i64, is_in_service: bool) -> Arc<Node> {
    let status =
        json!({"allocatable": {"a.com/gpu": gpus.to_string()}, "conditions": [{"type": "Ready", "status": "True"}]});
    let node = json!({"metadata": {"name": name, "labels": labels}, "spec": {"unschedulable": !is_in_service}, "status": status});
    Arc::new(serde_json::from_value(node).unwrap())
}

pub fn pool(name: &str, selector: &Json) -> Arc<GspPool> {
    Arc::new(GspPool::new(
        name,
        serde_json::from_value(json!({"resource": "a.com/gpu", "nodeSelector": selector})).unwrap(),
    ))
}

pub fn pods(count: i64, each: i64, placement: Placement) -> Size {
    let footprint = Footprint { groups: vec![PodGroup::of(GPU, each, count, placement)] };
    Size {
        footprint: Some(footprint.into()),
        ..Size::of_pods(PodGroup::of(GPU, each * count, 1, Placement::default()).each.into())
    }
}

impl Cluster {
    pub fn new(nodes: &[i64], guarantees: &[(&'static str, i64)]) -> Self {
        let shares = guarantees.iter().map(|&(project, gpus)| (project, json!({"guaranteed": gpus}))).collect();
        Self { nodes: nodes.iter().map(|&gpus| (gpus, true)).collect(), shares, ..Self::default() }
    }

    pub fn snapshot(&self) -> Snapshot {
        let project = |(name, share): &(&str, Json)| {
            let mut share = share.clone();
            share["name"] = "p".into();
            Arc::new(GspProject::new(name, serde_json::from_value(json!({"pools": [share]})).unwrap()))
        };
        let nodes: Vec<_> = self
            .nodes
            .iter()
            .enumerate()
            .map(|(at, &(gpus, is))| node(&at.to_string(), &json!({}), gpus, is))
            .collect();
        let projects: Vec<_> = self.shares.iter().map(project).collect();
        let (mut pools, mut holders) = (
            Pool::all(&[pool("p", &json!({}))], &projects, &nodes, |_, _| 0, at(self.now)),
            BTreeMap::<_, Vec<_>>::new(),
        );
        pools[0].reserve(self.periods.clone());
        for (place, it) in self.works.iter().enumerate() {
            let (size, each) = (
                pods(it.size[0], it.size[1], Placement::default()),
                pods(1, it.size[1], Placement::default()).pods.unwrap(),
            );
            it.pods.iter().for_each(|node| pools[0].note_pod(&node.to_string(), &each));
            let rank = Rank { since: at(it.since), created: at(place.try_into().unwrap()), site: Name::default() };
            let request = Request { rank, wants: size.clone(), run: it.run, ..Request::default() };
            holders.entry(&it.name[..1]).or_default().push(Holder {
                owner: Some(it.name[1..2].into()),
                granted: if it.terms.is_some() { size } else { Size::default() },
                pods: it
                    .pods
                    .iter()
                    .map(|node| PlacedPod {
                        node: node.to_string().into(),
                        demand: each.clone(),
                        is_terminating: false,
                    })
                    .collect(),
                terms: it.terms.clone().map(Arc::new),
                wanted_end: it.wanted_end,
                priority: it.run.priority,
                claims_since: it.claims_since,
                requests: it.terms.is_none().then(|| request.into()).into_iter().collect(),
                ..holder(&it.name)
            });
        }
        let history = |name: &str| Arc::new(self.histories.get(name).cloned().unwrap_or_default());
        let projects = holders.into_iter().map(|(name, holders)| Project {
            name: name.into(),
            holders,
            history: history(name),
            ..Project::default()
        });
        Snapshot { now: at(self.now), pools, projects: projects.collect() }
    }

    pub fn get(&mut self, name: &str) -> &mut Work {
        self.works.iter_mut().chain(&mut self.ended).find(|it| it.name == name).unwrap()
    }

    pub fn submit(&mut self, works: impl IntoIterator<Item = Work>) {
        self.works.extend(works.into_iter().map(|work| Work { since: self.now, ..work }));
        self.take_turns();
    }

    pub fn free(&self, node: usize) -> i64 {
        self.nodes[node].0
            - self.works.iter().flat_map(|it| it.pods.iter().filter(|&&on| on == node).map(|_| it.size[1])).sum::<i64>()
    }

    fn meter(&mut self, name: &str, gpus: i64) {
        let meter = Meter::holding(Some(&Pool::new(&pool("p", &json!({})))), real(gpus), 0.0, at(self.now));
        self.histories.entry(name[..1].to_owned()).or_default().add(Some(name[1..2].into()), &meter);
    }

    /// Its pods go on the nodes that they prefer, and must fit there.
    fn start(&mut self, name: &str, mut terms: Terms) {
        let (now, [count, each]) = (self.now, self.get(name).size);
        for _ in 0..count {
            let preferred =
                terms.nodes.iter().map(|node| node.parse().unwrap()).chain((self.nodes.len() == 1).then_some(0));
            let node = preferred.into_iter().find(|&node| self.nodes[node].1 && self.free(node) >= each);
            self.get(name).pods.push(node.unwrap_or_else(|| panic!("{name} was admitted, and does not fit")));
        }
        let work = self.get(name);
        terms.follow(work.run.limit.map_or(Timestamp::MAX, |limit| at(now + limit + GRACE)));
        work.terms = Some(terms);
        work.starts.push(now);
        self.meter(name, count * each);
    }

    pub fn take_turns(&mut self) {
        loop {
            let (snapshot, mut has_grants) = (self.snapshot(), false);
            let decisions = schedule(&snapshot);
            self.again = decisions.again.map(|at| at.as_second().max(self.now + 1));
            for it in decisions.terms {
                self.get(&it.holder.name).terms = Some(it.terms);
            }
            for it in decisions.requests {
                self.get(&it.holder.name).claims_since = it.claims_since;
                if let Verdict::Grant(Some(terms)) = it.verdict {
                    self.start(&it.holder.name, Terms::clone(&terms));
                    has_grants = true;
                }
            }
            if !has_grants {
                return;
            }
        }
    }

    /// Goes to the next thing that happens, or to `last`. Returns whether that is before `last`.
    pub fn step(&mut self, last: i64) -> bool {
        self.now = self.works.iter().flat_map(Work::ends).chain(self.again).fold(last, i64::min);
        let now = self.now;
        for mut work in self.works.extract_if(.., |it| it.ends().iter().any(|&end| end <= now)).collect::<Vec<_>>() {
            self.meter(&work.name, -work.gpus());
            let is_stopped = work.terms.as_ref().is_some_and(|terms| terms.stop.is_some());
            let (is_done, Time(since)) = (work.ends()[0] <= now || is_stopped, work.terms.take().unwrap().queued_at);
            (work.left, work.since, work.pods) =
                (work.left - (now - work.starts.last().unwrap()), since.as_second(), Vec::new());
            if is_done { &mut self.ended } else { &mut self.works }.push(work);
        }
        self.take_turns();
        now < last
    }

    pub fn pass(&mut self, minutes: i64) {
        let last = self.now + minutes * MINUTE;
        while self.step(last) {}
    }

    pub fn running(&self) -> Vec<&str> {
        self.works.iter().filter(|it| it.terms.is_some()).map(|it| &*it.name).collect()
    }

    pub fn warned(&self) -> Vec<&str> {
        self.works.iter().filter(|it| it.stops_at().is_some()).map(|it| &*it.name).collect()
    }

    pub fn place(&self, name: &str) -> QueuePlace {
        survey(&self.snapshot())
            .queues
            .into_iter()
            .flat_map(|queue| queue.places)
            .find(|place| place.site == name)
            .unwrap()
    }

    pub fn why(&self, name: &str) -> String {
        self.place(name).causes.iter().map(ToString::to_string).collect()
    }
}

#[test]
fn a_pod_is_in_a_pool_only_if_it_can_run_nowhere_else() {
    let (large, small) = (json!({"card": "large"}), json!({"card": "small"}));
    let nodes = [node("1", &large, 8, true), node("2", &small, 8, true)];
    let verdict = |pools: &[Arc<GspPool>], nodes: &[Arc<Node>], selector: &Json| {
        let wants = pods(1, 9, Placement::among(serde_json::from_value(selector.clone()).unwrap()));
        let holders = vec![asking(holder("a1"), Request { wants, ..Request::default() })];
        let (pools, projects) =
            (Pool::all(pools, &[], nodes, |_, _| 0, at(0)), vec![Project { holders, ..Project::default() }]);
        said(&Snapshot { now: at(1), pools, projects }, "a1")
    };
    let one = [pool("a", &large)];
    assert!(verdict(&one, &nodes, &large).starts_with("GspPool/a: its nodes have no room"));
    assert!(verdict(&one, &nodes[..1], &json!({})).starts_with("GspPool/a: its nodes have no room"));
    assert!(verdict(&one, &nodes, &json!({})).contains("choose a flavor with the node selector card=large"));
    assert_eq!(verdict(&one, &nodes, &small), "");
    assert_eq!(verdict(&one, &nodes[..1], &json!({"group": "scaled-to-none"})), "");
    assert!(verdict(&one, &[], &json!({})).contains("too few of its nodes are in service"));

    let both = Pool::all(&[pool("a", &large), pool("b", &json!({}))], &[], &nodes, |_, _| 0, at(0));
    assert_eq!(
        (both[1].overlap.clone(), both[1].has_node("1"), both[1].has_node("2")),
        (Some(("1".into(), "a".into())), false, true)
    );
}

#[test]
fn a_site_is_admitted_whole_and_only_where_its_pods_fit() {
    let mut cluster = Cluster::new(&[4, 4], &[]);
    cluster.submit([work("aa1", 3), work("ab1", 3), work("ac-pair", 2), Work { size: [3, 1], ..work("ad-three", 1) }]);
    assert_eq!(cluster.running(), ["aa1", "ab1"]);
    assert!(
        cluster.why("ac-pair").ends_with("is in its way: ab1")
            || cluster.why("ac-pair").ends_with("is in its way: aa1")
    );
    cluster.submit([Work { size: [2, 1], ..work("be-two", 1) }.interruptible()]);
    assert_eq!(cluster.get("be-two").pods.len(), 2);
}

#[test]
fn guarantees_shrink_with_the_capacity() {
    let mut cluster = Cluster::new(&[8, 8], &[("a", 12), ("b", 4)]);
    cluster.nodes[1].1 = false;
    cluster.submit([work("aa1", 7), work("aa2", 6)]);
    assert_eq!(cluster.running(), ["aa2"]);
    let status = survey(&cluster.snapshot()).pools.remove(0);
    assert_eq!((status.capacity, status.held, status.waiting), (8, 6, 7));
    assert_eq!(status.projects.iter().map(|it| it.guaranteed).collect::<Vec<_>>(), [6, 2]);
}

#[test]
fn a_site_that_does_not_start_in_time_gives_way_only_if_another_waits() {
    let mut cluster = Cluster::new(&[2], &[]);
    cluster.submit([work("aa1", 2).limited(60)]);
    let stall = |cluster: &mut Cluster| {
        let (now, work) = (cluster.now, cluster.get("aa1"));
        (work.terms.as_mut().unwrap().start_by, work.pods) = (Some(Time(at(now))), Vec::new());
        cluster.take_turns();
    };
    stall(&mut cluster);
    assert_eq!((cluster.warned().len(), cluster.get("aa1").terms.clone().unwrap().start_by), (0, Some(Time(at(300)))));
    cluster.submit([work("bb1", 2)]);
    stall(&mut cluster);
    assert_eq!(cluster.get("aa1").stops_at(), Some(0));
}
