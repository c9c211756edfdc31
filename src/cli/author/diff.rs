//! `gsp diff`.

use std::{collections::HashMap, path::PathBuf};

use anyhow::{Context, bail, ensure};
use k8s_openapi::jiff::Timestamp;
use kube::{Api, Client, ResourceExt, api::ListParams};

use super::findings;
use crate::cli::{connection::Connection, output};
use crate::core::api::{Fault, GspTemplate, GspTemplateRevision, Health, Json, Key, Site, Strategy, differences};
use crate::core::domain::{
    is_opened_to_all, versions,
    work::{Awaits, Work, awaits},
};
use crate::core::jinja::yaml;
use crate::core::lint::lint;
use crate::core::package::{Package, read_text};
use crate::core::params::Identity;
use crate::service::{
    catalog::fetch_package,
    preview::{Effect, Previewer},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with changed Sites or templates; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Default)]
struct Tally {
    changed: usize,
    restarted: usize,
    refused: usize,
    /// Those that take a new version only at a restart, or once their work has ended.
    waiting: usize,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let file = arguments.file.to_string_lossy();
    let mut documents = yaml::load_manifests(&file, &read_text(&arguments.file)?)?;
    documents.retain(|document| document["kind"] == "Site" || document["kind"] == "GspTemplate");
    ensure!(!documents.is_empty(), "{file} holds no Site and no GspTemplate");
    let client = arguments.connection.client().await?;
    let previewer = Previewer::new(client.clone()).await?;
    let mut refused = 0;
    for document in &documents {
        let tally = if document["kind"] == "Site" {
            of_site(&client, &previewer, document).await?
        } else {
            of_template(&client, &previewer, document).await?
        };
        refused += tally.refused;
    }
    ensure!(refused == 0, "{refused} would be refused");
    Ok(())
}

async fn of_site(client: &Client, previewer: &Previewer, document: &Json) -> anyhow::Result<Tally> {
    let mut site: Site = serde_json::from_str(&document.to_string()).context("the Site is not valid")?;
    let namespace = site.metadata.namespace.get_or_insert_with(|| client.default_namespace().to_owned());
    let stored = Api::<Site>::namespaced(client.clone(), namespace).get_opt(&site.name_any()).await?;
    site.metadata.uid = Some(stored.as_ref().and_then(ResourceExt::uid).unwrap_or(Identity::example().site_id));
    site.status = stored.as_ref().and_then(|stored| stored.status.clone());
    let template = &site.spec.template_ref.name;
    let (mut old, mut version) = (None, site.spec.template_ref.version.as_deref());
    if let Some(stored) = &stored {
        ensure!(stored.spec.template_ref.name == *template, "a Site's template cannot be changed");
        site.spec.owner.clone_from(&stored.spec.owner);
        if let Some(running) = stored.running_version() {
            old = Some(fetch_package(client, template, Some(running)).await?);
            version = version.or(stored.spec.template_ref.version.is_none().then_some(running));
        }
        if site.spec.is_stopped(Timestamp::now()) != stored.spec.is_stopped(Timestamp::now()) {
            output::line(format!(
                "Site {} would {}",
                Key::of(&site),
                if site.spec.is_stopped(Timestamp::now()) { "stop" } else { "start" }
            ))?;
        }
    }
    let package = fetch_package(client, template, version).await?;
    let mut tally = Tally::default();
    if !tally.show(&site, previewer.compare(stored.as_ref().zip(old.as_ref()), &site, &package).await, None)? {
        output::line(format!("Site {}: no object would change", Key::of(&site)))?;
    }
    Ok(tally)
}

