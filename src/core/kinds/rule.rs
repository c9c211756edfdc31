//! How a kind runs: what the operator must know in order to judge, count and stop its objects.

use serde::{Deserialize, Deserializer};

use super::{
    Activity, Assessment, HealthCheck,
    custom::{Custom, PodSet},
    expression::Scope,
    kueue::QUEUE_LABEL,
    stop::{self, Way},
};
use crate::core::api::{Health, Json, JsonMap, KindSpec, StopMethod, items_of};

/// The default is for a kind with no rule, which is judged by its conditions.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    /// In `native.yaml`: the API group, or `*` for any that has no rule for the kind.
    pub(super) group: Option<String>,
    pub(super) kinds: Vec<String>,
    pub pods: Pods,
    pub health: HealthCheck,
    /// It is work that runs to an end. It then gives its quota back, and is not made again.
    pub ends: bool,
    /// What depends on it waits until it has completed, and not only until it is healthy.
    pub dependents_await_completion: bool,
    #[serde(deserialize_with = "one_way")]
    stop: Vec<Way>,
    /// The fields of its status that count the pods which it still has.
    pod_counts: Vec<String>,
    #[serde(skip)]
    custom: Option<Custom>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum Pods {
    Never,
    /// If its manifest holds a pod template.
    #[default]
    Maybe,
    Always,
    /// Through the Jobs in its `status.active`, which come and go.
    OnSchedule,
}

fn one_way<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Way>, D::Error> {
    Ok(Way::new("stop", &StopMethod::deserialize(deserializer)?).into_iter().collect())
}

/// Each with where it stands in the `GspKind`.
pub(super) fn stop_methods(spec: &KindSpec) -> impl Iterator<Item = (String, &StopMethod)> {
    spec.stop.iter().flat_map(|stop| {
        let others = stop.otherwise.iter().enumerate().map(|(at, it)| (format!("spec.stop.otherwise[{at}]"), it));
        [("spec.stop".to_owned(), &stop.method)].into_iter().chain(others)
    })
}

impl Rule {
    pub(super) fn of_kind(name: &str, spec: &KindSpec) -> Self {
        let custom = Custom::new(name, spec);
        Self {
            pods: if custom.is_workload() { Pods::Always } else { Pods::Maybe },
            ends: custom.ends(),
            dependents_await_completion: custom.ends(),
            stop: stop_methods(spec).filter_map(|(field, method)| Way::new(&field, method)).collect(),
            custom: Some(custom),
            ..Self::default()
        }
    }

    /// Whether it is one of Kubernetes' own kinds, whose controllers the operator knows.
    pub fn is_native(&self) -> bool {
        self.group.as_deref().is_some_and(|group| group != "*")
    }

    /// The `GspKind`'s spec that it was made from.
    pub fn source(&self) -> Option<&KindSpec> {
        self.custom.as_ref().map(|custom| &custom.source)
    }

    /// Whether the object could be stopped, going by its manifest.
    pub fn has_stop_for(&self, manifest: &Json) -> bool {
        let is_kept = !self.is_native() && manifest["metadata"]["annotations"][crate::core::api::names::KEEP] == "true";
        let scope = self.custom.as_ref().map(|_| Scope::of(manifest));
        matches!(stop::choose(&self.stop, scope.as_ref()), Ok(Some(stop)) if !(is_kept && *stop == stop::Stop::Delete))
    }

    pub fn may_run_pods(&self) -> bool {
        self.pods != Pods::Never
    }

    /// Whether the pods in its manifest are ones that run as soon as it is applied.
    pub fn runs_its_templates(&self) -> bool {
        matches!(self.pods, Pods::Maybe | Pods::Always)
    }

    /// Whether its Site cannot be Completed while it is not.
    pub fn is_workload(&self) -> bool {
        matches!(self.pods, Pods::Always | Pods::OnSchedule)
    }

    /// The JSON pointer to the switch that suspends it.
    pub fn suspend_field(&self) -> Option<String> {
        self.stop.iter().find_map(Way::suspend_field).filter(|_| self.runs_its_templates())
    }

    fn is_suspended(&self, object: &Json) -> bool {
        self.suspend_field().and_then(|field| object.pointer(&field)?.as_bool()) == Some(true)
    }

