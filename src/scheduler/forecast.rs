//! What the scheduler would answer one more request. It is for a form, which has statuses to go by, and no pods.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    Holder, Request, Snapshot, Verdict, limit::Limit, order::Uses, queue::Queue, schedule, survey::expected_starts,
    turn::Turn,
};
use crate::core::api::{Detail, Quantity, QueuePlace};
use crate::core::domain::policy::has_template;

/// By resource: what the Site needs, and what is free for it.
type Room = BTreeMap<String, (Quantity, Quantity)>;

#[derive(Default)]
pub struct Outlook {
    pub in_project: Room,
    pub for_owner: Room,
    /// What an hour of it costs, in a project with a budget, and for how many seconds that must be covered.
    pub cost: (f64, Option<i64>),
    /// Empty if it would start.
    pub waits_for: Vec<Detail>,
    /// Nothing if it would start, or never could.
    pub place: Option<QueuePlace>,
}

/// The Site that asks is of the snapshot's first project, which lacks it.
pub fn forecast(mut others: Snapshot, asking: Holder, request: Request) -> Outlook {
    let (request, mut outlook) = (Arc::new(request), Outlook::default());
    drop_limited(&mut others);
    let Some(project) = others.projects.first_mut() else { return outlook };
    for quota in &mut project.quotas {
        let listed = project.holders.iter().map(|holder| &holder.granted).chain([&asking.running]);
        quota.unlisted = listed.fold(quota.used, |left, size| left.less(quota.taken_by(&asking, size)));
    }
    let covers = |policy: &Arc<_>| asking.template.iter().all(|it| has_template(policy, it));
    let covering = project.policies.iter().filter(|it| covers(it)).cloned().collect();
    project.holders.push(Holder { requests: vec![request.clone()], ..asking });
    let is_it = |ask: &super::queue::Ask| Arc::ptr_eq(ask.request, &request);

    let alone = Snapshot {
        now: others.now,
        pools: Vec::new(),
        projects: vec![super::Project { policies: covering, ..project.clone() }],
    };
    let mut queue = Queue::new(&alone);
    queue.waiting.clear();
    let turn = Turn::play(&queue, &Uses::past(&queue));
    for (ask, (at, limit)) in queue
        .asks
        .iter()
        .filter(|ask| is_it(ask))
        .flat_map(|ask| queue.limits[0].iter().enumerate().map(move |it| (ask, it)))
    {
        let (room, free) =
            (if limit.is_per_owner() { &mut outlook.for_owner } else { &mut outlook.in_project }, turn.free(ask, at));
        room.entry(limit.resource().to_owned()).and_modify(|it| it.1 = free.min(it.1)).or_insert((ask.needs[at], free));
    }

    let queue = Queue::new(&others);
    let turn = Turn::play(&queue, &Uses::past(&queue));
    outlook.cost = queue.asks.iter().find(|ask| is_it(ask)).map(|ask| ask.cost).unwrap_or_default();
    outlook.waits_for = queue.asks.iter().filter(|ask| is_it(ask)).flat_map(|ask| ask.refusals.clone()).collect();
    if let Some((it, position)) = turn.positions().find(|(it, _)| is_it(&queue.asks[it.bid.ask])) {
        let place = turn.place(it, position, expected_starts(Queue::new(&others), is_it)[it.bid.ask], true);
        (outlook.waits_for, outlook.place) = (place.causes.clone(), Some(place));
    }
    outlook
}

/// Other projects' quotas and allowances are not known. One whose Site would be granted, and has not been, is at one.
fn drop_limited(snapshot: &mut Snapshot) {
    while snapshot.projects.len() > 1 {
        let grants = schedule(snapshot)
            .requests
            .into_iter()
            .filter(|it| it.project > 0 && matches!(it.verdict, Verdict::Grant(_)));
        let limited: BTreeSet<_> = grants.map(|it| it.project).collect();
        if limited.is_empty() {
            return;
        }
        for at in limited {
            snapshot.projects[at].holders.iter_mut().for_each(|it| it.requests.clear());
        }
    }
}
