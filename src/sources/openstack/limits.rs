//! How much a stack takes, and how much the project may have.

use reqwest::{Method, StatusCode};

use super::{
    Cloud,
    heat::LiveResource,
    session::{NEUTRON, NOVA},
};
use crate::{
    api::{Amounts, Estimate, Json, Quantity},
    render::Need,
    sources::Unlisted,
};

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub amounts: Amounts,
    gpus: i64,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub most: i64,
    pub used: i64,
}

impl Size {
    pub fn estimate(self) -> Estimate {
        let memory = Quantity::parse(&format!("{}Mi", self.amounts.memory_mib)).unwrap_or_default();
        Estimate {
            cpu: self.amounts.cores.to_string(),
            memory: memory.to_string(),
            gpu: self.gpus.to_string(),
            gpu_resources: std::collections::BTreeMap::new(),
        }
    }
}

impl Limit {
    /// A negative limit is none.
    fn of(most: &Json, used: &[&Json]) -> Option<Self> {
        let used = used.iter().filter_map(|used| used.as_i64()).fold(0, i64::saturating_add);
        most.as_i64().filter(|most| *most >= 0).map(|most| Self { most, used })
    }
}

const ONE_FLOATING_IP: Amounts = Amounts { instances: 0, cores: 0, memory_mib: 0, floating_ips: 1 };

fn one_server(flavor: &Json) -> Amounts {
    let [cores, memory_mib] = ["vcpus", "ram"].map(|key| flavor[key].as_i64().unwrap_or(0));
    Amounts { instances: 1, cores, memory_mib, floating_ips: 0 }
}

/// Cards passed through, as `V100:1,T4:2`, or asked of Placement.
fn gpus(flavor: &Json) -> i64 {
    let spec = |key: &str| flavor["extra_specs"][key].as_str().unwrap_or_default();
    let counts = spec("pci_passthrough:alias").split(',').filter_map(|alias| alias.rsplit(':').next());
    let counts = counts.chain([spec("resources:VGPU"), spec("resources:PGPU")]);
    counts.filter_map(|count| count.trim().parse().ok()).fold(0, i64::saturating_add)
}

impl Cloud {
    pub async fn size_of(&self, needs: &[Need]) -> Result<Size, Unlisted> {
        let flavors = if needs.iter().any(|need| need.flavor.is_some()) { self.flavors().await? } else { Vec::new() };
        let mut size = Size::default();
        for Need { flavor, count, .. } in needs {
            let mut one = ONE_FLOATING_IP;
            if let Some(name) = flavor {
                let found = flavors.iter().find(|flavor| flavor["name"] == *name || flavor["id"] == *name);
                let flavor = found.ok_or_else(|| Unlisted::NotSetUp(format!("OpenStack has no flavor {name:?}")))?;
                one = one_server(flavor);
                size.gpus = size.gpus.saturating_add(gpus(flavor).saturating_mul(*count));
            }
            size.amounts = size.amounts.plus(one.times(*count));
        }
        Ok(size)
    }

    /// What these resources take as they stand, which after a failure is not what was asked for.
    pub async fn taken_by(&self, resources: &[LiveResource]) -> Result<Amounts, Unlisted> {
        let floating = resources.iter().filter(|it| it.type_ == "OS::Neutron::FloatingIP" && !it.id.is_empty());
        let servers = self.servers_among(resources).await?;
        let each = servers.iter().map(|server| one_server(&server["flavor"])).chain(floating.map(|_| ONE_FLOATING_IP));
        Ok(each.fold(Amounts::default(), Amounts::plus))
    }

    /// By Nova's word: a server that Heat calls failed may well be running.
    pub async fn runs_a_server(&self, resources: &[LiveResource]) -> Result<bool, Unlisted> {
        let is_still = |server: &Json| ["SUSPENDED", "SHUTOFF", "ERROR"].iter().any(|still| server["status"] == *still);
        Ok(!self.servers_among(resources).await?.iter().all(is_still))
    }

    async fn servers_among(&self, resources: &[LiveResource]) -> Result<Vec<Json>, Unlisted> {
        let mut servers = self.all(NOVA, &["servers", "detail"], &[], "servers").await?;
        servers.retain(|server| resources.iter().any(|resource| server["id"] == resource.id));
        Ok(servers)
    }

    /// In the order of [`Amounts::each`].
    pub async fn limits(&self, with_floating_ips: bool) -> Result<[Option<Limit>; 4], Unlisted> {
        let (_, nova) = self.get(NOVA, &["limits"], &[]).await?;
        let of = |most, used| Limit::of(&nova["limits"]["absolute"][most], &[&nova["limits"]["absolute"][used]]);
        Ok([
            of("maxTotalInstances", "totalInstancesUsed"),
            of("maxTotalCores", "totalCoresUsed"),
            of("maxTotalRAMSize", "totalRAMUsed"),
            if with_floating_ips { self.floating_ip_limit().await? } else { None },
        ])
    }

    async fn floating_ip_limit(&self) -> Result<Option<Limit>, Unlisted> {
        let session = self.session(None).await?;
        let path = ["quotas", &session.project_id, "details"];
        let (service, answer) = self.send((NEUTRON, Method::GET, &path), |request| request).await?;
        // A Neutron that keeps no quotas.
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let quota = &service.json::<Json>(&answer, "the project's quotas")?["quota"]["floatingip"];
        Ok(Limit::of(&quota["limit"], &[&quota["used"], &quota["reserved"]]))
    }
}
