//! The logs of a Site's containers.

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::{Api, Client, Resource, ResourceExt, api::LogParams, core::Request};
use serde::{Deserialize, Serialize};
use tokio_util::{bytes::Bytes, compat::FuturesAsyncReadCompatExt, io::ReaderStream};
use utoipa::{IntoParams, ToSchema};

use crate::api::{Incident, Site, names};

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Container {
    pub pod: String,
    pub name: String,
    /// After one or more, there is a previous container, whose log says why it ended.
    pub restarts: i32,
    /// Whether its pod has gone, and only the end of its log has been saved.
    #[serde(default)]
    pub saved: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Containers {
    pub items: Vec<Container>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// The pod [default: the Site's newest that has a log]
    #[arg(long)]
    pub pod: Option<String>,
    /// The container [default: the pod's first]
    #[arg(short, long)]
    pub container: Option<String>,
    /// Go on as more is written
    #[arg(short, long)]
    #[serde(default)]
    pub follow: bool,
    /// The log from before the container's last restart
    #[arg(short, long)]
    #[serde(default)]
    pub previous: bool,
    /// Only this many of the last lines
    #[arg(long, value_name = "LINES")]
    pub tail: Option<u32>,
}

impl Wanted {
    pub fn among<'a>(&self, containers: &'a [Container]) -> Result<&'a Container, String> {
        let fits = |it: &&Container| {
            self.pod.as_ref().is_none_or(|pod| *pod == it.pod)
                && self.container.as_ref().is_none_or(|name| *name == it.name)
        };
        let all: Vec<_> = containers.iter().map(|it| format!("{}/{}", it.pod, it.name)).collect();
        containers.iter().find(fits).ok_or_else(|| match all.as_slice() {
            [] => "the Site has no pods now, and so no logs".to_owned(),
            all => format!("the Site has no such container; it has {}", all.join(", ")),
        })
    }
}

/// The newest pod's come first, but those of a pod that has yet to start come last.
pub async fn containers(client: &Client, site: &Site) -> kube::Result<Vec<Container>> {
    let pods = super::pods::of(client, site).await?;
    let has_gone =
        |incident: &&Incident| !incident.pod.is_empty() && pods.iter().all(|pod| pod.name_any() != incident.pod);
    let saved = site.last_incident().filter(has_gone).map(|Incident { pod, container, .. }| Container {
        pod: pod.clone(),
        name: container.clone(),
        restarts: 0,
        saved: true,
    });
    let is_pending = |pod: &&Pod| pod.status.as_ref().is_none_or(|status| status.phase.as_deref() == Some("Pending"));
    let (pending, started): (Vec<_>, Vec<_>) = pods.iter().partition(is_pending);
    Ok(started
        .into_iter()
        .flat_map(containers_of)
        .chain(saved)
        .chain(pending.into_iter().flat_map(containers_of))
        .collect())
}

fn containers_of(pod: &Pod) -> impl Iterator<Item = Container> {
    let all = pod.spec.iter().flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()));
    all.map(|container| {
        let statuses = pod
            .status
            .iter()
            .flat_map(|status| status.container_statuses.iter().chain(&status.init_container_statuses));
        let restarts =
            statuses.flatten().find(|status| status.name == container.name).map_or(0, |status| status.restart_count);
        Container { pod: pod.name_any(), name: container.name.clone(), restarts, saved: false }
    })
}

pub async fn read(
    client: &Client,
    site: &Site,
    container: &Container,
    wanted: &Wanted,
) -> kube::Result<BoxStream<'static, std::io::Result<Bytes>>> {
    if container.saved {
        let log = saved_log(client, site, &container.pod, wanted.tail).await?;
        return Ok(futures::stream::iter([Ok(log)]).boxed());
    }
    let parameters = LogParams {
        container: Some(container.name.clone()),
        follow: wanted.follow,
        previous: wanted.previous,
        tail_lines: wanted.tail.map(Into::into),
        ..LogParams::default()
    };
    let request =
        Request::new(Pod::url_path(&(), site.metadata.namespace.as_deref())).logs(&container.pod, &parameters);
    let reader = client.request_stream(request.map_err(kube::Error::BuildRequest)?).await?;
    Ok(ReaderStream::new(reader.compat()).boxed())
}

async fn saved_log(client: &Client, site: &Site, pod: &str, tail: Option<u32>) -> kube::Result<Bytes> {
    let secrets = Api::<Secret>::namespaced(client.clone(), &site.namespace().unwrap_or_default());
    let is_its =
        |secret: &Secret| secret.owner_references().iter().any(|owner| Some(&owner.uid) == site.metadata.uid.as_ref());
    let secret = secrets.get_opt(&names::saved_log(&site.name_any())).await?.filter(is_its);
    let log = secret.and_then(|secret| secret.data?.remove(pod)).map(|log| log.0).unwrap_or_default();
    let lines: Vec<_> = log.split_inclusive(|&byte| byte == b'\n').collect();
    let first = tail.map_or(0, |tail| lines.len().saturating_sub(tail as usize));
    Ok(lines[first..].concat().into())
}
