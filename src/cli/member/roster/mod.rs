//! `gsp create --from`: a Site for each row of a roster. A later run adds rows and applies changed cells, and deletes nothing.

mod header;
mod people;
pub mod sheet;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use anyhow::{anyhow, bail, ensure};
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use people::Enrolment;
use sheet::{Row, Sheet};

use super::{
    selection::{confirm, for_each},
    session::Session,
};
use crate::cli::output;
use crate::client::{NewSite, SiteQuery};
use crate::core::api::{Json, JsonMap, Message, Schedule, Site, names};
use crate::core::package::read_bytes;
use crate::service::{Error, Reviewed, Solution, Submission, given_by, preview::Previewer};

pub struct Class<'a> {
    pub session: &'a Session,
    pub reviewed: Reviewed<'a>,
    pub solution: &'a Solution,
    /// What each name starts with, and the owner and values for a row that gives none.
    pub shared: NewSite,
    /// Whether running Sites may be changed without asking.
    pub is_settled: bool,
}

struct Step<'a> {
    new: NewSite,
    /// Nothing if the Site is left as it is.
    submission: Option<Submission<'a>>,
    /// The first thing that the caller's rights kept from being checked.
    unchecked: Option<Message>,
}

impl Step<'_> {
    /// The Site and the values that change, if it is running.
    fn restart(&self) -> Option<String> {
        let Submission { stored, site, .. } = self.submission.as_ref()?;
        let [old, new] = [(*stored)?, site].map(given_by);
        let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
        let said =
            |name: &String| if new.contains_key(name) { name.clone() } else { format!("{name} (to its default)") };
        let hours = ((*stored)?.spec.schedule != site.spec.schedule).then(|| "its hours".to_owned());
        let changes: Vec<_> = names.into_iter().map(said).chain(hours).collect();
        (!changes.is_empty() && !site.is_stopped(Timestamp::now()))
            .then(|| format!("{}: {}", site.name_any(), changes.join(", ")))
    }
}

fn faults_of(error: &anyhow::Error) -> Vec<String> {
    match error.downcast_ref() {
        Some(Error::Values(faults)) => faults.iter().map(ToString::to_string).collect(),
        _ => vec![output::explained(error)],
    }
}

/// Rows between two lines of progress.
const STRIDE: usize = 250;

pub async fn run(
    class: &Class<'_>,
    (file, owner_column): (&Path, Option<&str>),
    dry_run: bool,
    for_git: bool,
) -> anyhow::Result<()> {
    let (schema, prefix, member) = (class.solution.package.example_schema(), &class.shared.name, &class.session.member);
    let sheet = sheet::read(&read_bytes(file)?, prefix, schema, owner_column);
    let mut sheet = sheet.map_err(|why| anyhow!("{}: {why}", file.display()))?;
    let previewer = Previewer::for_schema(member.caller.client.clone(), schema).await?;
    let sites = member.list_sites(&SiteQuery::default()).await?;
    let sites: BTreeMap<_, _> = sites.iter().map(|site| (site.name_any(), &**site)).collect();
    class.keep_names(&mut sheet.rows, &sites);
    let named: HashSet<_> = sheet.rows.iter().map(|row| row.site.clone()).collect();
    let enrolment = Enrolment::check(member, &mut sheet).await?;
    let Sheet { rows, mut faults, notes } = sheet;
    for note in notes {
        eprintln!("note: {}", output::printable(&note));
    }
    eprintln!("Checking {} rows.", rows.len() + faults.len());
    let checks = rows.iter().map(|row| async {
        (row.number, Box::pin(class.check(&previewer, row, sites.get(&row.site).copied(), for_git)).await)
    });
    let (mut checks, mut steps) = (stream::iter(checks).buffered(8).zip(stream::iter(1..)), Vec::new());
    while let Some(((number, checked), count)) = checks.next().await {
        match checked {
            Ok(step) => steps.push(step),
            Err(error) => faults.extend(faults_of(&error).into_iter().map(|fault| (number, fault))),
        }
        if usize::is_multiple_of(count, STRIDE) {
            eprintln!("Checked {count} of {}.", rows.len());
        }
    }
    if let Some(first) = steps.iter().find_map(|step| step.unchecked.as_ref()) {
        eprintln!("note: the operator checks what you may not read, such as {}", output::printable(&first.to_string()));
    }
    faults.sort_by_key(|(number, _)| *number);
    for (number, fault) in &faults {
        eprintln!("{}", output::printable(&format!("{}, row {number}: {fault}", file.display())));
    }
    match (faults.is_empty(), rows.is_empty()) {
        (false, _) => bail!("the roster has faults, so nothing has been made or changed"),
        (_, true) => bail!("{} has no rows below its header", file.display()),
        _ if for_git => {
            let manifests = steps.iter().flat_map(|step| &step.submission).map(Submission::for_git);
            return output::line(manifests.collect::<Result<Vec<_>, _>>()?.join("---\n").trim_end());
        }
        _ => {}
    }
    let restarts: Vec<_> = steps.iter().filter_map(Step::restart).collect();
    if !restarts.is_empty() {
        eprintln!("warning: new values may restart these running Sites:\n  {}", restarts.join("\n  "));
        confirm("Change them?", dry_run || class.is_settled)?;
    }
    enrolment.carry_out(member, dry_run).await?;
    let (numbered, count): (Vec<_>, _) = ((1_usize..).zip(&steps).collect(), steps.len());
    for_each(
        &[numbered],
        |(_, step)| step.new.name.clone(),
        async |(place, step)| {
            Ok(format!("[{place}/{count}] Site {} {}", step.new.name, class.carry_out(step, dry_run).await?))
        },
    )
    .await?;
    for (name, site) in sites.iter().filter(|(name, site)| class.has(site) && !named.contains(*name)) {
        let owner = site.owner_name().map(|owner| format!("; its owner stays until: gsp member remove {owner}"));
        let note = format!(
            "no row gives the Site {name} any more. It stays until: gsp delete {name}{}",
            owner.unwrap_or_default()
        );
        eprintln!("note: {}", output::printable(&note));
    }
    eprintln!("See them with: gsp list -l {}={}", names::GROUP_LABEL, prefix);
    Ok(())
}

