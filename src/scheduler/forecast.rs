//! What the scheduler would answer one more request. It is for a form, which has statuses to go by, and no pods.

use std::{collections::BTreeMap, sync::Arc};

use super::{Holder, Request, Snapshot, Verdict, limit::Limit, turn::Turn};
use crate::core::api::{Detail, Quantity};
use crate::core::domain::policy::has_template;

/// By resource: what the Site needs, and what is free for it.
type Room = BTreeMap<String, (Quantity, Quantity)>;

#[derive(Default)]
pub struct Outlook {
    pub in_project: Room,
    pub for_owner: Room,
    /// Empty if it would start.
    pub waits_for: Vec<Detail>,
}

/// `others` lacks the Site that asks.
pub fn forecast(mut others: Snapshot, asking: Holder, request: Request) -> Outlook {
    for quota in &mut others.quotas {
        let listed = others.holders.iter().map(|holder| &holder.granted).chain([&asking.running]);
        quota.unlisted = listed.fold(quota.used, |left, size| left.less(quota.taken_by(&asking, size)));
    }
    let (request, mut forecast) = (Arc::new(request), Outlook::default());
    let covers = |policy: &Arc<_>| asking.template.iter().all(|it| has_template(policy, it));
    let covering: Vec<_> = others.policies.iter().filter(|it| covers(it)).cloned().collect();
    others.holders.push(Holder { requests: vec![request.clone()], ..asking });

    let own = Snapshot { policies: covering, ..others.clone() };
    for (limit, (needed, free)) in Turn::new(&own).rooms(own.holders.len() - 1, &request) {
        let room = if limit.is_per_owner() { &mut forecast.for_owner } else { &mut forecast.in_project };
        room.entry(limit.resource().to_owned()).and_modify(|it| it.1 = free.min(it.1)).or_insert((needed, free));
    }
    let mut turn = Turn::new(&others);
    let judged = turn.judge_all().into_iter().find(|it| Arc::ptr_eq(it.request, &request));
    if let Some(Verdict::Wait(reasons) | Verdict::Refuse(reasons)) = judged.map(|it| turn.verdict(&it)) {
        forecast.waits_for = reasons;
    }
    forecast
}
