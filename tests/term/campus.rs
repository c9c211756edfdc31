//! Three labs and a course of 120, on two pools. At their rate, a budget's hour is one GPU for one second.

use std::collections::HashMap;

use k8s_openapi::jiff::Timestamp;

use crate::harness::{api, manifests::*, *};

/// Each with its nodes, and each node's GPUs.
pub const POOLS: [(&str, u32, u32); 2] = [("a100", 4, 8), ("t4", 4, 16)];
/// A project, a pool, the guarantee and the limit. The guarantees hold with a node missing.
pub const SHARES: [(&str, &str, u32, u32); 6] = [
    ("vision", "a100", 8, 12),
    ("speech", "a100", 8, 28),
    ("robots", "a100", 4, 4),
    ("vision", "t4", 0, 32),
    ("speech", "t4", 0, 32),
    ("course", "t4", 0, 40),
];
pub const LABS: [&str; 3] = ["vision", "speech", "robots"];
pub const GPUS_FOR_ONE_OWNER: u32 = 24;
/// What the robots lab gets each week. It would use more.
pub const WEEKLY_BUDGET: u32 = 300;
/// In seconds.
pub const RECLAIM_WITHIN: f64 = 60.0;
pub const WEEK: f64 = 240.0;
pub const CLASS: f64 = 60.0;
/// One of the three has its class each week.
pub const SECTION: u32 = 40;

pub struct Campus {
    /// By lab, that of its admin.
    pub tokens: HashMap<&'static str, String>,
    pub opened_at: Timestamp,
    pub first_class: f64,
}

#[track_caller]
pub fn shell(script: &str) -> String {
    api::shell(script, crate::common::ROOT, &format!("{}/kubeconfig", *api::FOLDER)).ok()
}

pub fn list(kind: &str, project: &str) -> Vec<Value> {
    items(&api::request("GET", &api::path(kind, project, ""), "application/json", &Value::Null).unwrap()["items"])
        .to_vec()
}

fn create(kind: &str, project: &str, name: &str, spec: &Value) {
    let body = json!({"apiVersion": "gsp.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    api::request("POST", &api::path(kind, project, ""), "application/json", &body).unwrap();
}

fn publish(admin: &Project) {
    let pod = |gpus: &str| {
        let container = pod_spec(&format!("resources: {{limits: {{nvidia.com/gpu: {gpus} }} }}"));
        format!(
            "terminationGracePeriodSeconds: 1, nodeSelector: {{nvidia.com/gpu.product: \"{{{{ pool }}}}\"}}, {container}"
        )
    };
    let served = |pod: &str| {
        format!(
            "spec: {{selector: {{matchLabels: {{app: '{{{{ site_name }}}}'}} }}, template: {{metadata: {{labels: {{app: '{{{{ site_name }}}}'}} }}, spec: {{ {pod} }} }} }}"
        )
    };
    let job =
        format!("spec: {{backoffLimit: 0, template: {{spec: {{restartPolicy: Never, {} }} }} }}", pod("{{ gpus }}"));
    let password = object("Secret", "{{ site_name }}", "stringData: {password: '{{ password }}'}");
    for (name, parameters, resources) in [
        ("job", "pool: {}, gpus: {type: number}", object("Job", "{{ site_name }}", &job)),
        ("notebook", "pool: {default: t4}", object("Deployment", "{{ site_name }}", &served(&pod("1")))),
        (
            "database",
            "password: {label: generated_secret}",
            [object("StatefulSet", "{{ site_name }}", &served(&pod_spec(""))), claim("{{ site_name }}"), password]
                .concat(),
        ),
    ] {
        create("GspTemplate", "", name, &json!({"files": admin.files(parameters, &resources)}));
    }
}

impl Campus {
    pub fn open(admin: &Project) -> Self {
        let opened_at = Timestamp::now();
        let budget = |hours: u32| json!({"gpuHours": hours, "from": opened_at.strftime("%FT%TZ").to_string()});
        for (name, nodes, gpus) in POOLS {
            shell(&format!("hack/simulate-gpus.sh {name} {nodes} {gpus}"));
            let nodes = json!({"nvidia.com/gpu.product": name});
            let spec = json!({"resource": "nvidia.com/gpu", "nodeSelector": nodes, "reclaimWithin": format!("{RECLAIM_WITHIN}s"), "warning": "5s", "rate": "3600"});
            create("GspPool", "", name, &spec);
        }
        publish(admin);
        let students: Vec<_> = (0..3 * SECTION).map(|number| format!("student-{number}")).collect();
        for project in LABS.into_iter().chain(["course"]) {
            let shares = SHARES.iter().filter(|share| share.0 == project);
            let pools: Value = shares
                .map(|(_, pool, guaranteed, limit)| json!({"name": pool, "guaranteed": guaranteed, "limit": limit}))
                .collect();
            let members = if project == "course" { json!(students) } else { json!(["ada", "bo", "cy"]) };
            let admins = [format!("system:serviceaccount:{project}:default")];
            let hours = if project == "robots" { WEEKLY_BUDGET } else { 900_000 };
            let spec = json!({"labels": {"name": project}, "admins": {"users": admins}, "members": {"users": members}, "pools": pools, "budget": budget(hours)});
            create("GspProject", "", project, &spec);
        }
        create(
            "GspPolicy",
            "",
            "owners",
            &json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": GPUS_FOR_ONE_OWNER.to_string()}}}),
        );
        create(
            "GspPolicy",
            "",
            "students",
            &json!({"namespaceSelector": {"matchLabels": {"name": "course"}}, "perOwner": {"budget": budget(2000)}}),
        );
        shell("kubectl wait --for condition=Ready --timeout 90s gspprojects,gsptemplates --all");

        let minute = Timestamp::now().as_second() / 60 + 3;
        let cron = |later: i64, every: i64| format!("{}-59/{every} * * * *", (minute + later) % every);
        let schedule = json!({"start": cron(0, 4), "stop": cron(1, 4)});
        let first_class = Timestamp::from_second(minute * 60).unwrap();
        let spec = json!({"project": "course", "pool": "t4", "gpus": SECTION, "schedule": schedule, "from": first_class.to_string(), "releaseAfter": "50s"});
        create("GspReservation", "", "class", &spec);
        for (student, section) in students.iter().zip((0..3).cycle()) {
            let schedule = json!({"start": cron(4 * section, 12), "stop": cron(4 * section + 1, 12)});
            create(
                "Site",
                "course",
                student,
                &json!({"templateRef": {"name": "notebook"}, "owner": {"username": student}, "schedule": schedule}),
            );
        }
        for lab in LABS {
            create(
                "Site",
                lab,
                "database",
                &json!({"templateRef": {"name": "database"}, "owner": {"username": "ada"}}),
            );
        }
        let tokens = LABS
            .map(|lab| (lab, shell(&format!("kubectl -n {lab} create token default --duration 9h")).trim().to_owned()));
        Self { tokens: tokens.into(), opened_at, first_class: first_class.as_duration().as_secs_f64() }
    }

    /// The seconds since the last class began, or would have.
    pub fn in_week(&self, time: f64) -> f64 {
        (time - self.first_class).rem_euclid(WEEK)
    }
}
