//! What the leader knows of one Site: what it holds, and what it waits for.

use std::{sync::Arc, time::Instant};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tokio::sync::oneshot;

use crate::cluster::runtime::{Cluster, Topic, shared};
use crate::core::api::{Detail, Entry, Queued, Site, names};
use crate::core::domain::Fact;
use crate::scheduler::{Holder, Name, Request, Size, Verdict};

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
    /// For the version that it must run, and for one that it could do without.
    pub requests: Vec<OpenRequest>,
    /// Why a dry-run policy would have kept it waiting.
    pub notes: Vec<Detail>,
    /// `holds` is only what its status said to a new leader.
    is_unconfirmed: bool,
    /// It has had no reconcile under this leader, and may hold more than is known.
    pub is_recovering: bool,
    pub is_changed: bool,
}

pub(super) struct OpenRequest {
    pub request: Arc<Request>,
    pub submitted: Instant,
    told: Option<Verdict>,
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
            requests: Vec::new(),
            notes: Vec::new(),
            is_unconfirmed: false,
            is_recovering: false,
            is_changed: true,
        }
    }

    pub fn recovered(site: &Site, Holder { granted, requests, .. }: Holder, is_recovering: bool) -> Self {
        let [pods, peak] = [granted.pods, granted.peak].map(|it| it.map(|demand| shared(Arc::unwrap_or_clone(demand))));
        let requests = requests.into_iter().map(|request| OpenRequest::new(request, None)).collect();
        Self {
            holds: Size { pods, peak, cloud: None },
            requests,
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

    pub fn has_yet_to_ask_again(&self) -> bool {
        self.requests.iter().any(|pending| pending.is_restored)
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
            requests: self.requests.iter().map(|pending| pending.request.clone()).collect(),
            ..Holder::default()
        }
    }

    pub fn submit(&mut self, mut request: Request, writing: Writing, workloads: Vec<Topic>, is_limited: bool) -> Reply {
        self.is_changed |= !workloads.iter().all(|workload| self.workloads.contains(workload));
        self.workloads.retain(|known| !workloads.contains(known));
        self.workloads.extend(workloads);
        // A status may still say that a Site runs, after its room has gone to another.
        if std::mem::take(&mut self.is_unconfirmed) && writing == Writing::Start {
            self.set_holds(Size::default());
        }
        // A cloud's room is granted only against a fresh reading.
        self.granted.cloud = None;
        let earlier = self.requests.extract_if(.., |it| it.request.is_optional == request.is_optional).next();
        self.is_changed |= earlier.is_some();
        let is_held = self.holds.max(&self.granted).covers(&request.wants) && request.uncounted.is_none();
        if is_held || !is_limited || writing == Writing::Nothing {
            self.is_changed |= !is_held;
            self.granted = self.granted.max(&request.wants);
            return Reply::Now(Verdict::Grant);
        }
        if !request.is_optional {
            self.granted = Size::default();
        }
        let (reply, answer) = oneshot::channel();
        let is_same = |it: &Request| {
            (&it.wants, &it.uncounted, &it.cloud) == (&request.wants, &request.uncounted, &request.cloud)
        };
        let told = earlier.as_ref().filter(|it| is_same(&it.request) && !it.is_restored).and_then(|it| it.told.clone());
        let earlier = earlier.filter(|it| it.has_place() && it.request.wants.has_peak_for(&request.wants));
        request.rank.since = earlier.iter().map(|it| it.request.rank.since).fold(request.rank.since, Ord::min);
        let submitted = earlier.filter(|it| it.told.is_none()).map_or_else(Instant::now, |it| it.submitted);
        let mut pending =
            OpenRequest { submitted, told: told.clone(), ..OpenRequest::new(request.into(), Some(reply)) };
        // The last answer stands, and the next round wakes the Site if it has another.
        pending.reply.take_if(|_| told.is_some());
        self.requests.push(pending);
        self.is_changed = true;
        told.map_or(Reply::Later(answer), Reply::Now)
    }

    /// Returns whether the Site must be woken.
    pub fn answer(&mut self, request: &Arc<Request>, verdict: &Verdict) -> bool {
        let is_it = |pending: &mut OpenRequest| Arc::ptr_eq(&pending.request, request);
        let must_wake = self.requests.iter_mut().find_map(|it| is_it(it).then(|| it.tell(verdict)));
        if *verdict == Verdict::Grant && !self.has_yet_to_ask_again() {
            self.granted = self.granted.max(&request.wants);
            self.requests.retain_mut(|pending| !is_it(pending));
        }
        must_wake.unwrap_or(false)
    }

    pub fn settle(
        &mut self,
        site: &Site,
        Settlement { holds, keeps_request, keeps_place, has_allowance, has_dry_run }: Settlement,
    ) -> Vec<Fact> {
        let before = (self.holds.max(&self.granted), self.requests.len(), std::mem::take(&mut self.is_recovering));
        match holds {
            Holds::Unchanged => {}
            Holds::Exactly(written) => self.take(written),
            // Kubernetes itself keeps the earlier workloads within the quota, but knows nothing of allowances.
            Holds::AtLeast(written) => self.take(Size { peak: self.holds.max(&written).peak, ..written }),
            Holds::Nothing => self.set_holds(Size::default()),
        }
        if !keeps_request {
            self.granted = Size::default();
        }
        self.requests.retain_mut(|it| (std::mem::take(&mut it.is_renewed) && it.request.is_optional) || keeps_request);
        self.is_changed |= before != (self.holds.max(&self.granted), self.requests.len(), false);

        let queued = match self.requests.iter().find(|pending| !pending.request.is_optional) {
            Some(pending) => pending.has_place().then(|| Queued {
                since: Time(pending.request.rank.since),
                wants: pending.request.wants.peak.as_ref().map(|peak| peak.totals()).unwrap_or_default(),
            }),
            None => site.status.as_ref().and_then(|status| status.queued.clone()).filter(|_| keeps_place),
        };
        let peak = self.holds.peak.as_ref().filter(|_| has_allowance);
        let notes = self.notes.iter().filter(|_| has_dry_run).map(|note| Fact::Note(note.clone().into()));
        notes.chain([Fact::Queued(queued), Fact::AdmittedFor(peak.map(|peak| peak.totals()))]).collect()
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
