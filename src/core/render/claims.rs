//! The claims that a StatefulSet makes from its templates.

use crate::core::api::{Json, ObjectId, items_of, names, text_of};

/// Each may cost a request.
const MOST_ORDINALS: i64 = 256;

/// What each claim's name has before its ordinal, and the claim's template.
pub fn claim_templates<'a>(id: &ObjectId, body: &'a Json) -> impl Iterator<Item = (String, &'a Json)> {
    let templates = items_of(&body["spec"]["volumeClaimTemplates"]).iter();
    templates.map(move |template| (format!("{}-{}-", text_of(&template["metadata"]["name"]), id.name), template))
}

/// The name and template of each claim that its replicas use.
pub fn claims_of<'a>(id: &ObjectId, body: &'a Json) -> Vec<(String, &'a Json)> {
    let first = body["spec"]["ordinals"]["start"].as_i64().unwrap_or(0);
    let ordinals = first..first.saturating_add(body["spec"]["replicas"].as_i64().unwrap_or(1).min(MOST_ORDINALS));
    let claims = claim_templates(id, body)
        .flat_map(|(prefix, template)| ordinals.clone().map(move |ordinal| (format!("{prefix}{ordinal}"), template)));
    claims.filter(|(name, _)| names::is_object_name(name)).collect()
}
