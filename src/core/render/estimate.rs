//! What a Site will take from its project's quota.

use std::{
    borrow::{Borrow, Cow},
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Input, Manifest,
    demand::{Demand, PodClass},
    devices::DeviceClaims,
    flavor,
    pod_demand::{PodDefaults, SHARED_GPU, of_container},
    pods::pods,
};
use crate::core::api::{Diagnostic, Estimate, Gpu, Json, Quantity, names};
use crate::core::kinds::{Rule, Rules};
use crate::core::package::Counted;

/// What the package declares, or else what its pods ask for.
pub fn estimate(
    input: &Input,
    objects: &[Manifest],
    declared: Option<&Demand>,
    rules: &Rules,
    devices: &DeviceClaims,
) -> Estimate {
    let (mut of_pods, defaults) = (Demand::default(), PodDefaults::default().with(devices));
    for object in objects.iter().filter(|_| declared.is_none()) {
        of_pods.add(&Demand::of_object(rules.get(object.id.group_kind()), &object.body, &defaults));
    }
    let is_flavors = |name: &str| input.flavors.values().any(|it| it.resources.counted_as().as_deref() == Some(name));
    declared.unwrap_or(&of_pods).estimate(&input.platform.gpu, is_flavors)
}

/// Each pod template of the object, with how many of it run at once. A CronJob's come and go, and count only while they exist.
pub fn pods_at_once<'a>(rule: &Rule, body: &'a Json) -> Vec<(Cow<'a, Json>, Quantity)> {
    if !rule.runs_its_templates() || rule.is_held_by_template(body) {
        return Vec::new();
    }
    if let Some(sets) = rule.pod_sets(body) {
        return sets.into_iter().map(|set| (Cow::Owned(set.template), Quantity::of_count(set.count))).collect();
    }
    let running =
        pods(body).into_iter().filter(|(owner, _)| owner["suspend"] != true || rule.suspend_field().is_some());
    let counted = |(owner, pod): (&Json, _)| {
        let count = |key: &str| Quantity::of(&owner[key]);
        let at_once = count("replicas").or(count("parallelism")).unwrap_or(Quantity::ONE);
        (Cow::Borrowed(pod), at_once.min(count("completions").unwrap_or(at_once)))
    };
    running.map(counted).collect()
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

    pub fn of_object(rule: &Rule, body: &Json, defaults: &PodDefaults) -> Self {
        Self::of_pods(&pods_at_once(rule, body), defaults)
    }

    pub fn of_pods(pods: &[(impl Borrow<Json>, Quantity)], defaults: &PodDefaults) -> Self {
        let mut demand = Self::default();
        for (pod, count) in pods {
            demand.add_times(&Self::of_pod(&pod.borrow()["metadata"], &pod.borrow()["spec"], defaults), *count);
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
            one.extend(
                flavor::device_class(chosen)
                    .map(|it| (format!("requests.{}", names::devices_of(it)), chosen.resources.gpu)),
            );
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
