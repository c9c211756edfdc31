//! Admits an owner's Sites one at a time. Each is on record in its status before anything of it runs, so a kill or a new
//! leader forgets none.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use crate::{
    api::{Detail, Entry, Key, Phase, Resources, Site, names},
    domain::{
        Blocked, Until, Wait,
        policy::allowance::{Applicant, Holder, held_by},
        quota::Rank,
    },
    render::Demand,
    runtime::{Membership, ProjectLocks, Store, Subscriptions, Topic, View},
};

#[derive(Default)]
pub struct Allowances {
    locks: ProjectLocks,
    claims: Mutex<BTreeMap<Key, Claim>>,
    waiting: Mutex<HashMap<Key, (Topic, Applicant)>>,
    /// The projects whose Sites this leader has listed. Its watch may lack the last leader's last admission.
    refreshed: Mutex<HashSet<Arc<str>>>,
}

/// An admission that the store of Sites may not show: its write got no answer, or its Site has gone before its pods.
#[derive(Clone)]
struct Claim {
    owner: Topic,
    uid: Option<String>,
    holder: Holder,
    objects: Vec<Entry>,
}

/// No other Site of the owner grows until this is dropped.
#[derive(Default)]
pub struct Admission {
    /// Nothing if no policy counts the Site.
    pub takes: Option<Resources>,
    pub notes: Vec<Detail>,
    lock: Option<OwnedMutexGuard<()>>,
}

impl Admission {
    pub fn grows(&self) -> bool {
        self.lock.is_some()
    }
}

fn owner_of(site: &Site) -> Topic {
    Topic::new(("Sites of the owner", &site.metadata.namespace, site.owner_name()))
}

fn objects_of(site: &Site) -> &[Entry] {
    site.status.as_ref().map_or(&[], |status| &status.resources)
}

impl Allowances {
    pub fn reset(&self) {
        self.waiting.lock().clear();
        self.refreshed.lock().clear();
    }

    /// For each Site that the watch brings. What it was before is no guide: the answer to our own write
    /// has replaced that already.
    pub fn note(&self, site: &Site, may_have_gone: bool, subscriptions: &Subscriptions) {
        let (key, status) = (Key::of(site), site.status.as_ref());
        let admitted = status.and_then(|status| status.admitted_for.clone());
        let claimed = self
            .claims
            .lock()
            .get(&key)
            .filter(|claim| claim.uid == site.metadata.uid)
            .map(|claim| claim.holder.takes.clone());
        match admitted.clone() {
            Some(takes) => self.claim(site, takes),
            None if claimed.is_some() => drop(self.claims.lock().remove(&key)),
            None => {}
        }
        // It may have run since before the policy, and so never have been admitted.
        let is_at_rest =
            matches!(status.and_then(|status| status.phase), Some(Phase::Stopped | Phase::Completed | Phase::Error));
        if admitted != claimed
            || is_at_rest
            || (may_have_gone && (admitted.is_some() || site.timing().start_time.is_some()))
        {
            subscriptions.notify(owner_of(site));
        }
    }

    pub fn claim(&self, site: &Site, takes: Resources) {
        let (owner, uid, objects) = (owner_of(site), site.metadata.uid.clone(), objects_of(site).to_vec());
        self.claims.lock().insert(Key::of(site), Claim { owner, uid, holder: Holder::new(site, takes), objects });
    }

    /// The view's Site has gone. It is woken again when its pods have.
    pub fn close(&self, view: View) {
        self.stop_waiting(view);
        let claim = self.claims.lock().get(view.site).cloned();
        if claim.is_some_and(|claim| view.running_pods_of(&claim.objects).is_empty()) {
            self.claims.lock().remove(view.site);
        }
    }

    pub fn stop_waiting(&self, view: View) {
        let left = self.waiting.lock().remove(view.site);
        if let Some((owner, _)) = left {
            view.cluster.subscriptions.notify(owner);
        }
    }

