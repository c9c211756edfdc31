//! Turns plain manifests into a package to go on from.

use anyhow::ensure;
use serde_json::json;

use super::{
    CASES,
    renaming::Renaming,
    secrets::{self, Passwords},
};
use crate::core::api::{Json, JsonMap, ObjectId, names, text_of};
use crate::core::jinja::yaml;
use crate::core::kinds;
use crate::core::lint::admits_everyone;
use crate::core::package::{FORMS, METADATA, SITE};
use crate::core::params::canonical_name;

/// YAML is written with plain words between these, which then become Jinja's braces.
pub const OPEN: &str = "GspOpen0";
pub const CLOSE: &str = "0GspClose";
const SHARED_BY_ALL: [&str; 4] = ["nodePort", "hostPort", "host", "loadBalancerIP"];

pub fn printed(name: &str) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

#[derive(Default)]
pub struct Converted {
    objects: Vec<Json>,
    parameters: JsonMap,
    pub notes: Vec<String>,
}

pub fn id_of(object: &Json) -> ObjectId {
    let [version, kind, name] = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].map(text_of);
    ObjectId::new(&version, &kind, &name)
}

/// Each map at any depth, with the key that it stands under.
pub fn each_map(value: &mut Json, under: &str, visit: &mut impl FnMut(&str, &mut JsonMap)) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| each_map(item, under, visit)),
        Json::Object(fields) => {
            visit(under, fields);
            fields.iter_mut().for_each(|(key, inner)| each_map(inner, key, visit));
        }
        _ => {}
    }
}

/// `kubectl get -o yaml` and some charts wrap objects in a List.
fn unwrapped(document: Json) -> Vec<Json> {
    match document["items"].as_array().filter(|_| text_of(&document["kind"]).ends_with("List")) {
        Some(items) => items.iter().cloned().flat_map(unwrapped).collect(),
        None => vec![document],
    }
}

pub fn convert(release: &str, documents: Vec<Json>) -> anyhow::Result<Converted> {
    let mut objects: Vec<_> = documents.into_iter().flat_map(unwrapped).collect();
    let is_manifest =
        |it: &Json| [&it["apiVersion"], &it["kind"], &it["metadata"]["name"]].iter().all(|it| it.is_string());
    ensure!(
        objects.iter().all(is_manifest),
        "each document must be a manifest, with apiVersion, kind and metadata.name"
    );
    let mut converted = Converted::default();
    objects.retain(|object| converted.takes(object));
    ensure!(!objects.is_empty(), "there is no manifest that a Site could have");
    let mut renaming = Renaming::new(release, &objects);
    for object in &mut objects {
        converted.tidy(&id_of(object), object);
        if secrets::is_secret(object) {
            secrets::decode(object);
        }
    }
    let mut passwords = Passwords::new(&mut objects);
    passwords.replace(&mut objects, &mut converted);
    for mut object in objects {
        let id = id_of(&object);
        converted.add_parameters(id.name.trim_start_matches(release), &mut object);
        renaming.rename(&mut object, &mut Vec::new());
        if secrets::is_secret(&object) {
            passwords.hide_the_rest(&mut object, &id.to_string(), &mut converted);
            renaming.left.retain(|path| !path.starts_with("stringData."));
        }
        let mut note = |words: &str| converted.notes.push(format!("{id} {words}"));
        let selector = &object["spec"]["selector"];
        if renaming.renamed(&id.name).is_none() {
            note(&format!("keeps its name, which lacks `{release}`, so a second Site in the project cannot have it"));
        } else if selector.is_object() && !selector.to_string().contains(OPEN) {
            note("selects the same pods in every Site; add a label with {{ site_name }}");
        }
        for path in std::mem::take(&mut renaming.left) {
            note(&format!("still has `{release}` in {path}; write {{{{ site_name }}}} there if it means this Site"));
        }
        converted.objects.push(object);
    }
    Ok(converted)
}

impl Converted {
    fn takes(&mut self, object: &Json) -> bool {
        let (id, hook) = (id_of(object), object["metadata"]["annotations"]["helm.sh/hook"].as_str());
        let (takes, words) = match hook {
            _ if kinds::traits(id.group_kind()).cluster_scoped => (false, "is left out, since it is in no namespace"),
            Some(hook) if !hook.contains("install") && !hook.contains("upgrade") => {
                (false, "is left out, since it is a Helm hook that no installation runs")
            }
            Some(_) => (true, "was a Helm hook, and is now an ordinary object; order it with gsp.io/depends-on"),
            None => return true,
        };
        self.notes.push(format!("{id} {words}"));
        takes
    }

