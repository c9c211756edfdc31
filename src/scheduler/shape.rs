//! Which pool a Site's pods are in, and on which of its nodes they fit.

use super::Pool;
use crate::core::api::{Detail, PoolWait, Quantity};
use crate::core::render::{Demand, Footprint, PodGroup};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amounts {
    pub gpus: i64,
    millicores: i64,
    bytes: i64,
}

impl Amounts {
    pub fn new(gpus: i64, cpu: Quantity, memory: Quantity) -> Self {
        Self { gpus, millicores: cpu.thousandths().min(1 << 50), bytes: memory.count() }
    }

    pub fn of(demand: &Demand, resource: &str) -> Self {
        Self::new(demand.get(resource).count(), demand.get("requests.cpu"), demand.get("requests.memory"))
    }

    fn each(self, other: Self, with: impl Fn(i64, i64) -> i64) -> Self {
        Self {
            gpus: with(self.gpus, other.gpus),
            millicores: with(self.millicores, other.millicores),
            bytes: with(self.bytes, other.bytes),
        }
    }

    pub fn plus(self, other: Self, times: i64) -> Self {
        self.each(other, |ours, theirs| ours.saturating_add(theirs.saturating_mul(times)))
    }

    pub fn min(self, other: Self) -> Self {
        self.each(other, i64::min)
    }

    pub fn beyond(self, other: Self) -> Self {
        self.each(other, |ours, theirs| (ours - theirs).max(0))
    }

    pub fn has_room_for(self, pod: Self) -> bool {
        self.gpus >= pod.gpus && self.millicores.max(0) >= pod.millicores && self.bytes.max(0) >= pod.bytes
    }

    /// How many such pods fit.
    pub fn slots(self, pod: Self) -> i64 {
        if !self.has_room_for(pod) {
            return 0;
        }
        let times = self.each(pod, |free, each| if each > 0 { free / each } else { i64::MAX });
        times.gpus.min(times.millicores).min(times.bytes)
    }
}

/// What a Site has of one node.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub node: usize,
    pub amounts: Amounts,
}

pub fn seats_on(seats: &[Seat], node: usize) -> Amounts {
    seats.iter().filter(|seat| seat.node == node).fold(Amounts::default(), |sum, seat| sum.plus(seat.amounts, 1))
}

#[derive(Clone)]
pub struct Shape {
    /// Its index in the queue, unless it has been made up.
    pub id: Option<usize>,
    pub pool: usize,
    pub gpus: i64,
    /// The largest pods first.
    pub groups: Vec<Group>,
}

#[derive(Clone)]
pub struct Group {
    pub count: i64,
    pub each: Amounts,
    /// By node.
    pub may_use: std::rc::Rc<[bool]>,
}

/// The pool that such pods can only run in. It fails if they might run in one, and might not.
fn pool_of(PodGroup { each, placement, .. }: &PodGroup, pools: &[Pool]) -> Result<Option<usize>, Detail> {
    let (mut unbound, mut selected) = (None, None);
    for (at, pool) in pools.iter().enumerate().filter(|(_, pool)| each.get(&pool.resource) > Quantity::ZERO) {
        let is_inside = pool.nodes.iter().any(|it| placement.allows(&it.node, &pool.resource));
        let is_outside = pool.outside.iter().any(|node| placement.allows(node, &pool.resource));
        if is_inside && !is_outside {
            return Ok(Some(at));
        } else if !is_inside {
            // Its nodes may be yet to come, or may have lost their GPUs for a moment.
            let agrees =
                |(key, value)| placement.node_selector.get(key).map_or(pool.nodes.is_empty(), |asked| asked == value);
            selected = selected.or((!is_outside && pool.spec.node_selector.iter().all(agrees)).then_some(at));
        } else {
            let labels: Vec<_> = pool.spec.node_selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
            unbound = unbound.or(Some(pool.wait(PoolWait::Unbound { selector: labels.join(",") })));
        }
    }
    unbound.map_or(Ok(selected), Err)
}

impl Shape {
    /// Nothing for a Site outside the pools.
    pub fn of(footprint: &Footprint, pools: &[Pool]) -> Result<Option<Self>, Detail> {
        let mut shape = None::<Self>;
        for group in &footprint.groups {
            let Some(at) = pool_of(group, pools)? else { continue };
            let (pool, shape) =
                (&pools[at], shape.get_or_insert(Self { id: None, pool: at, gpus: 0, groups: Vec::new() }));
            if shape.pool != at {
                return Err(pools[shape.pool].wait(PoolWait::TwoPools { other: pool.name.to_string() }));
            }
            let (each, count) = (Amounts::of(&group.each, &pool.resource), group.count);
            let may_use = pool.nodes.iter().map(|it| group.placement.allows(&it.node, &pool.resource)).collect();
            shape.gpus = shape.gpus.saturating_add(each.gpus.saturating_mul(count)).min(1 << 40);
            shape.groups.push(Group { count, each, may_use });
            shape.groups.sort_by_key(|group| -group.each.gpus);
        }
        Ok(shape)
    }

    pub fn pods(&self) -> i64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// The pods that are left once some with this many GPUs have a node.
    pub fn without(&self, mut placed: i64) -> Self {
        let mut groups = self.groups.clone();
        for group in &mut groups {
            let pods = group.count.min(placed / group.each.gpus);
            (group.count, placed) = (group.count - pods, placed - pods * group.each.gpus);
        }
        Self {
            id: None,
            pool: self.pool,
            gpus: groups.iter().map(|it| it.count.saturating_mul(it.each.gpus)).sum(),
            groups,
        }
    }

    /// One smaller pod, or fewer of them. Nothing if its pods differ.
    pub fn smaller(&self, gpus: i64) -> Option<Self> {
        let [group] = &self.groups[..] else { return None };
        let group = match group.count {
            1 => Group { each: Amounts { gpus, ..group.each }, ..group.clone() },
            _ if gpus % group.each.gpus == 0 => Group { count: gpus / group.each.gpus, ..group.clone() },
            _ => return None,
        };
        Some(Self { id: None, pool: self.pool, gpus, groups: vec![group] })
    }

    /// Each pod goes on the fullest node that has room, so that others stay whole; but first on those that are preferred.
    pub fn place(&self, free: impl Fn(usize) -> Amounts, is_preferred: impl Fn(usize) -> bool) -> Option<Vec<Seat>> {
        let mut seats = Vec::<Seat>::new();
        for Group { count, each, may_use } in &self.groups {
            let mut left = *count;
            while left > 0 {
                let usable = may_use.iter().enumerate().filter(|&(node, &may)| may && free(node).gpus >= each.gpus);
                let rooms = usable.map(|(node, _)| (node, free(node).plus(seats_on(&seats, node), -1)));
                let fitting = rooms.filter(|(_, room)| room.has_room_for(*each));
                let (node, room) = fitting.min_by_key(|&(node, room)| (!is_preferred(node), room.gpus))?;
                let pods = room.slots(*each).min(left);
                seats.push(Seat { node, amounts: Amounts::default().plus(*each, pods) });
                left -= pods;
            }
        }
        Some(seats)
    }
}
