//! What a Site will take from its project's quota.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Input, Manifest,
    demand::{Demand, PodClass},
    flavor,
    pod_demand::{PodDefaults, SHARED_GPU, of_container},
    pods::pods,
};
use crate::core::api::{Diagnostic, Estimate, Gpu, Json, Quantity};
use crate::core::kinds::{Rule, Rules};
use crate::core::package::Counted;

/// What the package declares, or else what its pods ask for.
pub fn estimate(input: &Input, objects: &[Manifest], declared: Option<&Demand>, rules: &Rules) -> Estimate {
    let mut of_pods = Demand::default();
    for object in objects.iter().filter(|_| declared.is_none()) {
        of_pods.add(&Demand::of_object(rules.get(object.id.group_kind()), &object.body, &PodDefaults::default()));
    }
    let is_flavors = |name: &str| input.flavors.values().any(|it| it.resources.gpu_resource.as_deref() == Some(name));
    declared.unwrap_or(&of_pods).estimate(&input.platform.gpu, is_flavors)
}

impl Demand {
    /// `is_flavors` knows the resources that flavors name as their GPUs.
    pub fn estimate(&self, gpu: &Gpu, is_flavors: impl Fn(&str) -> bool) -> Estimate {
        let (mut all_gpus, mut gpu_resources) = (self.get(SHARED_GPU), BTreeMap::new());
        let requested: BTreeSet<_> = self.entries().filter_map(|(_, name, _)| name.strip_prefix("requests.")).collect();
        for name in requested.into_iter().filter(|name| gpu.counts(name) || is_flavors(name)) {
            let amount = self.get(&format!("requests.{name}"));
            all_gpus = all_gpus.plus(amount);
            gpu_resources.extend((name != gpu.resource).then(|| (name.to_owned(), amount.decimal())));
        }
        Estimate {
            cpu: self.get("requests.cpu").decimal(),
            memory: self.get("requests.memory").to_string(),
            gpu: all_gpus.decimal(),
            gpu_resources,
        }
    }

    /// The pods that the object runs at once. A CronJob's come and go, and count only while they exist.
    pub fn of_object(rule: &Rule, body: &Json, defaults: &PodDefaults) -> Self {
        let mut demand = Self::default();
        let mut add =
            |pod: &Json, count| demand.add_times(&Self::of_pod(&pod["metadata"], &pod["spec"], defaults), count);
        if !rule.runs_its_templates() || rule.is_held_by_template(body) {
            return Self::default();
        }
        if let Some(sets) = rule.pod_sets(body) {
            for set in &sets {
                add(&set.template, Quantity::of(&set.count.into()).unwrap_or_default());
            }
        } else {
            for (owner, pod) in
                pods(body).into_iter().filter(|(owner, _)| owner["suspend"] != true || rule.suspend_field().is_some())
            {
                let count = |key: &str| Quantity::of(&owner[key]);
                let at_once = count("replicas").or(count("parallelism")).unwrap_or(Quantity::ONE);
                add(pod, at_once.min(count("completions").unwrap_or(at_once)));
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
            let limits = serde_json::json!({"limits": flavor::amounts(chosen, &input.platform.gpu.resource)});
            let mut one = of_container(&limits, &Json::Null);
            one.extend(chosen.resources.gpu.whole().is_none().then(|| (SHARED_GPU.to_owned(), chosen.resources.gpu)));
            declared.get_or_insert_default().add_times(&Self::of(PodClass::default(), one), count);
        }
        Ok(declared)
    }

    /// Raises each total to what is declared. Kubernetes charges for all that the pods ask, whatever is declared.
    pub fn at_least(mut self, declared: Option<&Self>) -> Self {
        let is_terminating = !self.is_empty() && self.entries().all(|(class, ..)| class.is_terminating);
        let lacking = declared
            .iter()
            .flat_map(|it| it.entries())
            .map(|(_, name, amount)| (name.to_owned(), amount.less(self.get(name))));
        let lacking = Self::of(PodClass { is_terminating, ..PodClass::default() }, lacking);
        self.add(&lacking);
        self
    }
}
