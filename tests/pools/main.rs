//! Pools, with Kubernetes' own scheduler and simulated nodes. Each test has a pool and nodes of its own.

#[path = "../common/mod.rs"]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

mod budgets;
mod devices;
mod labs;
mod mail;
mod members;
mod nodes;
mod notices;
mod tuesday;

use common::{ROOT, pages};
use harness::Project;

#[test]
fn the_manual_takes_an_admin_from_quotas_to_a_shared_pool() {
    let (project, folder) = (Project::alone(), tempfile::tempdir().unwrap());
    let prelude = format!(
        "kubectl delete nodes,gsppools --all; {ROOT}/hack/simulate-gpus.sh A100 2 8; cp -r {ROOT}/examples .
        setsid {ROOT}/hack/simulate-node.sh >/dev/null 2>&1 & trap \"kill -- -$!\" EXIT"
    );
    project
        .shell_in(
            folder.path().to_str().unwrap(),
            &format!("{prelude}\n{}", pages::NEED_GPUS.map(pages::script_of).join("\n")),
        )
        .ok();
    // Or its Sites would take the GPUs of the next test's pool.
    project.shell("kubectl delete sites --all -n vision; kubectl delete sites --all -n course").ok();
}
