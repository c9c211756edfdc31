//! What a change would do to each of a Site's objects.

use super::Previewer;
use crate::cluster::apply::Wanted;
use crate::cluster::inputs::Plan;
use crate::core::api::{Fault, Json, JsonMap, Key, Mask, ObjectId, Site, differences};
use crate::core::kinds;
use crate::core::package::Package;
use crate::core::render::pods;
use crate::operator::backend::heat;

/// One object's part in a change.
pub struct Effect {
    pub id: ObjectId,
    pub verb: &'static str,
    pub changes: Vec<String>,
    pub restarts: bool,
}

impl Previewer {
    /// `before` is the Site as it runs, if it does. A fault is why the change would be refused. Both are masked.
    pub async fn compare(
        &self,
        before: Option<(&Site, &Package)>,
        site: &Site,
        package: &Package,
    ) -> Result<Vec<Effect>, Fault> {
        let mut mask = Mask::default();
        let outcome = self.effects(before, site, package, &mut mask).await;
        let effects = outcome.map_err(|fault| fault.redacted(&mask))?;
        Ok(effects
            .into_iter()
            .map(|effect| Effect {
                changes: effect.changes.iter().map(|line| mask.apply_to_change(line)).collect(),
                ..effect
            })
            .collect())
    }

    async fn effects(
        &self,
        before: Option<(&Site, &Package)>,
        site: &Site,
        package: &Package,
        mask: &mut Mask,
    ) -> Result<Vec<Effect>, Fault> {
        let old = match before {
            // A Site that is broken now is compared with nothing.
            Some((site, package)) => self.plan(site, package, &JsonMap::new(), mask).await.ok(),
            None => None,
        };
        let new = self.plan(site, package, &JsonMap::new(), mask).await?;
        let redact = new.has_hidden || old.as_ref().is_some_and(|old| old.has_hidden);
        let mut effects = Vec::from_iter(on_stack(site, old.as_ref(), &new, redact));
        let old = old.map(|old| old.objects).unwrap_or_default();
        for wanted in &new.objects {
            let effect = |verb, changes, restarts| Effect { id: wanted.id.clone(), verb, changes, restarts };
            match old.iter().find(|old| old.id == wanted.id) {
                None => effects.push(effect("create", Vec::new(), false)),
                Some(old) if old.body == wanted.body => {}
                Some(old) => effects.push(effect(
                    "update",
                    differences(&old.body, &wanted.body, redact),
                    self.cluster.rules().get(wanted.id.group_kind()).runs_its_templates()
                        && pod_specs(old) != pod_specs(wanted),
                )),
            }
        }
        for gone in old.iter().filter(|old| new.objects.iter().all(|wanted| wanted.id != old.id)) {
            let verb = if kinds::traits(gone.id.group_kind()).keeps(&gone.body) { "keep" } else { "prune" };
            effects.push(Effect { id: gone.id.clone(), verb, changes: Vec::new(), restarts: false });
        }
        if !effects.is_empty() {
            if let Some(stack) = &new.stack
                && let Some(cloud) = self.cloud_of(site).await
            {
                heat::preview(&cloud, site, stack).await?;
            }
            self.ask_the_server(site, package, new).await.1.or_else(Fault::unless_only_forbidden)?;
        }
        Ok(effects)
    }
}

fn on_stack(site: &Site, old: Option<&Plan>, new: &Plan, redact: bool) -> Option<Effect> {
    let request = |plan: &Plan| plan.stack.as_ref().map(|planned| planned.stack.request());
    let (key, old, new) = (Key::of(site), old.and_then(request), request(new)?);
    let (verb, changes) = match old {
        Some(old) if old == new => return None,
        Some(old) => ("update", differences(&old, &new, redact)),
        None => ("create", Vec::new()),
    };
    Some(Effect { id: ObjectId::of_stack(&key.namespace, &key.name), verb, changes, restarts: false })
}

fn pod_specs(wanted: &Wanted) -> Vec<&Json> {
    pods(&wanted.body).into_iter().map(|(_, pod)| pod).collect()
}
