//! `gsp create`.

use std::{io::IsTerminal, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client, Resource, ResourceExt,
    api::PostParams,
    runtime::{WatchStreamExt, watcher},
};
use serde_json::json;

use super::{
    catalog::{self, Locale},
    connection::Connection,
    form::note_unlisted,
    output::{self, Format},
    prompt,
    render::assignment,
    status,
};
use crate::{
    api::{Detail, JsonMap, Site, names},
    member,
    params::{Language, Schema},
    sources::Project,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a template
    template: String,
    /// The new Site's name
    name: String,
    /// A parameter's value, with JSON for a list or a map
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// Return as soon as the Site is made
    #[arg(long)]
    no_wait: bool,
    /// How long to wait for the Site to be ready
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// JSON is the Site as it ends up
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { template, name, .. } = &arguments;
    ensure!(names::is_dns_label(name), "{name:?} cannot name a Site: {}", Detail::InvalidName);
    let client = arguments.connection.client().await?;
    let sites = Api::<Site>::default_namespaced(client.clone());
    ensure!(!matches!(sites.get_metadata_opt(name).await, Ok(Some(_))), "the Site {name} already exists");
    let (package, caller) =
        tokio::try_join!(catalog::package(&client, template, None), member::caller(&client).err_into())?;
    let identity = catalog::identity(&client, name);
    let schema = package.schema(&identity).map_err(|faults| anyhow!(catalog::lines(&faults)))?;
    let mut values: JsonMap =
        arguments.assignments.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let project = catalog::project(&client, caller.username.clone()).await?;
        ask_for_the_rest(&project, &schema, &arguments.locale.of(&package), &mut values).await?;
    }
    let accepted = schema.accept(&values, &identity);
    ensure!(accepted.faults.is_empty(), "the values do not fit the template:\n  {}", catalog::lines(&accepted.faults));
    let given = accepted.values.into_iter().filter(|(name, _)| values.contains_key(name));
    let (hidden, mut shown): (JsonMap, JsonMap) =
        given.partition(|(name, value)| member::is_secret_value(&schema, name, value));

    let owner = member::owner(&caller, &schema).map_err(anyhow::Error::msg)?;
    let mut spec = json!({"templateRef": {"name": template}, "owner": owner});
    let secret = secret_for(&client, name, caller.username.as_deref(), &hidden).await?;
    match &secret {
        Some(secret) => {
            spec["parametersFrom"] = hidden.keys().map(|key| member::parameter_from(&secret.name_any(), key)).collect();
        }
        None => shown.extend(hidden),
    }
    spec["parameters"] = shown.into();
    let mut site =
        sites.create(&PostParams::default(), &Site::new(name, serde_json::from_str(&spec.to_string())?)).await?;
    if let Some(mut secret) = secret {
        secret.metadata.owner_references = site.owner_ref(&()).map(|owner| vec![owner]);
        Api::default_namespaced(client.clone())
            .create(&PostParams::default(), &secret)
            .await
            .context("the Site is made, but not the Secret of its hidden values")?;
    }
    eprintln!("Site {name} is made.");
    if !arguments.no_wait {
        let ready = tokio::time::timeout(Duration::from_secs(arguments.timeout), follow(sites, name)).await;
        site = ready
            .ok()
            .with_context(|| format!("the Site is not ready yet, and carries on; see: gsp status {name}"))??;
    }
    status::show(&site, arguments.output)
}

async fn ask_for_the_rest(
    project: &Project,
    schema: &Schema,
    language: &Language,
    values: &mut JsonMap,
) -> anyhow::Result<()> {
    // With values on the command line, only what cannot be left out is asked for.
    let ask_all = values.is_empty();
    for field in schema.form.fields() {
        let parameter = &schema.parameters[&field.parameter];
        if values.contains_key(&parameter.name)
            || parameter.defaults_to_site_name
            || !(ask_all || parameter.must_be_given())
        {
            continue;
        }
        let choices = project.options(parameter).await.unwrap_or_else(|why| {
            note_unlisted(parameter, &why);
            None
        });
        if !field.description.is_empty() {
            eprintln!("{}", output::printable(&language.translate(&field.description)));
        }
        values.extend(
            prompt::ask(parameter, &language.translate(&field.label), choices.as_deref())?
                .map(|value| (parameter.name.clone(), value)),
        );
    }
    Ok(())
}

/// A Secret for the hidden values, if there are any and the caller may make one.
async fn secret_for(
    client: &Client,
    site: &str,
    owner: Option<&str>,
    hidden: &JsonMap,
) -> anyhow::Result<Option<Secret>> {
    if hidden.is_empty() {
        return Ok(None);
    }
    let secret = member::values_secret(member::values_secret_name(site), owner, hidden);
    match Api::default_namespaced(client.clone())
        .create(&PostParams { dry_run: true, field_manager: None }, &secret)
        .await
    {
        Ok(_) => Ok(Some(secret)),
        Err(kube::Error::Api(status)) if status.code == 403 => {
            eprintln!(
                "note: you may not make Secrets, so the hidden values go in the Site, where its readers see them"
            );
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// Tells of each change until the Site is ready or stalled.
async fn follow(sites: Api<Site>, name: &str) -> anyhow::Result<Site> {
    let mut changes = watcher::watch_object(sites, name).default_backoff().boxed();
    let mut last = String::new();
    loop {
        let Ok(Some(site)) = changes.try_next().await else { continue };
        let site = site.context("the Site was deleted")?;
        let Some(ready) = site.ready_condition() else { continue };
        let now = output::printable(&format!("{}: {}", ready.reason, ready.message));
        if site.is("Stalled") {
            bail!("{now}");
        } else if ready.status == "True" {
            return Ok(site);
        } else if now != last {
            eprintln!("{now}");
            last = now;
        }
    }
}
