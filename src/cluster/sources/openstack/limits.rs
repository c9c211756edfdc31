//! How much a stack takes, and how much the project may have.

use std::collections::{BTreeMap, HashMap};

use reqwest::{Method, StatusCode};

use super::{
    Cloud,
    heat::LiveResource,
    session::{Api, KEYSTONE, NEUTRON, NOVA, PLACEMENT},
};
use crate::cluster::sources::Unlisted;
use crate::core::api::{Amounts, Estimate, Json, Quantity, items_of};
use crate::core::render::Need;

#[derive(Clone, Default)]
pub struct StackSize {
    pub amounts: Amounts,
    gpus: i64,
}

#[derive(Clone, Copy)]
pub struct LimitReading {
    pub most: i64,
    pub used: i64,
}

impl StackSize {
    pub fn estimate(&self) -> Estimate {
        let memory = Quantity::parse(&format!("{}Mi", self.amounts.memory_mib)).unwrap_or_default();
        Estimate {
            cpu: self.amounts.cores.to_string(),
            memory: memory.to_string(),
            gpu: self.gpus.to_string(),
            gpu_resources: BTreeMap::new(),
        }
    }
}

impl LimitReading {
    /// A negative limit is none.
    fn of(most: &Json, used: &[&Json]) -> Option<Self> {
        let used = used.iter().filter_map(|used| used.as_i64()).fold(0, i64::saturating_add);
        most.as_i64().filter(|most| *most >= 0).map(|most| Self { most, used })
    }
}

const ONE_FLOATING_IP: Amounts =
    Amounts { instances: 0, cores: 0, memory_mib: 0, floating_ips: 1, resource_classes: BTreeMap::new() };

fn one_server(flavor: &Json) -> Amounts {
    let [cores, memory_mib] = ["vcpus", "ram"].map(|key| flavor[key].as_i64().unwrap_or(0));
    Amounts { instances: 1, cores, memory_mib, floating_ips: 0, resource_classes: resource_classes(flavor, cores) }
}

/// As `resources:VGPU`, or in a group, as `resources1:VGPU`. Nova's own limits already tell of `VCPU` and `MEMORY_MB`.
fn resource_classes(flavor: &Json, cores: i64) -> BTreeMap<String, i64> {
    let mut classes = BTreeMap::<_, i64>::new();
    for (key, amount) in flavor["extra_specs"].as_object().into_iter().flatten() {
        if let Some((_, class)) = key.strip_prefix("resources").and_then(|rest| rest.split_once(':'))
            && let Some(amount) = amount.as_str().and_then(|amount| amount.trim().parse().ok())
            && !["VCPU", "MEMORY_MB"].contains(&class)
        {
            let total = classes.entry(class.to_owned()).or_default();
            *total = total.saturating_add(amount);
        }
    }
    if flavor["extra_specs"]["hw:cpu_policy"] == "dedicated" {
        classes.entry("PCPU".into()).or_insert(cores);
    }
    classes
}

/// Cards passed through, as `V100:1,T4:2`, or asked of Placement.
fn gpus(flavor: &Json) -> i64 {
    let spec = |key: &str| flavor["extra_specs"][key].as_str().unwrap_or_default();
    let counts = spec("pci_passthrough:alias").split(',').filter_map(|alias| alias.rsplit(':').next());
    let counts = counts.chain([spec("resources:VGPU"), spec("resources:PGPU")]);
    counts.filter_map(|count| count.trim().parse().ok()).fold(0, i64::saturating_add)
}

impl Cloud {
    pub async fn size_of(&self, needs: &[Need]) -> Result<StackSize, Unlisted> {
        let flavors = if needs.iter().any(|need| need.flavor.is_some()) { self.flavors().await? } else { Vec::new() };
        let mut size = StackSize::default();
        for Need { flavor, count, .. } in needs {
            let mut one = ONE_FLOATING_IP;
            if let Some(name) = flavor {
                let found = flavors.iter().find(|flavor| flavor["name"] == *name || flavor["id"] == *name);
                let flavor = found.ok_or_else(|| Unlisted::NotSetUp(format!("OpenStack has no flavor {name:?}")))?;
                one = one_server(flavor);
                size.gpus = size.gpus.saturating_add(gpus(flavor).saturating_mul(*count));
            }
            size.amounts = size.amounts.plus(&one.times(*count));
        }
        Ok(size)
    }

