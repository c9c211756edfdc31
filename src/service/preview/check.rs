//! Every fault of a new or changed Site at once, each laid to the value that causes it.
//!
//! The API server's refusals name objects, not values. So each value in turn gives way to a stand-in, and a fault that
//! goes with it was that value's.

use super::{
    Previewer,
    stand_ins::parameter_of,
    trial::{Stage, Trial},
};
use crate::core::api::{Detail, Fault, Json, JsonMap, Mask, Message, Site, Subject, Unmet, items_of, names};
use crate::core::package::Package;
use crate::core::params::Parameter;
use crate::service::{given_by, identity_of};

/// Each costs a dry run of every object.
const MOST_TRIALS: usize = 24;
const SPARE_NAME: &str = "gsp-trial";

#[derive(Default)]
pub struct Checked {
    pub faults: Vec<Message>,
    /// Whether some work would begin a new run.
    pub runs_afresh: bool,
    /// Why some of it could not be checked.
    pub unchecked: Vec<Message>,
}

/// The Site with all that is known to be wrong put right.
#[derive(Clone)]
struct Mended {
    site: Site,
    stand_ins: JsonMap,
}

struct Checker<'a> {
    previewer: &'a Previewer,
    package: &'a Package,
    stored: Option<&'a Site>,
    mask: Mask,
    trials: usize,
}

impl Previewer {
    /// `known` are the faults that the caller has found. All come back with no hidden value in them.
    pub async fn check(
        &self,
        site: &Site,
        stored: Option<&Site>,
        package: &Package,
        mut known: Vec<Message>,
    ) -> Result<Checked, Fault> {
        if !names::is_dns_label(site.metadata.name.as_deref().unwrap_or_default()) {
            known.insert(0, Message::from(Detail::InvalidName).about(Subject::Name));
        }
        let mut checker = Checker { previewer: self, package, stored, mask: Mask::default(), trials: 0 };
        let mut mended = Mended { site: site.clone(), stand_ins: JsonMap::new() };
        mended.site.metadata.uid = Some(identity_of(site).site_id);
        let (mut faults, mut news) = (Vec::new(), known);
        let last = loop {
            mended = checker.mend(mended, news.iter().filter_map(Message::subject)).await;
            faults.append(&mut news);
            let trial = checker.trial(&mended).await?;
            let is_placed = |fault: &&Message| matches!(fault.subject(), Some(Subject::Name | Subject::Parameter(_)));
            news = trial.faults.iter().filter(is_placed).filter(|fault| !mended.covers(fault)).cloned().collect();
            news.retain(|fault| !faults.contains(fault));
            if news.is_empty() && !trial.faults.is_empty() {
                news = checker.blame(&mended, &trial).await?;
            }
            if news.is_empty() || checker.trials >= MOST_TRIALS {
                faults.append(&mut news);
                break trial;
            }
        };
        // What is left beside stand-ins may be their doing.
        if faults.is_empty() {
            faults = checker.unless_it_has_them(&last).await?;
        }
        let faults = faults.into_iter().map(|fault| fault.redacted(&checker.mask)).collect();
        let mut unchecked = Vec::new();
        for why in
            std::mem::take(&mut *self.cluster.unchecked.lock()).into_iter().map(|why| why.redacted(&checker.mask))
        {
            unchecked.extend(Some(why).filter(|why| !unchecked.contains(why)));
        }
        Ok(Checked { faults, runs_afresh: last.runs_afresh, unchecked })
    }
}

impl Mended {
    fn covers(&self, fault: &Message) -> bool {
        parameter_of(fault).is_some_and(|name| self.stand_ins.contains_key(&name))
    }
}

impl Checker<'_> {
    async fn trial(&mut self, Mended { site, stand_ins }: &Mended) -> Result<Trial, Fault> {
        self.trials += 1;
        self.previewer.trial(site, self.package, stand_ins, &mut self.mask).await
    }

    async fn mend<'a>(&self, mut mended: Mended, subjects: impl IntoIterator<Item = &'a Subject>) -> Mended {
        let mut names = Vec::new();
        for subject in subjects {
            match subject {
                Subject::Name if self.stored.is_none() => mended.site.metadata.name = Some(SPARE_NAME.to_owned()),
                Subject::Parameter(name) => names.push(crate::core::params::canonical_name(name)),
                _ => {}
            }
        }
        let [usual, _] =
            self.previewer.stand_ins(&mended.site, self.stored, self.package.example_schema(), &names).await;
        mended.stand_ins.extend(usual);
        mended
    }

    /// The first value whose stand-in ends one of the trial's faults, with those faults.
    async fn blame(&mut self, mended: &Mended, trial: &Trial) -> Result<Vec<Message>, Fault> {
        if self.stored.is_none() && mended.site.metadata.name.as_deref() != Some(SPARE_NAME) {
            let renamed = self.mend(mended.clone(), &[Subject::Name]).await;
            let other = self.trial(&renamed).await?;
            // The objects have other names now, so the faults can only be counted.
            if other.stage > trial.stage || (other.stage == trial.stage && other.faults.len() < trial.faults.len()) {
                return Ok(trial.faults.iter().take(1).map(|fault| typed(fault).about(Subject::Name)).collect());
            }
        }
        let earlier = self.stored.map(given_by).unwrap_or_default();
        for (name, value) in given_by(&mended.site) {
            let Some(parameter) = self.package.example_schema().parameters.get(&name) else { continue };
            if earlier.get(&name) == Some(&value) || mended.stand_ins.contains_key(&name) || self.trials >= MOST_TRIALS
            {
                continue;
            }
            let without = self.mend(mended.clone(), &[Subject::Parameter(name.clone())]).await;
            let other = self.trial(&without).await?;
            if let Some(gone) =
                trial.faults.iter().find(|fault| other.stage >= trial.stage && !other.faults.contains(fault))
            {
                return Ok(vec![laid_to(parameter, &value, gone, &other).about(Subject::Parameter(name))]);
            }
        }
        Ok(Vec::new())
    }

    /// What the cluster holds against the Site as it is stored must not keep its member from changing something else.
    async fn unless_it_has_them(&mut self, last: &Trial) -> Result<Vec<Message>, Fault> {
        let Some(stored) = self.stored.filter(|_| last.stage > Stage::Plan && !last.faults.is_empty()) else {
            return Ok(last.faults.clone());
        };
        let before = self.trial(&Mended { site: stored.clone(), stand_ins: JsonMap::new() }).await?;
        Ok(last.faults.iter().filter(|fault| !before.faults.contains(fault)).cloned().collect())
    }
}

fn typed(fault: &Message) -> Message {
    match fault.detail {
        Detail::Text(_) | Detail::InPackage(_) => Detail::Refused { why: fault.to_string() }.into(),
        _ => fault.clone(),
    }
}

/// `without` is the trial that the value had no part in.
fn laid_to(parameter: &Parameter, value: &Json, fault: &Message, without: &Trial) -> Message {
    let value = parameter.accept(value).unwrap_or_default();
    let rows = items_of(&value).iter().filter(|_| parameter.shape().is_list());
    let mut places = rows.filter_map(|row| ["mountPath", "mountpath", "key"].iter().find_map(|key| row[key].as_str()));
    match (places.find(|place| without.taken.contains(*place)), typed(fault)) {
        (Some(place), _) => Detail::Repeated { value: place.to_owned() }.into(),
        (None, Message { detail: Detail::Refused { .. }, .. }) if value.is_f64() => Unmet::Whole.into(),
        (None, fault) => fault,
    }
}
