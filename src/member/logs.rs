//! The logs of a Site's containers.

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::core::v1::Pod;
use kube::{Client, Resource, ResourceExt, api::LogParams, core::Request};
use serde::{Deserialize, Serialize};
use tokio_util::{bytes::Bytes, compat::FuturesAsyncReadCompatExt, io::ReaderStream};
use utoipa::{IntoParams, ToSchema};

use crate::api::Site;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Container {
    pub pod: String,
    pub name: String,
    /// After one or more, there is a previous container, whose log says why it ended.
    pub restarts: i32,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Containers {
    pub items: Vec<Container>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// The pod [default: the Site's newest]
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

/// The newest pod's come first.
pub async fn containers(client: &Client, site: &Site) -> kube::Result<Vec<Container>> {
    Ok(super::pods::of(client, site).await?.iter().flat_map(containers_of).collect())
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
        Container { pod: pod.name_any(), name: container.name.clone(), restarts }
    })
}

pub async fn read(
    client: &Client,
    site: &Site,
    container: &Container,
    wanted: &Wanted,
) -> kube::Result<BoxStream<'static, std::io::Result<Bytes>>> {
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
