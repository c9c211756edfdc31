//! What the leader knows of one Site: what it holds, and what it waits for.

use std::{sync::Arc, time::Instant};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use tokio::sync::oneshot;

use crate::cluster::runtime::{Cluster, Topic, shared};
use crate::core::api::{Detail, Entry, PoolPart, Priority, Queued, Site, Terms, names};
use crate::core::domain::Fact;
use crate::scheduler::{Decision, Holder, Name, Request, RunPlan, Size, Verdict};

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(super) struct Account {
    uid: Topic,
    pub owner: Option<Name>,
    template: Name,
    /// As its pods' labels have it.
    pub owner_hash: Topic,
    pub workloads: Vec<Topic>,
    /// What its workloads have been written for.
    holds: Size,
    /// What it may write them for.
    granted: Size,
    /// Of the run that it has been granted, if any limit covers that.
    pub terms: Option<Arc<Terms>>,
    wanted_end: Option<Timestamp>,
    priority: Priority,
    claims_since: Option<Timestamp>,
    /// For what it last asked for.
    pub cover: Cover,
    /// How long a run that has just ended lasted, and how long it might have.
    pub finished: Option<[i64; 2]>,
    /// For the version that it must run, and for one that it could do without.
    pub requests: Vec<OpenRequest>,
    /// Why a dry-run policy would have kept it waiting.
    pub notes: Vec<Detail>,
    /// `holds` is only what its status said to a new leader.
    is_unconfirmed: bool,
    /// `granted` rests only on workloads that were found running, and must not outlast them.
    is_granted_as_found: bool,
    /// It has had no reconcile under this leader, and may hold more than is known.
    pub is_recovering: bool,
    pub is_changed: bool,
}

pub(super) struct OpenRequest {
    pub request: Arc<Request>,
    pub submitted: Instant,
    told: Option<Verdict>,
    pool: Option<Arc<PoolPart>>,
    reply: Option<oneshot::Sender<Verdict>>,
    /// Whether it was submitted in the reconcile that is under way.
    is_renewed: bool,
    /// It comes from the Site's status, and only keeps its place until the Site asks again.
    is_restored: bool,
}

pub(super) enum Reply {
    Now(Verdict),
    Later(oneshot::Receiver<Verdict>),
}

#[derive(Clone, Copy)]
pub(super) struct Cover {
    /// Otherwise it need not wait for an answer.
    pub is_limited: bool,
    /// Its pods then count in a pool as anyone else's do.
    pub is_kueues: bool,
}

/// What a reconcile would do to the Site's workloads.
#[derive(Clone, Copy, PartialEq)]
pub enum Writing {
    /// They run as asked, so the Site holds this, whatever the limits are now.
    Nothing,
    Change,
    Start,
}

/// How a reconcile has ended.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Settlement {
    pub holds: Holds,
    /// Whether it will ask again as soon as it is woken.
    pub keeps_request: bool,
    /// Whether it has its place again when it next asks.
    pub keeps_place: bool,
    pub has_allowance: bool,
    pub has_dry_run: bool,
    pub has_budget: bool,
    /// Nothing if the reconcile has not looked.
    pub is_running: Option<bool>,
    pub wanted_end: Option<Timestamp>,
}

#[derive(Default)]
pub enum Holds {
    #[default]
    Unchanged,
    /// Everything has been written for this size.
    Exactly(Size),
    /// Some workloads may still have their earlier size.
    AtLeast(Size),
    Nothing,
}

impl OpenRequest {
    fn new(request: Arc<Request>, reply: Option<oneshot::Sender<Verdict>>) -> Self {
        Self {
            request,
            submitted: Instant::now(),
            told: None,
            pool: None,
            is_renewed: reply.is_some(),
            is_restored: reply.is_none(),
            reply,
        }
    }

    fn has_place(&self) -> bool {
        !self.request.is_optional && !matches!(self.told, Some(Verdict::Refuse(_)))
    }

