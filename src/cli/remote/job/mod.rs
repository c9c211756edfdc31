//! `gsp run`.

mod follow;

use std::{collections::BTreeSet, io::IsTerminal};

use anyhow::{Context, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::ResourceExt;
use serde_json::json;

use crate::cli::{
    author::render::assignment,
    connection::Connection,
    member::{locale::Locale, queue_flags::QueueFlags, session::Session},
    output::{self, Exit},
};
use crate::client::{NewSite, Refused, SiteQuery};
use crate::core::api::{Detail, JsonMap, State, names};
use crate::service::{Error, Reviewed, Solution, Submission, random_text};

const LARGEST_ARRAY: usize = 1000;
/// As a shell reports Ctrl-C.
const INTERRUPTED: u8 = 130;
/// And a broken pipe. With 0, a script would take the job to have gone well.
const UNREAD: u8 = 141;

#[derive(clap::Args)]
pub struct Arguments {
    /// A program and its arguments, which reach it as they are; or one line for sh
    #[arg(last = true, required = true)]
    command: Vec<String>,
    /// What the Site is called. If that is taken, it gets a random end [default: the template's name, with such an end]
    #[arg(long)]
    name: Option<String>,
    /// Its size [default: the smallest]
    #[arg(long)]
    flavor: Option<String>,
    /// Any image [default: the template's]
    #[arg(long)]
    image: Option<String>,
    /// A variable. Its value is kept in a Secret
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    /// How many pods run the command together
    #[arg(long, value_name = "N")]
    workers: Option<u32>,
    #[arg(long, value_name = "NUMBERS", value_parser = Indexes::read, help = "One Site for each number, as in 0-19 or 1,5,8-10. The command finds it in $GSP_ARRAY_INDEX")]
    array: Option<Indexes>,
    #[command(flatten)]
    queue: QueueFlags,
    /// Print its name and return, without following it
    #[arg(short, long)]
    detach: bool,
    /// A template with the parameters command and arguments, and those of the flags that are used
    #[arg(long, default_value = "job")]
    template: String,
    /// Any other parameter of that template
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Debug, PartialEq)]
struct Indexes(BTreeSet<u32>);

impl Indexes {
    fn read(text: &str) -> Result<Self, String> {
        let mut all = BTreeSet::new();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range =
                first.trim().parse::<u32>().ok().zip(last.trim().parse().ok()).filter(|(first, last)| first <= last);
            let (first, last) = range.ok_or("give numbers and rising ranges, as in 0-19 or 1,5,8-10")?;
            all.extend((first..=last).take(LARGEST_ARRAY + 1));
            if all.len() > LARGEST_ARRAY {
                return Err(format!("an array has at most {LARGEST_ARRAY} numbers"));
            }
        }
        Ok(Self(all))
    }
}

impl Arguments {
    async fn parameters(&self, reviewed: Reviewed<'_>, solution: &Solution) -> anyhow::Result<JsonMap> {
        let (program, arguments) = self.command.split_first().context("give a command after --")?;
        let variables: Vec<_> = self.variables.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
        let flags = [
            ("command", Some(json!(program))),
            ("arguments", Some(json!(arguments))),
            ("flavor", self.flavor.as_ref().map(|it| json!(it))),
            ("image", self.image.as_ref().map(|it| json!(it))),
            ("workers", self.workers.map(|it| json!(it))),
            ("env", (!variables.is_empty()).then(|| json!(variables))),
        ];
        let mut values: JsonMap = self.assignments.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        values.extend(flags.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let flavor = solution.package.example_schema().parameters.get("flavor");
        if let Some(flavor) = flavor.filter(|flavor| flavor.must_be_given() && !values.contains_key("flavor")) {
            let offered = reviewed.project().await?.options(flavor).await?.unwrap_or_default();
            let smallest = offered.first().context("no flavor is offered; an admin adds a GspFlavor")?;
            eprintln!(
                "It gets the smallest flavor, {}; choose another with --flavor.",
                output::printable(&smallest.label())
            );
            values.insert("flavor".into(), json!(smallest.value));
        }
        Ok(values)
    }

    /// The Sites to make under that name.
    fn sites(&self, name: &str, parameters: &JsonMap) -> Vec<NewSite> {
        let one = NewSite {
            name: name.to_owned(),
            solution: self.template.clone(),
            parameters: parameters.clone(),
            ..self.queue.site()
        };
        let Some(Indexes(indexes)) = &self.array else { return vec![one] };
        let task = |index: &u32| {
            let mut task = NewSite { name: format!("{name}-{index}"), group: Some(name.to_owned()), ..one.clone() };
            task.parameters.insert("index".into(), json!(index));
            task
        };
        indexes.iter().map(task).collect()
    }
}

fn is_name_taken(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::NameTaken(_)))
        || error.downcast_ref::<Refused>().is_some_and(|it| it.status == 409)
}

