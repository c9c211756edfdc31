//! What each kind is: how it is applied, whether it has pods, ends and stops, and when it is healthy.

mod conditions;
mod custom;
mod device_class;
mod expression;
mod health;
mod incidents;
mod kueue;
mod pod_trouble;
mod publishing;
mod rule;
mod rules;
mod stop;
mod traits;
mod workload;

pub use conditions::condition;
pub use device_class::DeviceSelector;
pub use health::{Assessment, HealthCheck, Update};
pub use incidents::Sighting;
pub use kueue::{Admission, KUEUE_MANAGER, QUEUE_LABEL, WORKLOAD};
pub use pod_trouble::{Trouble, pod_trouble};
pub use publishing::{Published, published};
pub use rule::{Pods, Rule};
pub use rules::{Rules, faults_of};
pub use stop::{Activity, Stop};
pub use traits::{traits, watched_from_start};
pub use workload::workload_of;

#[cfg(test)]
mod tests;

/// Reads one of the YAML files that are compiled in.
fn table<T: serde::de::DeserializeOwned>(text: &str) -> T {
    let document = crate::core::jinja::yaml::load_file("table", text).ok().and_then(|mut documents| documents.pop());
    serde_json::from_value(document.unwrap_or_default()).expect("a test reads each table")
}
