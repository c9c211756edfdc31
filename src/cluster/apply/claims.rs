//! Looks after a Site's claims. A StatefulSet's claim templates cannot be changed, so this works on the claims.

use serde_json::json;

use super::{parent::Parent, step::Step};
use crate::cluster::runtime::{Known, Live, Seen, Topic, View};
use crate::core::api::{Detail, Json, JsonMap, Message, ObjectId, Quantity, names};
use crate::core::domain::Blocked;
use crate::core::kinds;
use crate::core::render::{claims_of, references::CLAIM};

/// Kubernetes refuses to shrink a claim, so one that was kept or grown asks for what it has.
pub(super) fn keep_size(body: &mut Json, live: &Live) -> Option<Detail> {
    let storage = body.pointer_mut("/spec/resources/requests/storage")?;
    let (has, wanted) =
        live.size.as_deref().copied().zip(Quantity::of(storage)).filter(|(has, wanted)| has > wanted)?;
    *storage = has.to_string().into();
    Some(Detail::ClaimNotShrunk { has, wanted })
}

/// Nor can a claim change its class, or a StatefulSet that of its claims, unless it may be made again.
pub(super) fn keep_class(body: &mut Json, live: &Live) -> Option<Detail> {
    let (is_claim, mut note) = (body["kind"] == CLAIM.1, None);
    let claims = match body["metadata"]["annotations"][names::RECREATE].as_str().and_then(names::flag) {
        _ if is_claim => std::slice::from_mut(body),
        Some(true) => return None,
        _ => body.pointer_mut("/spec/volumeClaimTemplates")?.as_array_mut()?,
    };
    for (claim, has) in claims.iter_mut().zip(live.classes.iter().flat_map(|classes| classes.iter())) {
        let wanted = claim["spec"]["storageClassName"].as_str().map(str::to_owned);
        // A claim that has no class may be given one.
        if let Some(Json::Object(spec)) =
            claim.get_mut("spec").filter(|_| wanted != *has && (has.is_some() || !is_claim))
        {
            spec.insert("storageClassName".into(), json!(has));
            note = wanted.map(|wanted| Detail::ClassNotChanged { wanted }).or(note);
        }
    }
    note
}

/// Labels a StatefulSet's, so that kept data can be found. Returns a note on each claim that is not the size asked for.
pub async fn tend_claims(view: View<'_>, parent: &Parent, steps: &[Step]) -> Result<Vec<Message>, Blocked> {
    let mut notes: Vec<_> = steps.iter().filter_map(Step::note).collect();
    for step in steps.iter().filter(|step| kinds::traits(step.id.group_kind()).makes_claims && step.live.is_some()) {
        for (name, template) in claims_of(&step.id, &step.body) {
            let Some(index) = view.index(CLAIM).await? else { continue };
            let known = view.known(&index, &name);
            if matches!(known, Known::Absent) {
                continue;
            }
            let Some(claim) = view.facts(CLAIM, &name).await? else { continue };
            if matches!(known, Known::Unlabelled) {
                let marks = json!({"metadata": {
                    "uid": claim["metadata"]["uid"],
                    "labels": {names::SITE_LABEL: parent.name},
                    "annotations": {names::TEMPLATE: parent.template},
                }});
                if let Err(error) = view.target(&index.kind, &name).merge(&marks).await {
                    tracing::warn!(claim = name, code = error.code(), "cannot label a claim");
                }
            }
            let [has, wanted] =
                [&*claim, template].map(|it| Quantity::of(&it["spec"]["resources"]["requests"]["storage"]));
            if let Some((has, wanted)) = has.zip(wanted).filter(|(has, wanted)| has < wanted) {
                notes.push(Message::of_object(
                    &ObjectId::new("v1", CLAIM.1, &name),
                    Detail::ClaimNotGrown { has, wanted },
                ));
            }
        }
    }
    Ok(notes)
}

/// Notes the parent's values on the claims that will outlive it, for whoever reuses them.
pub async fn note_settings(view: View<'_>, parent: &Parent, values: &JsonMap) {
    let Ok(Some(index)) = view.index(CLAIM).await else { return };
    let is_its = |live: &Live| {
        live.template.as_deref() == Some(&parent.template) && live.owner.as_deref() == parent.owner.as_deref()
    };
    for claim in index
        .labelled_for(view.namespace(), &parent.name)
        .iter()
        .filter(|live| live.kept && !live.deleting && is_its(live))
    {
        let text = json!(values).to_string();
        if claim.settings == Some(Topic::new(text.as_str())) || (claim.settings.is_none() && values.is_empty()) {
            continue;
        }
        let note = json!({"metadata": {"uid": claim.uid, "annotations": {names::SETTINGS: text}}});
        match view.target(&index.kind, &claim.name).merged::<Seen>(&note).await {
            Ok(seen) => drop(index.record(&seen)),
            Err(error) => {
                tracing::warn!(claim = &*claim.name, code = error.code(), "cannot note the settings on a claim");
            }
        }
    }
}