    /// Whether its manifest keeps it from running. In one of Kueue's queues, it runs when it is admitted.
    pub fn is_held_by_template(&self, manifest: &Json) -> bool {
        self.is_suspended(manifest) && manifest["metadata"]["labels"][QUEUE_LABEL].is_null()
    }

    pub fn resume(&self) -> Option<&JsonMap> {
        self.source()?.stop.as_ref().map(|stop| &stop.resume).filter(|resume| !resume.is_empty())
    }

    /// The field managers whose edits are no drift.
    pub fn ignored_managers(&self) -> &[String] {
        self.source().and_then(|source| source.ignore.as_ref()).map_or(&[], |ignore| &ignore.managers)
    }

    /// JSON pointers. A fault in the expression is told by the object's health.
    pub fn ignored_fields(&self, manifest: &Json) -> Vec<String> {
        self.ask(manifest, |custom, scope| custom.ignored(scope).ok()).unwrap_or_default()
    }

    /// Nothing if the rule cannot say.
    pub fn pod_sets(&self, manifest: &Json) -> Option<Vec<PodSet>> {
        self.ask(manifest, |custom, scope| custom.pods(scope).ok()?)
    }

    pub fn removes_itself(&self, manifest: &Json) -> bool {
        let spec = &manifest["spec"];
        let has_time_to_live = [spec, &spec["runPolicy"]].iter().any(|it| !it["ttlSecondsAfterFinished"].is_null());
        self.ask(manifest, Custom::removes_itself).unwrap_or(has_time_to_live)
    }

    fn ask<T>(&self, object: &Json, question: impl FnOnce(&Custom, &Scope) -> Option<T>) -> Option<T> {
        question(self.custom.as_ref()?, &Scope::of(object))
    }

    /// Each expression that fails for this object.
    pub fn faults(&self, object: &Json) -> Vec<String> {
        let faults = self.ask(object, |custom, scope| {
            let conditions = self.stop.iter().filter_map(|way| way.when.as_ref()?.0.is_true(scope).err());
            Some(custom.faults(scope).into_iter().chain(conditions).collect())
        });
        faults.unwrap_or_default()
    }

    /// Reads a live object.
    pub fn read(&self, object: &Json) -> (Assessment, Activity) {
        let custom = self.custom.as_ref().map(|custom| (custom, Scope::of(object)));
        let (status, is_suspended) = (&object["status"], self.is_suspended(object));
        let assessment = match &custom {
            Some((custom, scope)) => assess(custom, object, scope, is_suspended),
            None => self.health.assess(object["metadata"]["generation"].as_i64(), &object["spec"], status),
        };
        let job = |job: &Json| Some((job["name"].as_str()?.to_owned(), job["uid"].as_str()?.to_owned()));
        let is_cron_job = self.pods == Pods::OnSchedule && self.is_native();
        let jobs: Vec<_> = items_of(&status["active"]).iter().filter(|_| is_cron_job).filter_map(job).collect();
        let counts_pods = self.pod_counts.iter().any(|key| status[key].as_i64().is_some_and(|count| count > 0));
        let stop = stop::choose(&self.stop, custom.as_ref().map(|(_, scope)| scope)).map_err(Into::into);
        let activity = Activity {
            wants_pods: matches!(&stop, Ok(Some(stop)) if !stop.is_in_effect(object)),
            has_pods: counts_pods
                || !jobs.is_empty()
                || self.health == HealthCheck::Pod
                || custom.as_ref().is_some_and(|(custom, scope)| custom.has_pods(scope)),
            stop,
            is_suspended,
            jobs,
        };
        (Assessment { has_ended: assessment.has_ended && self.may_run_pods(), ..assessment }, activity)
    }
}

fn assess(custom: &Custom, object: &Json, scope: &Scope, is_suspended: bool) -> Assessment {
    let assessed = custom.assess(object, scope, is_suspended).and_then(|assessment| {
        if assessment.has_ended {
            return Ok(assessment);
        }
        custom.ignored(scope)?;
        let count = |sets: Vec<PodSet>| sets.iter().fold(0, |sum: i64, set| sum.saturating_add(set.count.max(0)));
        Ok(Assessment { wanted_pods: custom.pods(scope)?.map(count), ..assessment })
    });
    assessed.unwrap_or_else(|fault| {
        let cause = format!("its health is unknown, because in GspKind {}, {fault}", custom.name);
        Assessment { is_in_doubt: true, ..Assessment::new(Health::Progressing, cause) }
    })
}
