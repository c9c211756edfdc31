//! After the faults, the project must hold what its last edits give in an empty one, kept objects aside.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use crate::{fleet::Fleet, harness::*};

const KINDS: [&str; 7] = ["ConfigMap", "Deployment", "StatefulSet", "Job", "Role", "Service", "ServiceAccount"];
/// A standby's wait, the longest backoff, and the garbage collector's look for new kinds.
const PATIENCE: Duration = Duration::from_secs(100);

/// The Sites' objects, without what differs between any two projects.
fn contents(project: &Project, kinds: &[&str]) -> BTreeMap<String, Value> {
    let sites = project.list("Site");
    let mut all = BTreeMap::new();
    for (kind, object) in kinds.iter().flat_map(|kind| project.list(kind).into_iter().map(move |object| (kind, object)))
    {
        let metadata = &object["metadata"];
        let name = metadata["name"].as_str().unwrap();
        if ["default", "kube-root-ca.crt", "bystander"].contains(&name) {
            continue;
        }
        let owner = sites.iter().find(|site| site["metadata"]["uid"] == metadata["ownerReferences"][0]["uid"]);
        let port = owner.and_then(|site| site["status"]["parameters"]["port"].as_str()).unwrap_or("none");
        // A Job's selector holds its UID, and a restart's time is not the twin's.
        let mut spec = if *kind == "Job" { &object["spec"]["template"]["spec"] } else { &object["spec"] }.clone();
        spec.pointer_mut("/template/metadata").and_then(Value::as_object_mut).map(|it| it.shift_remove("annotations"));
        // The record of finished work has its Site's UID and times.
        let data = if name.ends_with(".gsp-clocks") { &Value::Null } else { &object["data"] };
        let summary = json!({
            "owner": owner.map(|site| &site["metadata"]["name"]),
            "label": metadata["labels"]["gsp.io/site"],
            "data": data.to_string().replace(&format!("port={port}"), "its Site's port"),
            "rules": object["rules"],
            "spec": spec,
        });
        all.insert(format!("{kind}/{name}"), summary);
    }
    all
}

fn differ<T: PartialEq + std::fmt::Debug>(found: &T, wanted: &T) -> Result<(), String> {
    if found == wanted { Ok(()) } else { Err(format!("found {found:?}, wanted {wanted:?}")) }
}

impl Fleet {
    pub fn wait_until_ready(&self, project: &Project) {
        within(PATIENCE, || {
            let sites = project.list("Site");
            let is_done = |site: &&Value| {
                let status = &site["status"];
                status["observedGeneration"] == site["metadata"]["generation"]
                    && status["phase"] == "Ready"
                    && status["templateVersion"].as_str() == Some(&self.version.to_string())
            };
            sites.iter().find(|site| !is_done(site)).map_or(Ok(()), |site| {
                let template = &project.get("GspTemplate", &self.project.name)["status"];
                Err(format!(
                    "at version {}: {} is {}; the template is {template}",
                    self.version, site["metadata"]["name"], site["status"]
                ))
            })
        });
    }

    pub fn settle(self) {
        self.settle_with(&[]);
    }

    pub fn settle_with(mut self, more_kinds: &[&str]) {
        let (kinds, twin) = ([&KINDS, more_kinds].concat(), self.project.neighbour());
        self.wait_until_ready(&self.project);
        for (name, spec) in &self.sites {
            twin.site_with(name, spec.clone());
        }
        self.wait_until_ready(&twin);
        let wanted = contents(&twin, &kinds);
        let parts = self.sites.values().map(|spec| spec["parameters"]["parts"].as_u64().unwrap()).sum::<u64>();
        assert_eq!(wanted.len(), usize::try_from(parts).unwrap() + self.sites.len() * (6 + more_kinds.len()));
        within(PATIENCE, || {
            let found = contents(&self.project, &kinds);
            found
                .keys()
                .chain(wanted.keys())
                .try_for_each(|name| differ(&(name, found.get(name)), &(name, wanted.get(name))))?;
            self.ports_match_leases()
        });
        self.project.get("ConfigMap", "bystander");
        for (name, _) in self.sites.iter().filter(|(_, spec)| spec["parameters"]["data"] == true) {
            self.project.get("PersistentVolumeClaim", &format!("{name}-data"));
        }
        self.check_lasting();
        let deletions = operator::requests("\"verb\":\"delete\"");
        let is_wrong = |request: &&String| {
            ["/persistentvolumeclaims/", "/deployments/", "/statefulsets/"].iter().any(|kind| request.contains(kind))
        };
        assert_eq!(deletions.iter().find(is_wrong), None, "every version renders these");

        for project in [&self.project, &twin] {
            api::send("DELETE", &project.path("Site", ""), "application/json", String::new()).unwrap();
        }
        within(PATIENCE, || {
            differ(&contents(&self.project, &kinds), &BTreeMap::new()).and_then(|()| self.ports_match_leases())
        });
    }

    /// Across the cluster, each Site's port is its own Lease, and there is no other.
    fn ports_match_leases(&self) -> Result<(), String> {
        let list =
            |path: &str| items(&api::request("GET", path, "application/json", &Value::Null).unwrap()["items"]).to_vec();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let leased: BTreeSet<_> =
            (list(&format!("{}?labelSelector=gsp.io/port", api::path("Lease", "gsp-system", ""))).iter())
                .map(|lease| {
                    (text(&lease["metadata"]["labels"]["gsp.io/port"]), text(&lease["spec"]["holderIdentity"]))
                })
                .collect();
        let held: BTreeSet<_> = (list("/apis/gsp.io/v1alpha1/sites").iter())
            .filter(|site| !site["status"]["parameters"]["port"].is_null())
            .map(|site| {
                let holder =
                    format!("{}/{}/port", text(&site["metadata"]["namespace"]), text(&site["metadata"]["name"]));
                (text(&site["status"]["parameters"]["port"]), holder)
            })
            .collect();
        differ(&leased, &held).map_err(|why| format!("ports, seen from {}: {why}", self.project.name))
    }
}
