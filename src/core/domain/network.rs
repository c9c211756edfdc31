//! The NetworkPolicies that keep owners apart. One closes all of an owner's pods in a project. Policies only add, so a
//! Site needs its own only where it admits more.

use std::collections::BTreeMap;

use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::ResourceExt;
use serde_json::json;

use crate::core::api::{Json, PlatformSpec, ReachableFrom, Site, items_of, names};
use crate::core::render::pod_labels;

/// All that decides who may connect to one Site's pods.
pub struct Reach<'a> {
    pub site: &'a Site,
    pub from: Option<ReachableFrom>,
    pub platform: &'a PlatformSpec,
    /// Where the portal runs.
    pub system_namespace: &'a str,
    /// The names of its owner's shared Sites, in order. Other people run code in those.
    pub shared: Vec<String>,
    /// The Sites that it uses, each with who may connect to that.
    pub used: Vec<(&'a Site, Option<ReachableFrom>)>,
    /// Each of its Services that the template publishes, with the numbers or names of those ports. A null is all.
    pub published: Vec<(&'a Json, Vec<Json>)>,
    /// The namespace and the labels of each controller that calls its pods.
    pub controllers: Vec<(String, &'a BTreeMap<String, String>)>,
}

fn pods_of(site: &Site) -> Json {
    json!({"matchLabels": pod_labels(&site.name_any(), site.owner_name())})
}

fn of_no_site() -> Json {
    json!([{"key": names::SITE_NAME_LABEL, "operator": "DoesNotExist"}])
}

fn within(namespace: &str, pods: &Json) -> Json {
    json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}, "podSelector": pods})
}

/// The portal, and the namespaces that the platform names.
fn always_admitted(platform: &PlatformSpec, system_namespace: &str) -> Vec<Json> {
    let portal =
        json!({"matchLabels": {"app.kubernetes.io/name": "gsp-operator", "app.kubernetes.io/component": "portal"}});
    let namespaces = platform.network.iter().flat_map(|network| &network.allow_from);
    let namespaces = namespaces.map(|selector| json!({"namespaceSelector": selector}));
    [within(system_namespace, &portal)].into_iter().chain(namespaces).collect()
}

/// The spec of a GspProject's policy. It selects no Site's pod, since it would open that to the whole project.
pub fn of_project(platform: &PlatformSpec, system_namespace: &str) -> Json {
    let from = [vec![json!({"podSelector": {}})], always_admitted(platform, system_namespace)].concat();
    json!({"podSelector": {"matchExpressions": of_no_site()}, "policyTypes": ["Ingress"], "ingress": [{"from": from}]})
}

