//! The portal's list of a large project, beside kubectl's.

use std::time::Instant;

use super::{
    cluster::{Cluster, app_name, for_each, shell},
    row,
};

const SITES: u32 = 2000;

pub async fn beside_kubectl() {
    let cluster = Cluster::start().await;
    for_each(SITES, 16, async |number| drop(cluster.admin.create_site("burst", &app_name(number)).await)).await;
    let token = shell(
        "hack/portal.sh start $DIR $GSP
        kubectl -n burst create rolebinding portal --clusterrole gsp-portal --serviceaccount gsp-system:gsp-portal >&2
        kubectl -n burst create rolebinding teacher --clusterrole gsp-project-admin --serviceaccount burst:default >&2
        kubectl -n burst create token default",
    );
    let page = format!(
        "curl -sSf --noproxy '*' -H 'Authorization: Bearer {}' \"$(cat $DIR/portal.address)/projects/burst?whose=all\" | grep -c /sites/",
        token.trim()
    );
    let [ours, theirs] = [page.as_str(), "kubectl -n burst get sites"].map(|script| {
        let mut times = [(); 9].map(|()| {
            let start = Instant::now();
            shell(script);
            start.elapsed()
        });
        times.select_nth_unstable(4).1.as_secs_f64() * 1000.0
    });
    row(
        &format!("The portal's list of {SITES} Sites"),
        &format!("{ours:.0} ms, {:.2} x `kubectl get sites`", ours / theirs),
        "",
    );
}
