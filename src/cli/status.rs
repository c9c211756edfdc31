//! `gsp status`.

use anyhow::Context;
use kube::{Api, ResourceExt};
use serde_json::json;

use super::{
    connection::Connection,
    output::{self, Format},
};
use crate::api::{Entry, Site, text_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    /// JSON is the Site's name, template and status
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let client = arguments.connection.client().await?;
    let site = Api::<Site>::default_namespaced(client.clone()).get_opt(&arguments.name).await?;
    show(
        &site.with_context(|| {
            format!("there is no Site {:?} in namespace {}", arguments.name, client.default_namespace())
        })?,
        arguments.output,
    )
}

pub fn phase(site: &Site) -> String {
    site.status
        .as_ref()
        .and_then(|status| status.phase)
        .map_or_else(|| "Unseen".to_owned(), |phase| format!("{phase:?}"))
}

/// The Site without the values in its spec, some of which may be hidden.
pub fn summary(site: &Site) -> crate::api::Json {
    json!({
        "apiVersion": "gsp.io/v1alpha1",
        "kind": "Site",
        "metadata": {"name": site.name_any(), "namespace": site.namespace(), "uid": site.uid(), "creationTimestamp": site.creation_timestamp()},
        "spec": {"templateRef": site.spec.template_ref, "owner": site.spec.owner},
        "status": site.status,
    })
}

pub fn show(site: &Site, format: Format) -> anyhow::Result<()> {
    if format == Format::Json {
        return output::json(&summary(site));
    }
    let status = site.status.clone().unwrap_or_default();
    let mut facts = vec![
        (
            "Template".to_owned(),
            format!("{} {}", site.spec.template_ref.name, site.running_version().unwrap_or_default()),
        ),
        ("Phase".to_owned(), phase(site)),
    ];
    facts.extend(site.spec.owner.as_ref().map(|owner| ("Owner".to_owned(), owner.username.clone())));
    facts.extend(site.ready_condition().map(|ready| (ready.reason.clone(), ready.message.clone())));
    facts.extend(
        status.stack.as_ref().map(|stack| {
            ("Stack".to_owned(), format!("{} {}", stack.name, stack.state.as_deref().unwrap_or_default()))
        }),
    );
    facts.extend(status.estimate.as_ref().map(|estimate| ("Estimate".to_owned(), estimate.to_string())));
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