impl<'a> Class<'a> {
    fn has(&self, site: &Site) -> bool {
        site.labels().get(names::GROUP_LABEL) == Some(&self.shared.name)
            && site.spec.template_ref.name == self.solution.name
    }

    /// Someone whose name has changed in an export keeps their one Site.
    fn keep_names(&self, rows: &mut [Row], sites: &BTreeMap<String, &Site>) {
        let named: HashSet<_> = rows.iter().map(|row| row.site.clone()).collect();
        let left = sites.iter().filter(|(name, site)| self.has(site) && !named.contains(*name));
        let mut left: HashMap<_, _> = left.filter_map(|(name, site)| Some((site.owner_name()?, name))).collect();
        for row in rows.iter_mut().filter(|row| !sites.contains_key(&row.site)) {
            if let Some(name) = row.owner.as_deref().and_then(|owner| left.remove(owner)) {
                row.site.clone_from(name);
            }
        }
    }

    fn schedule_of(&self, row: &Row) -> Option<Schedule> {
        let (own, shared) = (row.hours.clone(), self.shared.schedule.clone().unwrap_or_default());
        let (start, stop) = (own.start.or(shared.start), own.stop.or(shared.stop));
        (start.is_some() || stop.is_some()).then(|| Schedule {
            start,
            stop,
            time_zone: own.time_zone.or(shared.time_zone),
        })
    }

    /// A Site for Git is applied by someone else, so the caller's right to make it is not asked.
    async fn check(
        &self,
        previewer: &Previewer,
        row: &Row,
        stored: Option<&'a Site>,
        for_git: bool,
    ) -> anyhow::Result<Step<'a>> {
        let new = NewSite {
            name: row.site.clone(),
            solution: self.solution.name.clone(),
            parameters: self.shared.parameters.clone().into_iter().chain(row.values.clone()).collect(),
            owner: row.owner.clone().or(self.shared.owner.clone()),
            owner_id: row.owner_id.clone(),
            group: Some(self.shared.name.clone()),
            schedule: self.schedule_of(row),
            time_limit: self.shared.time_limit.clone(),
            interruptible: self.shared.interruptible,
            priority: self.shared.priority,
        };
        let submission = Submission::of_request(self.reviewed, self.solution, &new).await?;
        if let Some(stored) = stored.filter(|_| !for_git) {
            return Ok(Step { new, submission: self.change(previewer, stored, &submission).await?, unchecked: None });
        }
        let checked = Box::pin(previewer.check(&submission.site, None, &self.solution.package, Vec::new())).await?;
        ensure!(checked.faults.is_empty(), Error::Values(checked.faults));
        if !for_git {
            self.session.create(&submission, &new, true).await?;
        }
        Ok(Step { new, submission: Some(submission), unchecked: checked.unchecked.into_iter().next() })
    }

    /// Only cells that have changed since the last run, so that what its owner has changed stays.
    async fn change(
        &self,
        previewer: &Previewer,
        stored: &'a Site,
        row: &Submission<'_>,
    ) -> anyhow::Result<Option<Submission<'a>>> {
        let (name, owner) = (stored.name_any(), stored.owner_name().unwrap_or("nobody"));
        ensure!(self.has(stored), "the project has a Site {name} that is not this roster's; give the row another name");
        ensure!(
            stored.owner_name() == row.site.owner_name(),
            "the Site {name} is {owner}'s, and an owner cannot be changed; give the row another name, or delete the Site"
        );
        let (wanted, values, last) =
            (row.roster_values(), given_by(stored), stored.annotations().get(names::ROSTER_VALUES));
        let last: JsonMap = last.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        if last == wanted {
            return Ok(None);
        }
        let cleared =
            last.iter().filter(|(name, value)| !wanted.contains_key(*name) && values.get(*name) == Some(value));
        let edited =
            wanted.iter().filter(|(name, value)| last.get(*name) != Some(value) && values.get(*name) != Some(value));
        let changes = cleared
            .map(|(name, _)| (name, &Json::Null))
            .chain(edited)
            .filter(|(name, _)| !stored.spec.takes_from_secret(name) && *name != names::ROSTER_SCHEDULE);
        let changes: JsonMap = changes.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut submission = Submission::of_change(self.reviewed, self.solution, stored, &changes)?;
        submission.note_roster_values(&wanted);
        if last.get(names::ROSTER_SCHEDULE) != wanted.get(names::ROSTER_SCHEDULE) {
            submission.set_schedule(row.site.spec.schedule.clone())?;
        }
        if !changes.is_empty() {
            ensure!(
                !stored.has_unfinished_work(),
                "other values would end the running work of {name}; wait for it, or stop the Site first"
            );
            Box::pin(submission.check_with(previewer, Vec::new())).await?;
        }
        Ok(Some(submission))
    }

    async fn carry_out(&self, Step { new, submission, .. }: &Step<'_>, dry_run: bool) -> anyhow::Result<&'static str> {
        let Some(submission) = submission else { return Ok("is unchanged") };
        Ok(match submission.stored {
            None if dry_run => "would be made",
            Some(_) if dry_run => "would be changed",
            None => self.session.create(submission, new, false).await.map(|()| "is made")?,
            Some(_) => Box::pin(submission.carry_out(None)).await.map(|_| "is changed")?,
        })
    }
}