    pub async fn admit(
        &self,
        (sites, view): (&Store<Site>, View<'_>),
        site: &Site,
        applicant: Applicant,
        gpu_resource: &str,
        is_optional: bool,
    ) -> Result<Admission, Blocked> {
        let (owner, mut lock) = (owner_of(site), None);
        let has_dry_run = applicant.policies.iter().any(|policy| policy.spec.dry_run);
        if applicant.grows() {
            lock = Some(self.locks.lock(&format!("{owner:?}")).await);
            if !self.refreshed.lock().contains(view.namespace()) {
                let refreshed = sites.refresh(view.namespace()).await;
                refreshed.map_err(|error| error.into_fault("counting the owner's other Sites").retried())?;
                self.refreshed.lock().insert(view.site.namespace.clone());
            }
        }
        let mut notes = Vec::new();
        if lock.is_some() || has_dry_run {
            view.subscribe(owner);
            let holders = self.holders((sites, view), site, gpu_resource);
            let mut waiting = self.waiting.lock();
            let others: Vec<_> =
                waiting.values().filter(|(of, _)| *of == owner).map(|(_, other)| other.clone()).collect();
            let refusals = applicant.refusals(&holders, &others);
            if !refusals.is_empty() {
                waiting.extend((!is_optional).then(|| (view.site.clone(), (owner, applicant))));
                return Err(Wait {
                    until: Until::OwnerHasRoom,
                    messages: refusals.into_iter().map(Into::into).collect(),
                }
                .into());
            }
            notes = applicant.dry_run_notes(&holders);
        }
        Ok(Admission { takes: Some(applicant.wants.takes), notes, lock })
    }

    fn holders(&self, (sites, view): (&Store<Site>, View), site: &Site, gpu_resource: &str) -> Vec<Holder> {
        let mut claims: HashMap<_, _> = {
            let (all, owner) = (self.claims.lock(), owner_of(site));
            let here =
                all.range(Key::new(view.namespace(), "")..).take_while(|(key, _)| key.namespace == view.site.namespace);
            here.filter(|(_, claim)| claim.owner == owner)
                .map(|(key, claim)| (key.name.clone(), claim.clone()))
                .collect()
        };
        let mut counted = HashSet::new();
        let mut pods_of = |objects: &[Entry]| {
            let pods = view.running_pods_of(objects);
            counted.extend(pods.iter().map(|pod| pod.uid.clone()));
            pods.iter().map(|pod| &*pod.demand).sum::<Demand>().totals()
        };
        let mut holders = Vec::new();
        for other in sites.within(view.namespace()).iter().filter(|other| other.owner_name() == site.owner_name()) {
            let name = Key::of(&**other).name;
            let is_its_own = claims.get(&name).is_some_and(|claim| claim.uid == other.metadata.uid);
            let claimed = is_its_own.then(|| claims.remove(&name)).flatten().map(|claim| claim.holder.takes);
            let (held, pods) = (held_by(other, gpu_resource), pods_of(objects_of(other)));
            if held.is_some() || claimed.is_some() || !pods.is_empty() {
                holders.push(
                    Holder::new(other, held.unwrap_or_default()).at_least(claimed.unwrap_or_default()).at_least(pods),
                );
            }
        }
        let departed = claims.into_values().map(|Claim { mut holder, objects, .. }| {
            // The Site that asks may have its name.
            holder.rank.site = format!("{} (deleted)", holder.rank.site).into();
            Holder { takes: pods_of(&objects), ..holder }
        });
        holders.extend(departed.filter(|holder| !holder.takes.is_empty()));
        holders.extend(strays(view, site, &counted));
        holders
    }
}

/// The owner's pods that no Site accounts for, as those of one that was deleted before this operator started.
fn strays(view: View, site: &Site, counted: &HashSet<Box<str>>) -> Option<Holder> {
    let [owners, own] = ["", &view.site.name]
        .map(|name| Membership::group(view.namespace(), &names::owner_hash(site.owner_name()), name));
    view.subscribe(owners);
    let mut pods = view.cluster.labelled_pods(|[group, _]| group == owners);
    // A restored Site is about to take its own back.
    pods.retain(|pod| !counted.contains(&pod.uid) && (pod.is_deleting || pod.groups() != Some([owners, own])));
    let takes = pods.iter().map(|pod| &*pod.demand).sum::<Demand>().totals();
    let rank = Rank { site: format!("pod {} (its Site has gone)", pods.first()?.name).into(), ..Rank::of(site) };
    Some(Holder { rank, template: None, takes })
}
