//! Amounts of what a `ResourceQuota` limits.

use std::collections::BTreeMap;

use crate::core::api::{Estimate, Quantity, Resources, names};

/// What a quota's scopes tell pods apart by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodClass {
    /// It has `activeDeadlineSeconds`.
    pub is_terminating: bool,
    /// It asks for no CPU and no memory.
    pub is_best_effort: bool,
    /// It counts only as an object.
    pub has_ended: bool,
}

/// Amounts under a quota's own names, such as `requests.cpu`, for each class of pods. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Demand(BTreeMap<(PodClass, String), Quantity>);

impl Demand {
    pub(super) fn of(class: PodClass, amounts: impl IntoIterator<Item = (String, Quantity)>) -> Self {
        let amounts = amounts.into_iter().filter(|(_, amount)| *amount > Quantity::ZERO);
        Self(amounts.map(|(name, amount)| ((class, name), amount)).collect())
    }

    /// Cores, memory and whole GPUs, and each other kind of GPU that the estimate has.
    pub fn of_estimate(estimate: Option<&Estimate>, gpu_resource: &str) -> Self {
        let Some(estimate) = estimate else { return Self::default() };
        let parsed = |amount: &str| Quantity::parse(amount).unwrap_or_default();
        let others = estimate.gpu_resources.iter().map(|(name, amount)| (name.as_str(), parsed(amount)));
        let whole = others.clone().fold(parsed(&estimate.gpu), |left, (_, amount)| left.less(amount));
        let usual = [("cpu", parsed(&estimate.cpu)), ("memory", parsed(&estimate.memory)), (gpu_resource, whole)];
        Self::of(
            PodClass::default(),
            usual.into_iter().chain(others).map(|(name, amount)| (format!("requests.{name}"), amount)),
        )
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (PodClass, &str, Quantity)> {
        self.0.iter().map(|((class, name), amount)| (*class, name.as_str(), *amount))
    }

    /// What the pods of these classes take of it.
    pub fn sum(&self, resource: &str, counts: impl Fn(PodClass) -> bool) -> Quantity {
        let counted = self.entries().filter(|&(class, name, _)| name == resource && counts(class));
        counted.fold(Quantity::ZERO, |sum, (.., amount)| sum.plus(amount))
    }

    pub fn get(&self, resource: &str) -> Quantity {
        self.sum(resource, |class| !class.has_ended)
    }

    /// Its extended resources, and what it claims through DRA.
    pub fn devices(&self) -> impl Iterator<Item = (&str, Quantity)> {
        let is_device = |name: &str| name.starts_with("requests.") && name.contains('/');
        self.entries().filter(move |(_, name, _)| is_device(name)).map(|(_, name, amount)| (name, amount))
    }

    pub fn totals(&self) -> Resources {
        let live = self.entries().filter(|(class, ..)| !class.has_ended);
        live.map(|(_, name, _)| (name.to_owned(), self.get(name))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn combine(&mut self, other: &Self, with: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, &amount) in &other.0 {
            match self.0.get_mut(name) {
                Some(ours) => *ours = with(*ours, amount),
                None => drop(self.0.insert(name.clone(), with(Quantity::ZERO, amount))),
            }
        }
        self.0.retain(|_, amount| *amount > Quantity::ZERO);
    }

    pub fn add(&mut self, other: &Self) {
        self.add_times(other, Quantity::ONE);
    }

    pub(super) fn add_times(&mut self, other: &Self, count: Quantity) {
        self.combine(other, |ours, theirs| ours.plus(theirs.times(count)));
    }

    pub fn max(&self, other: &Self) -> Self {
        let mut larger = self.clone();
        larger.combine(other, Quantity::max);
        larger
    }

    /// Whether it has at least as much of each resource, whatever the pods' classes.
    pub fn covers_in_total(&self, other: &Self) -> bool {
        other.entries().all(|(_, name, _)| other.get(name) <= self.get(name))
    }

    /// As `max`, but a pod that changes its class does not count twice.
    pub fn max_in_total(&self, other: &Self) -> Self {
        if self.covers_in_total(other) { self.clone() } else { Self::from(self.totals()).max(&other.totals().into()) }
    }
}

impl<'a> std::iter::Sum<&'a Self> for Demand {
    fn sum<I: Iterator<Item = &'a Self>>(demands: I) -> Self {
        let mut total = Self::default();
        demands.for_each(|demand| total.add(demand));
        total
    }
}

impl From<Resources> for Demand {
    fn from(amounts: Resources) -> Self {
        Self::of(PodClass::default(), amounts)
    }
}

/// The name that a demand has for a quota's resource, or nothing if Kubernetes charges no pod under this name.
pub fn resource_named(name: &str) -> Option<String> {
    let is_basic = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    match name.split_once('.') {
        _ if matches!(name, "pods" | "count/pods") => Some("pods".to_owned()),
        _ if is_basic(name) || name.starts_with("hugepages-") => Some(format!("requests.{name}")),
        _ if names::device_class_of(name).is_some() && !name.starts_with("requests.") => {
            Some(format!("requests.{name}"))
        }
        Some(("requests", _)) => Some(name.to_owned()),
        Some(("limits", resource)) if is_basic(resource) => Some(name.to_owned()),
        _ => None,
    }
}
