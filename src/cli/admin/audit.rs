//! `gsp audit`: what keeping members apart means for the Sites that are there. It only reads, so it can run before an
//! upgrade.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry};

use anyhow::ensure;
use kube::{Api, ResourceExt, api::ListParams};

use crate::cli::{connection::Connection, output};
use crate::cluster::runtime::Store;
use crate::core::api::{Detail, GspTemplate, Key, Message, ReachableFrom, Site};
use crate::core::package::ContainerType;
use crate::service::{self, catalog::fetch_package, preview::Previewer, rights};

const TO_LABEL: &str = "Members' Sites use these objects. Offer each that is the whole project's, and run this again:";
const REFUSED: &str = "These Sites cannot be changed or started as they are. One that is running runs on:";
const CLOSED: &str = "Only these pods, and the portal, may connect to these Sites:";
const SHOWN: &str = "The whole project can read these hidden values. Change each in the portal:";

/// Under each heading, each line with the Sites that it is about.
#[derive(Default)]
struct Report(HashMap<&'static str, BTreeMap<String, BTreeSet<String>>>);

pub async fn run(connection: Connection) -> anyhow::Result<()> {
    let client = connection.client().await?;
    let project = connection.namespace.as_deref().unwrap_or_default();
    let may_look = rights::holds_any(&client, vec![rights::right("get", project, rights::SECRETS)]).await?;
    ensure!(may_look, "an audit reads Secrets, which you may not; if you are a project's admin, name it with -n");
    let sites = Store::of_sites(&client).list(connection.namespace.as_deref(), "").await?;
    let templates = Api::<GspTemplate>::all(client.clone()).list(&ListParams::default()).await?;
    let reach: HashMap<_, _> = templates.iter().map(|it| (it.name_any(), it.spec.reachable_from)).collect();
    let (previewer, mut packages, mut report) =
        (Previewer::new(client.clone()).await?, HashMap::new(), Report::default());
    for site in &sites {
        let (template, version) =
            (&site.spec.template_ref.name, site.running_version().or(site.spec.template_ref.version.as_deref()));
        if let Entry::Vacant(entry) = packages.entry((template, version)) {
            entry.insert(fetch_package(&client, template, version).await);
        }
        let package = match &packages[&(template, version)] {
            Ok(package) => package,
            Err(error) => {
                eprintln!("warning: Site {} is left out: {}", Key::of(&**site), output::printable(&error.to_string()));
                continue;
            }
        };
        match site
            .reachable_from(reach.get(template).copied().flatten())
            .filter(|_| package.metadata.container_type == ContainerType::Docker)
        {
            Some(ReachableFrom::Owner) if site.spec.owner.is_none() => {
                report.add(CLOSED, "those that use it, and the project's that are no Site's".into(), site);
            }
            Some(ReachableFrom::Owner) => report.add(CLOSED, "those of the Site's owner".into(), site),
            Some(ReachableFrom::Project) => report.add(CLOSED, "those of the Site's project".into(), site),
            Some(ReachableFrom::Cluster) | None => {}
        }
        if site.spec.owner.is_some() {
            for name in service::hidden_in_spec(site, package.example_schema()) {
                report.add(SHOWN, name, site);
            }
            for fault in previewer.faults_of_plan(site, package).await {
                report.add_fault(&fault, site);
            }
        }
    }
    report.print(sites.len())
}

impl Report {
    fn add(&mut self, heading: &'static str, line: String, site: &Site) {
        self.0.entry(heading).or_default().entry(line).or_default().insert(Key::of(site).to_string());
    }

    fn add_fault(&mut self, fault: &Message, site: &Site) {
        match &fault.detail {
            Detail::NotOffered { kind, name, namespace, .. } => {
                self.add(TO_LABEL, Detail::offering(kind, name, namespace), site);
            }
            _ => self.add(REFUSED, fault.to_string(), site),
        }
    }

    fn print(mut self, checked: usize) -> anyhow::Result<()> {
        for heading in [TO_LABEL, REFUSED, CLOSED, SHOWN] {
            let Some(lines) = self.0.remove(heading) else { continue };
            let line =
                |(line, sites): (String, BTreeSet<_>)| format!("  {line}  # {}", Vec::from_iter(sites).join(", "));
            let lines: Vec<_> = lines.into_iter().map(line).collect();
            output::line(output::printable(&format!("{heading}\n{}\n", lines.join("\n"))))?;
        }
        output::line(format!("Sites checked: {checked}"))
    }
}
