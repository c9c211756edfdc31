//! `gsp status`.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;
use serde_json::json;

use crate::cli::{
    connection::Connection,
    output::{self, Format},
};
use crate::core::api::{Entry, Estimate, QueuePlace, Schedule, Site, Timing, text_of};
use crate::portal::words::{self, Locale};
use crate::service::{
    headline::{Headline, Remedy},
    phase,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    /// JSON is the Site's name, template and status
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    locale: super::locale::Locale,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let member = arguments.connection.session().await?.member;
    let site = member.site(&arguments.name).await?.0;
    show(&site, (member.place_of(&site).await, arguments.locale.words()), arguments.output)
}

/// As kubectl shows an age.
pub fn distance(Time(time): &Time) -> String {
    let seconds = Timestamp::now().as_second().abs_diff(time.as_second());
    let (length, unit) = [(86400, 'd'), (3600, 'h'), (60, 'm')]
        .into_iter()
        .find(|(length, _)| seconds >= 2 * length)
        .unwrap_or((1, 's'));
    format!("{}{unit}", seconds / length)
}

/// An idle stop waits for the next reading, and so may be a little late.
pub fn time_left(time: &Time) -> String {
    match time.0.duration_since(Timestamp::now()).as_mins() {
        _ if time.0 <= Timestamp::now() => "now".to_owned(),
        ..120 => format!("in {}", distance(time)),
        minutes => format!("in {}h{:02}m", minutes / 60, minutes % 60),
    }
}

pub fn when(time: &Time) -> String {
    let relative = if time.0 > Timestamp::now() { time_left(time) } else { format!("{} ago", distance(time)) };
    format!("{} ({relative})", time.0)
}

/// The Site without the values in its spec, some of which may be hidden.
pub fn summary(site: &Site) -> crate::core::api::Json {
    json!({
        "apiVersion": "gsp.io/v1alpha1",
        "kind": "Site",
        "metadata": {"name": site.name_any(), "namespace": site.namespace(), "uid": site.uid(), "creationTimestamp": site.creation_timestamp()},
        "spec": {"templateRef": site.spec.template_ref, "owner": site.spec.owner},
        "status": site.status,
    })
}

fn command(remedy: Remedy, name: &str) -> String {
    match remedy {
        Remedy::ChangeSize => format!("change its size: gsp set {name} NAME=VALUE"),
        Remedy::Edit => format!("check its values: gsp set {name} NAME=VALUE"),
        Remedy::ReadLog => format!("read its log: gsp logs {name}"),
        Remedy::RunAgain => format!("run it again: gsp restart {name}"),
        Remedy::Resume => {
            format!("resume it: kubectl patch site {name} --type merge -p '{{\"spec\": {{\"paused\": false}}}}'")
        }
        Remedy::StopAnother => "stop another of the owner's Sites; see: gsp list --mine".to_owned(),
    }
}

