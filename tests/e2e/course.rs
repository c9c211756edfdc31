//! The project of `docs/admin/course.md`, with a student in the real JupyterLab, from its first day to its last.

use std::fs;

use crate::{
    admin::{Admin, registry},
    browser::Browser,
    common::ROOT,
    harness::{assert_has, json},
    member::Member,
    notebook::{self, Forward, PORTAL, RUN, portal_values, wait_for},
};

/// The node has no provisioner and no NFS, so a volume of the class is made beforehand, and the dataset is a folder.
const STORAGE: &str = r#"
in_node() { kubectl -n team-a exec prepare -- busybox sh -c "$1"; }
in_node 'cd /data; busybox rm -rf cs101 mnist; busybox mkdir -m 777 cs101 mnist; echo digits >mnist/labels; busybox chmod 666 mnist/labels'
kubectl create -f - <<END
{apiVersion: v1, kind: PersistentVolume, metadata: {name: gsp-e2e-cs101}, spec: {storageClassName: shared,
  capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], hostPath: {path: /var/lib/gsp-e2e/cs101}}}
END
sed -i 's|nfs: {[^}]*}|hostPath: {path: /var/lib/gsp-e2e/mnist}|' project.yaml
kubectl apply -f project.yaml
kubectl wait --for condition=Ready gspproject/cs101
kubectl config view --raw | sed 's/^  user:$/&\n    as: grace/' >grace.kubeconfig
"#;

/// A server in each of two projects. The second is adopted while its pods run.
const SERVERS: &str = r#"
for project in team-a cs101; do
  until kubectl -n $project get serviceaccount default; do sleep 0.2; done
  kubectl -n $project run server --image "$REGISTRY/busybox:e2e" --port 8080 --expose -- httpd -f -p 8080 -h /
  kubectl -n $project wait pod/server --for condition=Ready --timeout 90s
done
kubectl apply -f other.json
kubectl wait --for condition=Ready gspproject/team-a
"#;

impl Admin {
    #[track_caller]
    fn as_grace(&self, arguments: &str) -> String {
        self.run(&format!("KUBECONFIG=grace.kubeconfig gsp {arguments} -n cs101"))
    }

    fn files(&self) -> String {
        self.run("kubectl -n team-a exec prepare -- busybox find /data/cs101 /data/mnist -type f")
    }
}

#[test]
fn a_student_reads_a_dataset_reaches_no_other_project_and_leaves_a_home_that_can_be_erased() {
    let mut values = portal_values();
    values["platform"] = json!({"portal": values["platform"]["portal"], "projectStorage": {"storageClassName": "shared", "size": "1Gi"}});
    let (member, browser) = (Member::with(&values), Browser::start());
    let (admin, _forward) = (&member.0, Forward(&member.0));
    member.open_volume();
    notebook::prepare(admin);
    let page = fs::read_to_string(format!("{ROOT}/docs/admin/course.md")).unwrap();
    let project =
        page.split("```").find_map(|block| block.strip_prefix("yaml\n").filter(|it| it.contains("kind: GspProject")));
    admin.run(&format!("cat >project.yaml <<'END'\n{}END\n{STORAGE}", project.unwrap()));
    admin.write(
        "other.json",
        &json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspProject", "metadata": {"name": "team-a"}, "spec": {}}),
    );
    admin.run(SERVERS);
    admin.run("printf 'Mail\\nada\\n' >roster.csv");
    admin.as_grace("create notebook lab --from roster.csv --owner-column Mail --set flavor=small");

    browser.open(PORTAL);
    browser.sign_in_at_provider("ada");
    browser.expect("main", "Deep Learning");
    browser.open(&format!("{PORTAL}/projects/cs101/sites/lab-ada"));
    wait_for(&browser, "#open");
    browser.click_into_tab("#open");
    wait_for(&browser, ".jp-LauncherCard[data-category=Notebook]");
    for folder in ["datasets", "project"] {
        browser.expect(".jp-DirListing-content", folder);
    }
    browser.click(".jp-LauncherCard[data-category=Notebook]");
    browser.expect("#jp-main-statusbar", "Idle");
    browser.click(".jp-Cell .cm-content");
    let cell = "!cat datasets/mnist/labels | busybox tee mine project/ours; busybox rm -f datasets/mnist/labels";
    browser.send_keys(".jp-Cell .cm-content", &format!("{cell}{RUN}"));
    browser.expect(".jp-OutputArea", "digits");
    browser.expect(".jp-OutputArea", "Read-only file system");

    admin.reaches("cs101 deployment/lab-ada", "http://server.cs101:8080/bin/busybox");
    admin.reaches("team-a prepare", "http://server.team-a:8080/bin/busybox");
    admin.is_refused("cs101 deployment/lab-ada", "http://server.team-a:8080/bin/busybox");
    admin.is_refused("team-a prepare", "http://server.cs101:8080/bin/busybox");
    a_training_sees_the_same_files(admin);

    admin.as_grace("member remove ada");
    admin.wait("gsp list -n cs101 --owner ada", "stopped (OwnerRemoved)");
    browser.open(&format!("{PORTAL}/projects/cs101"));
    browser.expect("main", "removed from this project");
    assert_has(&admin.files(), "/data/cs101/home/ada/mine");
    admin.as_grace("delete --owner ada");
    admin.wait("gsp kept delete --all --owner ada -n cs101", "Erasing the home of ada");
    admin.wait("gsp kept -n cs101 2>&1", "No deleted Site");
    assert_eq!(admin.files(), "/data/cs101/shared/ours\n/data/mnist/labels\n");
    admin.run("kubectl delete gspproject cs101; gsp kept delete .volume -n cs101");
    admin.wait("gsp kept -n cs101 2>&1", "No deleted Site");
    assert_eq!(admin.files(), "/data/mnist/labels\n");
}

/// Its pod is the example's own, and only its command is another.
fn a_training_sees_the_same_files(admin: &Admin) {
    let image = format!("{}/busybox:e2e", registry());
    admin.run(&format!(
        r#"cp -r "$ROOT/examples/training/package" training
        sed -i 's|pytorch/pytorch:[-.a-z0-9]*|{image}|g' training/forms.yaml
        sed -i '/- torchrun/,/- {{{{ script/c\            [/bin/busybox, cat, /home/jovyan/mine, ours, /datasets/mnist/labels]' training/site.yaml
        gsp pack training | kubectl apply -f -; kubectl wait --for condition=Ready gsptemplate/training"#
    ));
    admin.as_grace("create training run --owner ada --set flavor=tiny --set workers=1 --set script=a.py");
    assert_eq!(admin.run("gsp logs run -n cs101"), "digits\n".repeat(3));
}
