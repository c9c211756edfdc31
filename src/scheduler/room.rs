//! What is free in a pool, now or at a later time, and whether one Site would fit in that.

use super::{
    Pool, Snapshot,
    backfill::{Occupant, Room},
    pool::PoolNode,
    queue::Job,
    shape::{Amounts, Seat, Shape, seats_on},
};

/// What a pool has to give. The lists are by node, or by the snapshot's project.
pub struct Capacity {
    /// Less what the pods take that no holder has.
    pub nodes: Vec<Amounts>,
    pub gpus: i64,
    pub guaranteed: Vec<i64>,
    /// The GPUs that nobody is guaranteed. Nothing if nobody is guaranteed any.
    pub open: Option<i64>,
    /// The most that a project could hold without having to give it back, with every node in service.
    pub most_to_keep: Vec<i64>,
}

pub fn usable(node: &PoolNode) -> Amounts {
    if node.is_in_service { node.free } else { Amounts::default() }
}

/// Guarantees shrink in proportion while the capacity is less than all of them.
pub fn shrunk(guaranteed: u32, promised: i64, capacity: i64) -> i64 {
    i64::from(guaranteed).saturating_mul(capacity.min(promised)) / promised.max(1)
}

/// Each project's guarantee out of this capacity, and the GPUs that are left open.
pub fn shares(snapshot: &Snapshot, pool: usize, capacity: i64) -> (Vec<i64>, i64) {
    let (pool, promised) = (&snapshot.pools[pool], snapshot.pools[pool].promised());
    let of = |name: &str| pool.shares.get(name).map_or(0, |it| shrunk(it.guaranteed, promised, capacity));
    let all: i64 = pool.shares.values().map(|it| shrunk(it.guaranteed, promised, capacity)).sum();
    (snapshot.projects.iter().map(|project| of(&project.name)).collect(), capacity - all)
}

impl Capacity {
    pub fn new(snapshot: &Snapshot, at: usize, jobs: &[Job]) -> Self {
        let pool = &snapshot.pools[at];
        let mut nodes: Vec<_> = pool.nodes.iter().map(usable).collect();
        for seat in jobs.iter().filter(|job| job.pool == Some(at)).flat_map(|job| &*job.seats) {
            nodes[seat.node] = nodes[seat.node].plus(seat.amounts, 1);
        }
        let (gpus, promised) = (nodes.iter().map(|node| node.gpus.max(0)).sum::<i64>(), pool.promised());
        let reserved = pool.reserved_now(jobs.iter().filter(|job| job.pool == Some(at)), snapshot.now.as_second());
        let (guaranteed, open) = shares(snapshot, at, (gpus - reserved).max(0));
        let (at_most, open_at_most) = shares(snapshot, at, pool.nodes.iter().map(|node| node.allocatable.gpus).sum());
        let most_to_keep = at_most.into_iter().map(|own| own + open_at_most).collect();
        Self { nodes, gpus, guaranteed, open: (promised > 0).then_some(open), most_to_keep }
    }

    /// On empty nodes: all of them, and those that are in service with the other pods that they have.
    pub fn fits(&self, pool: &Pool, shape: &Shape) -> [bool; 2] {
        let now = shape.gpus <= self.gpus && shape.place(|node| self.nodes[node], |_| true).is_some();
        [now || shape.place(|node| pool.nodes[node].allocatable, |_| true).is_some(), now]
    }
}

#[derive(Clone)]
pub struct PoolRoom<'q> {
    capacity: &'q Capacity,
    pub nodes: Vec<Amounts>,
    /// No Site that needs more than this can fit.
    pub free: i64,
    /// By project. The firm GPUs are those that could not be had back in time.
    pub held: Vec<i64>,
    firm: Vec<i64>,
    /// The firm GPUs beyond their projects' guarantees. They must stay within the open ones.
    unguaranteed: i64,
}

impl<'q> PoolRoom<'q> {
    pub fn new(capacity: &'q Capacity) -> Self {
        let none = vec![0; capacity.guaranteed.len()];
        Self {
            capacity,
            nodes: capacity.nodes.clone(),
            free: capacity.gpus,
            held: none.clone(),
            firm: none,
            unguaranteed: 0,
        }
    }

    /// With `times` -1 it is given back.
    pub fn take(&mut self, project: usize, seats: &[Seat], is_firm: bool, times: i64) {
        for Seat { node, amounts } in seats {
            let before = self.nodes[*node];
            self.nodes[*node] = before.plus(*amounts, -times);
            self.free += self.nodes[*node].gpus.max(0) - before.gpus.max(0);
        }
        let gpus = times * seats.iter().map(|seat| seat.amounts.gpus).sum::<i64>();
        self.held[project] += gpus;
        if is_firm {
            self.unguaranteed += self.more_unguaranteed(project, gpus);
            self.firm[project] += gpus;
        }
    }

