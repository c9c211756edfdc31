//! A member signs in, makes the shipped notebook, and works in the real JupyterLab. The portal is a pod, reached on `localhost`.

use std::{fs, time::Duration};

use crate::{
    admin::{Admin, values},
    browser::Browser,
    common::ROOT,
    harness::{Value, assert_has, json, within},
    member::Member,
};

pub const PORTAL: &str = "http://localhost:8088";
/// Shift is held until the null key.
pub const RUN: &str = "\u{E008}\u{E007}\u{E000}";

pub const PUBLISH: &str = r#"
DIR=$PWD; . "$ROOT/hack/lib.sh"
# It starts as Jupyter's own images do, and claims every GPU as their CUDA ones do.
"$ROOT/hack/conda-image.sh" jupyter "$REGISTRY/busybox:e2e" "$REGISTRY/jupyter:e2e" --workdir /home/jovyan \
  --env HOME=/home/jovyan --env NVIDIA_VISIBLE_DEVICES=all \
  --entrypoint jupyter-lab,--ip=0.0.0.0,--no-browser,--LabApp.extension_manager=readonly,--LabApp.news_url=None
cp -r "$ROOT/examples/notebook/package" notebook
sed -i "s|quay.io/jupyter/pytorch-notebook:.*|$REGISTRY/jupyter:e2e|" notebook/site.yaml
gsp pack notebook | kubectl apply -f -
"#;

const FORWARD: &str = r#"
kubectl -n team-a create rolebinding others --clusterrole gsp-member --user bob --serviceaccount team-a:default
spawn forward kubectl -n gsp-system port-forward service/gsp-portal 8088:80
await forward answers 127.0.0.1:8088/readyz
kubectl config view --raw >robot.kubeconfig
export KUBECONFIG=robot.kubeconfig
token=$(kubectl -n team-a create token default)
kubectl config unset users.admin
kubectl config set-credentials admin --token "$token"
"#;

pub fn prepare(admin: &Admin) {
    admin.run(&format!("{PUBLISH}{FORWARD}"));
}

pub struct Forward<'a>(pub &'a Admin);

impl Drop for Forward<'_> {
    fn drop(&mut self) {
        self.0.try_run(r#"DIR=$PWD; . "$ROOT/hack/lib.sh"; halt forward laptop"#);
    }
}

pub fn with_portal() -> Member {
    Member::with(&portal_values())
}

pub fn portal_values() -> Value {
    let read = |name| {
        fs::read_to_string(format!("{ROOT}/.local/node/{name}")).expect("this test needs the local node's provider")
    };
    let (mut values, secret) = (values(), json!([{"name": "GSP_OIDC_CLIENT_SECRET", "value": "for-tests"}]));
    values["portal"] = json!({"enabled": true, "oidc": {"issuerUrl": read("issuer").trim(), "clientId": "gsp", "caBundle": read("ca.crt")}});
    values["platform"]["portal"] = json!({"url": PORTAL, "appsDomain": "localhost"});
    values["flavors"]["small"] = json!({"public": true, "resources": {"cpu": "600m", "memory": "1Gi"}});
    values["env"] = secret;
    values
}

/// The image takes a while to unpack, and JupyterLab to start.
#[track_caller]
pub fn wait_for(browser: &Browser, selector: &str) {
    within(Duration::from_mins(4), || {
        let is_there = browser.evaluate(&format!("!!document.querySelector({selector:?})"))? == true;
        is_there
            .then_some(())
            .ok_or_else(|| format!("no {selector}: {:?}", browser.evaluate("document.body.innerText")))
    });
}

#[test]
fn a_member_signs_in_opens_a_notebook_and_finds_their_file_after_a_stop() {
    let (ada, browser) = (with_portal(), Browser::start());
    let _forward = Forward(&ada.0);
    ada.open_volume();
    prepare(&ada.0);
    browser.open(&format!("{PORTAL}/projects/team-a/catalog/notebook"));
    browser.sign_in_at_provider("ada");
    browser.type_in("#name", "lab");
    browser.click("#field-flavor [value=small]");
    browser.click("#save");
    wait_for(&browser, "#open");
    browser.click_into_tab("#open");
    wait_for(&browser, ".jp-LauncherCard[data-category=Notebook]");
    browser.click(".jp-LauncherCard[data-category=Notebook]");
    browser.expect("#jp-main-statusbar", "Idle");
    browser.click(".jp-Cell .cm-content");
    browser
        .send_keys(".jp-Cell .cm-content", &format!("!echo answer-x2 | busybox tr x 4 | busybox tee saved.txt{RUN}"));
    browser.expect(".jp-OutputArea", "answer-42");
    ada.0.wait("kubectl -n gsp-system get configmap gsp-visits -o jsonpath='{.data}'", "Z");

    let address = ada.gsp("open lab").trim().to_owned();
    let other = Browser::start();
    other.open(&address);
    other.sign_in_at_provider("bob");
    other.expect("main", "only if its owner shares it");

    ada.gsp("stop lab");
    ada.sees("lab", "phase:Stopped");
    browser.open(&format!("{address}/lab/tree/saved.txt"));
    browser.expect("#phase", "Stopped");
    browser.click("#start");
    wait_for(&browser, ".jp-FileEditor");
    browser.expect(".jp-FileEditor", "answer-42");

    browser.open(&format!("{PORTAL}/projects/team-a/sites/lab"));
    browser.expect("#log-end pre", "ServerApp");
    browser.click(".links a");
    browser.expect("#log", "is running at");
    ada.0.run("kubectl -n team-a exec deployment/lab -- sh -c 'echo written later >/proc/1/fd/1'");
    browser.expect("#log", "written later");
    browser.look("log-following");
    from_a_laptop(&ada, &address);
    logs_through_the_portal(&ada);
}

/// `gsp portal` outside the cluster goes through the API server.
fn from_a_laptop(ada: &Member, address: &str) {
    let script = format!(
        r#"DIR=$PWD; . "$ROOT/hack/lib.sh"; spawn laptop gsp portal --listen 127.0.0.1:8089; await laptop answers 127.0.0.1:8089/readyz
        curl -sS --noproxy '*' -H "Authorization: Bearer $(sed -n 's/.*key=//p' laptop.log)" {}/api/contents/saved.txt"#,
        address.replace("8088", "8089")
    );
    assert_has(&ada.0.run(&script), "answer-42");
}

fn logs_through_the_portal(ada: &Member) {
    ada.publish_task();
    let as_robot = |arguments: &str| format!("KUBECONFIG=robot.kubeconfig gsp {arguments} -n team-a");
    ada.0.run(&as_robot(
        "create task crashing --no-wait --set restart=OnFailure --set script='echo last words; exit 1'",
    ));
    ada.0.wait(&as_robot("logs crashing --previous --tail 1"), "last words");
    ada.0.run(&as_robot(
        "create task slow --no-wait --set script='while :; do busybox date +%s; busybox sleep 1; done'",
    ));
    ada.0.wait(&as_robot("logs slow"), "edition-1");
    assert_eq!(ada.0.run(&format!("({} || true) | head -n 3 | wc -l", as_robot("logs slow --follow --tail 1"))), "3\n");
    assert_has(&ada.0.try_run(&as_robot("logs lab")).stderr, "for its owner");
    assert_has(&ada.0.run("gsp logs lab -n team-a"), "written later");
}