async fn of_template(client: &Client, previewer: &Previewer, document: &Json) -> anyhow::Result<Tally> {
    let template: GspTemplate = serde_json::from_value(document.clone()).context("the GspTemplate is not valid")?;
    let name = template.name_any();
    let package = findings::usable(name.as_ref(), &template.spec.files, lint(&template.spec.files))?;
    let version = &package.metadata.version;
    let mut revisions = Api::<GspTemplateRevision>::all(client.clone()).list(&ListParams::default()).await?.items;
    revisions.retain(|revision| revision.spec.template == name);
    let stored = Api::<GspTemplate>::all(client.clone()).get_opt(&name).await?;
    let current = stored.as_ref().and_then(GspTemplate::accepted_version).map(str::to_owned);
    let mut sites = Api::<Site>::all(client.clone()).list(&ListParams::default()).await?.items;
    sites.retain(|site| site.spec.template_ref.name == name);
    let used = versions::in_use(&sites);
    if versions::check_offer((&template.spec.files, version), current.as_deref(), &revisions, &used).is_err() {
        bail!(
            "GspTemplate {name} would be refused: the package has changed, so its version must be newer than {version}"
        );
    }
    if let Some(stored) = &stored {
        show_settings(stored, &template)?;
    }
    let packages: HashMap<_, _> = revisions
        .iter()
        .filter_map(|revision| Some((revision.spec.version.as_str(), Package::read(&revision.spec.files).package?)))
        .collect();
    let (pinned, following): (Vec<_>, Vec<_>) =
        sites.iter().partition(|site| site.spec.template_ref.version.as_ref().is_some_and(|pin| pin != version));
    let mut tally = Tally::default();
    for site in following {
        let before = site.running_version().and_then(|running| packages.get(running)).map(|old| (site, old));
        let waits =
            site.running_version().filter(|running| running != version).and_then(|_| waits(site, &template, previewer));
        tally.show(site, previewer.compare(before, site, &package).await, waits)?;
    }
    let Tally { changed, restarted, refused, waiting } = tally;
    let later = if waiting > 0 { format!("; {waiting} of the changes would wait") } else { String::new() };
    let (all, pinned) = (sites.len(), pinned.len());
    output::line(format!(
        "GspTemplate {name} {version}: of {all} Sites, {changed} would change, {restarted} restart, {refused} be refused; {pinned} pinned{later}"
    ))?;
    Ok(tally)
}

/// All of the spec but its files. A manifest that leaves one out loses it.
fn show_settings(stored: &GspTemplate, new: &GspTemplate) -> anyhow::Result<()> {
    let [before, after] = [stored, new].map(|template| {
        let mut spec = serde_json::json!({"spec": template.spec});
        spec["spec"]["files"].take();
        spec
    });
    let mut lines: Vec<_> = differences(&before, &after, false).iter().map(|change| format!("  {change}")).collect();
    if is_opened_to_all(stored, new) {
        lines.push("  warning: with no namespaceSelector, every project may use it".to_owned());
    }
    if lines.is_empty() {
        return Ok(());
    }
    output::line(output::printable(&format!(
        "GspTemplate {} would change its settings\n{}",
        new.name_any(),
        lines.join("\n")
    )))
}

/// When the Site would take a new version, if that is not in the course of the rollout.
fn waits(site: &Site, template: &GspTemplate, previewer: &Previewer) -> Option<&'static str> {
    let (status, strategy) = (site.status.as_ref()?, template.spec.rollout.strategy);
    let work = Vec::from_iter(
        site.has_unfinished_work().then_some(Work { health: Health::Progressing, has_running_pod: true }),
    );
    let is_spared = template.spec.rollout.spares(site) && site.timing().start_time.is_some();
    match awaits(site, status, &work, &previewer.rules(), strategy, strategy == Strategy::OnRestart, is_spared) {
        _ if site.spec.paused => Some("once it is no longer paused"),
        Some(Awaits::Restart) => Some("when it is restarted"),
        Some(Awaits::EndOfWork) => Some("once its running work has ended"),
        None => status.stopped.then_some("when it is started"),
    }
}

impl Tally {
    /// Returns whether there was anything to show.
    fn show(&mut self, site: &Site, outcome: Result<Vec<Effect>, Fault>, waits: Option<&str>) -> anyhow::Result<bool> {
        let mut lines = Vec::new();
        match outcome {
            Ok(effects) if effects.is_empty() => return Ok(false),
            Ok(effects) => {
                let restarts = waits.is_none()
                    && !site.is_stopped(Timestamp::now())
                    && effects.iter().any(|effect| effect.restarts);
                self.changed += 1;
                self.restarted += usize::from(restarts);
                self.waiting += usize::from(waits.is_some());
                let when = waits.map(|when| format!(" {when}")).unwrap_or_default();
                lines.push(format!(
                    "Site {} would change{when}{}",
                    Key::of(site),
                    if restarts { ", and restart pods" } else { "" }
                ));
                for Effect { id, verb, changes, .. } in effects {
                    lines.push(format!("  {verb} {id}"));
                    lines.extend(changes.iter().map(|change| format!("    {change}")));
                }
            }
            Err(fault) if fault.clone().unless_only_forbidden().is_ok() => {
                lines.push(format!("Site {} cannot be compared with your rights: {fault}", Key::of(site)));
            }
            Err(fault) => {
                self.refused += 1;
                lines.push(format!("Site {} would be refused: {}", Key::of(site), fault.reason()));
                lines.extend(fault.messages().map(|message| format!("  {message}")));
            }
        }
        output::line(output::printable(&lines.join("\n"))).map(|()| true)
    }
}