    fn more_unguaranteed(&self, project: usize, gpus: i64) -> i64 {
        let beyond = self.firm[project] - self.capacity.guaranteed[project];
        (beyond + gpus).max(0) - beyond.max(0)
    }

    /// Whether every other project could still get its guarantee in time.
    pub fn may_keep(&self, project: usize, gpus: i64) -> bool {
        let more = self.more_unguaranteed(project, gpus);
        more <= 0 || self.capacity.open.is_none_or(|open| self.unguaranteed + more <= open)
    }

    /// For a hold whose time is unknown: no project may keep more than its guarantee meanwhile.
    pub fn close(&mut self) {
        self.unguaranteed = self.unguaranteed.max(self.capacity.open.unwrap_or(0));
    }

    pub fn is_borrowing(&self, project: usize) -> bool {
        self.held[project] > self.capacity.guaranteed[project]
    }

    pub fn keep_least(&mut self, other: &Self) {
        self.nodes.iter_mut().zip(&other.nodes).for_each(|(ours, theirs)| *ours = ours.min(*theirs));
    }
}

/// A pool's room, with a running count of how many of one Site's pods fit in it.
#[derive(Clone)]
pub struct Fitting<'q> {
    pub room: PoolRoom<'q>,
    shape: &'q Shape,
    project: usize,
    is_firm: bool,
    /// By group.
    slots: Vec<i64>,
}

impl<'q> Fitting<'q> {
    pub fn new(room: PoolRoom<'q>, shape: &'q Shape, project: usize, is_firm: bool) -> Self {
        let slots = shape.groups.iter().map(|group| {
            room.nodes
                .iter()
                .zip(&*group.may_use)
                .filter(|(_, may)| **may)
                .map(|(free, _)| free.slots(group.each))
                .sum()
        });
        Self { slots: slots.collect(), room, shape, project, is_firm }
    }

    /// Gives the Site its room, which it must fit in.
    pub fn seat(&mut self) -> Vec<Seat> {
        let seats = self.shape.place(|node| self.room.nodes[node], |_| true).unwrap_or_default();
        self.room.take(self.project, &seats, self.is_firm, 1);
        seats
    }

    fn count(&mut self, seat: &Seat, times: i64) {
        for (group, slots) in
            self.shape.groups.iter().zip(&mut self.slots).filter(|(group, _)| group.may_use[seat.node])
        {
            *slots += times * self.room.nodes[seat.node].slots(group.each);
        }
    }
}

impl Room for Fitting<'_> {
    fn give_back(&mut self, it: &Occupant, times: i64) {
        for seat in &*it.seats {
            self.count(seat, -1);
            self.room.take(it.project, std::slice::from_ref(seat), it.is_firm, -times);
            self.count(seat, 1);
        }
    }

    fn fits(&self) -> bool {
        let Self { room, shape, .. } = self;
        shape.groups.iter().zip(&self.slots).all(|(group, slots)| *slots >= group.count)
            && (!self.is_firm || room.may_keep(self.project, shape.gpus))
            && (shape.groups.len() == 1
                || (room.free >= shape.gpus && shape.place(|node| room.nodes[node], |_| true).is_some()))
    }

    /// The pods that would still have no node, and then the GPUs that the next of them would lack on one of its nodes.
    fn lack_without(&self, it: &Occupant) -> [i64; 2] {
        let short = self.shape.groups.iter().zip(&self.slots).find(|(group, slots)| **slots < group.count);
        let Some((group, slots)) = short else { return [-it.gpus.min(self.shape.gpus), 0] };
        let (mut missing, mut nearest) = (group.count - slots, i64::MAX);
        for (at, Seat { node, .. }) in it.seats.iter().enumerate().filter(|(_, seat)| group.may_use[seat.node]) {
            if it.seats[..at].iter().all(|earlier| earlier.node != *node) {
                let (before, after) =
                    (self.room.nodes[*node], self.room.nodes[*node].plus(seats_on(&it.seats, *node), 1));
                missing -= after.slots(group.each) - before.slots(group.each);
                nearest = nearest.min((before.slots(group.each) + 1) * group.each.gpus - after.gpus);
            }
        }
        [missing.max(0), nearest.max(0)]
    }

    fn is_borrowing(&self, it: &Occupant) -> bool {
        self.room.is_borrowing(it.project)
    }
}
