//! Measures the operator beside the API server's own limit, Helm, Argo CD and Python. Run it with `make bench`.
//!
//! Arguments name the parts to run: `render`, `rivals`, `thousand`, `queue`, `running`, `ten-thousand`, `form`, `proxy`,
//! `admission` and `list`.

mod admission;
mod cluster;
mod floor;
mod list;
mod operator;
mod proxy;
mod queue;
mod render;
mod rivals;

use cluster::Cluster;
use operator::Operator;

fn row(measure: &str, result: &str, target: &str) {
    println!("| {measure} | {result} | {target} |");
}

/// The operator's time for this many Sites, and the floor's before and after.
struct Burst {
    sites: u32,
    seconds: f64,
    floors: [f64; 2],
    peak_mib: f64,
}

impl Burst {
    async fn measure(sites: u32) -> Self {
        let before = floor::seconds(sites).await;
        let operator = Operator::start().await;
        let seconds = operator.burst("burst", sites).await;
        let (peak_mib, cpu, requests) = (operator.peak_mib(), operator.cpu_shares(), operator.requests_for_each(sites));
        drop(operator);
        let burst = Self { sites, seconds, floors: [before, floor::seconds(sites).await], peak_mib };
        let ([before, after], ratio) = (burst.floors, burst.ratio());
        let result = format!("{seconds:.1} s, **{ratio:.2} x** the floor ({before:.1} s before, {after:.1} s after)");
        row(&format!("{sites} Sites to Ready"), &result, if sites == 1000 { "at most 1.3 x" } else { "" });
        if sites == 1000 {
            row("Requests for each Site", &requests, "");
            row("Processor time in that run", &cpu, "");
        }
        burst
    }

    fn ratio(&self) -> f64 {
        self.seconds / f64::midpoint(self.floors[0], self.floors[1])
    }

    fn memory_row(&self, target: &str) {
        row(&format!("Peak memory at {} Sites", self.sites), &format!("**{:.0} MiB**", self.peak_mib), target);
    }
}

async fn beside_rivals() {
    let ours = Burst::measure(200).await;
    let helm = rivals::helm(200).await;
    row("200 apps with Helm", &format!("{helm:.1} s: we are **{:.1} x** faster", helm / ours.seconds), "at least 6 x");
    let (argo, mib) = rivals::argo_cd(200).await;
    let result = format!("{argo:.1} s in {mib:.0} MiB: we are **{:.1} x** faster", argo / ours.seconds);
    row("200 apps with Argo CD", &result, "at least 12 x");
}

async fn while_running() {
    let operator = Operator::start().await;
    let slowest = operator.newcomers_during_a_burst(1000).await;
    row("A Site in another project during a burst of 1000", &format!("**{slowest:.2} s**, the slowest of 9"), "2 s");
    row("Requests in a minute at rest", &operator.requests_at_rest().await, "only the Lease");
    for (measure, milliseconds) in operator.latencies("burst").await {
        let (median, p99) = (milliseconds[milliseconds.len() / 2], milliseconds[milliseconds.len() * 99 / 100 - 1]);
        row(&format!("{measure}, beside 1000"), &format!("p99 **{p99:.0} ms**, median {median:.0} ms"), "p99 250 ms");
    }
    row("Requests in 10 s from a restart", &operator.requests_after_restart().await, "none for each Site");
    let before = operator.peak_mib();
    operator.add_strangers(20_000).await;
    let watching = operator.peak_mib();
    operator.requests_after_restart().await;
    let result = format!("{before:.1} MiB before, {watching:.1} after, {:.1} after a restart", operator.peak_mib());
    row("Peak memory with 20000 others' Secrets and ConfigMaps", &result, "no growth");
}

async fn under_a_quota() {
    let (few, many) = (queue::measure(40).await, queue::measure(400).await);
    let (ratio, seconds) = (many.cpu_seconds / few.cpu_seconds, [few.seconds, many.seconds]);
    row("40 and 400 notebooks, half admitted", &format!("{:.1} and {:.1} s", seconds[0], seconds[1]), "");
    let cpu = format!("{:.2} and {:.2} s: **{ratio:.1} x**", few.cpu_seconds, many.cpu_seconds);
    row("The operator's processor time for them", &cpu, "at most 12 x");
    let turn =
        |queue: &queue::Queue| format!("{:.0} ms, {:.0} ms of processor", queue.median_turn_ms, queue.cpu_ms_per_turn);
    row("A stop lets the next in, with 20 and 200 waiting", &format!("{}; {}", turn(&few), turn(&many)), "no growth");
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let parts: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wants = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    println!("| Measure | Result | Target |\n|---|---|---|");
    if wants("render") {
        let (ours, python) = render::microseconds();
        let result = format!("{ours:.0} µs against {python:.0} µs: **{:.1} x** faster", python / ours);
        row("Rendering 5 KB, beside Jinja2 with PyYAML's C loader", &result, "at least 10 x");
    }
    if wants("rivals") {
        beside_rivals().await;
    }
    if wants("thousand") || wants("ten-thousand") {
        let thousand = Burst::measure(1000).await;
        thousand.memory_row("64 MiB");
        if wants("ten-thousand") {
            let more = Burst::measure(10_000).await;
            let growth = format!("**{:.2} x** that at 1000", more.ratio() / thousand.ratio());
            row("Time for each of 10000, after the floor's own growth", &growth, "at most 1.2 x");
            more.memory_row("256 MiB");
        }
    }
    if wants("queue") {
        under_a_quota().await;
    }
    if wants("running") {
        while_running().await;
    }
    if wants("proxy") {
        proxy::beside_nginx().await;
    }
    if wants("admission") {
        admission::added_latency().await;
    }
    if wants("list") {
        list::beside_kubectl().await;
    }
    if wants("form") {
        row("A form over 5000 Secrets", &Operator::form_beside_kubectl(&Cluster::start().await).await, "");
    }
}
