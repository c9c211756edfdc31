use serde_json::json;

use super::*;
use crate::core::api::{Health, Json};

mod built_in;
mod expressions;

fn rule(group_kind: (&str, &str)) -> std::sync::Arc<Rule> {
    Rules::default().get(group_kind).clone()
}

#[test]
fn each_kind_is_judged_by_its_own_status() {
    let is = |type_: &str, status: &str| json!({"conditions": [{"type": type_, "status": status}]});
    let rolled = |ready: i64, updated: i64, all: i64| json!({"observedGeneration": 2, "availableReplicas": ready, "readyReplicas": ready, "updatedReplicas": updated, "replicas": all});
    let cases = [
        (
            ("apps", "Deployment"),
            json!({"observedGeneration": 1, "availableReplicas": 2, "updatedReplicas": 2}),
            Health::Progressing,
        ),
        (("apps", "Deployment"), rolled(2, 1, 2), Health::Progressing),
        (("apps", "Deployment"), rolled(2, 2, 3), Health::Progressing),
        (("apps", "Deployment"), rolled(2, 2, 2), Health::Healthy),
        (("apps", "StatefulSet"), rolled(1, 2, 2), Health::Progressing),
        (("apps", "StatefulSet"), rolled(2, 2, 2), Health::Healthy),
        (("apps", "DaemonSet"), json!({"observedGeneration": 2, "desiredNumberScheduled": 1}), Health::Progressing),
        (("batch", "Job"), json!({"active": 1}), Health::Progressing),
        (("batch", "Job"), is("Complete", "True"), Health::Completed),
        (("batch", "Job"), is("Failed", "True"), Health::Unhealthy),
        (("", "Pod"), is("Ready", "True"), Health::Healthy),
        (("", "PersistentVolumeClaim"), json!({"phase": "Pending"}), Health::Pending),
        (("", "PersistentVolumeClaim"), json!({"phase": "Lost"}), Health::Unhealthy),
        (("", "Service"), Json::Null, Health::Healthy),
        (("networking.k8s.io", "Ingress"), Json::Null, Health::Pending),
        (("networking.k8s.io", "Ingress"), json!({"loadBalancer": {"ingress": [{}]}}), Health::Healthy),
        (("example.com", "Widget"), Json::Null, Health::Healthy),
        (("example.com", "Widget"), json!({"observedGeneration": 1}), Health::Progressing),
        (("example.com", "Widget"), is("Ready", "False"), Health::Progressing),
        (("example.com", "Widget"), is("Stalled", "True"), Health::Unhealthy),
    ];
    for (kind, status, expected) in cases {
        assert_eq!(
            rule(kind).health.assess(Some(2), &json!({"replicas": 2}), &status).health,
            expected,
            "{kind:?} {status}"
        );
    }
}

#[test]
fn a_kind_takes_its_own_rule_then_its_namesakes_then_the_default() {
    let facts = |group, kind| (rule((group, kind)).ends, rule((group, kind)).dependents_await_completion);
    assert_eq!(facts("batch", "Job"), (true, true));
    assert_eq!(facts("example.com", "Job"), (false, true));
    assert_eq!(facts("batch.volcano.sh", "Job"), (true, true));
    assert_eq!(facts("example.com", "Widget"), (false, false));
}

#[test]
fn an_object_wants_pods_until_it_has_the_stopping_fields() {
    let no_node = json!({"template": {"spec": {"nodeSelector": {"zone": "a", "gsp.io/stopped": "true"}}}});
    for (kind, spec, status, expected) in [
        (("apps", "Deployment"), json!({}), json!({}), (true, false)),
        (("apps", "StatefulSet"), json!({"replicas": 0}), json!({"replicas": 1}), (true, true)),
        (("apps", "Deployment"), json!({"replicas": 0}), json!({"replicas": 1}), (false, true)),
        (("apps", "DaemonSet"), no_node, json!({"numberMisscheduled": 1}), (false, true)),
        (("batch", "Job"), json!({"suspend": true}), json!({"terminating": 1}), (false, true)),
        (("batch", "CronJob"), json!({}), json!({"active": [{"name": "a", "uid": "1"}]}), (true, true)),
        (("", "Pod"), json!({}), json!({}), (true, true)),
        (("", "Service"), json!({}), json!({}), (false, false)),
    ] {
        let activity = rule(kind).read(&json!({"spec": spec, "status": status})).1;
        assert_eq!((activity.wants_pods, activity.has_pods), expected, "{kind:?}");
    }
}
