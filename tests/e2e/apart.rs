//! Two members and a second project try each way across, with kube-router enforcing the NetworkPolicies.

use crate::{
    admin::{Admin, registry},
    common::Outcome,
    harness::{assert_has, json},
    notebook::{self, Forward, with_portal},
};

/// Each signs in with a token of their own, and holds only `gsp-member`.
const PEOPLE: &str = r#"
kubectl create namespace team-b
kubectl label namespace team-b gsp.io/project=true
kubectl -n team-a delete quota small
for person in team-a:ada team-a:bob team-b:eve; do
  project=${person%:*} name=${person#*:}
  kubectl -n "$project" create serviceaccount "$name"
  kubectl -n "$project" create rolebinding "account-$name" --clusterrole gsp-member --serviceaccount "$person"
  token=$(kubectl -n "$project" create token "$name")
  kubectl config view --raw >"$name.config"
  KUBECONFIG=$name.config sh -c "kubectl config unset users.admin && kubectl config set-credentials admin --token $token &&
    kubectl config set-context --current --namespace $project"
done
kubectl -n team-a create secret generic answers --from-literal password=the-teachers
"#;

/// A server on two ports, of which it may publish the second.
const SERVER: &str = r#"
parameters:
  publishes: {type: boolean, default: false}
  login: {default: ""}
  uses: {label: site_list, default: "", description: [allowed_values: [service]]}
resources:
  - apiVersion: v1
    kind: Pod
    metadata: {name: "{{ site_name }}", labels: {app: "{{ site_name }}"}, annotations: {gsp.io/recreate: "true"}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: REGISTRY/busybox:e2e
          args: [sh, -c, "echo hello >/www/index.html; busybox httpd -p 8081 -h /www; exec busybox httpd -f -p 8080 -h /www"]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}
          volumeMounts: [{name: www, mountPath: /www}]
          envFrom: [{% if login %}{secretRef: {name: "{{ login }}"} }{% endif %}]
      volumes: [{name: www, emptyDir: {}}]
  - apiVersion: v1
    kind: Service
    metadata: {name: "{{ site_name }}"}
    spec: {selector: {app: "{{ site_name }}"}, ports: [{name: a, port: 8080}, {name: b, port: 8081}]}
  {% if publishes %}
  - apiVersion: v1
    kind: Service
    metadata: {name: "{{ site_name }}-public"}
    spec: {type: NodePort, selector: {app: "{{ site_name }}"}, ports: [{port: 8081}]}
  {% endif %}
"#;

const PASSWORD: &str = "correct-horse-battery";
const HER_FILES: &str = "http://hw.team-a/api/contents?token=correct-horse-battery";
const HIS_NOTEBOOK: &str = "team-a deployment/mine";
const HER_SERVER: &str = "team-a hers";
const OTHER_PROJECT: &str = "team-b theirs";

impl Admin {
    fn by(&self, person: &str, script: &str) -> Outcome {
        self.try_run(&format!("export KUBECONFIG={person}.config; {script}"))
    }

    /// Until a pod's request ends so. `from` is a namespace and a pod, and the admin's `exec` stands for a terminal there.
    #[track_caller]
    fn finds(&self, from: &str, url: &str, outcome: &str) {
        let (project, pod) = from.split_once(' ').unwrap();
        let request =
            format!("kubectl -n {project} exec {pod} -- busybox timeout 5 busybox wget -O /dev/null '{url}' 2>&1");
        self.wait(&format!("{request} && echo reached"), outcome);
    }

    #[track_caller]
    pub fn reaches(&self, from: &str, url: &str) {
        self.finds(from, url, "reached");
    }

    /// kube-router rejects what it does not admit. Each caller also shows that the port is open to someone.
    #[track_caller]
    pub fn is_refused(&self, from: &str, url: &str) {
        self.finds(from, url, "Connection refused");
    }
}

#[test]
fn each_way_across_to_another_members_site_is_refused() {
    let member = with_portal();
    let (admin, _forward) = (&member.0, Forward(&member.0));
    member.open_volume();
    notebook::prepare(admin);
    admin.run(PEOPLE);
    let metadata = "version: 1\ncontainer_type: docker\nresource_definitions: []";
    let files = json!({"metadata.yaml": metadata, "site.yaml": SERVER.replace("REGISTRY", &registry())});
    for (name, from) in [("server", None), ("service", Some("Owner"))] {
        let spec = json!({"files": files, "reachableFrom": from});
        admin.write(
            "it.json",
            &json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": name}, "spec": spec}),
        );
        admin.run(&format!("kubectl apply -f it.json; kubectl wait --for condition=Ready gsptemplate/{name}"));
    }
    admin.by("ada", &format!("gsp create notebook hw --set flavor=small --set password={PASSWORD}")).ok();
    admin.by("ada", "gsp create server hers --set publishes=true").ok();
    admin.by("bob", "gsp create notebook mine --set flavor=tiny --dry-run").ok();
    admin.by("bob", "gsp create notebook mine --set flavor=small").ok();
    admin.by("eve", "gsp create server theirs").ok();

    through_the_api(admin);
    through_the_network(admin);
    through_a_template(admin);
    through_the_projects_own_site(admin);

    assert_eq!(admin.run("kubectl -n team-a exec deployment/mine -- sh -c 'echo $NVIDIA_VISIBLE_DEVICES'"), "void\n");
    let all_gpus = r#"gsp create notebook gpus --set flavor=small --set env='{"NVIDIA_VISIBLE_DEVICES": "all"}'"#;
    assert_has(&admin.by("bob", all_gpus).failed(), "NVIDIA_");
}

fn through_the_api(admin: &Admin) {
    assert!(
        !admin.by("bob", "kubectl get site hw -o yaml; kubectl get events -o yaml || true").ok().contains(PASSWORD)
    );
    assert_has(&admin.by("ada", "gsp reveal hw password").ok(), PASSWORD);
    for attempt in [
        "gsp reveal hw password",
        "gsp logs hw",
        "gsp stop hw",
        "kubectl delete site hw",
        "kubectl get secret hw-login",
    ] {
        admin.by("bob", attempt).failed();
    }
    admin.by("eve", "kubectl -n team-a get site hw").failed();
    let address = admin.by("ada", "gsp open hw").ok();
    let token = "$(kubectl config view --raw -o jsonpath='{.users[0].user.token}')";
    let open = format!(
        "curl -s --noproxy '*' -o /dev/null -w '%{{http_code}}' -H \"Authorization: Bearer {token}\" {}/api/contents",
        address.trim()
    );
    assert_eq!(["ada", "bob", "eve"].map(|person| admin.by(person, &open).ok()), ["200", "403", "403"]);
}

fn through_the_network(admin: &Admin) {
    let pod =
        admin.run("kubectl -n team-a get pods -l app.kubernetes.io/instance=hw -o jsonpath='{.items[0].status.podIP}'");
    for url in [HER_FILES, &format!("http://{pod}:8888/api")] {
        admin.reaches(HER_SERVER, url);
        admin.is_refused(HIS_NOTEBOOK, url);
        admin.is_refused(OTHER_PROJECT, url);
    }
    let node = "{.items[0].status.addresses[0].address}";
    let port = "{.spec.ports[0].nodePort}";
    let published = admin.run(&format!(
        "kubectl get nodes -o jsonpath='http://{node}:'; kubectl -n team-a get service hers-public -o jsonpath='{port}'"
    ));
    admin.reaches(OTHER_PROJECT, &published);
    admin.reaches(OTHER_PROJECT, "http://hers-public.team-a:8081");
    admin.is_refused(OTHER_PROJECT, "http://hers.team-a:8080");
    admin.is_refused(HIS_NOTEBOOK, "http://hers:8080");
    admin.is_refused(HIS_NOTEBOOK, "http://gsp-operator.gsp-system:8080/metrics");

    // Others run code in a shared Site, so it no longer reaches its owner's other ones.
    admin.by("ada", r#"kubectl patch site hers --type merge -p '{"spec": {"share": "Project"}}'"#).ok();
    admin.reaches(HIS_NOTEBOOK, "http://hers:8080");
    admin.is_refused(OTHER_PROJECT, "http://hers.team-a:8080");
    admin.is_refused(HER_SERVER, HER_FILES);
}

fn through_a_template(admin: &Admin) {
    for (site, secret) in [("thief", "hw-login"), ("cheat", "answers")] {
        admin.by("bob", &format!("gsp create server {site} --set login={secret} --no-wait")).ok();
        admin.wait(&format!("gsp status {site} -n team-a"), &format!("no Secret {secret:?} that may be chosen"));
        admin.try_run(&format!("kubectl -n team-a get pod {site}")).failed();
    }
    admin.run("kubectl -n team-a label secret answers gsp.io/selectable=true");
    admin.wait("kubectl -n team-a exec cheat -- busybox sh -c 'echo $password'", "the-teachers");
}

fn through_the_projects_own_site(admin: &Admin) {
    let site = |name| json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": name}, "spec": {"templateRef": {"name": "service"}}});
    admin.write("models.json", &site("models"));
    admin.write("nobodys.json", &site("nobodys"));
    admin.run("kubectl -n team-a apply -f models.json; kubectl -n team-a wait --for condition=Ready site/models --timeout 90s");
    assert_has(&admin.by("bob", "kubectl apply -f nobodys.json").failed(), "owner: {username:");
    for attempt in [
        "kubectl delete site models",
        "gsp stop models",
        "gsp logs models",
        "kubectl delete site mine --cascade=orphan",
    ] {
        admin.by("bob", attempt).failed();
    }
    admin.by("bob", "gsp create server client --set uses=models --no-wait").ok();
    admin.wait("gsp status client -n team-a", "label --overwrite site models");
    admin.run("kubectl -n team-a label site models gsp.io/selectable=true");
    admin.reaches("team-a client", "http://models:8080");
    admin.is_refused(HIS_NOTEBOOK, "http://models:8080");
    admin.is_refused(OTHER_PROJECT, "http://models.team-a:8080");
}
