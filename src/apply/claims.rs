//! Looks after a Site's claims. A StatefulSet's claim templates cannot be changed, so this works on the claims.

use serde_json::json;

use super::{parent::Parent, step::Step};
use crate::{
    api::{Detail, Json, Message, ObjectId, Quantity, names},
    domain::Blocked,
    kinds,
    render::claims_of,
    runtime::{Known, Live, View},
};

const CLAIM: (&str, &str) = ("", "PersistentVolumeClaim");

/// Kubernetes refuses to shrink a claim, so one that was kept or grown asks for what it has.
pub(super) fn keep_size(body: &mut Json, live: &Live) -> Option<Detail> {
    let storage = body.pointer_mut("/spec/resources/requests/storage")?;
    let (has, wanted) =
        live.size.as_deref().copied().zip(Quantity::of(storage)).filter(|(has, wanted)| has > wanted)?;
    *storage = has.to_string().into();
    Some(Detail::ClaimNotShrunk { has, wanted })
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
