//! Values that live in Secrets: those of `parametersFrom`, and those that the operator generates.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use rand::distr::{Alphanumeric, SampleString};
use serde_json::json;

use super::{
    references::{has_key, not_found},
    request::PlanRequest,
};
use crate::core::api::{Detail, Fault, Json, JsonMap, Mask, Message, ObjectId, Reason, SecretKeyRef, names};
use crate::core::domain::Blocked;
use crate::core::kinds;
use crate::core::params::{Identity, Parameter, canonical_name};
use crate::core::render::{
    Manifest,
    references::{Purpose, SECRET},
};

/// About 190 bits.
const GENERATED_LENGTH: u8 = 32;

fn text_at(secret: &Json, key: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str()?).ok()?).ok()
}

/// Returns the parameters whose Secrets could not be read, and why.
pub async fn add_parameters_from(
    request: &PlanRequest<'_>,
    given: &mut JsonMap,
    from_secrets: &mut HashSet<String>,
    mask: &mut Mask,
) -> (HashSet<String>, Vec<Blocked>) {
    let (mut unread, mut blocks) = (HashSet::new(), Vec::new());
    for source in &request.site.spec.parameters_from {
        let name = canonical_name(&source.name);
        if request.stands_in_for(&name) {
            continue;
        }
        let value = if given.keys().any(|written| canonical_name(written) == name) {
            Err(Fault::new(Reason::InvalidParameters, "it is given twice; keep it in parameters or in parametersFrom")
                .into())
        } else {
            read_key(request, &source.secret_key_ref).await
        };
        match value {
            Ok(value) => {
                mask.hide(&value);
                given.insert(name.clone(), value);
            }
            Err(blocked) => {
                blocks.push(blocked.about_parameter(&name));
                unread.insert(name.clone());
            }
        }
        from_secrets.insert(name);
    }
    (unread, blocks)
}

async fn read_key(request: &PlanRequest<'_>, SecretKeyRef { name, key }: &SecretKeyRef) -> Result<Json, Blocked> {
    let secret = if names::is_object_name(name) { request.view.contents(SECRET, name).await? } else { None };
    let secret = match secret {
        Some(secret) if request.may_use(&secret, Purpose::Other).await? => secret,
        refused => return Err(not_found(request, "Secret", name, refused.as_ref(), None).into()),
    };
    has_key(&secret, name, key)?;
    text_at(&secret, key).map(Json::from).ok_or_else(|| {
        Fault::new(Reason::InvalidParameters, format!("`{key}` of Secret/{name} is not UTF-8 text")).into()
    })
}

/// The Site's Secret of generated values, as it stands and with any new ones. Null until it is needed.
#[derive(Default)]
pub struct Generated {
    name: String,
    secret: Json,
}

impl Generated {
    pub async fn value(&mut self, request: &PlanRequest<'_>, parameter: &Parameter) -> Result<String, Blocked> {
        if self.secret.is_null() {
            *self = Self::find(request).await?;
        }
        let value =
            text_at(&self.secret, &parameter.name).unwrap_or_else(|| generate(parameter, request.stand_ins.is_some()));
        self.secret["data"][&parameter.name] = BASE64_STANDARD.encode(&value).into();
        Ok(value)
    }

    pub fn is_new(&self) -> bool {
        self.secret["metadata"].is_null()
    }

    /// What another owner's Site has left under the usual name keeps nobody from having a Site of this name.
    async fn find(request: &PlanRequest<'_>) -> Result<Self, Blocked> {
        let (site, template) = (&request.view.site.name, &request.site.spec.template_ref.name);
        let (usual, spare) =
            (names::generated_secret(site), names::spare_generated_secret(site, template, request.owner()));
        let read = async |name: &String| {
            let secret = request.unless_unseen(request.view.own_contents(SECRET, name).await)?;
            Ok::<_, Blocked>(Self { name: name.clone(), secret: secret.unwrap_or_else(|| json!({})) })
        };
        let has_made = |name: &str| request.has_made(&ObjectId::new("v1", "Secret", name));
        let was_left = request.view.labelled().iter().any(|(id, _)| id.kind == "Secret" && id.name == spare);
        if has_made(&spare) || (was_left && !has_made(&usual)) {
            return read(&spare).await;
        }
        let found = read(&usual).await?;
        let marks = &found.secret["metadata"]["annotations"];
        let is_anothers = marks[names::TEMPLATE].is_string()
            && (marks[names::TEMPLATE] != *template || marks[names::OWNER].as_str() != request.owner());
        // Any other Secret that is not its own is a conflict for the check that follows, and nothing is written.
        if is_anothers && !has_made(&usual) { read(&spare).await } else { Ok(found) }
    }

    /// The Secret outlives the Site if any data has ever done so: a database is of no use without its password.
    pub fn into_manifest(
        self,
        identity: &Identity,
        objects: &[Manifest],
        uses_volumes: bool,
    ) -> Result<Option<(ObjectId, Json)>, Fault> {
        let (id, usual) = (ObjectId::new("v1", "Secret", &self.name), names::generated_secret(&identity.site_name));
        if self.secret.is_null() {
            return Ok(None);
        }
        // A template that names it would read the other owner's.
        if self.name != usual && objects.iter().any(|object| object.body.to_string().contains(&usual)) {
            let taken = Detail::AlreadyExists {
                why: "was made for an earlier Site of this name, with another template or owner".into(),
            };
            return Err(Fault::new(
                Reason::Conflict,
                Message::of_object(&ObjectId::new("v1", "Secret", &usual), taken),
            ));
        }
        if objects.iter().any(|object| object.id == id) {
            return Err(Fault::new(
                Reason::RenderFailed,
                format!("{id} holds the Site's generated values; the template must use another name"),
            ));
        }
        let keeps = |id: &ObjectId, body: &Json| kinds::traits(id.group_kind()).keeps(body);
        let keeps_data = |object: &Manifest| {
            keeps(&object.id, &object.body) || object.body["spec"]["volumeClaimTemplates"].is_array()
        };
        let keep = uses_volumes || keeps(&id, &self.secret) || objects.iter().any(keeps_data);
        let mut data = self.secret["data"].clone();
        data.sort_all_objects();
        let metadata = json!({
            "name": id.name,
            "namespace": identity.project_name,
            "labels": {names::SITE_LABEL: identity.site_name, names::UUID_LABEL: identity.site_id},
            "annotations": {names::KEEP: keep.to_string()},
        });
        Ok(Some((id, json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}))))
    }
}

/// Letters and digits, which are safe in a URL, a shell and SQL, within the parameter's bounds on length.
/// A preview's is always the same, so that it is no difference.
fn generate(parameter: &Parameter, is_preview: bool) -> String {
    let length = parameter.nearest_length(GENERATED_LENGTH);
    if is_preview {
        return "Zq7".chars().cycle().take(length).collect();
    }
    Alphanumeric.sample_string(&mut rand::rng(), length)
}
