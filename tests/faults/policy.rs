//! The operator is killed while a policy shares out GPUs, and while their use goes on record.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use rand::{RngExt, rngs::StdRng, seq::IteratorRandom};

use crate::{
    harness::{custom_kinds::*, manifests::*, *},
    rounds, seeded,
};

const OWNERS: [&str; 2] = ["ada", "bob"];
const ALLOWED: usize = 2;

struct Class {
    project: Project,
    kind: String,
    random: StdRng,
    /// Whether each Site should run. Its name starts with its owner's, and is never used again.
    sites: BTreeMap<String, bool>,
    /// The UID of each Job and each object of the custom kind, when it was first seen.
    made: HashMap<String, Value>,
}

fn name(object: &Value) -> String {
    object["metadata"]["name"].as_str().unwrap().to_owned()
}

fn count<'a>(sites: impl IntoIterator<Item = &'a String>, owner: &str) -> usize {
    sites.into_iter().filter(|site| site.starts_with(owner)).count()
}

impl Class {
    fn new() -> Self {
        let project = Project::alone();
        let (kind, site) = (own_kind(&project), "{{ site_name }}");
        let definition = define(&project, &kind, "Namespaced");
        // Without a rule, it might run any pods.
        project.apply("GspKind", &definition, json!({"spec": {}}));
        grant(&project, &kind);
        let resources = [
            job(site, "completions: 0,", ""),
            object(&kind, site, "spec: {size: 1}"),
            deployment(site, "1", "resources: {limits: {nvidia.com/gpu: 1}}"),
        ];
        project.publish("", &resources.concat());
        project.set_policy(json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": ALLOWED}}, "maxRunTime": "8h"}));
        Self { project, kind, random: seeded("policy"), sites: BTreeMap::new(), made: HashMap::new() }
    }

    fn set(&mut self, site: String, runs: bool) {
        let state = if runs { "Running" } else { "Stopped" };
        self.project.site_with(&site, json!({"owner": {"username": site[..3]}, "state": state}));
        self.sites.insert(site, runs);
    }

    /// Creates, stops, starts or deletes a Site.
    fn step(&mut self, number: usize) {
        let chosen = self.sites.keys().choose(&mut self.random).cloned();
        match (chosen, self.random.random_range(0..12)) {
            (Some(site), 0) => {
                self.sites.remove(&site);
                self.project.delete("Site", &site);
            }
            (Some(site), roll) if roll < self.sites.len() + 3 => self.set(site, roll % 3 != 1),
            _ => self.set(format!("{}-{number}", OWNERS[number % 2]), true),
        }
        self.project.run_pods();
    }

    /// Returns the Sites that hold a GPU.
    fn check(&mut self) -> BTreeSet<String> {
        let deployments = self.project.list("Deployment");
        let mut running: BTreeSet<_> = deployments.iter().filter(|it| it["spec"]["replicas"] == 1).map(name).collect();
        running.retain(|site| self.sites.contains_key(site));
        assert!(OWNERS.iter().all(|owner| count(&running, owner) <= ALLOWED), "{running:?}");
        for kind in ["Job", &self.kind] {
            for object in self.project.list(kind).iter().filter(|object| self.sites.contains_key(&name(object))) {
                let first = self.made.entry(format!("{kind}/{}", name(object))).or_insert_with(|| uid(object).into());
                assert_eq!(first, uid(object), "{kind}/{} was made again", name(object));
            }
        }
        running
    }

    /// The Sites with an open span. No Site's spans overlap.
    fn on_record(&self) -> BTreeSet<String> {
        let pages = self.project.list("GspUsage");
        let ours = pages.iter().filter(|page| page["spec"]["project"] == self.project.name);
        let times = |span: &Value| ["site", "from", "until"].map(|key| span[key].as_str().unwrap_or("open").to_owned());
        let mut spans: Vec<_> = ours.flat_map(|page| items(&page["spec"]["spans"])).map(times).collect();
        spans.sort();
        for (span, next) in spans.iter().zip(spans.iter().skip(1)).filter(|(span, next)| span[0] == next[0]) {
            assert!(span[2] == "open" || span[2] <= next[1], "counted twice: {span:?} and {next:?}");
        }
        let open: Vec<_> = spans.into_iter().filter(|span| span[2] == "open").map(|[site, ..]| site).collect();
        // One that is open twice must not pass for open once.
        open.iter().map(|site| site.repeat(open.iter().filter(|other| *other == site).count())).collect()
    }
}

#[test]
fn no_kill_overdraws_an_allowance_runs_a_job_again_or_counts_an_hour_twice() {
    let mut class = Class::new();
    for round in rounds(12, 200) {
        class.step(round * 3);
        // Now and then long enough for the record to be written.
        let most = if round % 4 == 3 { 6000 } else { 300 };
        std::thread::sleep(Duration::from_millis(class.random.random_range(0..most)));
        class.step(round * 3 + 1);
        std::thread::sleep(Duration::from_millis(class.random.random_range(0..80)));
        operator::kill();
        class.check();
        class.step(round * 3 + 2);
        operator::start();
    }
    class.set("ada-last".into(), true);
    within(Duration::from_secs(100), || {
        class.project.run_pods();
        let (running, on_record) = (class.check(), class.on_record());
        let wanted: BTreeSet<_> = class.sites.iter().filter(|(_, runs)| **runs).map(|(site, _)| site.clone()).collect();
        let is_full = OWNERS.iter().all(|owner| count(&running, owner) == count(&wanted, owner).min(ALLOWED));
        let is_right = is_full && running.is_subset(&wanted) && on_record == running;
        is_right.then_some(()).ok_or(format!("{running:?} run, of {wanted:?}; on record are {on_record:?}"))
    });
    class.project.delete("Namespace", &class.project.name);
    class.project.wait_gone("Namespace", &class.project.name);
}