pub fn place_facts(t: Locale, place: &QueuePlace) -> Vec<(String, String)> {
    let position = place
        .pool
        .as_ref()
        .map_or_else(|| t.place_in_project(&place.position), |pool| t.place_in_pool(&place.position, pool));
    let expected = place.expected_start_time.as_ref().map_or_else(|| t.no_basis_for_a_time().trim().to_owned(), when);
    let causes = place.causes.iter().map(|why| ("Why", words::plain(t, why)));
    let advice = place.sooner.advice().into_iter().map(|it| ("Sooner", words::plain(t, &it)));
    let facts = [("Position", position), ("Expected", expected)].into_iter().chain(causes).chain(advice);
    facts.map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn show(site: &Site, (place, t): (Option<QueuePlace>, Locale), format: Format) -> anyhow::Result<()> {
    if format == Format::Json {
        let mut summary = summary(site);
        if let Some(place) = &place {
            summary["queue"] = json!(place);
        }
        return output::json(&summary);
    }
    let status = site.status.clone().unwrap_or_default();
    let mut facts = vec![
        (
            "Template".to_owned(),
            format!("{} {}", site.spec.template_ref.name, site.running_version().unwrap_or_default()),
        ),
        ("Phase".to_owned(), phase(site)),
    ];
    let headline = Headline::of(site, Timestamp::now());
    facts.insert(0, ("Now".to_owned(), headline.to_string()));
    facts.splice(
        1..1,
        headline.remedies(site).iter().map(|&remedy| ("Next".to_owned(), command(remedy, &site.name_any()))),
    );
    facts.extend(place.iter().flat_map(|place| place_facts(t, place)));
    facts.extend(site.spec.time_limit.as_ref().map(|limit| ("Time limit".to_owned(), limit.to_string())));
    facts.extend(site.spec.interruptible.then(|| ("Interruptible".to_owned(), "yes".to_owned())));
    let update = |version| {
        ("Update".to_owned(), format!("version {version} waits; to take it now: gsp restart {}", site.name_any()))
    };
    facts.extend(status.available_version.as_ref().map(update));
    facts.extend(site.spec.owner.as_ref().map(|owner| ("Owner".to_owned(), owner.username.clone())));
    facts.extend(
        site.exposed()
            .map(|exposed| ("Open".to_owned(), exposed.url.clone().unwrap_or_else(|| "in the portal".to_owned()))),
    );
    facts.extend(
        status.revealable.iter().map(|name| ("Hidden".to_owned(), format!("gsp reveal {} {name}", site.name_any()))),
    );
    facts.extend(site.has_shell().then(|| ("Shell".to_owned(), format!("gsp ssh {}", site.name_any()))));
    let forwarded = site.entrances().iter().filter_map(|entrance| entrance.forward.as_ref());
    facts.extend(forwarded.map(|port| ("Port".to_owned(), format!("gsp port-forward {} {port}", site.name_any()))));
    let Timing { start_time, next_stop_time, next_stop_by, next_start_time, stopped_by, .. } = &status.timing;
    if let Some(Schedule { start, stop, time_zone }) = &site.spec.schedule {
        let parts = [("start", start), ("stop", stop), ("in", time_zone)].into_iter();
        let parts: Vec<_> = parts.filter_map(|(name, text)| Some(format!("{name} {}", text.as_ref()?))).collect();
        facts.push(("Schedule".to_owned(), parts.join(", ")));
    }
    let next_stop = next_stop_time.as_ref().zip(*next_stop_by).map(|(at, cause)| format!("{}, {cause}", when(at)));
    let times = [
        ("Started", start_time.as_ref().map(when)),
        ("Stops", next_stop),
        ("Was stopped", stopped_by.map(|cause| cause.to_string())),
        ("Starts", next_start_time.as_ref().map(when)),
    ];
    facts.extend(times.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
    facts.extend(site.ready_condition().map(|ready| (ready.reason.clone(), ready.message.clone())));
    facts.extend(
        status.stack.as_ref().map(|stack| {
            ("Stack".to_owned(), format!("{} {}", stack.name, stack.state.as_deref().unwrap_or_default()))
        }),
    );
    let estimate = |estimate: &Estimate| {
        if status.stopped && headline == Headline::Stopped {
            "nothing while it is stopped".to_owned()
        } else {
            estimate.to_string()
        }
    };
    facts.extend(status.estimate.as_ref().map(|it| ("Estimate".to_owned(), estimate(it))));
    facts.extend(status.outputs.iter().map(|(name, value)| (name.clone(), text_of(value))));
    output::table(
        vec!["Site:".into(), site.name_any()],
        facts.into_iter().map(|(name, value)| vec![format!("{name}:"), value]),
    )?;
    if status.resources.is_empty() {
        return Ok(());
    }
    output::line("")?;
    output::table(
        output::header(&["object", "health"]),
        status.parts().map(|Entry { id, health, .. }| vec![id.to_string(), format!("{health:?}")]),
    )
}
