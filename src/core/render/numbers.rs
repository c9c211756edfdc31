//! Finds a number that the API server would take and then wrap round, as it does with `replicas: -4294967294`.

use crate::core::api::{Json, items_of};

/// The fields of the built-in kinds that have 32 bits.
const INT32: &str = "backoffLimit backoffLimitPerIndex completions containerPort defaultMode failedJobsHistoryLimit \
    failureThreshold hostPort initialDelaySeconds maxFailedIndexes maxReplicas minReadySeconds minReplicas mode nodePort \
    number parallelism partition periodSeconds port priority progressDeadlineSeconds replicas revisionHistoryLimit start \
    successThreshold successfulJobsHistoryLimit targetPort timeoutSeconds ttlSecondsAfterFinished weight";

/// The first such field, and its value.
pub fn too_wide(value: &Json) -> Option<(&str, &Json)> {
    let is_too_wide = |key: &str, value: &Json| {
        value.as_f64().is_some_and(|number| !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number))
            && INT32.split_whitespace().any(|field| field == key)
    };
    let mut fields = value.as_object().into_iter().flatten();
    let in_fields = fields
        .find_map(|(key, inner)| if is_too_wide(key, inner) { Some((key.as_str(), inner)) } else { too_wide(inner) });
    in_fields.or_else(|| items_of(value).iter().find_map(too_wide))
}