/// Returns the name that the job has got, and its Sites' names.
async fn submit(session: &Session, arguments: &Arguments) -> anyhow::Result<(String, Vec<String>)> {
    let reviewed = session.member.review("create").await?;
    let solution = reviewed.solution(&arguments.template).await?;
    let (parameters, stem) =
        (arguments.parameters(reviewed, &solution).await?, arguments.name.as_ref().unwrap_or(&arguments.template));
    ensure!(names::is_dns_label(stem), "{stem:?} cannot name a Site: {}", Detail::InvalidName);
    ensure!(stem.len() <= 40, "the name of a job has at most 40 characters");
    let create = async |new: &NewSite| {
        let submission = Submission::of_request(reviewed, &solution, new).await?;
        submission.check_types()?;
        session.create(&submission, new, false).await
    };
    let others = session.member.list_sites(&SiteQuery::default()).await?;
    let groups = others.iter().filter_map(|other| other.labels().get(names::GROUP_LABEL).cloned());
    let taken: BTreeSet<_> = others.iter().map(|other| other.name_any()).chain(groups).collect();
    let with_an_end = std::iter::repeat_with(|| format!("{stem}-{}", random_text(5))).take(5);
    for name in arguments.name.clone().into_iter().chain(with_an_end) {
        let sites = arguments.sites(&name, &parameters);
        if taken.contains(&name) || sites.iter().any(|site| taken.contains(&site.name)) {
            continue;
        }
        let Some((first, rest)) = sites.split_first() else { break };
        match Box::pin(create(first)).await {
            Err(error) if is_name_taken(&error) => continue,
            made => made?,
        }
        let made = stream::iter(rest).map(|new| Box::pin(create(new))).buffered(8).try_collect::<()>().await;
        made.with_context(|| {
            format!("only some of the array's Sites were made; see: gsp list -l {}={name}", names::GROUP_LABEL)
        })?;
        return Ok((name, sites.into_iter().map(|site| site.name).collect()));
    }
    anyhow::bail!("no free name was found; give another with --name")
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let session = arguments.connection.patient_session().await?;
    let (name, sites) = Box::pin(submit(&session, &arguments)).await?;
    let selector = arguments.array.as_ref().map(|_| format!("{}={name}", names::GROUP_LABEL));
    let which = selector.as_ref().map_or(name.clone(), |selector| format!("-l {selector}"));
    eprintln!("The job {name} is made. At any time: gsp logs {which}; gsp stop {which}");
    if arguments.detach {
        return output::line(name);
    }
    let follow = async {
        match selector {
            Some(selector) => follow::array(&session, selector, &sites).await,
            None => Box::pin(follow::one(&session, &name, arguments.locale.words())).await,
        }
    };
    let code = tokio::select! {
        code = Box::pin(follow) => match code {
            Err(error) if output::is_unread(&error) => UNREAD,
            code => code.with_context(|| format!("the job is no longer followed; see: gsp list, and gsp logs {which}"))?,
        },
        _ = tokio::signal::ctrl_c() => {
            offer_to_end(&session, &sites).await?;
            INTERRUPTED
        }
    };
    ensure!(code == 0, Exit(code));
    Ok(())
}

async fn offer_to_end(session: &Session, names: &[String]) -> anyhow::Result<()> {
    eprintln!();
    let question = dialoguer::Confirm::new().with_prompt("End the job too?").default(false);
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if !can_ask || !question.interact().unwrap_or(false) {
        eprintln!("The job goes on.");
        return Ok(());
    }
    let mut sites = session.member.list_sites(&SiteQuery::default()).await?;
    sites.retain(|site| names.contains(&site.name_any()) && !site.has_ended_work());
    for site in crate::service::waiting_first(sites).concat() {
        session.member.set_state(&site, State::Stopped).await?;
    }
    eprintln!("The job is stopping.");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_is_numbers_and_ranges_up_to_a_limit() {
        assert_eq!(Indexes::read("8-10, 1,9"), Ok(Indexes([1, 8, 9, 10].into())));
        for wrong in ["", "5-1", "-1", "a", "0-4294967295", "0-999,1000"] {
            assert!(Indexes::read(wrong).is_err(), "{wrong}");
        }
    }
}
