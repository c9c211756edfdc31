//! A snapshot in plain numbers, with everything known by its index. A forecast plays many turns on one of these.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::{
    Holder, NEVER, Name, Pool, Request, Seconds, Size, Snapshot,
    budget::{Purse, PurseId},
    history::weight,
    limit::Limit,
    limits,
    pool::{Share, Times},
    real,
    room::Capacity,
    shape::{Amounts, Seat, Shape},
};
use crate::core::api::{Detail, Period, PoolWait, Quantity, Terms};
use crate::core::render::Footprint;

pub struct Queue<'a> {
    pub snapshot: &'a Snapshot,
    pub now: Seconds,
    /// By pool.
    pub capacities: Vec<Capacity>,
    /// By project.
    pub limits: Vec<Vec<Box<dyn Limit + 'a>>>,
    /// Those of one project are side by side. All Sites that have no owner share one.
    pub owners: Vec<&'a Option<Name>>,
    pub jobs: Vec<Job<'a>>,
    pub asks: Vec<Ask<'a>>,
    pub shapes: Vec<Shape>,
    /// The jobs that hold anything.
    pub running: Vec<usize>,
    /// The asks that may yet be granted: by owner, then by priority, and then the oldest first.
    pub waiting: Vec<usize>,
    pub purses: HashMap<PurseId, Purse>,
    known_shapes: HashMap<*const Footprint, Result<Option<usize>, Detail>>,
}

/// A holder, or those of its pods that go at another time than the rest.
pub struct Job<'a> {
    pub holder: &'a Holder,
    pub project: usize,
    pub owner: usize,
    /// By its project's limit, or empty.
    pub held: Vec<Quantity>,
    pub pool: Option<usize>,
    pub gpus: i64,
    /// On the nodes that are in service.
    pub seats: Rc<[Seat]>,
    pub shape: Option<usize>,
    /// Whether pods that it was granted have no node yet.
    pub is_unplaced: bool,
    pub is_terminating: bool,
    /// What it holds, counted in GPUs, for an order outside the pools.
    pub weight: f64,
    pub end: Seconds,
    pub terms: Option<Arc<Terms>>,
}

pub struct Ask<'a> {
    pub job: usize,
    pub project: usize,
    pub owner: usize,
    pub request: &'a Arc<Request>,
    /// By its project's limit.
    pub needs: Vec<Quantity>,
    pub shape: Option<usize>,
    pub pool: Option<usize>,
    pub weight: f64,
    /// What it would add to the cost of an hour, and for how long that must be covered.
    pub cost: (f64, Option<Seconds>),
    pub since: Seconds,
    /// The oldest has the least.
    pub age: usize,
    pub claims_since: Option<Seconds>,
    /// Why no amount of waiting would help.
    pub refusals: Vec<Detail>,
    /// Whether the nodes that are in service have room for it, were they empty.
    pub is_servable: bool,
}

pub fn seconds(time: Option<&Time>) -> Seconds {
    time.map_or(NEVER, |time| time.0.as_second())
}

fn weight_of(size: &Size) -> f64 {
    let thousandths = |amount: Quantity| real(amount.thousandths()) / 1000.0;
    size.peak.as_ref().map_or(0.0, |peak| {
        weight(peak.devices().map(|(_, amount)| thousandths(amount)).sum(), thousandths(peak.get("requests.cpu")))
    })
}

