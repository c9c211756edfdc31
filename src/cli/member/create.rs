//! `gsp create`.

use std::{io::IsTerminal, path::PathBuf, time::Duration};

use anyhow::{Context, bail, ensure};

use super::{
    changes::Changes,
    form::note_unlisted,
    locale::Locale,
    prompt,
    queue_flags::QueueFlags,
    roster::{self, Class},
    session::Session,
    status,
};
use crate::cli::{author::render::assignment, connection::Connection, output};
use crate::client::NewSite;
use crate::cluster::sources::Project;
use crate::core::api::{Detail, JsonMap, Schedule, Site, names};
use crate::core::params::{Language, Parameter, Schema, canonical_name};
use crate::service::{Member, Submission, preview::Checked};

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
    /// The roster's column that has each owner's user name [default: owner]
    #[arg(long, value_name = "HEADER", requires = "roster")]
    owner_column: Option<String>,
    /// When it starts, as five fields of cron. A roster's own cells come before this and the next two
    #[arg(long, value_name = "CRON")]
    start: Option<String>,
    /// When it stops
    #[arg(long, value_name = "CRON")]
    stop: Option<String>,
    /// The time zone of those, such as Asia/Taipei [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    #[command(flatten)]
    queue: QueueFlags,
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
    let session = arguments.connection.session().await?;
    let (member, reviewed) = (&session.member, session.member.review("create").await?);
    let solution = reviewed.solution(template).await?;
    let hours = Schedule {
        start: arguments.start.clone(),
        stop: arguments.stop.clone(),
        time_zone: arguments.time_zone.clone(),
    };
    let mut new = NewSite {
        name: name.clone(),
        solution: template.clone(),
        parameters: arguments.assignments.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
        owner: arguments.owner.clone(),
        schedule: Some(hours).filter(|hours| *hours != Schedule::default()),
        ..arguments.queue.site()
    };
    if let Some(file) = &arguments.roster {
        let class = Class { session: &session, reviewed, solution: &solution, shared: new, is_settled: arguments.yes };
        return Box::pin(roster::run(
            &class,
            (file, arguments.owner_column.as_deref()),
            *dry_run,
            *output == Format::Yaml,
        ))
        .await;
    }
    ensure!(member.site(name).await.is_err(), "the Site {name} already exists");
    let (schema, owner) =
        (solution.schema(&member.project, name)?, new.owner.clone().unwrap_or(member.caller.name().to_owned()));
    if arguments.reuse {
        add_kept_settings(&session, &schema, &owner, &mut new).await?;
    }
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let project = Project { owner: Some(owner), ..reviewed.project().await? };
        ask_for_the_rest(&project, &schema, &arguments.locale.of(&solution.package), &mut new.parameters).await?;
    }
    let submission = Submission::of_request(reviewed, &solution, &new).await?;
    if *dry_run {
        warn_of_unchecked(&Box::pin(submission.check(Vec::new())).await?);
        if *output == Format::Yaml {
            return output::line(submission.for_git()?.trim_end());
        }
        session.create(&submission, &new, true).await?;
        return output::line(format!("Site {name} would be made"));
    }
    submission.check_types()?;
    session.create(&submission, &new, false).await?;
    let limit = submission
        .site
        .spec
        .time_limit
        .as_ref()
        .map(|limit| format!(" Its time limit is {limit}."))
        .unwrap_or_default();
    eprintln!(
        "Site {name} is made.{limit}{}",
        if submission.site.spec.interruptible { " It may be interrupted." } else { "" }
    );
    let site = if arguments.no_wait {
        member.site(name).await?.0
    } else {
        let ready = tokio::time::timeout(Duration::from_secs(arguments.timeout), follow(member, name)).await;
        ready.ok().with_context(|| format!("the Site is not ready yet, and carries on; see: gsp status {name}"))??
    };
    status::show(
        &site,
        (member.place_of(&site).await, arguments.locale.words()),
        if *output == Format::Json { output::Format::Json } else { output::Format::Table },
    )
}

fn warn_of_unchecked(checked: &Checked) {
    for why in &checked.unchecked {
        eprintln!("warning: not everything could be checked: {}", output::printable(&why.to_string()));
    }
}

async fn add_kept_settings(session: &Session, schema: &Schema, owner: &str, new: &mut NewSite) -> anyhow::Result<()> {
    let (name, mut all) = (&new.name, session.kept().await?.into_iter());
    let kept =
        all.find(|kept| kept.site == *name && kept.solution == new.solution && kept.owner.as_deref() == Some(owner));
    let absent = || format!("no deleted Site {name:?} of this template and owner has left data; see: gsp kept");
    let mut settings = kept.with_context(absent)?.settings;
    if settings.is_empty() {
        eprintln!("warning: the settings that it had are not known; give them with --set");
    }
    let is_given = |name: &str| new.parameters.keys().any(|given| canonical_name(given) == name);
    settings.retain(|name, value| {
        let is_default =
            |it: &Parameter| it.default.as_ref().and_then(|default| it.accept(default).ok()).as_ref() == Some(value);
        !is_given(name) && schema.parameters.get(name).is_some_and(|it| it.offered && !is_default(it))
    });
    new.parameters.extend(settings);
    Ok(())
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
async fn follow(member: &Member, name: &str) -> anyhow::Result<Site> {
    let (mut changes, mut last) = (Changes::of(member, None, &[name.to_owned()]), String::new());
    loop {
        let site = changes.next_state().await?;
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
