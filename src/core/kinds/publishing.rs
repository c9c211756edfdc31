//! The ports that an object opens to the world outside the cluster.

use crate::core::api::{Json, items_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    pub service: String,
    /// Its number or its name. Null for all of them.
    pub port: Json,
}

pub fn published((group, kind): (&str, &str), name: &str, spec: &Json) -> Vec<Published> {
    let one =
        |service: &Json, port: &Json| Some(Published { service: service.as_str()?.to_owned(), port: port.clone() });
    let rules = items_of(&spec["rules"]).iter();
    match (group, kind) {
        ("", "Service") => {
            let is_public = matches!(spec["type"].as_str(), Some("NodePort" | "LoadBalancer"))
                || !items_of(&spec["externalIPs"]).is_empty();
            Vec::from_iter(is_public.then(|| Published { service: name.to_owned(), port: Json::Null }))
        }
        ("networking.k8s.io", "Ingress") => {
            let backends = rules.flat_map(|rule| items_of(&rule["http"]["paths"])).map(|path| &path["backend"]);
            let services = backends.chain([&spec["defaultBackend"]]).map(|backend| &backend["service"]);
            services
                .filter_map(|it| one(&it["name"], it["port"].get("number").unwrap_or(&it["port"]["name"])))
                .collect()
        }
        ("gateway.networking.k8s.io", _) => {
            let backends = rules.flat_map(|rule| items_of(&rule["backendRefs"]));
            let services = backends.filter(|it| it["kind"].as_str().is_none_or(|kind| kind == "Service"));
            services.filter_map(|it| one(&it["name"], &it["port"])).collect()
        }
        ("route.openshift.io", "Route") => Vec::from_iter(one(&spec["to"]["name"], &Json::Null)),
        _ => Vec::new(),
    }
}
