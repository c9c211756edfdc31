//! One table of what each Kubernetes kind is: whether it has pods, ends and stops, and when it is healthy.

mod conditions;
mod health;
mod pod_trouble;
mod rule;
mod workload;

use std::sync::LazyLock;

pub use conditions::condition;
pub use health::{Assessment, HealthCheck, Update};
pub use pod_trouble::{Trouble, pod_trouble};
pub use rule::{Activity, Pods, Rule, Stop};
pub use workload::workload_of;

static BUILT_IN: LazyLock<Rules> =
    LazyLock::new(|| Rules::parse(include_str!("built_in.yaml")).expect("a test reads the built-in rules"));

struct Rules {
    listed: Vec<Rule>,
    other: Rule,
}

impl Rules {
    fn parse(yaml: &str) -> anyhow::Result<Self> {
        Ok(Self { listed: serde_saphyr::from_str(yaml)?, other: Rule::default() })
    }

    fn get(&self, (group, kind): (&str, &str)) -> &Rule {
        let within = |group: &str| {
            self.listed.iter().find(|rule| rule.group == group && rule.kinds.iter().any(|listed| listed == kind))
        };
        within(group).or_else(|| within("*")).unwrap_or(&self.other)
    }
}

pub fn rule(group_kind: (&str, &str)) -> &'static Rule {
    BUILT_IN.get(group_kind)
}

/// The group and name of each kind that is watched before any Site asks for it.
pub fn watched_from_start() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rules = BUILT_IN.listed.iter().filter(|rule| rule.watched_from_start);
    rules.flat_map(|rule| rule.kinds.iter().map(|kind| (rule.group.as_str(), kind.as_str())))
}

#[cfg(test)]
mod tests;
