//! Values that live in Secrets: those of `parametersFrom`, and those that the operator generates.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use rand::distr::{Alphanumeric, SampleString};
use serde_json::json;

use super::{
    references::{SECRET, has_key, not_found},
    request::Request,
};
use crate::{
    api::{Fault, Json, JsonMap, Mask, ObjectId, Reason, SecretKeyRef, names},
    domain::Blocked,
    kinds,
    params::{Identity, Parameter, Rule, canonical_name},
    render::Manifest,
    sources::cluster::is_selectable,
};

/// About 190 bits.
const GENERATED_LENGTH: u8 = 32;

fn text_at(secret: &Json, key: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str()?).ok()?).ok()
}

/// Returns the parameters whose Secrets could not be read, and why.
pub async fn add_parameters_from(
    request: &Request<'_>,
    given: &mut JsonMap,
    from_secrets: &mut HashSet<String>,
    mask: &mut Mask,
) -> (HashSet<String>, Vec<Blocked>) {
    let (mut unread, mut blocks) = (HashSet::new(), Vec::new());
    for source in &request.site.spec.parameters_from {
        let name = canonical_name(&source.name);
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

async fn read_key(request: &Request<'_>, SecretKeyRef { name, key }: &SecretKeyRef) -> Result<Json, Blocked> {
    let secret = if names::is_object_name(name) { request.view.contents(SECRET, name).await? } else { None };
    let secret = secret
        .filter(|secret| is_selectable(secret, request.owner()))
        .ok_or_else(|| not_found(request, "Secret", name, None))?;
    has_key(&secret, name, key)?;
    text_at(&secret, key).map(Json::from).ok_or_else(|| {
        Fault::new(Reason::InvalidParameters, format!("`{key}` of Secret/{name} is not UTF-8 text")).into()
    })
}

/// The Site's Secret of generated values, as it stands and with any new ones. Null until it is needed.
#[derive(Default)]
pub struct Generated(Json);

impl Generated {
    pub async fn value(&mut self, request: &Request<'_>, parameter: &Parameter) -> Result<String, Blocked> {
        if self.0.is_null() {
            // If the Secret is someone else's, the check that follows finds a conflict, and nothing is written.
            self.0 = request
                .view
                .contents(SECRET, &names::generated_secret(&request.view.site.name))
                .await?
                .unwrap_or_else(|| json!({}));
        }
        let value = text_at(&self.0, &parameter.name).unwrap_or_else(|| generate(parameter));
        self.0["data"][&parameter.name] = BASE64_STANDARD.encode(&value).into();
        Ok(value)
    }

    /// The Secret outlives the Site if any data has ever done so: a database is of no use without its password.
    pub fn into_manifest(
        self,
        identity: &Identity,
        objects: &[Manifest],
        uses_volumes: bool,
    ) -> Result<Option<(ObjectId, Json)>, Fault> {
        let id = ObjectId::new("v1", "Secret", &names::generated_secret(&identity.site_name));
        if self.0.is_null() {
            return Ok(None);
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
        let keep = uses_volumes || keeps(&id, &self.0) || objects.iter().any(keeps_data);
        let mut data = self.0["data"].clone();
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
fn generate(parameter: &Parameter) -> String {
    let fits = |length: &u8| {
        let is_length = |rule: &Rule| matches!(rule, Rule::Length { .. });
        let sample = Json::from("x".repeat(usize::from(*length)));
        parameter
            .constraints
            .iter()
            .filter(|constraint| is_length(&constraint.rule))
            .all(|constraint| constraint.check(&sample).is_ok())
    };
    let length = (GENERATED_LENGTH..=u8::MAX).chain((1..GENERATED_LENGTH).rev()).find(fits).unwrap_or(GENERATED_LENGTH);
    Alphanumeric.sample_string(&mut rand::rng(), usize::from(length))
}
