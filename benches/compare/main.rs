//! Measures the operator beside the API server's own limit, kro, Flux, Kueue, Helm and Argo CD. Run it with `make bench`.
//!
//! Arguments name the parts to run, which `PARTS` lists.

mod admission;
mod class;
mod cluster;
mod fleet;
mod floor;
mod list;
mod node;
mod operator;
mod peers;
mod projects;
mod proxy;
mod queue;
mod rivals;

use cluster::{Cluster, spread};
use futures::{FutureExt, future::LocalBoxFuture};
use operator::Operator;

type Part = (&'static str, fn() -> LocalBoxFuture<'static, ()>);

const PARTS: [Part; 15] = [
    ("thousand", || thousand().boxed_local()),
    ("class", || class::small_and_large().boxed_local()),
    ("fleet", || fleet::through_its_life().boxed_local()),
    ("projects", || projects::hundreds_and_a_thousand().boxed_local()),
    ("roster", || projects::rosters().boxed_local()),
    ("rivals", || beside_rivals().boxed_local()),
    ("decision", || async { queue::one_decision() }.boxed_local()),
    ("kueue", || queue::beside_kueue().boxed_local()),
    ("running", || while_running().boxed_local()),
    ("admission", || admission::added_latency().boxed_local()),
    ("proxy", || proxy::beside_nginx().boxed_local()),
    ("list", || list::beside_kubectl().boxed_local()),
    ("overview", || list::overview().boxed_local()),
    ("form", || form().boxed_local()),
    ("ten-thousand", || fleet::ten_thousand().boxed_local()),
];

fn row(measure: &str, result: &str, target: &str) {
    println!("| {measure} | {result} | {target} |");
}

/// Three runs, each against the mean of the floors before and after it.
async fn thousand() {
    let (mut before, mut runs) = (floor::burst(1000).await, Vec::new());
    let mut status = String::new();
    for _ in 0..3 {
        let operator = Operator::start().await;
        let time = operator.burst("burst", 1000).await;
        let (cpu, requests) = ((operator.cpu_shares(), operator.memory()), operator.requests(1000));
        status = cluster::shell("kubectl -n burst get site app-0 -o jsonpath={.status}");
        drop(operator);
        let after = floor::burst(1000).await;
        runs.push((time / f64::midpoint(before, after), time, cpu, requests));
        before = after;
    }
    runs.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (least, (median, time, (cpu, memory), requests), most) = (runs[0].0, &runs[1], runs[2].0);
    let result =
        format!("{time:.1} s, **{median:.2} x** the floor (the others {least:.2} and {most:.2}); each: {requests}");
    row("1000 plain Sites", &result, "1.15 x");
    row("Processor time in that run", cpu, "");
    row("Peak memory in that run", memory, "");
    let whole = floor::burst_with(1000, status.parse().unwrap()).await;
    let ratio = whole / f64::midpoint(before, floor::burst(1000).await);
    row(
        "The floor, writing the operator's whole status",
        &format!("{} bytes: **{ratio:.2} x** the floor", status.len()),
        "",
    );
}

async fn beside_rivals() {
    const APPS: u32 = 200;
    let operator = Operator::start().await;
    let (ours, our_mib) = (operator.burst("burst", APPS).await, operator.peak_mib());
    drop(operator);
    row(&format!("{APPS} plain Sites"), &format!("{ours:.1} s in {our_mib:.0} MiB"), "");
    let beside = |rival: &str, (time, mib): (f64, f64), target| {
        let ratios = format!("**{:.1} x** our time, **{:.1} x** our memory", time / ours, mib / our_mib);
        row(&format!("The same with {rival}"), &format!("{time:.1} s in {mib:.0} MiB: {ratios}"), target);
    };
    let target = "over 1 x, and over 2 x";
    beside("kro", peers::kro(APPS, "").await, target);
    beside("kro, tuned", peers::kro(APPS, peers::KRO_TUNED).await, target);
    beside("Flux", peers::flux(APPS, "").await, target);
    beside("Flux, tuned", peers::flux(APPS, peers::FLUX_TUNED).await, target);
    beside("Argo CD", rivals::argo_cd(APPS).await, "");
    let helm = rivals::helm(APPS).await;
    row("The same with Helm", &format!("{helm:.1} s: **{:.1} x** our time", helm / ours), "");
}

async fn while_running() {
    let operator = Operator::start().await;
    let slowest = operator.newcomers_during_a_burst(1000).await;
    row("A Site in another project during a burst of 1000", &format!("**{slowest:.2} s**, the slowest of 9"), "2 s");
    row("Requests in a minute at rest", &operator.requests_at_rest().await, "only the Lease");
    for (measure, samples) in operator.latencies("burst").await {
        row(&format!("{measure}, beside 1000"), &spread(samples), "p99 250 ms");
    }
    row("Requests in 10 s from a restart", &operator.requests_after_restart().await, "none for each Site");
    let before = operator.peak_mib();
    operator.add_strangers(20_000).await;
    let watching = operator.peak_mib();
    operator.requests_after_restart().await;
    let result = format!("{before:.1} MiB before, {watching:.1} after, {:.1} after a restart", operator.peak_mib());
    row("Peak memory with 20000 others' Secrets and ConfigMaps", &result, "no growth");
}

async fn form() {
    row("A form over 5000 Secrets", &Operator::form_beside_kubectl(&Cluster::start().await).await, "");
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    assert!(wanted.iter().all(|part| names.contains(&part.as_str())), "the parts are {names:?}");
    println!("| Measure | Result | Target |\n|---|---|---|");
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            part().await;
        }
    }
}