    /// Its reconcile need not wait, since no answer will come soon.
    pub fn defer(&mut self) {
        self.reply = None;
    }

    /// Returns whether the Site must be woken to hear of it.
    fn tell(&mut self, verdict: &Verdict) -> bool {
        let is_news = self.told.replace(verdict.clone()).as_ref() != Some(verdict);
        self.reply.take().map_or(is_news, |reply| reply.send(verdict.clone()).is_err())
    }
}

impl Account {
    pub fn new(site: &Site) -> Self {
        let (namespace, made) = (site.metadata.namespace.as_deref().unwrap_or_default(), site.status.iter());
        let made = made.flat_map(|status| &status.resources).filter(|entry| entry.uid.is_some());
        Self {
            uid: Topic::new(&site.metadata.uid),
            owner: site.owner_name().map(Into::into),
            template: site.spec.template_ref.name.as_str().into(),
            owner_hash: Topic::new(names::owner_hash(site.owner_name())),
            workloads: made.map(|Entry { id, .. }| Cluster::workload_topic(namespace, id)).collect(),
            holds: Size::default(),
            granted: Size::default(),
            terms: None,
            wanted_end: None,
            priority: site.spec.priority.unwrap_or_default(),
            claims_since: None,
            cover: Cover { is_limited: true, is_kueues: false },
            finished: None,
            requests: Vec::new(),
            notes: Vec::new(),
            is_unconfirmed: false,
            is_granted_as_found: false,
            is_recovering: false,
            is_changed: true,
        }
    }

    pub fn recovered(site: &Site, Holder { granted, requests, terms, .. }: Holder, is_recovering: bool) -> Self {
        let [pods, peak] = [granted.pods, granted.peak].map(|it| it.map(|demand| shared(Arc::unwrap_or_clone(demand))));
        let pool = site.status.as_ref().and_then(|status| status.queued.as_ref()?.pool.clone()).map(Arc::new);
        Self {
            holds: Size { pods, peak, ..granted },
            // Its guarantee may have been due since then.
            claims_since: requests.first().map(|request| request.rank.since),
            requests: requests
                .into_iter()
                .map(|it| OpenRequest { pool: pool.clone(), ..OpenRequest::new(it, None) })
                .collect(),
            terms,
            is_unconfirmed: true,
            is_recovering,
            ..Self::new(site)
        }
    }

    pub fn is_for(&self, site: &Site) -> bool {
        self.uid == Topic::new(&site.metadata.uid)
    }

