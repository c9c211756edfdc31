//! `gsp create`.

use std::{io::IsTerminal, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use k8s_openapi::api::authentication::v1::UserInfo;
use kube::{
    Api,
    runtime::{WatchStreamExt, watcher},
};

use super::{
    catalog::{self, Locale},
    connection::Connection,
    form::note_unlisted,
    kept,
    new_site::{Creator, NewSite},
    output, prompt,
    render::assignment,
    roster::{self, Class},
    status,
};
use crate::{
    api::{Detail, JsonMap, Site, names},
    member,
    params::{Language, Parameter, Schema, canonical_name},
    preview::Previewer,
    sources::Project,
};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The name of a template
    template: String,
    /// The new Site's name, or with --from, what each name starts with
    name: String,
    /// A parameter's value, with JSON for a list or a map. A roster's own cells come before it
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// Start from the settings that the kept data of this name had
    #[arg(long, conflicts_with = "roster")]
    reuse: bool,
    /// Whose Site it is, which needs act-as [default: yours]
    #[arg(long, value_name = "USERNAME")]
    owner: Option<String>,
    /// A CSV file with a row for each Site, and the columns name, owner and any parameter; - is standard input
    #[arg(long = "from", value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Let a roster change running Sites without asking. It asks only on a terminal
    #[arg(short, long, requires = "roster")]
    yes: bool,
    /// Check, and make nothing
    #[arg(long)]
    dry_run: bool,
    /// Return as soon as the Site is made, as a roster always does
    #[arg(long)]
    no_wait: bool,
    /// How long to wait for the Site to be ready
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// JSON is the Site as it ends up. YAML is what --dry-run would make, for Git
    #[arg(short, long, value_enum, default_value_t = Format::Table, requires_if("yaml", "dry_run"))]
    output: Format,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Yaml,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { template, name, dry_run, output, .. } = &arguments;
    ensure!(names::is_dns_label(name), "{name:?} cannot name a Site: {}", Detail::InvalidName);
    ensure!(
        *output != Format::Json || !(*dry_run || arguments.roster.is_some()),
        "-o json shows one Site that has been made"
    );
    let creator = Creator::new(arguments.connection.config().await?)?;
    let client = creator.client.clone();
    let (package, mut owner) =
        tokio::try_join!(catalog::package(&client, template, None), member::caller(&client).err_into())?;
    if arguments.owner.is_some() && arguments.owner != owner.username {
        owner = UserInfo { username: arguments.owner.clone(), ..UserInfo::default() };
    }
    let mut values: JsonMap =
        arguments.assignments.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    if let Some(file) = &arguments.roster {
        let class = Class {
            creator: &creator,
            template,
            package: &package,
            prefix: name,
            owner,
            values,
            is_settled: arguments.yes,
        };
        return Box::pin(roster::run(&class, file, *dry_run, *output == Format::Yaml)).await;
    }
    let sites = Api::<Site>::default_namespaced(client.clone());
    ensure!(!matches!(sites.get_metadata_opt(name).await, Ok(Some(_))), "the Site {name} already exists");
    let schema =
        package.schema(&catalog::identity(&client, name)).map_err(|faults| anyhow!(catalog::lines(&faults)))?;
    if arguments.reuse {
        let mut settings =
            kept::settings(&arguments.connection.config().await?, name, template, owner.username.as_deref()).await?;
        let is_given = |name: &str| values.keys().any(|given| canonical_name(given) == name);
        settings.retain(|name, value| {
            let is_default = |it: &Parameter| {
                it.default.as_ref().and_then(|default| it.accept(default).ok()).as_ref() == Some(value)
            };
            !is_given(name) && schema.parameters.get(name).is_some_and(|it| it.offered && !is_default(it))
        });
        values.extend(settings);
    }
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let project = catalog::project(&client, owner.username.clone()).await?;
        ask_for_the_rest(&project, &schema, &arguments.locale.of(&package), &mut values).await?;
    }
    let unfit = |faults: Vec<String>| anyhow!("the values do not fit the template:\n  {}", catalog::lines(&faults));
    let owner = member::owner(&owner, &schema).map_err(anyhow::Error::msg)?;
    let new = NewSite::new(&client, (template, &package), name, &owner, &values).map_err(unfit)?;
    if *dry_run {
        let faults = new.faults(&Previewer::for_schema(client.clone(), &schema).await?, &package).await;
        ensure!(faults.is_empty(), unfit(faults));
        if *output == Format::Yaml {
            return output::line(member::for_git(&new.site, &new.hidden).trim_end());
        }
        creator.create(&new, true).await?;
        return output::line(format!("Site {name} would be made"));
    }
    creator.create(&new, false).await?;
    eprintln!("Site {name} is made.");
    let site = if arguments.no_wait {
        sites.get(name).await?
    } else {
        let ready = tokio::time::timeout(Duration::from_secs(arguments.timeout), follow(sites, name)).await;
        ready.ok().with_context(|| format!("the Site is not ready yet, and carries on; see: gsp status {name}"))??
    };
    status::show(&site, if *output == Format::Json { output::Format::Json } else { output::Format::Table })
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
