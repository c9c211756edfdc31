//! One rendered object, checked and marked as its Site's.

use super::{Flaw, Input, additions::map_at, numbers::too_wide, shorthands, strings};
use crate::core::api::{Detail, Json, JsonMap, Message, ObjectId, items_of, names, near_miss};
use crate::core::jinja::Node;
use crate::core::kinds::{self, Rules};
use crate::core::params::Shape;

/// What a manifest copied from a cluster brings along, and only the server or the operator may set.
const SERVER_FIELDS: [&str; 7] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "managedFields",
    "ownerReferences",
];

#[derive(Clone, Debug)]
pub struct Manifest {
    pub id: ObjectId,
    pub body: Json,
    /// Where the rendered text names the object.
    pub offset: usize,
    pub depends_on: Vec<ObjectId>,
    /// JSON pointers to the fields that are set at creation and then left to others.
    pub ignored: Vec<String>,
}

impl Manifest {
    pub(super) fn offset_in(node: &Node) -> usize {
        node.get("metadata").and_then(|metadata| metadata.get("name")).unwrap_or(node).offset
    }

    pub(super) fn build(node: Node, input: &Input) -> Result<Self, Flaw> {
        let offset = Self::offset_in(&node);
        Self::of(strings::to_json(node, &|value| is_env_list(value, input)), offset, input)
    }

    pub(super) fn of(mut body: Json, offset: usize, input: &Input) -> Result<Self, Flaw> {
        let text_at = |pointer: &str| {
            let text = body.pointer(pointer).and_then(Json::as_str);
            text.ok_or_else(|| {
                Flaw::malformed(offset, format!("the manifest has no `{}`", pointer[1..].replace('/', ".")))
            })
        };
        let id = ObjectId::new(text_at("/apiVersion")?, text_at("/kind")?, text_at("/metadata/name")?);
        let refuse = |message: String| Flaw::refused(offset, message);
        if !names::is_object_name(&id.name) {
            return Err(refuse(format!("{:?} cannot be the name of a {}", id.name, id.kind)));
        }
        if id.kind.len() > 63
            || !id.kind.chars().all(char::is_alphanumeric)
            || !id.api_version.splitn(2, '/').all(names::is_object_name)
        {
            return Err(refuse(format!("{:?} of {:?} cannot be a kind", id.kind, id.api_version)));
        }
        if kinds::traits(id.group_kind()).cluster_scoped {
            return Err(refuse(Message::of_object(&id, Detail::ClusterScoped).to_string()));
        }
        if let Some(other) = body["metadata"]["namespace"]
            .as_str()
            .filter(|name| !name.is_empty() && *name != input.identity.project_name)
        {
            return Err(refuse(format!(
                "{id} is for the namespace {other:?}; a Site may make objects only in its own, so leave `namespace` out"
            )));
        }
        let is_built_in = !id.group().contains('.') || id.group().ends_with(".k8s.io");
        if let Some((field, number)) = too_wide(&body["spec"]).filter(|_| is_built_in) {
            return Err(refuse(format!("{id}: {number} is too large for `{field}`, which has 32 bits")));
        }
        shorthands::expand(&id, &mut body, input)
            .and_then(|()| mark(&mut body, input))
            .map_err(|message| refuse(format!("{id}: {message}")))?;
        let mut manifest = Self { id, body, offset, depends_on: Vec::new(), ignored: Vec::new() };
        manifest.ignored =
            names::list(manifest.annotation(names::IGNORE).unwrap_or_default()).map(str::to_owned).collect();
        Ok(manifest)
    }

    /// Work is made again when this changes, and other workloads replace their pods as in `kubectl rollout restart`.
    /// Every custom kind has the mark, so that a new rule for it is not taken for a restart.
    pub fn mark_restart(&mut self, at: &str, rules: &Rules) {
        let (rule, traits) = (rules.get(self.id.group_kind()), kinds::traits(self.id.group_kind()));
        let marked = if rule.ends || !rule.is_native() {
            Some("/metadata")
        } else {
            traits.restarts_on_change.then_some("/spec/template/metadata")
        };
        let metadata = marked.and_then(|pointer| self.body.pointer_mut(pointer)?.as_object_mut());
        if let Some(Ok(annotations)) = metadata.map(|metadata| map_at(metadata, "annotations")) {
            annotations.insert(names::RESTARTED_AT.into(), at.into());
        }
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body["metadata"]["annotations"][key].as_str()
    }
}

/// Whether every item came from an `env_list` parameter. A look-alike in a `json` one has not had its Secrets checked.
fn is_env_list(value: &Json, input: &Input) -> bool {
    let lists: Vec<_> = input.values_of(Shape::Env).map(|(_, list)| items_of(list)).collect();
    let listed = |item: &Json| lists.iter().any(|list| list.contains(item));
    !lists.is_empty()
        && value.as_array().is_some_and(|items| lists.contains(&items.as_slice()) || items.iter().all(listed))
}

fn mark(body: &mut Json, input: &Input) -> Result<(), String> {
    let body = body.as_object_mut().ok_or("it must be a map")?;
    body.shift_remove("status");
    let metadata = map_at(body, "metadata")?;
    metadata.retain(|key, _| !SERVER_FIELDS.contains(&key.as_str()));
    metadata.insert("namespace".into(), input.identity.project_name.as_str().into());
    let labels = map_at(metadata, "labels")?;
    labels.insert(names::SITE_LABEL.into(), input.identity.site_name.as_str().into());
    labels.insert(names::UUID_LABEL.into(), input.identity.site_id.as_str().into());
    match metadata.get("annotations") {
        None | Some(Json::Null) => Ok(()),
        Some(Json::Object(annotations)) => check_annotations(annotations),
        Some(_) => Err("`annotations` must be a map".into()),
    }
}

fn check_annotations(annotations: &JsonMap) -> Result<(), String> {
    const SWITCHES: [&str; 3] = [names::KEEP, names::RECREATE, names::RESTART_ON_CHANGE];
    let known = || {
        SWITCHES.into_iter().chain([
            names::DEPENDS_ON,
            names::IGNORE,
            names::EXPOSE,
            names::EXPOSE_AUTHORIZATION,
            names::EXPOSE_COOKIE,
            names::SHELL,
            names::FORWARD,
        ])
    };
    let is_ignorable = |pointer: &str| {
        let is_ours =
            ["/metadata/name", "/metadata/ownerReferences", "/metadata/labels/gsp.io", "/metadata/annotations/gsp.io"]
                .iter()
                .any(|ours| pointer.starts_with(ours));
        let is_whole =
            ["/", "/apiVersion", "/kind", "/metadata", "/metadata/labels", "/metadata/annotations"].contains(&pointer);
        pointer.starts_with('/') && !is_ours && !is_whole
    };
    for (key, value) in annotations.iter().filter(|(key, _)| key.starts_with("gsp.io/")) {
        let value = value.as_str().unwrap_or_default();
        match key.as_str() {
            key if SWITCHES.contains(&key) && names::flag(value).is_none() => {
                return Err(format!("`{key}` must be \"true\" or \"false\""));
            }
            names::IGNORE if !names::list(value).all(is_ignorable) => {
                return Err(format!(
                    "`{key}` must list JSON pointers to the template's own fields, such as {}",
                    names::REPLICAS
                ));
            }
            key if known().any(|known| known == key) => {}
            key => {
                if let Some(meant) = near_miss(key, known()) {
                    return Err(format!("there is no annotation `{key}`; did you mean `{meant}`?"));
                }
            }
        }
    }
    Ok(())
}
