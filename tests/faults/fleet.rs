//! A project whose template, Sites and objects are changed at random, and a record of what it should come to.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use rand::{RngExt, rngs::StdRng, seq::IteratorRandom};

use crate::harness::{manifests::*, *};

const PARAMETERS: &str = "parts: {type: number}, text: {type: string}, data: {type: boolean}, \
    port: {label: ipvs}, password: {label: generated_secret}";
const SITES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

pub struct Fleet {
    pub project: Project,
    pub random: StdRng,
    /// Every version so far, and the one that is published.
    versions: Vec<Value>,
    pub version: usize,
    /// More resources for each version.
    extra: String,
    /// Each Site's spec.
    pub sites: BTreeMap<&'static str, Value>,
    /// What must never change once it has been seen: a Site's port, and a claim's UID.
    pub lasting: HashMap<String, Value>,
}

impl Fleet {
    pub fn new(name: &str) -> Self {
        Self::of(Project::alone(), name, String::new())
    }

    pub fn of(project: Project, name: &str, extra: String) -> Self {
        let random = crate::seeded(name);
        let (versions, sites, lasting) = Default::default();
        let mut fleet = Self { project, random, versions, version: 0, extra, sites, lasting };
        // Few ports, so that one which is given twice shows.
        fleet.project.set_platform(&json!({"ports": {"first": 40000, "last": 40029}}));
        let copied = json!({"labels": {"gsp.io/site": "a"}});
        fleet.project.apply("ConfigMap", "bystander", json!({"metadata": copied}));
        fleet.publish_next();
        fleet.project.wait("GspTemplate", &fleet.project.name, |template| template["status"]["version"] == "1");
        SITES[..4].iter().for_each(|name| fleet.set_site(name));
        fleet
    }

    /// Each version drops a kind and brings another. A Role is of a kind that is not watched from the start.
    pub fn publish_next(&mut self) {
        let version = self.versions.len() + 1;
        let name = "{{ site_name }}";
        let resources = [
            config_map(name, &format!("v{version} {{{{ text }}}} port={{{{ port }}}} {{{{ password | length }}}}")),
            format!(
                "{{% for part in range(parts) %}}\n{}{{% endfor %}}\n",
                config_map("{{ site_name }}-{{ part }}", "{{ text }}")
            ),
            format!("{{% if data %}}\n{}{{% endif %}}\n", claim("{{ site_name }}-data")),
            deployment(name, "0", &format!("args: [v{version}, '{{{{ text }}}}']")),
            object(
                "StatefulSet",
                name,
                &workload_spec(name, "replicas: 0,", &format!("args: [v{version}, '{{{{ text }}}}']")),
            ),
            // With nothing to do it completes at once, and each change makes it again.
            annotated(
                "Job",
                name,
                "gsp.io/recreate: 'true'",
                &job_spec("completions: 0,", &format!("args: [v{version}, '{{{{ text }}}}']")),
            ),
            match version % 3 {
                0 => object("Role", name, "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"),
                1 => object("ServiceAccount", name, ""),
                _ => object("Service", name, "spec: {clusterIP: None}"),
            },
            self.extra.clone(),
        ];
        self.versions.push(self.project.files(PARAMETERS, &resources.concat()));
        self.publish(version);
    }

    fn publish(&mut self, version: usize) {
        self.version = version;
        let spec =
            json!({"files": self.versions[version - 1], "rollout": {"maxUnavailable": 2}, "revisionHistoryLimit": 100});
        self.project.apply("GspTemplate", &self.project.name, json!({"spec": spec}));
    }

    /// Only a version that the operator has seen can be gone back to.
    fn roll_back(&mut self) {
        let revisions = self.project.list("GspTemplateRevision");
        let ours = revisions.iter().filter(|revision| revision["spec"]["template"] == self.project.name);
        let kept = ours.map(|revision| revision["spec"]["version"].as_str().unwrap().parse().unwrap());
        let wish = self.random.random_range(1..=self.versions.len());
        self.publish(kept.filter(|&version| version <= wish).max().unwrap_or(self.version));
    }