    /// What these resources take as they stand, which after a failure is not what was asked for.
    pub async fn taken_by(&self, resources: &[LiveResource]) -> Result<Amounts, Unlisted> {
        let floating = resources.iter().filter(|it| it.type_ == "OS::Neutron::FloatingIP" && !it.id.is_empty());
        let servers = self.servers_among(resources).await?;
        let each = servers.iter().map(|server| one_server(&server["flavor"])).chain(floating.map(|_| ONE_FLOATING_IP));
        Ok(each.fold(Amounts::default(), |sum, one| sum.plus(&one)))
    }

    /// Those that bear on these amounts, by the names of [`Amounts::each`].
    pub async fn limits(&self, wanted: &Amounts) -> Result<HashMap<String, LimitReading>, Unlisted> {
        let (_, nova) = self.get(NOVA, &["limits"], &[]).await?;
        let of = |most, used| LimitReading::of(&nova["limits"]["absolute"][most], &[&nova["limits"]["absolute"][used]]);
        let usual = [
            (Amounts::INSTANCES, of("maxTotalInstances", "totalInstancesUsed")),
            (Amounts::CORES, of("maxTotalCores", "totalCoresUsed")),
            (Amounts::MEMORY, of("maxTotalRAMSize", "totalRAMUsed")),
            (Amounts::FLOATING_IPS, if wanted.floating_ips > 0 { self.floating_ip_limit().await? } else { None }),
        ];
        let mut limits =
            if wanted.resource_classes.is_empty() { HashMap::new() } else { self.unified_limits().await? };
        limits.extend(usual.into_iter().filter_map(|(name, limit)| Some((name.to_owned(), limit?))));
        Ok(limits)
    }

    /// Keystone keeps the limits on resource classes, and Placement counts their use.
    async fn unified_limits(&self) -> Result<HashMap<String, LimitReading>, Unlisted> {
        let session = self.session(None).await?;
        let (region, project) = (session.region_of(NOVA, &self.settings)?, ("project_id", session.project_id.as_str()));
        let (nova, mut most) = (("service_id", session.service_id(NOVA)), HashMap::new());
        // The project's own come last, and so replace the defaults.
        for (list, query, field) in
            [("registered_limits", &[nova][..], "default_limit"), ("limits", &[nova, project], "resource_limit")]
        {
            let listed = self.get_if_allowed(KEYSTONE, &[list], query).await?;
            let holds = |it: &&Json| it["region_id"].is_null() || it["region_id"].as_str() == region.as_deref();
            most.extend(items_of(&listed[list]).iter().filter(holds).filter_map(|limit| {
                Some((limit["resource_name"].as_str()?.strip_prefix("class:")?.to_owned(), limit[field].clone()))
            }));
        }
        let is_counted = !most.is_empty() && session.region_of(PLACEMENT, &self.settings).is_ok();
        let used = if is_counted { self.get_if_allowed(PLACEMENT, &["usages"], &[project]).await? } else { Json::Null };
        Ok(most
            .iter()
            .filter_map(|(class, most)| Some((class.clone(), LimitReading::of(most, &[&used["usages"][class]])?)))
            .collect())
    }

    async fn floating_ip_limit(&self) -> Result<Option<LimitReading>, Unlisted> {
        let session = self.session(None).await?;
        let path = ["quotas", &session.project_id, "details"];
        let quota = &self.get_if_allowed(NEUTRON, &path, &[]).await?["quota"]["floatingip"];
        Ok(LimitReading::of(&quota["limit"], &[&quota["used"], &quota["reserved"]]))
    }

    /// Null from a service that keeps no such thing, or does not show it to a project.
    async fn get_if_allowed(&self, api: Api, path: &[&str], query: &[(&str, &str)]) -> Result<Json, Unlisted> {
        let (service, answer) = self.send((api, Method::GET, path), |request| request.query(query)).await?;
        if [StatusCode::FORBIDDEN, StatusCode::NOT_FOUND].contains(&answer.status) {
            return Ok(Json::Null);
        }
        service.json(&answer, "the project's limits")
    }
}
