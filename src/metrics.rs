//! What the operator counts. Every label takes its values from a fixed set, never from a name or a message.

use std::{sync::LazyLock, time::Instant};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
        info::Info,
    },
    registry::Registry,
};

type Label = (&'static str, &'static str);

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    registry: Registry,
    pub passes: Timed,
    pub api_requests: Timed,
    pub outside_requests: Timed,
    pub queue_depth: Gauges,
    pub sites: Gauges,
    pub templates: Gauges,
    pub leader: Gauge,
}

impl Metrics {
    fn new() -> Self {
        let mut all = Registry::with_prefix("gsp");
        let leader = Gauge::default();
        all.register("leader", "1 while this replica leads", leader.clone());
        all.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        Self {
            passes: Timed::new(&mut all, ("passes", "pass"), "Reconciler passes", ["kind", "outcome"]),
            api_requests: Timed::new(
                &mut all,
                ("api_requests", "api_request"),
                "Requests to the API server",
                ["method", "code"],
            ),
            outside_requests: Timed::new(
                &mut all,
                ("outside_requests", "outside_request"),
                "Requests to outside services",
                ["source", "code"],
            ),
            queue_depth: Gauges::new(&mut all, "queue_depth", "Objects that wait for a reconcile", "kind"),
            sites: Gauges::new(&mut all, "sites", "Sites by phase", "phase"),
            templates: Gauges::new(&mut all, "templates", "Templates by state", "state"),
            leader,
            registry: all,
        }
    }

    /// In the `OpenMetrics` text format.
    pub fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }
}

/// A count by subject and outcome, and a histogram of durations by subject.
pub struct Timed {
    labels: [&'static str; 2],
    count: Family<[Label; 2], Counter>,
    seconds: Family<[Label; 1], Histogram>,
}

impl Timed {
    fn new(registry: &mut Registry, (plural, singular): (&str, &str), help: &str, labels: [&'static str; 2]) -> Self {
        let from_1_ms_to_a_minute: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 11));
        let (count, seconds) = (Family::default(), Family::new_with_constructor(from_1_ms_to_a_minute));
        registry.register(plural, help, count.clone());
        registry.register(format!("{singular}_duration_seconds"), help, seconds.clone());
        Self { labels, count, seconds }
    }

    pub fn start(&'static self, subject: &'static str) -> Timer {
        Timer { of: self, subject, outcome: "none", started: Instant::now() }
    }
}

/// Records when it is dropped, so work that times out or is cancelled counts too.
pub struct Timer {
    of: &'static Timed,
    subject: &'static str,
    outcome: &'static str,
    started: Instant,
}

impl Timer {
    pub fn end(mut self, outcome: &'static str) {
        self.outcome = outcome;
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        let Timed { labels: [subject, outcome], count, seconds } = self.of;
        count.get_or_create(&[(subject, self.subject), (outcome, self.outcome)]).inc();
        seconds.get_or_create(&[(subject, self.subject)]).observe(self.started.elapsed().as_secs_f64());
    }
}

pub struct Gauges {
    label: &'static str,
    family: Family<[Label; 1], Gauge>,
}

impl Gauges {
    fn new(registry: &mut Registry, name: &str, help: &str, label: &'static str) -> Self {
        let family = Family::default();
        registry.register(name, help, family.clone());
        Self { label, family }
    }

    pub fn set(&self, subject: &'static str, count: usize) {
        self.family.get_or_create(&[(self.label, subject)]).set(i64::try_from(count).unwrap_or(i64::MAX));
    }
}

/// The value of a `code` label: the codes that each call for their own cure, and the class of any other.
pub fn code(status: Option<http::StatusCode>) -> &'static str {
    match status.map(|status| status.as_u16()) {
        None => "none",
        Some(..300) => "2xx",
        Some(..400) => "3xx",
        Some(401) => "401",
        Some(403) => "403",
        Some(404) => "404",
        Some(409) => "409",
        Some(429) => "429",
        Some(..500) => "4xx",
        Some(_) => "5xx",
    }
}
