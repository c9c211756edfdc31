//! The expressions of a `GspKind`, and what they say of an object.

use serde::Deserialize;

use super::{
    Assessment, HealthCheck, conditions,
    expression::{Expression, Scope},
};
use crate::core::api::{Cause, Health, Json, KindSpec};

#[derive(Debug)]
pub(super) struct Custom {
    pub name: String,
    pub source: KindSpec,
    failed: Option<Expression>,
    completed: Option<Expression>,
    ready: Option<Expression>,
    message: Option<Expression>,
    removes_itself: Option<Expression>,
    done: Option<Expression>,
    pods: Option<Expression>,
    ignored: Option<Expression>,
}

/// Pods that are made from one template.
#[derive(Deserialize)]
pub struct PodSet {
    pub template: Json,
    pub count: i64,
    /// Whether it may run more pods than these, or larger ones, and the rule cannot say how many.
    #[serde(default, rename = "atLeast")]
    pub is_lower_bound: bool,
}

fn holds(expression: Option<&Expression>, scope: &Scope) -> Result<bool, String> {
    expression.map_or(Ok(false), |expression| expression.is_true(scope))
}

impl Custom {
    pub fn new(name: &str, source: &KindSpec) -> Self {
        let compile = |field: &str, text: Option<&String>| text.map(|text| Expression::new(field, text));
        let health = source.health.clone().unwrap_or_default();
        Self {
            name: name.to_owned(),
            source: source.clone(),
            failed: compile("spec.health.failed", health.failed.as_ref()),
            completed: compile("spec.health.completed", health.completed.as_ref()),
            ready: compile("spec.health.ready", health.ready.as_ref()),
            message: compile("spec.health.message", health.message.as_ref()),
            removes_itself: compile("spec.health.removesItself", health.removes_itself.as_ref()),
            done: compile("spec.stop.done", source.stop.as_ref().and_then(|stop| stop.done.as_ref())),
            pods: compile("spec.pods", source.pods.as_ref()),
            ignored: compile("spec.ignore.fields", source.ignore.as_ref().and_then(|ignore| ignore.fields.as_ref())),
        }
    }

    pub fn ends(&self) -> bool {
        self.completed.is_some()
    }

    pub fn is_workload(&self) -> bool {
        self.ends() || self.pods.is_some()
    }

    /// Each expression that fails for this object.
    pub fn faults(&self, scope: &Scope) -> Vec<String> {
        let switches = [&self.failed, &self.completed, &self.ready, &self.removes_itself, &self.done];
        let switches = switches.into_iter().filter_map(|switch| holds(switch.as_ref(), scope).err());
        switches
            .chain(self.message(scope).err())
            .chain(self.pods(scope).err())
            .chain(self.ignored(scope).err())
            .collect()
    }

    pub fn assess(&self, object: &Json, scope: &Scope, is_suspended: bool) -> Result<Assessment, String> {
        let (status, generation) = (&object["status"], object["metadata"]["generation"].as_i64());
        let follows_generation = !self.source.health.as_ref().is_some_and(|health| health.ignore_observed_generation);
        let generation = generation.filter(|_| follows_generation);
        if [&self.failed, &self.completed, &self.ready].iter().all(|expression| expression.is_none()) {
            let mut assessment = HealthCheck::Conditions.assess(generation, &object["spec"], status);
            assessment.cause = self.message(scope)?.map_or(assessment.cause, Cause::Said);
            return Ok(assessment);
        }
        let is_behind = status["observedGeneration"].as_i64().zip(generation).is_some_and(|(seen, now)| seen < now);
        let words = || Ok::<_, String>(self.message(scope)?.or_else(|| conditions::summary(status)));
        // An end stands whatever has been edited since.
        if (self.ends() || !is_behind) && holds(self.failed.as_ref(), scope)? {
            let cause = Cause::Failed(words()?.map(Into::into));
            return Ok(Assessment { has_ended: self.ends(), ..Assessment::new(Health::Unhealthy, cause) });
        }
        if holds(self.completed.as_ref(), scope)? {
            return Ok(Assessment::completed());
        }
        // A rule that only says when a kind has failed leaves it healthy otherwise.
        let is_ready = self.ready.as_ref().map_or(Ok(!self.ends()), |ready| ready.is_true(scope))?;
        let cause = match (is_suspended, is_behind, is_ready) {
            (true, ..) => Cause::Suspended,
            (_, true, _) => Cause::ChangeUnseen,
            (.., true) => return Ok(Assessment::new(Health::Healthy, Cause::None)),
            _ if status.is_null() => Cause::Unreported,
            _ => words()?.map_or(Cause::NotReady, Cause::Said),
        };
        Ok(Assessment::new(Health::Progressing, cause))
    }

    fn message(&self, scope: &Scope) -> Result<Option<String>, String> {
        let words = self.message.as_ref().map_or(Ok(None), |message| message.value::<String>(scope, "a string"))?;
        Ok(words.filter(|words| !words.trim().is_empty()).map(|words| conditions::one_line(&words)))
    }

    pub fn pods(&self, scope: &Scope) -> Result<Option<Vec<PodSet>>, String> {
        self.pods.as_ref().map_or(Ok(None), |pods| pods.value(scope, "a list of {'template': map, 'count': int}"))
    }

    pub fn ignored(&self, scope: &Scope) -> Result<Vec<String>, String> {
        let listed = self.ignored.as_ref().map_or(Ok(None), |ignored| ignored.value(scope, "a list of strings"));
        Ok(listed?.unwrap_or_default())
    }

    /// In doubt it does, since work is then not run again.
    pub fn removes_itself(&self, scope: &Scope) -> Option<bool> {
        self.removes_itself.as_ref().map(|expression| expression.is_true(scope).unwrap_or(true))
    }

    pub fn has_pods(&self, scope: &Scope) -> bool {
        self.done.as_ref().is_some_and(|done| done.is_true(scope) != Ok(true))
    }
}
