//! `gsp chart-setup`: the chart's hook, which applies the platform and the flavors from its values.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::Context;
use kube::{
    Api, Client, Resource,
    api::{DynamicObject, Patch, PatchParams},
    discovery::ApiResource,
};
use serde::Deserialize;
use serde_json::json;

use crate::cli::{connection::Connection, output};
use crate::cluster::runtime::timed;
use crate::core::api::{GspFlavor, GspPlatform, JsonMap};

/// A second apart. The kinds and this account's rights may be only a moment old.
const TRIES: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    values: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    platform: JsonMap,
    flavors: indexmap::IndexMap<String, JsonMap>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Values { platform, flavors } = serde_json::from_slice(&fs::read(&arguments.values)?)?;
    let client = arguments.connection.client().await?;
    let mut objects: Vec<_> = flavors.iter().map(|(name, spec)| (resource::<GspFlavor>(), &**name, spec)).collect();
    objects.extend((!platform.is_empty()).then(|| (resource::<GspPlatform>(), GspPlatform::NAME, &platform)));
    for dry_run in [true, false] {
        for (resource, name, spec) in &objects {
            apply(&client, resource, name, spec, dry_run).await.with_context(|| format!("{}/{name}", resource.kind))?;
        }
    }
    output::line(format!("applied {} objects", objects.len()))
}

fn resource<K: Resource<DynamicType = ()>>() -> ApiResource {
    ApiResource::erase::<K>(&())
}

async fn apply(client: &Client, kind: &ApiResource, name: &str, spec: &JsonMap, dry_run: bool) -> anyhow::Result<()> {
    let api = Api::<DynamicObject>::all_with(client.clone(), kind);
    let parameters = PatchParams { dry_run, ..PatchParams::apply("gsp-chart").force() };
    let patch = Patch::Apply(
        json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, "spec": spec}),
    );
    let mut outcome = Ok(());
    for _ in 0..TRIES {
        outcome = timed(api.patch(name, &parameters, &patch)).await.map(drop);
        if !outcome.as_ref().is_err_and(|error| matches!(error.code(), None | Some(403 | 404 | 429 | 503))) {
            break;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(outcome?)
}
