//! What the operator counts. Only the metrics of usage and of pools have names as labels; every other takes its values from a fixed set.

use std::{
    collections::HashMap,
    sync::{LazyLock, atomic::AtomicU64},
    time::Instant,
};

use parking_lot::Mutex;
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
    pub reservations: Gauges,
    /// By pool and state, and by those and the project.
    pub pools: [Family<Vec<(&'static str, String)>, Gauge>; 2],
    pub leader: Gauge,
    pub usage: Usage,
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
            reservations: Gauges::new(&mut all, "reservations", "Reservations by state", "state"),
            pools: [("pool_gpus", "A pool's GPUs"), ("pool_project_gpus", "A project's GPUs in a pool")].map(
                |(name, help)| {
                    let family = Family::default();
                    all.register(name, help, family.clone());
                    family
                },
            ),
            usage: Usage::new(&mut all),
            leader,
            registry: all,
        }
    }

    /// In the `OpenMetrics` text format.
    pub fn text(&self) -> Result<String, std::fmt::Error> {
        self.usage.catch_up();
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

type UsageLabels = [(&'static str, String); 3];

/// GPUs, cores and bytes, each times the seconds for which they were held.
pub struct Usage {
    counters: [Family<UsageLabels, Counter<f64, AtomicU64>>; 3],
    /// What is held now, and up to when that has been counted.
    rates: Mutex<(HashMap<UsageLabels, [f64; 3]>, Instant)>,
}

/// When this is dropped, as by a replica that no longer leads, counting stops.
pub struct Counting(&'static Usage);

impl Usage {
    fn new(registry: &mut Registry) -> Self {
        let counters = [
            ("usage_gpu_seconds", "GPUs that Sites held, times seconds"),
            ("usage_cpu_seconds", "Cores that Sites held, times seconds"),
            ("usage_memory_byte_seconds", "Memory that Sites held, times seconds"),
        ];
        let register = |(name, help)| {
            let family = Family::default();
            registry.register(name, help, family.clone());
            family
        };
        Self { counters: counters.map(register), rates: Mutex::new((HashMap::new(), Instant::now())) }
    }

    pub fn start(&'static self) -> Counting {
        Counting(self)
    }

    fn catch_up(&self) {
        let (rates, counted) = &mut *self.rates.lock();
        let seconds = std::mem::replace(counted, Instant::now()).elapsed().as_secs_f64();
        for (labels, held) in rates.iter() {
            for (counter, rate) in self.counters.iter().zip(held) {
                counter.get_or_create(labels).inc_by(rate * seconds);
            }
        }
    }
}

impl Counting {
    /// Each has a project, an owner and a template.
    pub fn set_rates(&self, held: impl IntoIterator<Item = ([String; 3], [f64; 3])>) {
        let mut rates = HashMap::<_, [f64; 3]>::new();
        for ([project, owner, template], more) in held {
            let sums = rates.entry([("project", project), ("owner", owner), ("template", template)]).or_default();
            sums.iter_mut().zip(more).for_each(|(sum, rate)| *sum += rate);
        }
        self.0.catch_up();
        self.0.rates.lock().0 = rates;
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        self.set_rates([]);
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
