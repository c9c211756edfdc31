//! Many GspProjects at once, and a long roster.

use serde_json::json;

use super::{
    cluster::{CONNECTIONS, for_each, seconds, shell},
    operator::Operator,
    row,
};

pub async fn hundreds_and_a_thousand() {
    let few = make(250).await.0;
    let (many, operator) = make(1000).await;
    let result = format!("{few:.1} and {many:.1} s: **{:.2} x** the time for each", many / 4.0 / few);
    row("250 and 1000 GspProjects to Ready", &result, "linear");
    row("Requests for each", &operator.requests(1000), "");
    tokio::time::sleep(std::time::Duration::from_secs(30)).await;
    row("Requests in a minute at rest, with those", &operator.requests_at_rest().await, "only the Lease");
    row("Peak memory with those", &operator.memory(), "");
}

async fn make(count: u32) -> (f64, Operator) {
    let operator = Operator::start().await;
    let admin = operator.admin();
    let mut projects = admin.watch("GspProject", "").await;
    let create = async |number| {
        let members: Vec<_> = (0..30).map(|member| format!("student-{number}-{member}@example.edu")).collect();
        let spec = json!({"admins": {"users": ["grace"]}, "members": {"users": members}, "quota": {"requests.nvidia.com/gpu": 4}});
        let metadata = json!({"name": format!("project-{number}")});
        admin
            .create(
                "",
                &json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspProject", "metadata": metadata, "spec": spec}),
            )
            .await;
    };
    let ready = projects.until(count, |project| project["status"]["conditions"][0]["status"] == "True");
    (seconds(async { tokio::join!(for_each(count, CONNECTIONS, create), ready) }).await, operator)
}

/// As the project's admin, with the operator running. The Sites are made outside their hours, so they begin stopped.
pub async fn rosters() {
    let mut times = Vec::new();
    for rows in [1000, 10_000] {
        let _operator = Operator::start().await;
        shell(&format!(
            r"echo '{{apiVersion: gsp.io/v1alpha1, kind: GspProject, metadata: {{name: class}}, spec: {{admins: {{users: [grace]}}}}}}' | kubectl apply -f -
            kubectl wait --for condition=Ready gspproject/class
            sed 's/user: {{client/user: {{as: grace, client/' $KUBECONFIG >$DIR/grace; seq -f 's%g@example.edu' {rows} | sed 1iowner >$DIR/roster"
        ));
        let create = "$GSP create app a --from $DIR/roster --start '0 0 29 2 *' --stop '0 0 1 * *' -n class --kubeconfig $DIR/grace";
        times.push(seconds(async { shell(create) }).await);
    }
    let result =
        format!("{:.1} and {:.1} s: **{:.2} x** the time for each", times[0], times[1], times[1] / 10.0 / times[0]);
    row("Rosters of 1000 and 10000 rows", &result, "linear");
}
