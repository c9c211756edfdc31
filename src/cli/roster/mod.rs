//! `gsp create --from`: a Site for each row of a roster. A later run adds rows and applies changed cells, and deletes nothing.

pub mod sheet;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Context, anyhow, bail};
use futures::{StreamExt, stream};
use k8s_openapi::{api::authentication::v1::UserInfo, jiff::Timestamp};
use kube::{
    Api, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::json;

use super::{
    new_site::{Creator, NewSite, set_parameters},
    output,
    selection::{confirm, for_each},
};
use crate::{
    api::{JsonMap, Site, names},
    member,
    package::{Package, read_text},
    preview::Previewer,
};

pub struct Class<'a> {
    pub creator: &'a Creator,
    pub template: &'a str,
    pub package: &'a Package,
    pub prefix: &'a str,
    /// For a row that gives none.
    pub owner: UserInfo,
    pub values: JsonMap,
    /// Whether running Sites may be changed without asking.
    pub is_settled: bool,
}

enum Step {
    Make,
    /// The Site as it is, and as it should be.
    Change(Box<[Site; 2]>),
    Leave,
}

impl Step {
    /// The Site and the values that change, if it is running.
    fn restart(&self) -> Option<String> {
        let Self::Change(both) = self else { return None };
        let [old, new] = both.each_ref().map(member::given_by);
        let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
        let said =
            |name: &String| if new.contains_key(name) { name.clone() } else { format!("{name} (to its default)") };
        (!names.is_empty() && !both[0].is_stopped(Timestamp::now()))
            .then(|| format!("{}: {}", both[0].name_any(), names.into_iter().map(said).collect::<Vec<_>>().join(", ")))
    }
}

pub async fn run(class: &Class<'_>, file: &Path, dry_run: bool, for_git: bool) -> anyhow::Result<()> {
    let text =
        read_text(file).context("a roster must be a CSV file in UTF-8, which spreadsheets call \"CSV UTF-8\"")?;
    let schema = class.package.example_schema();
    let (rows, mut faults) =
        sheet::read(&text, class.prefix, schema).map_err(|why| anyhow!("{}: {why}", file.display()))?;
    let previewer = Previewer::for_schema(class.creator.client.clone(), schema).await?;
    let sites = Api::<Site>::default_namespaced(class.creator.client.clone()).list(&ListParams::default()).await?;
    let sites: BTreeMap<_, _> = sites.into_iter().map(|site| (site.name_any(), site)).collect();
    eprintln!("Checking {} rows.", rows.len() + faults.len());
    let checks = rows
        .iter()
        .map(|row| async { (row.number, Box::pin(class.check(&previewer, row, sites.get(&row.site), for_git)).await) });
    let mut steps = Vec::new();
    for (number, checked) in stream::iter(checks).buffered(8).collect::<Vec<_>>().await {
        match checked {
            Ok(step) => steps.push(step),
            Err(more) => faults.extend(more.into_iter().map(|fault| (number, fault))),
        }
    }
    faults.sort_by_key(|(number, _)| *number);
    for (number, fault) in &faults {
        eprintln!("{}", output::printable(&format!("{}, row {number}: {fault}", file.display())));
    }
    match (faults.is_empty(), rows.is_empty()) {
        (false, _) => bail!("the roster has faults, so nothing has been made or changed"),
        (_, true) => bail!("{} has no rows below its header", file.display()),
        _ if for_git => {
            return output::line(
                steps
                    .iter()
                    .map(|(new, _)| member::for_git(&new.site, &new.hidden))
                    .collect::<Vec<_>>()
                    .join("---\n")
                    .trim_end(),
            );
        }
        _ => {}
    }
    let restarts: Vec<_> = steps.iter().filter_map(|(_, step)| step.restart()).collect();
    if !restarts.is_empty() {
        eprintln!("warning: new values may restart these running Sites:\n  {}", restarts.join("\n  "));
        confirm("Change them?", dry_run || class.is_settled)?;
    }
    let (numbered, count): (Vec<_>, _) = ((1_usize..).zip(&steps).collect(), steps.len());
    for_each(
        &numbered,
        |(_, (new, _))| new.site.name_any(),
        |(place, (new, step))| async move {
            let done = class.carry_out(new, step, dry_run).await?;
            Ok(format!("[{place}/{}] Site {} {done}", count, new.site.name_any()))
        },
    )
    .await?;
    let is_left = |site: &&Site| class.has(site) && rows.iter().all(|row| row.site != site.name_any());
    for site in sites.values().filter(is_left) {
        eprintln!("note: no row gives the Site {0} any more. It stays until: gsp delete {0}", site.name_any());
    }
    eprintln!("See them with: gsp list -l {}={}", names::GROUP_LABEL, class.prefix);
    Ok(())
}