impl Reach<'_> {
    /// Those that close come first.
    pub fn policies(&self) -> Vec<NetworkPolicy> {
        let closing = self.of_owner().into_iter().chain(self.of_site());
        let published = self.published.iter().filter(|_| self.from.is_some_and(|from| from != ReachableFrom::Cluster));
        let published = published.filter_map(|(service, ports)| self.of_service(service, ports));
        closing.chain(published).chain(self.used.iter().filter_map(|(site, from)| self.of_used(site, *from))).collect()
    }

    fn of_owner(&self) -> Option<NetworkPolicy> {
        let hash = names::owner_hash(Some(self.site.owner_name()?));
        let all = json!({"matchLabels": {names::OWNER_HASH_LABEL: hash}});
        let mut unshared = all.clone();
        if !self.shared.is_empty() {
            unshared["matchExpressions"] =
                json!([{"key": names::SITE_NAME_LABEL, "operator": "NotIn", "values": self.shared}]);
        }
        let from =
            [vec![json!({"podSelector": unshared})], always_admitted(self.platform, self.system_namespace)].concat();
        self.policy(&format!("gsp-owner-{hash}"), "", &all, &json!({"from": from}))
    }

    fn of_site(&self) -> Option<NetworkPolicy> {
        let (site, name) = (self.site, self.site.name_any());
        let pods = match self.from? {
            ReachableFrom::Cluster => {
                return self.policy(&format!("{name}.gsp-site"), &name, &pods_of(site), &json!({}));
            }
            ReachableFrom::Project => vec![json!({})],
            // The project is its owner, and a pod that is no Site's was made by someone whom the project trusts.
            ReachableFrom::Owner if site.spec.owner.is_none() => {
                vec![pods_of(site), json!({"matchExpressions": of_no_site()})]
            }
            ReachableFrom::Owner => Vec::from_iter(site.is_shared().then(|| pods_of(site))),
        };
        let mut from: Vec<_> = pods.into_iter().map(|pods| json!({"podSelector": pods})).collect();
        for (namespace, labels) in &self.controllers {
            from.push(within(namespace, &json!({"matchLabels": labels, "matchExpressions": of_no_site()})));
        }
        if site.spec.owner.is_none() {
            from.extend(always_admitted(self.platform, self.system_namespace));
        }
        // With no peers, a rule admits everyone.
        from.first()?;
        self.policy(&format!("{name}.gsp-site"), &name, &pods_of(site), &json!({"from": from}))
    }

    fn of_service(&self, service: &Json, published: &[Json]) -> Option<NetworkPolicy> {
        let (spec, name) = (&service["spec"], self.site.name_any());
        let is_published =
            |port: &&Json| published.iter().any(|it| it.is_null() || *it == port["port"] || *it == port["name"]);
        let ports = items_of(&spec["ports"]).iter().filter(is_published);
        let ports: Vec<_> =
            ports.map(|port| json!({"port": port["targetPort"], "protocol": port["protocol"]})).collect();
        ports.first()?;
        // A member's value may be in the selector, so the Site's own labels come last.
        let mut labels = spec["selector"].as_object().filter(|selector| !selector.is_empty())?.clone();
        labels.extend(pod_labels(&name, self.site.owner_name()));
        let policy = format!("{name}.gsp-publishes.{}", service["metadata"]["name"].as_str()?);
        self.policy(&policy, &name, &json!({"matchLabels": labels}), &json!({"ports": ports}))
    }

    /// Nothing where the other Site admits this one already. To select one that is open would close it.
    fn of_used(&self, used: &Site, from: Option<ReachableFrom>) -> Option<NetworkPolicy> {
        let (site, name) = (self.site, self.site.name_any());
        let is_needed = match used.owner_name() {
            None => true,
            owner => owner == site.owner_name() && site.is_shared(),
        };
        (is_needed && from == Some(ReachableFrom::Owner)).then_some(())?;
        let rule = json!({"from": [{"podSelector": pods_of(site)}]});
        self.policy(&format!("{name}.gsp-uses.{}", used.name_any()), &name, &pods_of(used), &rule)
    }

    /// `site` is empty for an owner's. It has no owner reference, since it must outlast the pods that it closes.
    fn policy(&self, name: &str, site: &str, pods: &Json, rule: &Json) -> Option<NetworkPolicy> {
        let owner = self.site.owner_name();
        let metadata = json!({
            "name": name,
            "namespace": self.site.namespace(),
            "labels": {names::ISOLATES_LABEL: site, names::OWNER_HASH_LABEL: names::owner_hash(owner)},
            "annotations": owner.map(|owner| json!({names::OWNER: owner})),
        });
        let spec = json!({"podSelector": pods, "policyTypes": ["Ingress"], "ingress": [rule]});
        serde_json::from_value(json!({"metadata": metadata, "spec": spec})).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(name: &str, owner: Option<&str>, share: &str) -> Site {
        let spec =
            json!({"templateRef": {"name": "t"}, "owner": owner.map(|it| json!({"username": it})), "share": share});
        serde_json::from_str(&json!({"metadata": {"name": name, "namespace": "team"}, "spec": spec}).to_string())
            .unwrap()
    }

    fn selects(selector: &Json, site: &Site) -> bool {
        let labels = Json::from(pod_labels(&site.name_any(), site.owner_name()));
        let meets = |it: &Json| match (it["operator"].as_str().unwrap(), &labels[it["key"].as_str().unwrap()]) {
            ("NotIn", value) => !items_of(&it["values"]).contains(value),
            (_, value) => value.is_null(),
        };
        selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
            && items_of(&selector["matchExpressions"]).iter().all(meets)
    }

    #[test]
    fn each_site_admits_just_those_that_it_should() {
        let sites = [
            site("lab", Some("ada"), "Owner"),
            site("db", Some("ada"), "Owner"),
            site("demo", Some("ada"), "Project"),
            site("his", Some("bob"), "Owner"),
            site("models", None, "Owner"),
            site("open", None, "Owner"),
        ];
        let [_, db, _, _, models, open] = &sites;
        let from = |site: &Site| site.reachable_from((site.name_any() == "models").then_some(ReachableFrom::Owner));
        let platform = PlatformSpec::default();
        let policies_of = |site: &Site| {
            let used = match site.name_any().as_str() {
                "demo" => vec![db],
                "his" => vec![models, open],
                _ => Vec::new(),
            };
            let reach = Reach {
                site,
                from: from(site),
                platform: &platform,
                system_namespace: "gsp-system",
                shared: Vec::from_iter((site.owner_name() == Some("ada")).then(|| "demo".to_owned())),
                used: used.into_iter().map(|used| (used, from(used))).collect(),
                published: Vec::new(),
                controllers: Vec::new(),
            };
            reach.policies()
        };
        let specs: Vec<_> = sites.iter().flat_map(policies_of).map(|policy| json!(policy.spec)).collect();
        let callers = |site| {
            let own: Vec<_> = specs.iter().filter(|spec| selects(&spec["podSelector"], site)).collect();
            let peers = || own.iter().flat_map(|spec| items_of(&spec["ingress"][0]["from"]));
            let is_admitted = |caller: &&Site| {
                own.is_empty()
                    || peers().any(|it| it["namespaceSelector"].is_null() && selects(&it["podSelector"], caller))
            };
            sites.iter().filter(is_admitted).map(ResourceExt::name_any).collect::<Vec<_>>().join(" ")
        };
        let everyone = "lab db demo his models open";
        assert_eq!(sites.each_ref().map(callers), ["lab db", "lab db demo", everyone, "his", "his models", everyone]);
    }
}
