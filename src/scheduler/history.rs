//! A project's past use, which fades by a half-life, and how much of their limits its owners' last runs took.

use std::collections::HashMap;

use k8s_openapi::jiff::Timestamp;

use super::{HOUR, Name, Pool, Seconds, real};

/// Outside a pool, this many cores weigh as much as one GPU.
const CORES_TO_A_GPU: f64 = 16.0;
/// In hours. Less than this is not worth remembering.
const NOTHING: f64 = 1e-6;

#[derive(Clone, Default)]
pub struct History {
    project: Vec<Meter>,
    owners: HashMap<Option<Name>, Owner>,
}

#[derive(Clone, Default)]
struct Owner {
    meters: Vec<Meter>,
    /// The later one last.
    shares_of_limit: Vec<f64>,
}

/// The use of one pool, or with none, of everything.
#[derive(Clone)]
pub struct Meter {
    pool: Option<Name>,
    half_life: Seconds,
    /// GPU-hours as of `at`, and the GPUs that have been held since.
    hours: f64,
    gpus: f64,
    at: Seconds,
}

pub(super) fn weight(gpus: f64, cores: f64) -> f64 {
    gpus + cores / CORES_TO_A_GPU
}

impl Meter {
    /// For GPUs that are held from `since` on. A negative number gives them back.
    pub fn holding(pool: Option<&Pool>, gpus: f64, cores: f64, since: Timestamp) -> Self {
        Self { gpus: if pool.is_some() { gpus } else { weight(gpus, cores) }, ..Self::reading(pool, 0.0, since) }
    }

    pub fn reading(pool: Option<&Pool>, hours: f64, at: Timestamp) -> Self {
        let half_life = pool.map_or(History::HALF_LIFE, Pool::half_life);
        Self { pool: pool.map(|pool| pool.name.clone()), half_life, hours, gpus: 0.0, at: at.as_second() }
    }

    /// With nothing held from then on.
    pub fn until(self, end: Timestamp) -> Self {
        let at = end.as_second().max(self.at);
        Self { hours: self.read(at), gpus: 0.0, at, ..self }
    }

    fn read(&self, now: Seconds) -> f64 {
        let lifetime = real(self.half_life) / std::f64::consts::LN_2;
        let left = (-real((now - self.at).max(0)) / lifetime).exp();
        self.hours * left + self.gpus * (1.0 - left) * lifetime / real(HOUR)
    }

    fn add_to(&self, meters: &mut Vec<Self>) {
        let Some(known) = meters.iter_mut().find(|known| known.pool == self.pool) else {
            return meters.push(self.clone());
        };
        let at = known.at.max(self.at);
        *known = Self { hours: known.read(at) + self.read(at), gpus: known.gpus + self.gpus, at, ..self.clone() };
    }
}

fn read(meters: &[Meter], pool: Option<&str>, now: Seconds) -> f64 {
    meters.iter().find(|meter| meter.pool.as_deref() == pool).map_or(0.0, |meter| meter.read(now))
}

impl History {
    /// Outside a pool, and of a pool by default.
    pub const HALF_LIFE: Seconds = 168 * HOUR;

    pub fn absorb(&mut self, other: Self) {
        for (owner, Owner { meters, .. }) in other.owners {
            for meter in &meters {
                self.add(owner.clone(), meter);
            }
        }
    }

    pub fn add(&mut self, owner: Option<Name>, meter: &Meter) {
        self.add_to_project(meter);
        self.add_to_owner(owner, meter);
    }

    pub fn add_to_project(&mut self, meter: &Meter) {
        meter.add_to(&mut self.project);
    }

    pub fn add_to_owner(&mut self, owner: Option<Name>, meter: &Meter) {
        meter.add_to(&mut self.owners.entry(owner).or_default().meters);
    }

    /// Nothing is held from now on, until it is added again. Returns whether anything is left to remember.
    pub fn halt(&mut self, now: Timestamp) -> bool {
        let halt = |meters: &mut Vec<Meter>| {
            *meters = meters.drain(..).map(|meter| meter.until(now)).filter(|meter| meter.hours > NOTHING).collect();
            !meters.is_empty()
        };
        self.owners.retain(|_, owner| halt(&mut owner.meters));
        halt(&mut self.project)
    }

    pub fn note_run(&mut self, owner: Option<Name>, lasted: Seconds, allowed: Seconds) {
        let shares = &mut self.owners.entry(owner).or_default().shares_of_limit;
        shares.drain(..shares.len().saturating_sub(1));
        shares.push((real(lasted) / real(allowed.max(1))).clamp(0.0, 1.0));
    }

    pub(super) fn of_project(&self, pool: Option<&str>, now: Seconds) -> f64 {
        read(&self.project, pool, now)
    }

    #[expect(clippy::ref_option, reason = "it is the key")]
    pub(super) fn of_owner(&self, owner: &Option<Name>, pool: Option<&str>, now: Seconds) -> f64 {
        self.owners.get(owner).map_or(0.0, |owner| read(&owner.meters, pool, now))
    }

    /// The mean over the owner's last two runs, or with none, the whole limit.
    #[expect(clippy::ref_option, reason = "it is the key")]
    pub(super) fn usual_share(&self, owner: &Option<Name>) -> f64 {
        match self.owners.get(owner).map_or(&[][..], |owner| &owner.shares_of_limit) {
            [] => 1.0,
            [first, .., last] => f64::midpoint(*first, *last),
            [only] => *only,
        }
    }
}
