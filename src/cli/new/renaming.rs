//! Puts the Site's name where manifests have their release's, so that two Sites can share a project.

use std::collections::BTreeSet;

use super::conversion::printed;
use crate::api::{Json, text_of};

/// Their items' `name` is their own, and refers to no object.
const NAMED_ITEMS: [&str; 7] =
    ["containers", "initContainers", "ports", "env", "volumes", "volumeMounts", "httpHeaders"];
/// They name a part of an object, or a chart, or lie in another namespace.
const LEFT_ALONE: [&str; 8] =
    ["port", "targetPort", "key", "containerName", "subPath", "helm.sh/chart", "image", "namespace"];
const LABEL_MAPS: [&str; 3] = ["labels", "matchLabels", "selector"];

pub struct Renaming<'a> {
    release: &'a str,
    objects: BTreeSet<String>,
    services: BTreeSet<String>,
    namespaces: BTreeSet<String>,
    /// The fields that still hold the release's name.
    pub left: BTreeSet<String>,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

impl<'a> Renaming<'a> {
    pub fn new(release: &'a str, objects: &[Json]) -> Self {
        let names = |kind: Option<&str>| {
            let of_kind = objects.iter().filter(|object| kind.is_none_or(|kind| object["kind"] == kind));
            of_kind.map(|object| text_of(&object["metadata"]["name"])).collect()
        };
        let namespaces = objects.iter().filter_map(|it| it["metadata"]["namespace"].as_str()).chain(["default"]);
        Self {
            namespaces: namespaces.map(str::to_owned).collect(),
            release,
            objects: names(None),
            services: names(Some("Service")),
            left: BTreeSet::new(),
        }
    }

    /// Only the first time that it stands as a word: in `web-web` the second is the chart's name.
    pub fn renamed(&self, name: &str) -> Option<String> {
        let is_apart = |c: Option<char>| !c.is_some_and(|c| c.is_ascii_alphanumeric());
        let mut splits = name.match_indices(self.release).map(|(at, word)| (&name[..at], &name[at + word.len()..]));
        let (before, after) =
            splits.find(|(before, after)| is_apart(before.chars().last()) && is_apart(after.chars().next()))?;
        Some(format!("{before}{}{after}", printed("site_name")))
    }

    /// A Service's name is replaced where it can only be a host: `web-db`, `web:80`, `//web` or `web.default.svc`.
    fn with_hosts(&self, text: &str) -> String {
        let (mut out, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(is_in_name) {
            let end = rest[start..].find(|c| !is_in_name(c)).map_or(rest.len(), |length| start + length);
            let (word, after) = (&rest[start..end], &rest[end..]);
            out.push_str(&rest[..start]);
            let past_namespace = after.strip_prefix('.').map(|it| it.trim_start_matches(is_in_name));
            let past_namespace = past_namespace.filter(|it| it.starts_with(".svc"));
            let has_port = after.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
            let is_alone = word != self.release && !out.ends_with(['/', '.', '_']) && !after.starts_with(['.', '_']);
            let is_host =
                has_port || past_namespace.is_some() || is_alone || (out.ends_with("//") && !after.starts_with('.'));
            let is_elsewhere =
                past_namespace.is_some_and(|it| !self.namespaces.contains(&after[1..after.len() - it.len()]));
            let is_user = after.split(['/', ' ', '\n', ',']).next().is_some_and(|rest| rest.contains('@'));
            let renamed =
                self.renamed(word).filter(|_| is_host && !is_elsewhere && !is_user && self.services.contains(word));
            out.push_str(renamed.as_deref().unwrap_or(word));
            rest = past_namespace.filter(|_| renamed.is_some()).unwrap_or(after);
            if rest.len() < after.len() {
                out = format!("{out}.{}", printed("project_name"));
            }
        }
        out + rest
    }

    /// `path` has the keys down to the value.
    pub fn rename(&mut self, value: &mut Json, path: &mut Vec<String>) {
        let [parent, key] = [2, 1].map(|up| path.len().checked_sub(up).map_or("", |at| path[at].as_str()));
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.rename(item, path)),
            Json::Object(fields) => {
                for (key, inner) in fields {
                    path.push(key.clone());
                    self.rename(inner, path);
                    path.pop();
                }
            }
            // A StatefulSet's claim template is named as a volume is.
            Json::String(_)
                if (key == "name"
                    && (NAMED_ITEMS.contains(&parent) || path.iter().any(|it| it == "volumeClaimTemplates")))
                    || LEFT_ALONE.contains(&key)
                    || path.iter().any(|it| it == "namespaceSelector") => {}
            Json::String(text) => {
                let is_data = ["data", "stringData"].contains(&parent);
                let is_reference =
                    key == "name" || key.ends_with("Name") || ["serviceAccount", "resourceNames"].contains(&key);
                let is_label = LABEL_MAPS.contains(&parent) || (parent, key) == ("matchExpressions", "values");
                let renamed = self
                    .renamed(text)
                    .filter(|_| is_label || (is_reference && !is_data && self.objects.contains(text)));
                *text = renamed.unwrap_or_else(|| {
                    let with_hosts = self.with_hosts(text);
                    self.left.extend(self.renamed(&with_hosts).map(|_| path.join(".")));
                    with_hosts
                });
            }
            _ => {}
        }
    }
}
