//! Puts the Site's name where manifests have their release's, so that two Sites can share a project.

use std::collections::BTreeSet;

use super::conversion::printed;
use crate::core::api::{Json, text_of};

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
    stateful_sets: BTreeSet<String>,
    namespaces: BTreeSet<String>,
    /// The fields that still hold the release's name.
    pub left: BTreeSet<String>,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

fn words_of(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn names_a_host(word: &str) -> bool {
    let word = word.strip_suffix('s').filter(|it| !it.ends_with('s')).unwrap_or(word);
    ["host", "hostname", "server", "service", "addr", "address", "endpoint", "peer", "master", "broker", "upstream"]
        .iter()
        .any(|it| word.ends_with(it))
}

/// A whole value that is a Service's name means its host, unless the variable is for a user or the like of that name.
fn may_be_of_a_host(setting: &str) -> bool {
    const OTHERS: [&str; 12] =
        ["db", "database", "name", "user", "schema", "bucket", "role", "id", "prefix", "title", "type", "namespace"];
    let words = words_of(setting);
    words.last().is_some_and(|last| names_a_host(last) || !OTHERS.iter().any(|it| last.ends_with(it)))
        || words.ends_with(&["service".into(), "name".into()])
}

/// The last word of the setting whose value comes next, as after `--host=`, `-h ` or `server: `.
fn setting_before(text: &str) -> Option<String> {
    let name = text.trim_end_matches(['=', ':', ' ', '"', '\'']);
    name.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().filter(|_| name.len() < text.len()).map(str::to_lowercase)
}

fn follows_a_host_setting(text: &str) -> bool {
    text.ends_with(" -h ") || setting_before(text).is_some_and(|word| names_a_host(&word))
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
            stateful_sets: names(Some("StatefulSet")),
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

    /// Whether a word is the name of a StatefulSet's pod.
    fn is_pod(&self, word: &str) -> bool {
        word.rsplit_once('-')
            .is_some_and(|(set, ordinal)| self.stateful_sets.contains(set) && ordinal.parse::<u32>().is_ok())
    }

    /// A Service's name is replaced where it can only be a host: `web-db`, `web:80`, `//web`, `web.default.svc`,
    /// `web-0.web-peers` or `--host=web`. `setting` is the name of what `text` is the value of.
    fn with_hosts(&self, text: &str, setting: &str) -> String {
        let (mut out, mut rest, mut follows_pod) = (String::new(), text, false);
        while let Some(start) = rest.find(is_in_name) {
            let end = rest[start..].find(|c| !is_in_name(c)).map_or(rest.len(), |length| start + length);
            let (word, after) = (&rest[start..end], &rest[end..]);
            out.push_str(&rest[..start]);
            let past_namespace = after.strip_prefix('.').map(|it| it.trim_start_matches(is_in_name));
            let past_namespace = past_namespace.filter(|it| it.starts_with(".svc"));
            let has_port = after.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
            let is_alone = word != self.release && !out.ends_with(['/', '.', '_']) && !after.starts_with(['.', '_']);
            let is_value = !after.starts_with(['.', '_', '/'])
                && if rest.len() == text.len() && start == 0 && after.is_empty() {
                    may_be_of_a_host(setting)
                } else {
                    follows_a_host_setting(&out)
                };
            let is_host = has_port
                || past_namespace.is_some()
                || is_alone
                || is_value
                || follows_pod
                || (out.ends_with("//") && !after.starts_with('.'));
            follows_pod = self.is_pod(word) && after.starts_with('.');
            let is_elsewhere =
                past_namespace.is_some_and(|it| !self.namespaces.contains(&after[1..after.len() - it.len()]));
            let is_user = after.split(['/', ' ', '\n', ',']).next().is_some_and(|rest| rest.contains('@'));
            let is_secret =
                self.objects.contains(word) && setting_before(&out).is_some_and(|it| it.ends_with("secret"));
            let is_ours = is_secret || self.is_pod(word) || (is_host && self.services.contains(word));
            let renamed = self.renamed(word).filter(|_| is_ours && !is_elsewhere && !is_user);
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
        self.rename_as(value, path, "");
    }

    /// `setting` is the name of the variable, the key or the flag that has this value.
    fn rename_as(&mut self, value: &mut Json, path: &mut Vec<String>, setting: &str) {
        let [parent, key] = [2, 1].map(|up| path.len().checked_sub(up).map_or("", |at| path[at].as_str()));
        match value {
            Json::Array(items) => {
                let mut flag = String::new();
                for item in items {
                    self.rename_as(item, path, &flag);
                    let is_for_host = |it: &&str| it.starts_with('-') && follows_a_host_setting(&format!(" {it} "));
                    flag = item.as_str().filter(is_for_host).unwrap_or_default().to_owned();
                }
            }
            Json::Object(fields) => {
                let (is_data, is_variable) = (["data", "stringData"].contains(&key), key == "env");
                let variable = fields.get("name").filter(|_| is_variable).map(text_of).unwrap_or_default();
                for (key, inner) in fields {
                    path.push(key.clone());
                    self.rename_as(
                        inner,
                        path,
                        if is_data {
                            key
                        } else if key == "value" {
                            &variable
                        } else {
                            ""
                        },
                    );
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
                let names_config = words_of(setting).iter().any(|word| word == "secret" || word == "configmap");
                let is_reference = names_config
                    || key == "name"
                    || key.ends_with("Name")
                    || ["serviceAccount", "resourceNames"].contains(&key);
                let is_label = LABEL_MAPS.contains(&parent) || (parent, key) == ("matchExpressions", "values");
                let renamed = self
                    .renamed(text)
                    .filter(|_| is_label || (is_reference && !is_data && self.objects.contains(text)));
                *text = renamed.unwrap_or_else(|| {
                    let with_hosts = self.with_hosts(text, setting);
                    self.left.extend(self.renamed(&with_hosts).map(|_| path.join(".")));
                    with_hosts
                });
            }
            _ => {}
        }
    }
}
