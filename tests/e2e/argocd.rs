//! The real Argo CD installs the operator and syncs a catalog from Git.

use crate::{
    admin::{Admin, fetch, site, values},
    harness::{assert_has, json},
};

const PREPARE: &str = r#"
"$ROOT/hack/argocd.sh" start "$GSP_TEST_CLUSTER"
git config --global user.name admin
git init --quiet operator
cp -r charts operator
git -C operator add .
git -C operator commit --quiet --message 'The chart'
git init --quiet catalog
mkdir catalog/manifests catalog/packages
kubectl create namespace team-a
"#;

/// The chart's container has only its image to go by, so the Site's image is one that serves by itself.
const FROM_A_CHART: &str = r#"
"$ROOT/hack/image.sh" server.tar server:e2e /bin/busybox httpd -f -p 8080 -h /
crane push server.tar "$REGISTRY/server:e2e"
helm create web
helm template shop web --set service.port=8080,livenessProbe.httpGet=null,livenessProbe.tcpSocket.port=http \
  --set readinessProbe.httpGet=null,readinessProbe.tcpSocket.port=http | gsp new catalog/packages/shop --from -
gsp lint --strict catalog/packages/shop
gsp test catalog/packages/shop
echo "{apiVersion: gsp.io/v1alpha1, kind: Site, metadata: {name: from-chart, namespace: team-a},
  spec: {templateRef: {name: shop}, parameters: {image: '$REGISTRY/server:e2e'}}}" >catalog/manifests/from-chart.yaml
"#;

fn state_of(application: &str) -> String {
    let fields = "{.status.sync.revision} {.status.sync.status} {.status.health.status} {.status.operationState.phase}";
    format!("kubectl -n argocd get application {application} -o jsonpath='{fields} {{.status.resources}}'")
}

impl Admin {
    /// Commits what the script changes, and waits until the commit is synced with this health.
    #[track_caller]
    fn commit(&self, script: &str, health: &str) {
        let commit = self.run(&format!(
            "({script}) >&2; cd catalog; git add .; git commit --quiet --allow-empty --message change; git rev-parse HEAD"
        ));
        self.run("kubectl -n argocd annotate --overwrite application gsp-catalog argocd.argoproj.io/refresh=normal");
        self.wait(&state_of("gsp-catalog"), &format!("{} Synced {health} ", commit.trim()));
    }
}

#[test]
fn argo_cd_follows_a_catalog_through_faults_upgrades_reverts_and_prunes() {
    let admin = Admin::new();
    admin.run(PREPARE);
    admin.write("catalog/manifests/web.json", &site("web", json!({})));
    admin.follow("docs/admin/gitops.md");
    admin.wait(&state_of("gsp-catalog"), "Synced Progressing");

    let mut values = values();
    values["projects"] = json!({"enabled": true});
    admin.write("values.json", &json!({"spec": {"source": {"helm": {"valuesObject": values}}}}));
    admin.run("kubectl -n argocd patch application gsp-operator --type merge --patch-file values.json");
    admin.commit("cp -r page catalog/packages", "Healthy");
    admin.wait(&fetch("web"), "first edition");
    admin.wait(&state_of("gsp-operator"), "Synced Healthy Succeeded");

    admin.commit(FROM_A_CHART, "Healthy");
    admin.run("kubectl -n team-a wait --for condition=Ready site/from-chart");
    admin.commit("rm catalog/manifests/from-chart.yaml", "Healthy");
    admin.write("typo.json", &site("typo", json!({"replcas": 1})));
    admin.wait("kubectl apply --dry-run=server -f typo.json 2>&1", "did you mean `replicas`?");

    admin.write("catalog/manifests/late.json", &site("late", json!({"replicas": 9})));
    admin.commit("true", "Degraded");
    assert_has(&admin.run(&state_of("gsp-catalog")), "InvalidParameters: parameter `replicas`");
    // Only a removed parameter differs.
    admin.write("catalog/manifests/late.json", &site("late", json!({})));
    admin.commit("true", "Healthy");

    let both_serve = |text| ["web", "late"].map(|site| admin.wait(&fetch(site), text));
    let upgrade = "sed -i 's/first edition/second edition/; s/1.0.0/1.1.0/' catalog/packages/page/*.yaml";
    admin.commit(upgrade, "Healthy");
    both_serve("second edition");
    admin.commit("git -C catalog revert --no-commit HEAD", "Healthy");
    both_serve("first edition");

    admin.commit("rm catalog/manifests/late.json", "Healthy");
    admin.run("kubectl -n team-a wait --for delete site/late deployment/late service/late --timeout 90s");
    assert_eq!(admin.run("kubectl -n team-a get pvc late-data -o jsonpath='{.metadata.deletionTimestamp}'"), "");

    let project = |quota| json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspProject", "metadata": {"name": "team-a"}, "spec": {"quota": quota}});
    for (quota, health) in [(json!({"gpus": 1}), "Degraded"), (json!({"pods": 20}), "Healthy")] {
        admin.write("catalog/manifests/project.json", &project(quota));
        admin.commit("true", health);
    }
    admin.wait(&fetch("web"), "first edition");

    let limit = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspPolicy", "metadata": {"name": "brief"}, "spec": {"maxRunTime": "5s"}});
    admin.write("catalog/manifests/policy.json", &limit);
    admin.commit("true", "Healthy");
    let web = "kubectl -n team-a get site web -o jsonpath='{.status.phase} {.status.stoppedBy}'";
    admin.wait(web, "Stopped MaxRunTime");

    let syncs = "kubectl -n argocd get applications -o jsonpath='{.items[*].status.operationState.startedAt}'";
    let before = admin.run(syncs);
    admin.run("kubectl -n argocd annotate --overwrite applications --all argocd.argoproj.io/refresh=hard; sleep 8");
    for application in ["gsp-operator", "gsp-catalog"] {
        assert_has(&admin.run(&state_of(application)), " Synced Healthy Succeeded ");
    }
    assert_eq!(admin.run(syncs), before, "self-healing found something to sync again");
    assert_eq!(admin.run(web), "Stopped MaxRunTime");
}
