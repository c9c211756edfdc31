//! A researcher with an empty home folder, `gsp`, OpenSSH and psql. Their guide is the script.

use std::{thread, time::Duration};

use crate::{
    admin::Admin,
    browser::Browser,
    common::{Outcome, pages},
    harness::{assert_has, json, within},
    member::Member,
    notebook::{Forward, PORTAL, portal_values, prepare, wait_for},
};

/// The notebook's image has `BusyBox`'s programs, and the job's has GNU's.
const PUBLISH: &str = r#"
"$ROOT/hack/conda-image.sh" shell "$REGISTRY/busybox:e2e" "$REGISTRY/shell:e2e"
"$ROOT/hack/postgres-image.sh" "$REGISTRY/busybox:e2e" "$REGISTRY/postgres:17"
cp -r "$ROOT/examples/job/package" job; cp -r "$ROOT/examples/postgres/package" postgres
sed -i "s|quay.io/jupyter/pytorch-notebook:.*|$REGISTRY/shell:e2e|" job/site.yaml
sed -i "s|image: postgres:17|image: $REGISTRY/postgres:17|" postgres/site.yaml
gsp pack job | kubectl apply -f -; gsp pack postgres | kubectl apply -f -
kubectl wait --for condition=Ready gsptemplate --all
kubectl -n team-a delete quota small
kubectl -n team-a exec prepare -- busybox mkdir -m 777 /data/team-a/.database
kubectl apply -f - <<END
{apiVersion: v1, kind: PersistentVolume, metadata: {name: db}, spec: {capacity: {storage: 100Gi}, accessModes: [ReadWriteOnce],
  hostPath: {path: /var/lib/gsp-e2e/team-a/.database}, claimRef: {namespace: team-a, name: db-data}}}
END
"#;

/// With nginx's usual settings for a WebSocket, under which a minute's silence ends it.
const NGINX: &str = r#"
DIR=$PWD; . "$ROOT/hack/lib.sh"
echo "daemon off; user root; pid $DIR/proxy.nginx; events {} http { access_log off; client_body_temp_path $DIR; proxy_temp_path $DIR;
  server { listen 127.0.0.1:8091; location / { proxy_pass http://127.0.0.1:8088; proxy_http_version 1.1; proxy_set_header Host \$host;
  proxy_set_header Upgrade \$http_upgrade; proxy_set_header Connection \$http_connection; } } }" >proxy.conf
spawn laptop "$ROOT/.local/web-tools/bin/nginx" -e stderr -c "$DIR/proxy.conf"; await laptop answers 127.0.0.1:8091/readyz
"#;

const FILES: &str = r#"
rm -rf tree back*; mkdir -p "tree/a b" tree/empty; head -c 20000001 /dev/urandom >tree/large; : >tree/nothing
echo hi >"tree/a b/it's 資料"; printf '#!/bin/sh\necho ran' >tree/run; chmod +x tree/run; echo kept >tree/locked; chmod 444 tree/locked
scp -rp tree "$HOST:/tmp/by-scp"; scp -r "$HOST:/tmp/by-scp" back1; diff -r tree back1
[ "$(ssh "$HOST" /tmp/by-scp/run)" = ran ]; [ "$(ssh "$HOST" stat -c %a /tmp/by-scp/locked)" = 444 ]
scp tree/run "$HOST:/tmp/by-scp/large"; ssh "$HOST" cat /tmp/by-scp/large | cmp - tree/run
gsp cp tree "$SITE:/tmp/by-gsp"; gsp cp tree "$SITE:/tmp/"; gsp cp tree "$SITE:/tmp"
gsp cp "$SITE:/tmp/by-gsp" back2; diff -r tree back2; ssh "$HOST" chmod 555 /tmp/tree; mkdir back3; gsp cp "$SITE:/tmp/tree" back3; diff -r tree back3/tree
ssh "$HOST" cat <tree/large | cmp - tree/large; timeout 30 ssh "$HOST" sleep 1 <tree/large
printf '%s\n' 'cd /tmp' 'mkdir made' 'put tree/run made/a' 'rename made/a made/b' 'ln -s b made/c' 'ls -l made' 'rm made/*' 'rmdir made' | sftp -b - "$HOST"
if scp tree/run "$HOST:/dev/full" || scp tree/run "$HOST:/bin/run" || scp "$HOST:absent" . || gsp cp tree/large "$SITE:/bin/" || gsp cp "$SITE:absent" .; then exit 1; fi
"#;

