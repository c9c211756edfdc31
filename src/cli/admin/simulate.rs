//! `gsp simulate`.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, anyhow, bail, ensure};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::trace;
use crate::cli::{author::rules::documents, output};
use crate::core::api::{Gpu, GspPool, GspProject, GspReservation, PoolSpec};
use crate::core::domain::reservation::periods;
use crate::scheduler::simulate::{Met, Replayed, Settings, TraceJob, replay};

/// A shorter job's slowdown is measured against this many seconds.
const SHORTEST: f64 = 10.0;
const NAMED_JOBS: usize = 5;
const LARGEST_FILE: u64 = 128 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with the columns id, project, owner, submit, duration, gpus and limit. Times are seconds
    trace: PathBuf,
    /// The pool's capacity
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    gpus: u32,
    /// A file with a GspPool, GspProjects or GspReservations
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The time of the trace's second 0, for the reservations [default: the first one's from, if the trace ends before that]
    #[arg(long, value_name = "TIME")]
    start: Option<Timestamp>,
    /// Take every job to be interruptible, whatever the trace's column of that name says
    #[arg(long)]
    interruptible: bool,
    /// The table sums up; CSV has a row for each job
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
}

/// With no GspPool, it is the one that the projects name, with the usual times.
fn settings(files: &[PathBuf], gpus: u32) -> anyhow::Result<Settings> {
    let mut reservations = Vec::<GspReservation>::new();
    let (mut pools, mut projects) = (Vec::<GspPool>::new(), Vec::<Arc<GspProject>>::new());
    for file in files {
        let (name, before) = (file.display(), pools.len() + projects.len() + reservations.len());
        for document in documents(file)? {
            match document["kind"].as_str() {
                Some("GspPool") => pools.push(
                    serde_json::from_value(document).with_context(|| format!("{name}: the GspPool is not valid"))?,
                ),
                Some("GspProject") => projects.push(
                    serde_json::from_value(document).with_context(|| format!("{name}: a GspProject is not valid"))?,
                ),
                Some("GspReservation") => reservations.push(
                    serde_json::from_value(document)
                        .with_context(|| format!("{name}: a GspReservation is not valid"))?,
                ),
                _ => {}
            }
        }
        ensure!(
            pools.len() + projects.len() + reservations.len() > before,
            "{name} holds no GspPool, GspProject or GspReservation"
        );
    }
    let mut names: Vec<_> = if pools.is_empty() {
        projects
            .iter()
            .flat_map(|it| &it.spec.pools)
            .map(|share| share.name.clone())
            .chain(reservations.iter().map(|it| it.spec.pool.clone()))
            .collect()
    } else {
        pools.iter().map(ResourceExt::name_any).collect()
    };
    names.sort();
    names.dedup();
    ensure!(
        names.len() <= 1,
        "a trace is of one pool, and the files have {}; give the GspPool of just one",
        names.join(" and ")
    );
    let usual = PoolSpec { resource: Some(Gpu::default().resource), ..PoolSpec::default() };
    let mut pool = pools.pop().unwrap_or_else(|| GspPool::new(names.first().map_or("gpus", String::as_str), usual));
    let PoolSpec { reclaim_within, warning, start_within, half_life, resource, .. } = &mut pool.spec;
    for period in [reclaim_within, warning, start_within, half_life].into_iter().flatten() {
        *period = period.to_string().parse().map_err(|why| anyhow!("in the GspPool, {why}"))?;
    }
    resource.get_or_insert_with(|| Gpu::default().resource);
    reservations.retain(|it| it.spec.pool == pool.name_any());
    reservations.iter().try_for_each(check)?;
    Ok(Settings { pool, projects, reservations, gpus })
}

/// What the API server would refuse, and the operator.
fn check(reservation: &GspReservation) -> anyhow::Result<()> {
    let (name, spec) = (reservation.name_any(), &reservation.spec);
    for time in spec.from.iter().chain(&spec.until) {
        time.parse::<Timestamp>()
            .with_context(|| format!("GspReservation {name}: {time:?} is not a time, as in 2027-02-22T00:00:00Z"))?;
    }
    let is_whole = spec
        .schedule
        .as_ref()
        .map_or(spec.from.is_some() && spec.until.is_some(), |it| it.start.is_some() && it.stop.is_some());
    ensure!(is_whole, "GspReservation {name}: give from and until, or a schedule with both start and stop");
    spec.release_after
        .iter()
        .try_for_each(|it| it.to_string().parse::<crate::core::api::Period>().map(drop))
        .map_err(|why| anyhow!("GspReservation {name}: {why}"))?;
    periods(reservation, Timestamp::default()).map(drop).map_err(|fault| anyhow!("GspReservation {name}: {fault}"))
}

/// What to add to the trace's seconds.
fn offset(start: Option<Timestamp>, jobs: &[TraceJob], reservations: &[GspReservation]) -> i64 {
    let first = reservations.iter().map(|it| it.spec.from.as_ref()?.parse::<Timestamp>().ok()).min().flatten();
    let is_later = |from: &Timestamp| jobs.iter().all(|job| job.submit + job.duration < from.as_second());
    start.or(first.filter(is_later)).map_or(0, Timestamp::as_second)
}