impl<'a> Queue<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut queue = Self {
            snapshot,
            now: snapshot.now.as_second(),
            capacities: Vec::new(),
            limits: Vec::new(),
            owners: Vec::new(),
            jobs: Vec::with_capacity(snapshot.projects.iter().map(|it| it.holders.len()).sum()),
            asks: Vec::new(),
            shapes: Vec::new(),
            running: Vec::new(),
            waiting: Vec::new(),
            purses: HashMap::new(),
            known_shapes: HashMap::new(),
        };
        let (mut asking, mut owners) = (Vec::new(), HashMap::new());
        for (project, it) in snapshot.projects.iter().enumerate() {
            owners.clear();
            for holder in &it.holders {
                let owner = *owners.entry(&holder.owner).or_insert(queue.owners.len());
                queue.owners.extend((owner == queue.owners.len()).then_some(&holder.owner));
                asking.extend(holder.requests.iter().map(|request| (queue.jobs.len(), request)));
                queue.add_jobs(holder, project, owner);
            }
        }
        queue.capacities = (0..snapshot.pools.len()).map(|pool| Capacity::new(snapshot, pool, &queue.jobs)).collect();
        queue.limits = snapshot.projects.iter().enumerate().map(|(at, it)| limits(it, queue.shares(at))).collect();
        queue.seat_unplaced();
        queue.count_jobs();
        queue.fill_purses();
        queue.add_asks(asking);
        queue
    }

    pub fn times(&self, pool: Option<usize>) -> Times {
        pool.map_or(Times::USUAL, |pool| self.snapshot.pools[pool].times)
    }

    fn shape_of(&mut self, size: &Size) -> Result<Option<usize>, Detail> {
        let Some(footprint) = &size.footprint else { return Ok(None) };
        let Self { known_shapes, shapes, snapshot, .. } = self;
        let find = || {
            let id = shapes.len();
            shapes.extend(Shape::of(footprint, &snapshot.pools)?.map(|shape| Shape { id: Some(id), ..shape }));
            Ok((shapes.len() > id).then_some(id))
        };
        known_shapes.entry(Arc::as_ptr(footprint)).or_insert_with(find).clone()
    }

    /// The holder's own job comes first.
    fn add_jobs(&mut self, holder: &'a Holder, project: usize, owner: usize) {
        let shape = self.shape_of(&holder.granted).unwrap_or_default();
        let (first, now) = (self.jobs.len(), self.now);
        let job = |pool, is_terminating| {
            let gone_by = holder.gone_by.map_or(now, Timestamp::as_second);
            let is_going = is_terminating || (holder.template.is_none() && holder.owner.is_some());
            let end =
                if is_going { gone_by } else { seconds(holder.terms.as_ref().and_then(|terms| terms.end.as_ref())) };
            let terms = holder.terms.clone().filter(|_| !is_terminating);
            Job {
                holder,
                project,
                owner,
                held: Vec::new(),
                pool,
                gpus: 0,
                seats: Rc::default(),
                shape: None,
                is_unplaced: false,
                is_terminating,
                weight: 0.0,
                end,
                terms,
            }
        };
        self.jobs.push(Job { shape, ..job(shape.map(|shape| self.shapes[shape].pool), false) });
        self.jobs.extend(holder.terminating.pods.is_some().then(|| job(None, true)));
        for (pod, (at, pool)) in
            holder.pods.iter().flat_map(|pod| self.snapshot.pools.iter().enumerate().map(move |it| (pod, it)))
        {
            let Some(&node) = pool.by_name.get(&*pod.node) else { continue };
            let amounts = Amounts::of(&pod.demand, &pool.resource);
            if amounts.gpus == 0 {
                continue;
            }
            let is_it = |job: &Job| job.is_terminating == pod.is_terminating && job.pool.is_none_or(|its| its == at);
            let found = self.jobs[first..].iter().position(is_it).map_or(self.jobs.len(), |found| first + found);
            self.jobs.extend((found == self.jobs.len()).then(|| Job { terms: None, ..job(None, pod.is_terminating) }));
            let job = &mut self.jobs[found];
            (job.pool, job.gpus) = (Some(at), job.gpus + amounts.gpus);
            job.seats = job
                .seats
                .iter()
                .copied()
                .chain(pool.nodes[node].is_in_service.then_some(Seat { node, amounts }))
                .collect();
        }
    }

    fn shares(&self, project: usize) -> Vec<Share<'a>> {
        let of_pool = |(at, pool): (usize, &'a Pool)| {
            let limit = pool.shares.get(&*self.snapshot.projects[project].name).and_then(|share| share.limit);
            let guarantee = Some(self.capacities[at].guaranteed[project]).filter(|&gpus| gpus > 0);
            let both = [(limit.map(i64::from), false), (guarantee, true)].into_iter();
            both.filter_map(move |(gpus, is_guarantee)| Some(Share { pool, at, gpus: gpus?, is_guarantee }))
        };
        self.snapshot.pools.iter().enumerate().flat_map(of_pool).collect()
    }

    /// Pods that have been granted and have no node come before all that wait, even where there is no room for them yet.
    fn seat_unplaced(&mut self) {
        let Self { jobs, shapes, snapshot, .. } = self;
        let mut free: Vec<Vec<_>> =
            snapshot.pools.iter().map(|pool| pool.nodes.iter().map(super::room::usable).collect()).collect();
        for job in jobs {
            let Some(whole) = job.shape.map(|shape| &shapes[shape]).filter(|shape| shape.gpus > job.gpus) else {
                continue;
            };
            let (rest, nodes, free) = (
                (job.gpus > 0).then(|| whole.without(job.gpus)),
                &snapshot.pools[whole.pool].nodes,
                &mut free[whole.pool],
            );
            let (shape, planned) =
                (rest.as_ref().unwrap_or(whole), job.terms.as_ref().map_or(&[][..], |terms| &terms.nodes));
            let is_planned =
                |node: usize| nodes[node].node.metadata.name.as_ref().is_some_and(|name| planned.contains(name));
            let emptiest = || {
                let most = free.iter().map(|room| room.gpus).max();
                let whole_node =
                    |node: usize| if nodes[node].is_in_service { nodes[node].allocatable } else { Amounts::default() };
                shape.place(whole_node, |node| Some(free[node].gpus) == most)
            };
            let seats = shape.place(|node| free[node], is_planned).or_else(emptiest).unwrap_or_default();
            for seat in &seats {
                free[seat.node] = free[seat.node].plus(seat.amounts, -1);
            }
            (job.seats, job.gpus, job.is_unplaced) =
                (job.seats.iter().copied().chain(seats).collect(), whole.gpus, true);
        }
    }

    fn count_jobs(&mut self) {
        let mut last = None;
        for (at, job) in self.jobs.iter_mut().enumerate() {
            let Holder { granted, running, terminating, .. } = job.holder;
            // A holder's further jobs only have seats in other pools.
            let is_further = last.is_some_and(|(holder, was): (*const Holder, bool)| {
                std::ptr::eq(holder, job.holder) && (was || !job.is_terminating)
            });
            last = Some((job.holder, job.is_terminating));
            let sizes = if is_further {
                &[][..]
            } else if job.is_terminating {
                &[terminating][..]
            } else {
                &[granted, running][..]
            };
            if job.gpus == 0
                && sizes.iter().all(|size| size.pods.is_none() && size.peak.is_none() && size.cloud.is_none())
            {
                continue;
            }
            let taken = |limit: &dyn Limit| match limit.pool() {
                None => sizes.iter().map(|size| limit.taken_by(job.holder, size)).max().unwrap_or_default(),
                pool => Quantity::of_count(if pool == job.pool { job.gpus } else { 0 }),
            };
            job.held = self.limits[job.project].iter().map(|limit| taken(&**limit)).collect();
            job.weight =
                if job.pool.is_some() { real(job.gpus) } else { sizes.first().map_or(0.0, |size| weight_of(size)) };
            self.running.push(at);
        }
    }

    fn add_asks(&mut self, mut asking: Vec<(usize, &'a Arc<Request>)>) {
        // The time is copied into the key, so that few comparisons have to follow the pointer.
        asking.sort_by_cached_key(|(_, request)| (request.rank.since, &request.rank, !request.is_optional));
        let mut fitting = Vec::new();
        self.asks.reserve(asking.len());
        for (age, (at, request)) in asking.into_iter().enumerate() {
            let found = self.shape_of(&request.wants);
            let (job, shape) =
                (&self.jobs[at], found.as_ref().ok().copied().flatten().map(|id| (id, &self.shapes[id])));
            let (pool, gpus) = shape.map_or((None, 0), |(_, shape)| (Some(shape.pool), shape.gpus));
            let (mut needs, mut refusals, mut is_servable) = (Vec::new(), Vec::from_iter(found.err()), true);
            for (limit_at, limit) in self.limits[job.project].iter().enumerate() {
                let needed = match limit.pool() {
                    None => limit.taken_by(job.holder, &request.wants),
                    its => Quantity::of_count(if its == pool { gpus } else { 0 }),
                };
                let grows = needed > job.held.get(limit_at).copied().unwrap_or_default();
                refusals.extend(limit.refusal(job.holder, request, grows.then_some(needed)));
                needs.push(needed);
            }
            if let Some((id, shape)) = shape {
                fitting.resize(self.shapes.len(), None);
                let [ever, now] = *fitting[id]
                    .get_or_insert_with(|| self.capacities[shape.pool].fits(&self.snapshot.pools[shape.pool], shape));
                refusals.extend(self.pool_refusal(job, request, shape, ever));
                is_servable = now;
            }
            let cost =
                self.claim(job, request, self.rate_of(job.project, &request.wants, pool.map(|pool| (pool, gpus))));
            refusals.extend(self.lack_of_hours(job, cost, &HashMap::new()));
            refusals.dedup();
            self.waiting.extend(refusals.is_empty().then_some(self.asks.len()));
            self.asks.push(Ask {
                job: at,
                project: job.project,
                owner: job.owner,
                request,
                needs,
                shape: shape.map(|(id, _)| id),
                pool,
                weight: if pool.is_some() { real(gpus) } else { weight_of(&request.wants) },
                cost,
                since: request.rank.since.as_second(),
                age,
                claims_since: job.holder.claims_since.map(Timestamp::as_second),
                refusals,
                is_servable,
            });
        }
        self.waiting.sort_by_key(|&at| (self.asks[at].owner, std::cmp::Reverse(self.asks[at].request.run.priority)));
    }

    /// Nodes that are out of service count here, since they may come back.
    fn pool_refusal(&self, job: &Job, request: &Request, shape: &Shape, fits_ever: bool) -> Option<Detail> {
        let (pool, Times { reclaim, start, .. }) = (&self.snapshot.pools[shape.pool], self.times(Some(shape.pool)));
        let (end, is_interruptible) = self.promise(job, request, Some(shape.pool));
        let most = self.capacities[shape.pool].most_to_keep[job.project];
        let why = if request.uncounted.is_some() {
            PoolWait::Uncounted
        } else if job.pool == Some(shape.pool) && job.gpus >= shape.gpus && fits_ever {
            return None;
        } else if !fits_ever && !pool.nodes.is_empty() {
            PoolWait::NeverFits { gpus: shape.gpus, pods: shape.pods() }
        } else if fits_ever && shape.gpus > most && self.is_firm(shape.pool, end, is_interruptible, request.run.grace) {
            PoolWait::MustBorrow { most, limit: Period::of_seconds(reclaim - start - request.run.grace) }
        } else {
            return None;
        };
        Some(pool.wait(why))
    }

    /// The end that a grant would have now, and whether it could be interrupted. A run that goes on keeps its own.
    pub fn promise(&self, job: &Job, Request { run, .. }: &Request, pool: Option<usize>) -> (Seconds, bool) {
        let end = run.limit.map_or(NEVER, |limit| self.now + self.times(pool).start + limit + run.grace);
        match &job.terms {
            _ if run.cannot_stop => (NEVER, false),
            Some(terms) => (job.end, terms.interruptible || run.is_interruptible),
            None => (end, run.is_interruptible),
        }
    }

    /// Whether GPUs that are held on these terms could not be had back in time for a guarantee.
    pub fn is_firm(&self, pool: usize, end: Seconds, is_interruptible: bool, grace: Seconds) -> bool {
        let Times { reclaim, warning, .. } = self.times(Some(pool));
        end > self.now + reclaim && !(is_interruptible && warning + grace <= reclaim)
    }
}
