//! `gsp backup`.

use std::{
    collections::BTreeSet,
    fs::OpenOptions,
    io::{BufWriter, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use anyhow::Context;
use kube::{
    Api, Client, Discovery, ResourceExt,
    api::{DynamicObject, ListParams, TypeMeta},
};

use crate::cli::{connection::Connection, output};
use crate::cluster::runtime::list_all;
use crate::core::api::{Json, Site, names};

#[derive(clap::Args)]
pub struct Arguments {
    /// A new file, which only you may read. It holds the projects' Secrets
    file: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

pub const PLATFORM: [&str; 10] = [
    "GspPlatform",
    "GspFlavor",
    "GspKind",
    "GspPolicy",
    "GspPool",
    "GspProject",
    "GspReservation",
    "GspTemplateRevision",
    "GspTemplate",
    "GspUsage",
];
/// All of these in a project, whoever has made them.
const OF_A_PROJECT: [(&str, &str); 9] = [
    ("gsp.io/v1alpha1", "GspMembership"),
    ("v1", "ResourceQuota"),
    ("v1", "LimitRange"),
    ("v1", "ServiceAccount"),
    ("rbac.authorization.k8s.io/v1", "Role"),
    ("rbac.authorization.k8s.io/v1", "RoleBinding"),
    ("v1", "Secret"),
    ("v1", "ConfigMap"),
    ("v1", "PersistentVolumeClaim"),
];
const PAGE: u32 = 100;

struct Reader {
    client: Client,
    discovery: Discovery,
}

impl Reader {
    /// Nothing of a kind that the cluster does not serve.
    async fn list(
        &self,
        (api_version, kind): (&str, &str),
        namespace: Option<&str>,
        labels: &str,
    ) -> anyhow::Result<Vec<DynamicObject>> {
        let (types, client) = (TypeMeta { api_version: api_version.into(), kind: kind.into() }, self.client.clone());
        let Some((resource, _)) = self.discovery.resolve_typemeta(&types) else { return Ok(Vec::new()) };
        let api = match namespace {
            Some(namespace) => Api::<DynamicObject>::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        };
        let with_kind = |object| Some(DynamicObject { types: Some(types.clone()), ..object });
        let all = list_all(&api, ListParams::default().labels(labels).limit(PAGE), with_kind).await;
        all.with_context(|| format!("cannot list the kind {kind}"))
    }
}

/// The file is a `List`, as kubectl prints one.
pub async fn run(Arguments { file, connection }: Arguments) -> anyhow::Result<()> {
    let client = connection.client().await?;
    let reader = Reader { discovery: Discovery::new(client.clone()).run_aggregated().await?, client: client.clone() };
    // The Sites come first, so that each revision and Secret that they name is there by the time it is listed.
    let sites = Api::<Site>::all(client).list(&ListParams::default()).await.context("cannot list the Sites")?.items;
    let mut objects = Vec::new();
    for kind in PLATFORM {
        objects.extend(reader.list(("gsp.io/v1alpha1", kind), None, "").await?);
    }
    objects.extend(reader.list(("coordination.k8s.io/v1", "Lease"), None, "gsp.io/port").await?);
    let kept = reader.list(("v1", "PersistentVolumeClaim"), None, names::SITE_LABEL).await?;
    let mut projects: BTreeSet<_> =
        sites.iter().map(ResourceExt::namespace).chain(kept.iter().map(ResourceExt::namespace)).flatten().collect();
    projects
        .extend(reader.list(("v1", "Namespace"), None, names::PROJECT_LABEL).await?.iter().map(ResourceExt::name_any));
    let is_projects = |name: &Json| name.as_str().is_some_and(|name| projects.contains(name));
    objects.extend(
        reader.list(("v1", "Namespace"), None, "").await?.into_iter().filter(|it| projects.contains(&it.name_any())),
    );
    let volumes = reader.list(("v1", "PersistentVolume"), None, "").await?;
    objects.extend(volumes.into_iter().filter(|volume| is_projects(&volume.data["spec"]["claimRef"]["namespace"])));
    for project in &projects {
        let own = sites.iter().filter(|site| site.namespace().as_ref() == Some(project));
        let entries = own.flat_map(|site| &site.status).flat_map(|status| &status.resources);
        let made: BTreeSet<_> = entries.map(|entry| (entry.id.api_version.as_str(), entry.id.kind.as_str())).collect();
        for kind in OF_A_PROJECT {
            objects.extend(reader.list(kind, Some(project), "").await?);
        }
        for kind in made.into_iter().filter(|kind| !OF_A_PROJECT.contains(kind)) {
            objects.extend(reader.list(kind, Some(project), names::SITE_LABEL).await?);
        }
    }
    let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&file);
    let mut out = BufWriter::new(created.with_context(|| format!("cannot make {}", file.display()))?);
    let items =
        objects.iter().map(serde_json::value::to_raw_value).chain(sites.iter().map(serde_json::value::to_raw_value));
    let list = List { api_version: "v1".into(), kind: "List".into(), items: items.collect::<Result<_, _>>()? };
    serde_json::to_writer(&mut out, &list)?;
    out.flush()?;
    output::line(format!(
        "Saved {} Sites of {} projects, and {} other objects",
        sites.len(),
        projects.len(),
        objects.len()
    ))
}

/// Its items stay as text, since a member's values may nest too deep for a tree.
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct List {
    api_version: String,
    kind: String,
    pub items: Vec<Box<serde_json::value::RawValue>>,
}
