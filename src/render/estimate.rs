//! What a Site will take from its project's quota.

use super::{
    Input,
    demand::{Demand, PodClass},
    flavor,
    pod_demand::{PodDefaults, SHARED_GPU, of_container},
    pods::pods,
};
use crate::{
    api::{Diagnostic, Estimate, Json, ObjectId, Quantity},
    kinds,
    package::Counted,
};

impl Demand {
    /// The pods that the object runs at once. A CronJob's come and go, and count only while they exist.
    pub fn of_object(id: &ObjectId, body: &Json, defaults: &PodDefaults) -> Self {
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
                demand.add_times(&Self::of_pod(&pod["metadata"], &pod["spec"], defaults), count);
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

    pub fn estimate(&self, gpu_resource: &str) -> Estimate {
        let gpu = self.get(&format!("requests.{gpu_resource}")).plus(self.get(SHARED_GPU));
        Estimate {
            cpu: self.get("requests.cpu").decimal(),
            memory: self.get("requests.memory").to_string(),
            gpu: gpu.decimal(),
        }
    }
}