fn reservations_met(settings: &Settings, met: &[Met]) -> anyhow::Result<()> {
    let row = |it: &GspReservation| {
        let lacks: Vec<_> = met.iter().filter(|met| met.reservation == it.name_any()).map(|met| met.lacking).collect();
        let (on_time, most) =
            (lacks.iter().filter(|&&lack| lack == 0).count(), lacks.iter().max().copied().unwrap_or(0));
        vec![it.name_any(), lacks.len().to_string(), on_time.to_string(), most.to_string()]
    };
    output::line("")?;
    output::table(
        output::header(&["reservation", "periods", "met-on-time", "most-gpus-lacking"]),
        settings.reservations.iter().map(row),
    )
}

pub fn run(Arguments { trace, gpus, files, start, interruptible, output }: &Arguments) -> anyhow::Result<()> {
    let name = trace.display();
    ensure!(
        std::fs::metadata(trace).with_context(|| format!("cannot read {name}"))?.len() <= LARGEST_FILE,
        "{name} is past the limit of 128 MiB"
    );
    let bytes = std::fs::read(trace).with_context(|| format!("cannot read {name}"))?;
    let mut jobs = trace::read(&bytes).map_err(|faults| anyhow!("{name}: {faults}"))?;
    let settings = settings(files, *gpus)?;
    let offset = offset(*start, &jobs, &settings.reservations);
    for job in &mut jobs {
        (job.submit, job.is_interruptible) = (job.submit + offset, job.is_interruptible || *interruptible);
    }
    let (outcomes, met) = replay(&jobs, &settings);
    let unstarted: Vec<_> = jobs.iter().zip(&outcomes).filter(|(_, it)| it.start.is_none()).collect();
    for (job, Replayed { refusal, .. }) in unstarted.iter().take(NAMED_JOBS) {
        let why = refusal.as_ref().map_or("it was still waiting at the end".to_owned(), ToString::to_string);
        eprintln!("{}", output::printable(&format!("warning: {} never starts: {why}", job.id)));
    }
    if unstarted.len() > NAMED_JOBS {
        eprintln!("warning: in all, {} jobs never start", unstarted.len());
    }
    if *output == Format::Csv {
        return rows(&jobs, &outcomes, offset);
    }
    if unstarted.len() == jobs.len() {
        bail!("no job starts");
    }
    summary(&jobs, &outcomes)?;
    if settings.reservations.is_empty() { Ok(()) } else { reservations_met(&settings, &met) }
}

fn rows(jobs: &[TraceJob], outcomes: &[Replayed], offset: i64) -> anyhow::Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["id", "start", "expected", "interruptions"])?;
    for (job, it) in jobs.iter().zip(outcomes) {
        let [start, expected] = [it.start, it.expected].map(|time| time.map(|time| time - offset));
        writer.serialize((&job.id, start, expected, it.interruptions))?;
    }
    output::line(String::from_utf8(writer.into_inner()?)?.trim_end())
}

#[expect(clippy::cast_precision_loss, reason = "they are means")]
fn summary(jobs: &[TraceJob], outcomes: &[Replayed]) -> anyhow::Result<()> {
    let ran = |job: &TraceJob| job.duration.min(job.limit.unwrap_or(i64::MAX)) as f64;
    let mut used = HashMap::<_, f64>::new();
    for job in jobs {
        *used.entry(&job.owner).or_default() += ran(job) * job.gpus as f64;
    }
    let mut totals: Vec<_> = used.values().copied().collect();
    totals.sort_by(|left, right| right.total_cmp(left));
    let light = totals[totals.len() / 10];

    let mut groups = BTreeMap::<Option<&str>, Vec<_>>::new();
    let has_several = jobs.iter().any(|job| job.project != jobs[0].project);
    for (job, it) in jobs.iter().zip(outcomes) {
        // The time that it spent in the queue again after an interruption counts too.
        let Some(wait) = it.end.map(|end| (end - job.submit) as f64 - ran(job)) else { continue };
        for group in [None].into_iter().chain(has_several.then_some(Some(job.project.as_str()))) {
            groups.entry(group).or_default().push((job, it, wait));
        }
    }
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len().max(1) as f64;
    let row = |(project, all): (Option<&str>, Vec<(&TraceJob, &Replayed, f64)>)| {
        let slowdown =
            mean(all.iter().map(|(job, _, wait)| ((wait + ran(job)) / ran(job).max(SHORTEST)).max(1.0)).collect());
        let waits = |only_light: bool| {
            all.iter()
                .filter(|(job, ..)| !only_light || used[&job.owner] <= light)
                .map(|it| it.2 / 3600.0)
                .collect::<Vec<_>>()
        };
        let waited = all.iter().filter(|(job, it, _)| it.start > Some(job.submit));
        let mut errors: Vec<_> = waited.filter_map(|(_, it, _)| Some(it.start?.abs_diff(it.expected?))).collect();
        errors.sort_unstable();
        vec![
            project.unwrap_or("(all)").to_owned(),
            all.len().to_string(),
            format!("{slowdown:.1}"),
            format!("{:.2}h", mean(waits(false))),
            format!("{:.2}h", mean(waits(true))),
            format!("{:.1}h", waits(false).into_iter().fold(0.0, f64::max)),
            errors.get(errors.len() / 2).map_or("-".to_owned(), |seconds| format!("{:.1}m", *seconds as f64 / 60.0)),
            all.iter().map(|(_, it, _)| it.interruptions).sum::<u32>().to_string(),
        ]
    };
    let header = [
        "project",
        "jobs",
        "slowdown",
        "mean-wait",
        "light-owners-wait",
        "longest-wait",
        "start-error",
        "interruptions",
    ];
    output::table(output::header(&header), groups.into_iter().map(row))
}
