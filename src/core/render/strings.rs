//! Where Kubernetes wants a string, a scalar stays the text that it was: `004` and `yes` are not 4 and true.

use crate::core::api::Json;
use crate::core::jinja::{Kind, Node, typed};

const CONTAINERS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];

/// For these, null means the default class, and empty text means none.
const CLASSES: [&str; 3] = ["storageClassName", "ingressClassName", "runtimeClassName"];

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Anything,
    Text,
    /// A list or map whose scalars are text.
    Texts,
}

/// What belongs under `key`, in a map that itself stands under `parent`. The parent of a manifest's own keys is its kind.
#[expect(clippy::unnested_or_patterns, reason = "one row for each family of fields")]
fn wanted(parent: &str, key: &str) -> Wanted {
    match (parent, key) {
        ("ConfigMap" | "Secret", "data" | "stringData" | "binaryData")
        | ("exec", "command")
        | ("matchExpressions" | "matchFields", "values")
        | (_, "labels" | "annotations" | "matchLabels" | "nodeSelector" | "selector" | "volumeAttributes")
        | (_, "hosts" | "hostnames" | "resourceNames" | "searches") => Wanted::Texts,
        (_, "command" | "args") if CONTAINERS.contains(&parent) => Wanted::Texts,
        (_, "flavor") if CONTAINERS.contains(&parent) => Wanted::Text,
        ("env" | "tolerations" | "httpHeaders" | "sysctls" | "options", "value")
        | ("secretKeyRef" | "configMapKeyRef" | "matchExpressions" | "tolerations" | "items", "key")
        | ("envFrom", "prefix")
        | (_, "name" | "namespace" | "image" | "host" | "hostname" | "subdomain" | "schedule" | "serviceAccount")
        | (_, "path" | "mountPath" | "subPath" | "subPathExpr" | "workingDir")
        | (_, "secretName" | "claimName" | "serviceName" | "serviceAccountName" | "containerName" | "nodeName")
        | (_, "volumeName" | "externalName" | "priorityClassName") => Wanted::Text,
        (_, class) if CLASSES.contains(&class) => Wanted::Text,
        _ => Wanted::Anything,
    }
}

/// The manifest as JSON. `is_env_list` picks out the lists that the `env` shorthand expands, and so stay lists.
pub fn to_json(manifest: Node, is_env_list: &dyn Fn(&Json) -> bool) -> Json {
    let kind = manifest.get("kind").and_then(Node::text).unwrap_or_default().to_owned();
    convert(manifest, &kind, Wanted::Anything, is_env_list)
}

fn convert(mut node: Node, under: &str, want: Wanted, is_env_list: &dyn Fn(&Json) -> bool) -> Json {
    if let (Kind::Inserted { value, text }, Wanted::Text) = (&node.kind, want) {
        let stays = value.is_string() || (under == "value" && is_env_list(value));
        return if stays { value.clone() } else { text.as_str().into() };
    }
    node.open();
    let inside = |child: &Node, by_key: Wanted| match (want, &child.kind) {
        // A selector holds either labels, or `matchLabels` and `matchExpressions`.
        (Wanted::Texts, Kind::Map(_) | Kind::List(_)) => by_key,
        (Wanted::Texts, Kind::Inserted { value, .. }) if under == "selector" && !value.is_string() => by_key,
        (Wanted::Texts, _) => Wanted::Text,
        _ => by_key,
    };
    match node.kind {
        Kind::Plain(text) if CLASSES.contains(&under) && typed(&text).is_null() => Json::Null,
        Kind::Plain(text) if want == Wanted::Text => text.into(),
        Kind::List(items) => (items.into_iter())
            .map(|item| {
                let want = inside(&item, Wanted::Anything);
                convert(item, under, want, is_env_list)
            })
            .collect(),
        Kind::Map(entries) => Json::Object(
            (entries.into_iter())
                .map(|(key, child)| {
                    let want = inside(&child, wanted(under, &key));
                    let value = convert(child, &key, want, is_env_list);
                    (key, value)
                })
                .collect(),
        ),
        _ => node.to_json(),
    }
}
