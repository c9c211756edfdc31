//! One try of a Site's values, as far as it gets.

use std::collections::HashSet;

use super::Previewer;
use crate::cluster::apply::Step;
use crate::cluster::inputs::Plan;
use crate::cluster::runtime::View;
use crate::core::api::{Detail, Fault, Json, JsonMap, Key, Mask, Message, Reason, Site, items_of, text_of};
use crate::core::package::Package;
use crate::core::params::{Schema, Source};
use crate::core::render::{containers, pods};
use crate::service::given_by;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Stage {
    #[default]
    Plan,
    Diff,
    DryRun,
}

#[derive(Default)]
pub(super) struct Trial {
    /// The last that it reached.
    pub stage: Stage,
    pub faults: Vec<Message>,
    pub runs_afresh: bool,
    /// The mount paths and the variables' names of its containers.
    pub taken: HashSet<String>,
}

fn containers_of(plan: &Plan) -> impl Iterator<Item = &Json> {
    plan.objects.iter().flat_map(|wanted| pods(&wanted.body)).flat_map(|(_, pod)| containers(pod))
}

impl Previewer {
    /// It fails only if a source of choices does not answer. What this client may not look at is noted as unchecked.
    pub(super) async fn trial(
        &self,
        site: &Site,
        package: &Package,
        stand_ins: &JsonMap,
        mask: &mut Mask,
    ) -> Result<Trial, Fault> {
        let plan = match self
            .plan(site, package, stand_ins, mask)
            .await
            .map_err(|fault| (fault.clone().unless_only_forbidden(), fault))
        {
            Ok(plan) => plan,
            Err((Ok(()), forbidden)) => {
                self.cluster.unchecked.lock().extend(forbidden.messages().cloned());
                return Ok(Trial::default());
            }
            Err((Err(fault), _)) if fault.reason() == Reason::SourceUnavailable => return Err(fault.redacted(mask)),
            Err((Err(fault), _)) => {
                return Ok(Trial { faults: fault.messages().cloned().collect(), ..Trial::default() });
            }
        };
        let items =
            containers_of(&plan).flat_map(|it| items_of(&it["volumeMounts"]).iter().chain(items_of(&it["env"])));
        let taken = items.map(|item| text_of(item.get("mountPath").unwrap_or(&item["name"]))).collect();
        if !self.tries_objects {
            return Ok(Trial::default());
        }
        let mut faults = self.missing_keys(site, package.example_schema(), &plan).await;
        let (steps, outcome) = Box::pin(self.ask_the_server(site, package, plan)).await;
        // What may pass by itself, such as a kind that is not installed yet or a full quota, is no reason to refuse.
        let lasting = outcome.or_else(Fault::unless_only_forbidden).err().into_iter().flat_map(Fault::into_problems);
        let (lasting, passing): (Vec<_>, Vec<_>) = lasting.partition(|problem| problem.is_stalled);
        let unanswered = passing.into_iter().map(|it| it.message).filter(|it| matches!(it.detail, Detail::Text(_)));
        self.cluster.unchecked.lock().extend(unanswered);
        let lasting = lasting.into_iter().filter(|it| !matches!(it.message.detail, Detail::OverQuota(_)));
        faults.extend(lasting.map(|problem| problem.message));
        let stage = if steps.is_some() { Stage::DryRun } else { Stage::Diff };
        let steps = steps.unwrap_or_default();
        // A new Site takes a kept claim as it is. A change that asks for less would do nothing.
        faults.extend(steps.iter().filter(|_| site.status.is_some()).filter_map(Step::note));
        Ok(Trial { stage, faults, runs_afresh: steps.iter().any(Step::runs_afresh), taken })
    }

    /// The API server takes a pod that reads a key which its Secret lacks, and that pod never starts.
    async fn missing_keys(&self, site: &Site, schema: &Schema, plan: &Plan) -> Vec<Message> {
        let (key, given, mut faults) = (Key::of(site), given_by(site), Vec::new());
        let is_chosen = |name: &&String| {
            schema.parameters.get(*name).and_then(crate::core::params::Parameter::source) == Some(Source::Objects)
        };
        let variables: Vec<_> = containers_of(plan).flat_map(|container| items_of(&container["env"])).collect();
        for source in variables.iter().map(|it| &it["valueFrom"]["secretKeyRef"]).filter(|it| it["optional"] != true) {
            let Some(parameter) =
                given.keys().filter(is_chosen).find(|name| given[*name].is_string() && given[*name] == source["name"])
            else {
                continue;
            };
            let (secret, wanted) = (text_of(&source["name"]), text_of(&source["key"]));
            let found = View::new(&self.cluster, &key).facts(("", "Secret"), &secret).await.ok().flatten();
            if found.is_some_and(|found| found["data"].get(&wanted).is_none()) {
                faults.push(Message::of_parameter(parameter, Detail::NoSuchKey { secret, key: wanted }));
            }
        }
        faults.dedup();
        faults
    }
}