    fn set_site(&mut self, name: &'static str) {
        let text = format!("text {}", self.random.random_range(0..1000));
        let parameters =
            json!({"parts": self.random.random_range(0..5), "text": text, "data": self.random.random_bool(0.6)});
        let spec = json!({"templateRef": {"name": self.project.name}, "parameters": parameters});
        self.project.site_with(name, spec.clone());
        self.sites.insert(name, spec);
    }

    /// Creates, changes, stops, restarts or deletes a Site, or moves the template.
    pub fn step(&mut self) {
        let name = SITES.into_iter().choose(&mut self.random).unwrap();
        match self.random.random_range(0..10) {
            0 | 1 if self.sites.remove(name).is_some() => self.project.delete("Site", name),
            2 => self.publish_next(),
            3 => self.roll_back(),
            4 if self.sites.contains_key(name) => {
                self.project.site_with(name, json!({"state": "Stopped"}));
                self.pause(30);
                self.set_site(name);
            }
            5 if self.sites.contains_key(name) => {
                let now = k8s_openapi::jiff::Timestamp::now().to_string();
                self.project.edit(
                    "Site",
                    name,
                    json!({"metadata": {"annotations": {"gsp.io/restart-requested-at": now}}}),
                );
            }
            _ => self.set_site(name),
        }
        self.check_lasting();
    }

    /// Edits or deletes one of a Site's objects, if it is there.
    pub fn meddle(&mut self) {
        let site = SITES.into_iter().choose(&mut self.random).unwrap();
        let (kind, name, patch) = match self.random.random_range(0..8) {
            0 => ("ConfigMap", site.to_owned(), json!({"data": {"key": "meddled"}})),
            1 => ("ConfigMap", format!("{site}-1"), json!({"metadata": {"labels": {"gsp.io/site": null}}})),
            2 => (
                "Deployment",
                site.to_owned(),
                json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "other"}]}}}}),
            ),
            3 => ("Deployment", site.to_owned(), Value::Null),
            5 => ("StatefulSet", site.to_owned(), Value::Null),
            6 => (
                "StatefulSet",
                site.to_owned(),
                json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "other"}]}}}}),
            ),
            4 => ("Role", site.to_owned(), Value::Null),
            _ => ("ConfigMap", format!("{site}-0"), Value::Null),
        };
        let address = self.project.path(kind, &name) + "?fieldManager=kubectl-edit";
        let (method, media) =
            if patch.is_null() { ("DELETE", "json") } else { ("PATCH", "strategic-merge-patch+json") };
        let outcome = api::request(method, &address, &format!("application/{media}"), &patch);
        assert!(matches!(outcome, Ok(_) | Err((404, _))), "{outcome:?}");
    }

    pub fn pause(&mut self, most_milliseconds: u64) {
        std::thread::sleep(Duration::from_millis(self.random.random_range(0..=most_milliseconds)));
    }

    pub fn check_lasting(&mut self) {
        let ports = (self.project.list("Site").into_iter())
            .map(|site| (format!("the port of {}", uid(&site)), site["status"]["parameters"]["port"].clone()));
        let claims = (self.project.list("PersistentVolumeClaim").into_iter()).map(|claim| {
            (format!("claim {}", claim["metadata"]["name"].as_str().unwrap()), claim["metadata"]["uid"].clone())
        });
        let now: HashMap<_, _> = ports.chain(claims).filter(|(_, value)| !value.is_null()).collect();
        for (what, before) in
            self.lasting.iter().filter(|(what, _)| what.starts_with("claim") || now.contains_key(*what))
        {
            assert_eq!(now.get(what), Some(before), "{what}");
        }
        self.lasting.extend(now);
    }
}