    pub fn is_waiting(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Whether it waits for an answer, or its terms may have to change.
    pub fn needs_round(&self) -> bool {
        let is_unsettled = |terms: &Arc<Terms>| {
            terms.interrupt_at.is_some()
                || terms.stop.is_some()
                || terms.start_by.iter().chain(&terms.reserved_until).any(|at| at.0 <= Timestamp::now())
                || terms.end.as_ref().zip(self.wanted_end).is_some_and(|(end, wanted)| wanted > end.0)
        };
        self.is_waiting() || self.terms.as_ref().is_some_and(is_unsettled)
    }

    pub fn is_pooled(&self) -> bool {
        let mut sizes =
            [&self.holds, &self.granted].into_iter().chain(self.requests.iter().map(|it| &it.request.wants));
        sizes.any(|size| size.footprint.is_some()) || self.terms.as_ref().is_some_and(|terms| terms.pool.is_some())
    }

    pub fn binding_terms(&self) -> Option<Box<Terms>> {
        self.terms.as_deref().filter(|terms| terms.are_binding()).cloned().map(Box::new)
    }

    pub fn has_yet_to_ask_again(&self) -> bool {
        self.requests.iter().any(|pending| pending.is_restored)
    }

    pub fn has_unused_grant(&self) -> bool {
        self.granted.peak.is_some()
    }

    pub fn is_idle(&self) -> bool {
        !self.is_waiting() && self.holds.peak.is_none() && self.granted.peak.is_none()
    }

    pub fn holder(&self, name: Name) -> Holder {
        Holder {
            name,
            owner: self.owner.clone(),
            template: Some(self.template.clone()),
            granted: self.holds.max(&self.granted),
            terms: self.terms.clone(),
            wanted_end: self.wanted_end,
            priority: self.priority,
            claims_since: self.claims_since,
            requests: self.requests.iter().map(|pending| pending.request.clone()).collect(),
            ..Holder::default()
        }
    }

    pub fn submit(&mut self, mut request: Request, writing: Writing, workloads: Vec<Topic>, cover: Cover) -> Reply {
        (self.cover, self.priority) = (cover, request.run.priority);
        self.is_changed |= !workloads.iter().all(|workload| self.workloads.contains(workload));
        self.workloads.retain(|known| !workloads.contains(known));
        self.workloads.extend(workloads);
        // A status may still say that a Site runs, after its room has gone to another.
        if std::mem::take(&mut self.is_unconfirmed) && writing == Writing::Start {
            self.set_holds(Size::default());
        }
        // Those of an earlier run.
        self.terms.take_if(|_| writing == Writing::Start && self.holds.peak.is_none() && self.granted.peak.is_none());
        // A cloud's room is granted only against a fresh reading.
        self.granted.cloud = None;
        let earlier = self.requests.extract_if(.., |it| it.request.is_optional == request.is_optional).next();
        self.is_changed |= earlier.is_some();
        let is_held = self.holds.max(&self.granted).covers(&request.wants) && request.uncounted.is_none();
        if is_held || !cover.is_limited || writing == Writing::Nothing {
            self.is_changed |= !is_held;
            self.is_granted_as_found |= !is_held && cover.is_limited;
            self.granted = self.granted.max(&request.wants);
            // It ran before any limit covered it, or before this leader.
            let adopted =
                || request.wants.peak.as_ref().map(|_| request.run.terms(request.rank.since, Timestamp::now()).into());
            self.terms = self.terms.take().or_else(|| adopted().filter(|_| cover.is_limited));
            return Reply::Now(Verdict::Grant(self.terms.clone()));
        }
        if !request.is_optional {
            self.granted = Size::default();
        }
        let (reply, answer) = oneshot::channel();
        let is_same = |it: &Request| {
            (&it.wants, &it.uncounted, &it.cloud, it.run)
                == (&request.wants, &request.uncounted, &request.cloud, request.run)
        };
        let told = earlier.as_ref().filter(|it| is_same(&it.request) && !it.is_restored).and_then(|it| it.told.clone());
        let earlier = earlier.filter(|it| it.has_place() && it.request.wants.has_peak_for(&request.wants));
        request.rank.since = earlier.iter().map(|it| it.request.rank.since).fold(request.rank.since, Ord::min);
        let pool = earlier.as_ref().and_then(|it| it.pool.clone());
        self.claims_since.take_if(|_| earlier.is_none());
        let submitted = earlier.filter(|it| it.told.is_none()).map_or_else(Instant::now, |it| it.submitted);
        let mut pending =
            OpenRequest { submitted, pool, told: told.clone(), ..OpenRequest::new(request.into(), Some(reply)) };
        // The last answer stands, and the next round wakes the Site if it has another.
        pending.reply.take_if(|_| told.is_some());
        self.requests.push(pending);
        self.is_changed = true;
        told.map_or(Reply::Later(answer), Reply::Now)
    }

    /// Returns whether the Site must be woken.
    pub fn answer(&mut self, Decision { request, verdict, pool, claims_since, .. }: &Decision) -> bool {
        let is_it = |pending: &mut OpenRequest| Arc::ptr_eq(&pending.request, request);
        let tell = |it: &mut OpenRequest| {
            it.pool.clone_from(pool);
            it.tell(verdict)
        };
        let must_wake = self.requests.iter_mut().find_map(|it| is_it(it).then(|| tell(it)));
        self.claims_since = *claims_since;
        if let Verdict::Grant(terms) = verdict
            && !self.has_yet_to_ask_again()
        {
            self.terms.clone_from(terms);
            self.granted = self.granted.max(&request.wants);
            self.requests.retain_mut(|pending| !is_it(pending));
        }
        must_wake.unwrap_or(false)
    }

    pub fn settle(
        &mut self,
        site: &Site,
        Settlement {
            holds,
            keeps_request,
            keeps_place,
            has_allowance,
            has_dry_run,
            has_budget,
            is_running,
            wanted_end,
        }: Settlement,
    ) -> Vec<Fact> {
        let before = (self.holds.max(&self.granted), self.requests.len(), std::mem::take(&mut self.is_recovering));
        match holds {
            Holds::Unchanged => {}
            Holds::Exactly(written) => {
                // Not before, or an edit that is never applied would shed them.
                self.terms.take_if(|_| !self.cover.is_limited);
                self.take(written);
            }
            // Kubernetes itself keeps the earlier workloads within the quota, but knows nothing of allowances.
            Holds::AtLeast(written) => self.take(Size { pods: written.pods.clone(), ..self.holds.max(&written) }),
            Holds::Nothing => self.set_holds(Size::default()),
        }
        if std::mem::take(&mut self.is_granted_as_found) || !keeps_request {
            self.granted = Size::default();
        }
        self.requests.retain_mut(|it| (std::mem::take(&mut it.is_renewed) && it.request.is_optional) || keeps_request);
        self.is_changed |= before != (self.holds.max(&self.granted), self.requests.len(), false);
        // One that is paused, or whose spec is refused, asks for nothing, and spends all the same.
        if has_budget && is_running == Some(true) && self.terms.is_none() {
            self.terms = Some(RunPlan::default().terms(Timestamp::now(), Timestamp::now()).into());
        }
        is_running.inspect(|&is_running| self.follow_run(is_running, wanted_end));

        let queued = match self.requests.iter().find(|pending| !pending.request.is_optional) {
            Some(pending) => pending.has_place().then(|| Queued {
                since: Time(pending.request.rank.since),
                wants: pending.request.wants.peak.as_ref().map(|peak| peak.totals()).unwrap_or_default(),
                pool: pending.pool.as_deref().cloned(),
            }),
            None => site.status.as_ref().and_then(|status| status.queued.clone()).filter(|_| keeps_place),
        };
        let peak = self.holds.peak.as_ref().filter(|_| has_allowance);
        let notes = self.notes.iter().filter(|_| has_dry_run).map(|note| Fact::Note(note.clone().into()));
        let ended = self.terms.is_none().then_some(Fact::Terms(None));
        notes.chain(ended).chain([Fact::Queued(queued), Fact::AdmittedFor(peak.map(|peak| peak.totals()))]).collect()
    }

    fn follow_run(&mut self, is_running: bool, wanted_end: Option<Timestamp>) {
        let before = (self.terms.clone(), std::mem::replace(&mut self.wanted_end, wanted_end));
        if !is_running && self.holds.peak.is_none() && self.granted.peak.is_none() {
            let whole = self
                .terms
                .take()
                .filter(|terms| terms.interrupt_at.is_none() && terms.stop.is_none() && terms.start_by.is_none());
            let times = whole.and_then(|it| {
                Some([Timestamp::now(), it.end.as_ref()?.0].map(|at| at.duration_since(it.admitted_at.0).as_secs()))
            });
            self.finished = times;
        }
        self.terms.iter_mut().zip(wanted_end).for_each(|(terms, end)| Arc::make_mut(terms).follow(end));
        self.is_changed |= before != (self.terms.clone(), wanted_end) || (self.needs_round() && !self.is_waiting());
    }

    fn take(&mut self, size: Size) {
        self.set_holds(Size { cloud: None, ..size });
        self.granted = Size::default();
    }

    fn set_holds(&mut self, size: Size) {
        self.is_changed |= self.holds != size;
        (self.holds, self.is_unconfirmed) = (size, false);
    }
}
