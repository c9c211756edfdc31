//! Installing, upgrading and removing with Helm and kubectl.

use crate::{
    admin::{Admin, fetch, site, values},
    harness::{assert_has, json},
};

const GREETING: &str = r#"costs $$5, $(HOME) and $HOME; "double" 'single' \ #: 你好"#;

/// A project whose claim and volume each hold a note, as if from earlier work.
pub const PROJECT: &str = r#"
kubectl create namespace team-a
kubectl label namespace team-a gsp.io/project=true
kubectl -n team-a create rolebinding ada --clusterrole gsp-member --user ada
kubectl -n team-a create secret generic keys --from-literal $'key=from the Secret\n'
kubectl -n team-a label secret keys gsp.io/selectable=true
until kubectl -n team-a get serviceaccount default; do sleep 0.2; done
kubectl -n team-a create -f - <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: gsp-e2e-datasets}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /var/lib/gsp-e2e/datasets},
  claimRef: {namespace: team-a, name: datasets}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: datasets, labels: {gsp.io/selectable: "true"}}
spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: earlier-work}
spec:
  restartPolicy: Never
  volumes: [{name: data, hostPath: {path: /var/lib/gsp-e2e, type: DirectoryOrCreate}}]
  containers:
    - name: work
      image: $REGISTRY/busybox:e2e
      securityContext: {runAsUser: 0}
      volumeMounts: [{name: data, mountPath: /data}]
      args: [sh, -c, "cd /data; busybox mkdir -p datasets team-a; echo from the claim >datasets/note; echo from the project >team-a/note"]
END
kubectl -n team-a wait pod/earlier-work --for jsonpath='{.status.phase}'=Succeeded --timeout 90s
"#;

/// The portal's pod shows a real pod's log to whoever may read it, and to nobody else.
pub fn check_portal(admin: &Admin) {
    let script = r#"
        for role in view gsp-member; do
          kubectl -n team-a create serviceaccount $role
          kubectl -n team-a create rolebinding $role --clusterrole $role --serviceaccount team-a:$role
        done >&2
        kubectl -n gsp-system port-forward service/gsp-portal :80 >forwarded & trap "kill $!" EXIT
        timeout 30 sh -c 'until grep -q 127 forwarded; do sleep 0.1; done'
        portal=$(grep -om 1 '127[0-9.:]*' forwarded)
        open_as() { curl -s --noproxy '*' -H "Authorization: Bearer $(kubectl -n team-a create token $1)" "$portal$2"; }
        link=$(open_as view /projects/team-a/sites/web | grep -o '/projects[^"]*/logs[^"]*' | sed 's/&amp;/\&/')
        open_as view "$link"; echo ' and the member: '; open_as gsp-member "$link"
    "#;
    let output = admin.run(script);
    let (viewer, member) = output.split_once(" and the member: ").unwrap();
    assert_has(viewer, "serving &lt;now&gt;");
    assert!(member.contains("You may not") && !member.contains("serving"), "{member}");
}

fn install_upgrade_and_uninstall(helm: &str) {
    let admin = Admin::new();
    let release =
        "gsp-operator charts/gsp-operator -n gsp-system -f values.json --set portal.enabled=true --wait --timeout 2m";
    admin.write("values.json", &values());
    assert_has(&admin.run(&format!("kubectl apply -f deploy/namespace.yaml; {helm} install {release}")), "gsp pack");
    admin.run(PROJECT);
    admin.run("gsp pack page | kubectl apply -f -; kubectl wait --for=condition=Ready gsptemplate/page");
    let parameters = json!({
        "secrets": [{"secret": "keys", "mountPath": "/keys"}],
        "claims": [{"persistent_volume": "datasets", "mountPath": "/claim"}],
        "env": {"GREETING": GREETING},
    });
    admin.write("site.json", &site("web", parameters));
    admin.run("kubectl --as ada apply -f site.json");
    admin.run("kubectl --as ada -n team-a wait --for=condition=Ready site/web --timeout 2m");
    let page = format!("first edition\n{GREETING}\nfrom the Secret\nfrom the claim\nfrom the project\n");
    admin.wait(&fetch("web"), "first edition");
    assert_eq!(admin.run(&fetch("web")), page);
    assert_has(&admin.try_run("kubectl --as ada -n team-a get secret keys").failed(), "forbidden");
    assert_has(
        &admin.run("kubectl get --raw /api/v1/namespaces/gsp-system/services/gsp-operator:metrics/proxy/metrics"),
        "gsp_sites",
    );

    check_portal(&admin);

    let (pods, operators) = (admin.pods("team-a"), admin.pods("gsp-system"));
    let catalog = "kubectl get gspplatforms,gspflavors -o jsonpath='{.items[*].metadata.uid}'";
    let uids = admin.run(catalog);
    let is_repaired = || {
        admin.run("kubectl -n team-a delete service web");
        admin.wait(&fetch("web"), &page);
    };
    admin.run("sed -i 's/One running instance/A newer description/' charts/gsp-operator/files/crds.yaml");
    admin.run(&format!("{helm} upgrade {release} --set log.format=text --set flavors.tiny.retired=true"));
    assert_ne!(admin.pods("gsp-system"), operators);
    assert_has(&admin.run("kubectl get crd sites.gsp.io -o json"), "A newer description");
    assert_has(&admin.run("kubectl get gspflavor tiny -o json"), "\"retired\": true");
    is_repaired();
    let refused = admin.try_run(&format!("{helm} upgrade {release} --set flavors.tiny.resources.cpu=1")).failed();
    assert_has(&refused, "gsp-setup");
    assert_has(&admin.run("kubectl -n gsp-system logs job/gsp-setup"), "retire this flavor and add another");

    admin.run(&format!("{helm} uninstall gsp-operator -n gsp-system --wait"));
    admin.wait("kubectl -n gsp-system get pods -l app.kubernetes.io/component=operator 2>&1", "No resources");
    assert_eq!(admin.run(&fetch("web")), page);
    admin.run("kubectl -n team-a get site web; kubectl get validatingadmissionpolicybinding gsp-site-owner");

    admin.run(&format!("{helm} install {release}"));
    is_repaired();
    assert_eq!((admin.pods("team-a"), admin.run(catalog)), (pods, uids));
}

#[test]
fn helm_4_installs_upgrades_and_uninstalls_without_disturbing_a_site() {
    install_upgrade_and_uninstall("helm");
}

#[test]
fn helm_3_does_the_same() {
    install_upgrade_and_uninstall("\"$ROOT/.local/helm3-tools/bin/helm\"");
}

#[test]
fn the_page_on_installing_works_and_its_removal_leaves_nothing() {
    let admin = Admin::new();
    admin.follow("docs/admin/installing.md");
    let left = admin.run(r#"kubectl get "$(<installed-kinds)" --all-namespaces -o name"#);
    assert!(!left.contains("gsp"), "{left}");
}