    /// Drops what only Helm or a server would have set, and what would open each Site to all.
    fn tidy(&mut self, id: &ObjectId, object: &mut Json) {
        if let Some(rules) =
            object.pointer_mut("/spec/ingress").and_then(Json::as_array_mut).filter(|_| id.kind == "NetworkPolicy")
            && rules.iter().any(admits_everyone)
        {
            rules.retain(|rule| !admits_everyone(rule));
            self.notes.push(format!(
                "{id} no longer admits every project; `reachableFrom` in gsptemplate.yaml says who may connect"
            ));
        }
        let namespace = object["metadata"]["namespace"].clone();
        each_map(object, "", &mut |under, fields| {
            fields.retain(|key, value| match under {
                "" => key != "status",
                "metadata" => ["name", "labels", "annotations"].contains(&key.as_str()),
                "labels" => *value != "Helm",
                "annotations" => !["checksum/", "helm.sh/", "meta.helm.sh/", "kubectl.kubernetes.io/last"]
                    .iter()
                    .any(|it| key.starts_with(it)),
                "spec" => !key.starts_with("clusterIP") || *value == "None",
                _ => true,
            });
            if let Some(own) = fields.get_mut("namespace").filter(|it| **it == namespace || **it == "default") {
                *own = printed("project_name").into();
            }
            for field in SHARED_BY_ALL.iter().filter(|field| fields.get(**field).is_some_and(|it| !it.is_null())) {
                self.notes.push(format!("{id} has a fixed `{field}`, which two Sites may not be able to share"));
            }
        });
    }

    fn add_parameters(&mut self, part: &str, object: &mut Json) {
        if let Some(replicas) = object.pointer_mut("/spec/replicas").filter(|count| count.is_u64()) {
            let constraints = json!([{"range": {"min": 0, "max": replicas.as_u64().max(Some(5))}}, {"modulo": {"step": 1, "offset": 0}}]);
            *replicas = self.declare(
                "replicas",
                part,
                json!({"type": "number", "default": replicas, "constraints": constraints}),
            );
        }
        each_map(object, "", &mut |under, container| {
            let name = container.get("name").map(text_of).unwrap_or_default();
            let is_container = ["containers", "initContainers"].contains(&under);
            if let Some(image) = container.get_mut("image").filter(|image| is_container && image.is_string()) {
                let same = self.parameters.iter().find(|(_, parameter)| parameter["default"] == *image);
                let same = same.map(|(name, _)| printed(name).into());
                *image =
                    same.unwrap_or_else(|| self.declare("image", &name, json!({"type": "string", "default": image})));
            }
        });
    }

    /// The first gets the plain name, and later ones that of their part too.
    pub fn declare(&mut self, plain: &str, part: &str, parameter: Json) -> Json {
        let identifier = |text: &str| {
            let name = canonical_name(&names::slug(text));
            let is_taken = ["site_name", "site_id", "project_name"].contains(&&*name);
            if name.starts_with(char::is_alphabetic) && !is_taken { name } else { format!("value_{name}") }
        };
        let of_part = identifier(&format!("{plain}-{part}"));
        let numbered = format!("{of_part}_{}", self.parameters.len());
        let name = [identifier(plain), of_part]
            .into_iter()
            .find(|name| !self.parameters.contains_key(name))
            .unwrap_or(numbered);
        self.parameters.insert(name.clone(), parameter);
        printed(&name).into()
    }

    /// The text of one of the starter's files.
    pub fn instead_of(&self, file: &str, starter: &str) -> String {
        let written = |value: Json| yaml::write(&value).unwrap_or_default();
        match file {
            METADATA => starter.split_inclusive('\n').filter(|line| !line.starts_with("description:")).collect(),
            SITE => {
                let sections = [json!({"parameters": self.parameters}), json!({"resources": self.objects})];
                as_jinja(&sections.map(written).join("\n"))
            }
            FORMS => {
                let asked = self
                    .parameters
                    .iter()
                    .filter(|(_, it)| it["label"].is_null() && (it["hidden"].is_null() || it["default"].is_null()));
                let fields: Vec<_> = asked.map(|(name, _)| json!({"parameter": name})).collect();
                format!("# What a Site may set.\n{}", written(json!({"create_site": fields})))
            }
            CASES => {
                let named = |it: &Json| json!({"kind": it["kind"], "metadata": {"name": it["metadata"]["name"]}});
                let contains: Vec<_> = self.objects.iter().map(named).collect();
                let mut site = json!({"metadata": {"name": "demo"}});
                for (name, _) in
                    self.parameters.iter().filter(|(_, it)| it["label"].is_null() && it["default"].is_null())
                {
                    site["spec"]["parameters"][name] = "test".into();
                }
                let case = json!({"name": "the objects are named after the Site", "site": site, "contains": contains});
                written(case).replace(&printed("site_name"), "demo")
            }
            _ => starter.to_owned(),
        }
    }
}

/// Braces that the manifests had stay text.
fn as_jinja(text: &str) -> String {
    let mut pieces = text.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    let escaped = pieces.fold(first, |out, piece| {
        let opens_a_tag = piece.is_empty() || piece.starts_with(['%', '#']) || piece.starts_with(OPEN);
        out + if opens_a_tag { "{{ '{' }}" } else { "{" } + piece
    });
    escaped.replace(OPEN, "{{ ").replace(CLOSE, " }}")
}