impl Class<'_> {
    fn has(&self, site: &Site) -> bool {
        site.labels().get(names::GROUP_LABEL).is_some_and(|group| group == self.prefix)
            && site.spec.template_ref.name == self.template
    }

    /// A Site for Git is applied by someone else, so the caller's right to make it is not asked.
    async fn check(
        &self,
        previewer: &Previewer,
        row: &sheet::Row,
        stored: Option<&Site>,
        for_git: bool,
    ) -> Result<(NewSite, Step), Vec<String>> {
        let named = row.owner.clone().map(|name| UserInfo {
            username: Some(name),
            uid: row.owner_id.clone(),
            ..UserInfo::default()
        });
        let owner = member::owner(named.as_ref().unwrap_or(&self.owner), self.package.example_schema());
        let owner = owner
            .map_err(|_| vec!["the template needs the owner's user id; give it in a column `owner_id`".to_owned()])?;
        let values = self.values.clone().into_iter().chain(row.values.clone()).collect();
        let mut new = NewSite::new(&self.creator.client, (self.template, self.package), &row.site, &owner, &values)?;
        let shown = new.site.spec.parameters().unwrap_or_default();
        member::add_to_roster(&mut new.site, self.prefix, &shown.into());
        if let Some(stored) = stored.filter(|_| !for_git) {
            return self.change(previewer, stored, &new).await.map(|step| (new, step));
        }
        let mut faults = new.faults(previewer, self.package).await;
        if !for_git && faults.is_empty() {
            faults.extend(self.creator.create(&new, true).await.err().map(|error| output::explained(&error)));
        }
        if faults.is_empty() { Ok((new, Step::Make)) } else { Err(faults) }
    }

    /// Only cells that have changed since the last run, so that what its owner has changed stays.
    async fn change(&self, previewer: &Previewer, stored: &Site, new: &NewSite) -> Result<Step, Vec<String>> {
        let name = stored.name_any();
        if !self.has(stored) {
            return Err(vec![format!(
                "the project has a Site {name} that is not this roster's; give the row another name"
            )]);
        }
        if stored.owner_name() != new.site.owner_name() {
            let owner = stored.owner_name().unwrap_or("nobody");
            return Err(vec![format!(
                "the Site {name} is {owner}'s, and an owner cannot be changed; give the row another name, or delete the Site"
            )]);
        }
        let (wanted, mut values) = (new.site.spec.parameters().unwrap_or_default(), member::given_by(stored));
        let last: JsonMap = stored
            .annotations()
            .get(names::ROSTER_VALUES)
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        if last == wanted {
            return Ok(Step::Leave);
        }
        values.retain(|name, value| wanted.contains_key(name) || last.get(name) != Some(value));
        values.extend(wanted.into_iter().filter(|(name, value)| last.get(name) != Some(value)));
        let mut changed = stored.clone();
        changed.annotations_mut().extend(new.site.annotations().clone());
        if values != member::given_by(stored) {
            if stored.has_unfinished_work() {
                return Err(vec![format!(
                    "other values would end the running work of {name}; wait for it, or stop the Site first"
                )]);
            }
            set_parameters(&mut changed, &values);
            let checked = Box::pin(previewer.check(&changed, Some(stored), self.package, Vec::new()))
                .await
                .map_err(|fault| vec![fault.to_string()])?;
            if !checked.faults.is_empty() {
                return Err(checked.faults.iter().map(ToString::to_string).collect());
            }
        }
        Ok(Step::Change([stored.clone(), changed].into()))
    }

    async fn carry_out(&self, new: &NewSite, step: &Step, dry_run: bool) -> anyhow::Result<&'static str> {
        Ok(match step {
            Step::Leave => "is unchanged",
            Step::Make if dry_run => "would be made",
            Step::Change(_) if dry_run => "would be changed",
            Step::Make => self.creator.create(new, false).await.map(|()| "is made")?,
            Step::Change(both) => {
                let [stored, changed] = &**both;
                let patch = json!([
                    {"op": "test", "path": "/metadata/uid", "value": stored.uid()},
                    {"op": "test", "path": "/metadata/generation", "value": stored.metadata.generation},
                    {"op": "add", "path": "/metadata/annotations", "value": changed.annotations()},
                    {"op": "replace", "path": "/spec", "value": changed.spec},
                ]);
                let (sites, patch) = (
                    Api::<Site>::default_namespaced(self.creator.client.clone()),
                    Patch::<()>::Json(serde_json::from_value(patch)?),
                );
                let patched = sites.patch(&stored.name_any(), &PatchParams::default(), &patch).await;
                patched.map(|_| "is changed").context("if someone has just changed it, run this again")?
            }
        })
    }
}