const PORTS: &str = r#"
ssh -N -o ExitOnForwardFailure=yes -L 18888:localhost:8888 -D 11080 lab.team-a.gsp & trap "kill $!" EXIT
get() { curl -fsS --noproxy '' --retry 20 --retry-connrefused --retry-delay 1 "$@"; echo; }
get 127.0.0.1:18888/api; get --socks5-hostname 127.0.0.1:11080 localhost:8888/api
get --socks5-hostname 127.0.0.1:11080 "$(ssh lab.team-a.gsp hostname):8888/api"
"#;

struct Laptop<'a> {
    admin: &'a Admin,
    user: &'static str,
}

impl Laptop<'_> {
    /// OpenSSH finds the home folder in `/etc/passwd`, so the script gets its own.
    fn try_run(&self, script: &str) -> Outcome {
        self.admin.try_run(&format!(
            r#"mkdir -p {0}; cd {0}; export HOME=$PWD PORTAL={PORTAL} PATH=$PATH:$ROOT/.local/postgres-tools/bin:$ROOT/.local/shell-tools/bin
            unset KUBECONFIG GSP_CONFIG_DIR XDG_CONFIG_HOME http_proxy https_proxy; [ -e ../{0}.passwd ] || echo "root:x:0:0::$HOME:/bin/sh" >../{0}.passwd
            IFS= read -rd '' script <<'SCRIPT' || true{1}{script}{1}SCRIPT
            unshare --mount bash -euo pipefail -c "mount --bind ../{0}.passwd /etc/passwd; $script""#,
            self.user, '\n'
        ))
    }

    #[track_caller]
    fn run(&self, script: &str) -> String {
        self.try_run(script).ok()
    }

    /// The script starts with `gsp login`, whose code comes from the browser.
    fn sign_in_and_run(&self, browser: &Browser, script: &str) {
        let user = self.user;
        self.admin.run(&format!("mkfifo {user}.input"));
        thread::scope(|scope| {
            let running = scope.spawn(|| self.try_run(&format!("exec <../{user}.input\n{script}")));
            let typing = scope.spawn(|| {
                self.admin.run(&format!(
                    "timeout 100 sh -c 'until [ -s {user}.code ]; do sleep 0.2; done; cat {user}.code' >{user}.input"
                ))
            });
            let find = format!("grep -hos 'http.*challenge=.*' {user}/tmp.*");
            self.admin.wait(&find, "challenge=");
            browser.open(self.admin.run(&find).trim());
            browser.sign_in_at_provider(user);
            wait_for(browser, "#code");
            let code = browser.evaluate("document.querySelector('#code').innerText").unwrap();
            self.admin.run(&format!("echo {code} >{user}.code"));
            typing.join().unwrap();
            running.join().unwrap().ok();
        });
    }
}

