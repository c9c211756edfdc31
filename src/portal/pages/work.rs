//! What a Site's pods are doing: their use of GPUs and memory, and the end of the log.

use std::time::Duration;

use futures::{TryStreamExt, future::join_all};
use kube::ResourceExt;
use maud::{Markup, html};
use tokio::time::timeout;

use super::logs::{as_drawn, plain};
use crate::client::{Container, Wanted};
use crate::cluster::sources::history::{self, Measure, SECONDS, STEP};
use crate::core::api::{GspPlatform, Site};
use crate::portal::{Portal, words::Locale};
use crate::service::Member;

/// The page does not wait longer for Prometheus, or for a node.
const PATIENCE: Duration = Duration::from_secs(2);
const LAST_LINES: u32 = 15;
const MOST_BYTES: usize = 8 << 10;
const GIB: f64 = 1_073_741_824.0;

pub async fn charts(portal: &Portal, t: Locale, site: &Site, containers: &[Container]) -> Markup {
    let (platform, namespace) = (portal.platforms.named(GspPlatform::NAME), site.namespace().unwrap_or_default());
    let mut pods: Vec<_> = containers.iter().filter(|it| !it.saved).map(|it| it.pod.as_str()).collect();
    pods.dedup();
    let Some(metrics) = platform.as_ref().and_then(|it| it.spec.metrics.as_ref()).filter(|_| !pods.is_empty()) else {
        return html! {};
    };
    let read = async |measure| {
        let samples = timeout(PATIENCE, history::read(measure, metrics, &namespace, &pods)).await;
        chart(t, measure, &samples.ok()?.ok()?)
    };
    let charts: Vec<_> =
        join_all([Measure::Gpu, Measure::GpuMemory, Measure::Memory].map(read)).await.into_iter().flatten().collect();
    html! {
        @if !charts.is_empty() { section #use .card {
            h2 { (t.use_in_the_last_hour()) }
            @if site.idle_gpus() > 0 { p.hint.warning { (t.gpus_are_idle(&site.idle_gpus())) } }
            div.gauges { @for chart in charts { (chart) } }
        } }
    }
}

#[expect(clippy::cast_precision_loss, reason = "they are seconds of an hour")]
fn chart(t: Locale, measure: Measure, samples: &[(f64, f64)]) -> Option<Markup> {
    let (&(at, last), most) =
        (samples.last()?, samples.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max));
    let (label, top) = match measure {
        Measure::Gpu => ("GPU", 100.0),
        Measure::GpuMemory => (t.gpu_memory(), most * 1.1),
        Measure::Memory => (t.memory(), most * 1.1),
    };
    let shown =
        |value: f64| if measure == Measure::Gpu { format!("{value:.0} %") } else { format!("{:.1} GiB", value / GIB) };
    let now = if at + 2.0 * STEP as f64 > SECONDS as f64 { shown(last) } else { "—".to_owned() };
    // One bar for each sample, so that a gap stays a gap.
    let bar = |(at, value): &(f64, f64)| {
        format!("M{:.0} 100h-{STEP}V{:.1}h{STEP}z", at, 100.0 - (value / top * 100.0).clamp(1.0, 100.0))
    };
    Some(html! { div {
        h3 { (label) " " span.quiet { (now) } }
        svg.chart.low viewBox={ "0 0 " (SECONDS) " 100" } preserveAspectRatio="none" role="img" aria-label={ (label) ". " (t.highest()) (shown(most)) } {
            path d=(samples.iter().map(bar).collect::<String>()) {}
        }
        small { (t.highest()) (shown(most)) }
    } })
}

/// Empty for someone who may not read the log.
pub async fn end_of_log(t: Locale, member: &Member, site: &Site, containers: &[Container]) -> Markup {
    let mut bytes = Vec::new();
    let read = async {
        let log = member.log(site, &Wanted { tail: Some(LAST_LINES), ..Wanted::default() }).await.ok()?;
        let keep_the_end = |piece: Vec<u8>| {
            bytes.extend(piece);
            bytes.drain(..bytes.len().saturating_sub(MOST_BYTES));
            std::future::ready(Ok(()))
        };
        plain(log.bytes).try_for_each(keep_the_end).await.ok()
    };
    if containers.is_empty() {
        return html! {};
    }
    drop(timeout(PATIENCE, read).await);
    html! {
        section #log-end .card {
            h2 { (t.logs()) }
            @if !bytes.is_empty() {
                div.log.tail tabindex="0" role="region" aria-label=(t.end_of_the_log()) { pre { (as_drawn(String::from_utf8_lossy(&bytes).trim_end())) } }
            }
            ul.links { @for container in containers { li { (super::logs::link(member, site, container)) } } }
        }
    }
}
