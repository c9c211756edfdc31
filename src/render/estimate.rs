//! What a Site will take from its project's quota.

use std::collections::BTreeMap;

use super::{Input, flavor, pods::pods};
use crate::{
    api::{Diagnostic, Estimate, Json, ObjectId, Quantity, items_of},
    kinds,
    package::Counted,
};

/// Amounts under a `ResourceQuota`'s own names, such as `requests.cpu`. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Demand(BTreeMap<String, Quantity>);

/// No quota has this name: shared GPUs count only in the estimate.
const SHARED_GPU: &str = "shared GPU";

impl Demand {
    pub fn get(&self, name: &str) -> Quantity {
        self.0.get(name).copied().unwrap_or_default()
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

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, Quantity::less);
    }

    fn add_times(&mut self, other: &Self, count: Quantity) {
        self.combine(other, |ours, theirs| ours.plus(theirs.times(count)));
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, Quantity::max);
    }

    /// A limit stands for a request that is left out.
    fn of_resources(resources: &Json) -> Self {
        let mut demand = Self::default();
        for (from, to) in [("limits", "limits"), ("limits", "requests"), ("requests", "requests")] {
            let amounts = resources[from].as_object().into_iter().flatten();
            demand.0.extend(amounts.filter_map(|(name, amount)| Some((format!("{to}.{name}"), Quantity::of(amount)?))));
        }
        demand
    }

    pub fn of_pod(metadata: &Json, spec: &Json) -> Self {
        let mut running = Self(BTreeMap::from([("pods".to_owned(), Quantity::ONE)]));
        running.0.extend(
            Quantity::of(&metadata["labels"]["sharedgpu/gpu_request"]).map(|share| (SHARED_GPU.to_owned(), share)),
        );
        let mut peak = Self::default();
        for container in items_of(&spec["initContainers"]) {
            let mut with_it = running.clone();
            with_it.add(&Self::of_resources(&container["resources"]));
            peak.raise_to(&with_it);
            if container["restartPolicy"] == "Always" {
                running = with_it;
            }
        }
        for container in items_of(&spec["containers"]) {
            running.add(&Self::of_resources(&container["resources"]));
        }
        running.raise_to(&peak);
        running
    }

    /// The pods that the object runs at once. A CronJob's come and go, and count only while they exist.
    pub fn of_object(id: &ObjectId, body: &Json) -> Self {
        let mut demand = Self::default();
        if kinds::rule(id.group_kind()).runs_its_templates() {
            for (owner, pod) in pods(body) {
                let count = |key: &str| Quantity::of(&owner[key]);
                let at_once = count("replicas").or(count("parallelism")).unwrap_or(Quantity::ONE);
                let count = if owner["suspend"] == true {
                    Quantity::ZERO
                } else {
                    at_once.min(count("completions").unwrap_or(at_once))
                };
                demand.add_times(&Self::of_pod(&pod["metadata"], &pod["spec"]), count);
            }
        }
        demand
    }

    /// What `resource_definitions` says, if it names any flavor.
    pub fn declared(input: &Input) -> Result<Option<Self>, Vec<Diagnostic>> {
        let mut declared: Option<Self> = None;
        for Counted { parameter, count, .. } in input.package.counts(&input.context())? {
            let Some(chosen) = input.values.get(&parameter).and_then(|name| input.flavors.get(name.as_str()?)) else {
                continue;
            };
            let mut one = Self::of_resources(
                &serde_json::json!({"limits": flavor::amounts(chosen, &input.platform.gpu.resource)}),
            );
            one.0.extend(chosen.resources.gpu.whole().is_none().then(|| (SHARED_GPU.to_owned(), chosen.resources.gpu)));
            declared.get_or_insert_default().add_times(&one, count);
        }
        Ok(declared)
    }

    /// The declared amounts, with the number of pods that are rendered; or with none declared, the pods' own.
    pub fn or_declared(self, declared: Option<&Self>) -> Self {
        let Some(mut declared) = declared.cloned() else { return self };
        declared.0.extend(self.0.into_iter().filter(|(name, _)| name == "pods"));
        declared
    }

    pub fn estimate(&self, gpu_resource: &str) -> Estimate {
        let gpu = self.get(&format!("requests.{gpu_resource}")).plus(self.get(SHARED_GPU));
        Estimate {
            cpu: self.get("requests.cpu").decimal(),
            memory: self.get("requests.memory").to_string(),
            gpu: gpu.decimal(),
        }
    }
}