#[test]
fn a_researcher_works_from_their_laptop_and_a_classmate_is_refused_at_each_door() {
    let mut values = portal_values();
    values["flavors"]["small"]["resources"]["cpu"] = json!("300m");
    let (Member(admin), browser) = (
        &{
            let member = Member::with(&values);
            member.open_volume();
            member
        },
        Browser::start(),
    );
    let _forward = Forward(admin);
    prepare(admin);
    admin.run(&format!("{PUBLISH}{NGINX}"));
    let [ada, bob] = ["ada", "bob"].map(|user| Laptop { admin, user });
    let lost = ada.try_run("gsp list").failed();
    assert!(lost.contains("gsp login URL") && lost.lines().count() == 1, "{lost}");
    ada.sign_in_and_run(&browser, &pages::script_of("docs/member/laptop.md"));
    assert_eq!(ada.run("stat -c %a .config/gsp/login.json"), "600\n");
    ada.run("gsp stop db");

    thread::scope(|scope| {
        let through_nginx = "mkdir -p far/gsp; sed s/8088/8091/ .config/gsp/login.json >far/gsp/login.json; export XDG_CONFIG_HOME=$PWD/far";
        let silent = ["gsp ssh quiet -- 'sleep 130; echo after'", "gsp run -- 'echo before; sleep 130; echo after'"];
        ada.run("gsp run -d --name quiet -- sleep 900; until gsp ssh quiet -- true; do sleep 1; done");
        ada.run(through_nginx);
        let silent = silent.map(|command| {
            scope.spawn(move || Laptop { admin, user: "ada" }.run(&format!("XDG_CONFIG_HOME=$PWD/far {command}")))
        });
        jobs(&ada);
        shells_and_files(&ada);
        terminal(&browser);
        assert_eq!(silent.map(|it| it.join().unwrap()), ["after\n", "before\nafter\n"]);
    });
    assert_has(
        &admin.run("kubectl -n team-a get events --field-selector reason=Entered"),
        "ada opened a terminal in lab-",
    );

    let visits = admin.run("kubectl -n gsp-system get configmap gsp-visits -o yaml");
    let is_in_use =
        |site| visits.contains(&admin.run(&format!("kubectl -n team-a get site {site} -o jsonpath={{.metadata.uid}}")));
    assert_eq!(["asked-n", "quiet"].map(is_in_use), [true, false]);

    ada.run("gsp start db; gsp wait db");
    admin.run(r#"kubectl -n team-a patch site lab --type merge -p '{"spec": {"share": "Project"}}'"#);
    let other = Browser::start();
    bob.sign_in_and_run(&other, "gsp login $PORTAL >tmp.said 2>&1; mkdir .ssh; gsp ssh --config >.ssh/config");
    for door in [
        "gsp ssh lab -- id",
        "ssh lab.team-a.gsp id",
        "scp lab.team-a.gsp:result-4 .",
        "gsp cp lab:result-4 .",
        "gsp cp .ssh lab:",
        "gsp port-forward db 5432",
        "gsp port-forward lab 8888",
        "gsp logs sweep-0",
    ] {
        let refused = bob.try_run(door);
        assert!(refused.code != 0 && refused.stderr.contains("for its owner"), "{door}: {refused:?}");
    }
    assert_has(&bob.try_run("gsp token create --site db").failed(), "owner");
    other.open(&format!("{PORTAL}/sign-in/provider?back=/projects/team-a/sites/lab/terminal"));
    other.expect("main", "for its owner");
    assert_has(&ada.try_run("gsp ssh db").failed(), "opens no shell");
    assert_has(&ada.try_run("gsp port-forward db 22").failed(), "it offers postgres (5432)");
    assert_eq!(bob.run("gsp run --name sweep --array 3 -- 'ls -A | wc -l' | cut -d ' ' -f 2"), "0\n");

    access_ends(admin, &ada, "kubectl -n team-a delete rolebinding ada");
    admin.run("kubectl -n team-a create rolebinding ada --clusterrole gsp-member --user ada");
    within(Duration::from_mins(1), || {
        (ada.try_run("gsp ssh lab -- true").code == 0).then_some(()).ok_or("no way in".to_owned())
    });
    access_ends(admin, &ada, "gsp sign-out ada");
    assert_has(&ada.try_run("gsp list").failed(), "run: gsp login");
}

fn jobs(ada: &Laptop) {
    let ran = ada.try_run(r#"gsp run -e 'TEXT=a b' -- sh -c 'printf "<%s>" "$TEXT" "$@"; exit 7' sh '' 007 '$(HOME)' '$$' 'a,"b"\n' '{{ 1 }}' 資料"#);
    assert_eq!((ran.code, &*ran.stdout), (7, r#"<a b><><007><$(HOME)><$$><a,"b"\n><{{ 1 }}><資料>"#), "{ran:?}");
    assert_eq!(ada.try_run("gsp run -- no-such-program").code, 128);
    let second =
        ada.try_run("gsp run --workers 2 -- '[ $PET_NODE_RANK = 0 ] && sleep 20; echo broke-$PET_NODE_RANK; exit 3'");
    assert!(second.code == 3 && second.stdout.contains("broke-1"), "{second:?}");
    for (answer, phase) in [("n", "Running"), ("y", "Stopped")] {
        let typed = format!(
            r"(until grep -qs going said; do sleep 0.2; done; printf '\3'; until grep -q 'End the job' said; do sleep 0.2; done; sleep 1; echo {answer}; sleep 3)"
        );
        ada.try_run(&format!(r#"rm -f said; {typed} | script -qefc "exec gsp run --name asked-{answer} -- sh -c 'printf %sing\\\n go; sleep 900'" /dev/null >said"#));
        ada.admin.wait(&format!("kubectl -n team-a get site asked-{answer} -o jsonpath={{.status.phase}}"), phase);
    }
}

fn shells_and_files(ada: &Laptop) {
    assert_eq!(ada.try_run("gsp ssh lab -- sh -c 'exit 9'").code, 9);
    assert_has(&ada.run("echo 'tty; exit' | ssh -tt lab.team-a.gsp"), "/dev/pts/");
    for site in ["lab", "asked-n"] {
        let listing = ada.run(&format!("SITE={site} HOST={site}.team-a.gsp\n{FILES}"));
        assert_has(&listing, " c\n");
    }
    ada.run("rsync -a tree/ asked-n.team-a.gsp:/tmp/synced; rsync -a asked-n.team-a.gsp:/tmp/synced/ back4; diff -r tree back4");
    assert_eq!(ada.run(PORTS).matches("version").count(), 3);
    let from_inside = "ssh -o ExitOnForwardFailure=yes -W lab:80 asked-n.team-a.gsp";
    assert_has(&ada.run(&format!(r"printf 'GET /api HTTP/1.0\r\n\r\n' | {from_inside}")), "version");

    let staged = "gsp ssh lab -- 'ls -A /tmp/cut'";
    ada.run(&format!("truncate -s 8G huge; gsp ssh lab -- mkdir /tmp/cut; gsp cp huge lab:/tmp/cut & until {staged} | grep partial; do :; done; kill -9 $!; rm huge"));
    within(Duration::from_mins(1), || {
        Some(ada.run(staged)).filter(String::is_empty).ok_or("something is left".to_owned())
    });
}

fn terminal(browser: &Browser) {
    browser.open(&format!("{PORTAL}/sign-in/provider?back=/projects/team-a/sites/lab"));
    wait_for(browser, "#open-terminal");
    browser.click("#open-terminal");
    browser.expect(".xterm-rows", "$");
    browser.send_keys(".xterm-helper-textarea", "echo sum-$((20 + 22))\n");
    browser.expect(".xterm-rows", "sum-42");
    browser.photograph("terminal", &json!({}));
    browser.send_keys(".xterm-helper-textarea", "exit\n");
    browser.expect("#ended", "has ended");
}

fn access_ends(admin: &Admin, ada: &Laptop, command: &str) {
    thread::scope(|scope| {
        let open = scope.spawn(|| ada.try_run("rm -f open; timeout 70 gsp ssh lab -- 'echo inside; sleep 200' >open"));
        admin.wait("cat ada/open", "inside");
        admin.run(&format!("rm ada/open; {command}"));
        let ended = open.join().unwrap();
        assert_eq!(ended.code, 255, "{ended:?}");
    });
}
