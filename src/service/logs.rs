//! The logs of a Site's containers.

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::{Api, Client, Resource, ResourceExt, api::LogParams, core::Request};

use tokio_util::{bytes::Bytes, compat::FuturesAsyncReadCompatExt, io::ReaderStream};

use super::{Error, Member, Private, Result};
use crate::client::{Container, Wanted};
use crate::core::api::{Incident, Site, names};

pub struct Log {
    pub container: Container,
    pub bytes: BoxStream<'static, std::io::Result<Bytes>>,
    /// The service's account is following it, so the API server will not notice if the caller's right ends.
    pub is_lent: bool,
}

impl Member {
    /// Returns whether they may read all the project's logs. They then do that with their own token.
    async fn check_may_read_logs(&self, site: &Site) -> Result<bool> {
        let may = |verb, part| self.caller.may_on(verb, &self.project, ("", "pods", part));
        match tokio::try_join!(may("get", Some("log")), may("list", None), self.may_change(site))? {
            (true, true, _) => Ok(true),
            (.., true) => Ok(false),
            _ => Err(Error::NotYoursToSee(Private::Logs)),
        }
    }

    pub async fn containers(&self, site: &Site) -> Result<Vec<Container>> {
        self.check_may_read_logs(site).await?;
        Ok(containers(&self.caller.service.own, site).await?)
    }

    pub async fn log(&self, site: &Site, wanted: &Wanted) -> Result<Log> {
        let (service, has_own_right) = (&self.caller.service, self.check_may_read_logs(site).await?);
        let container = wanted.among(&containers(&service.own, site).await?).map_err(Error::NoContainer)?.clone();
        let client = if has_own_right && !container.saved { &self.caller.client } else { &service.patient };
        let bytes = read(client, site, &container, wanted).await?;
        Ok(Log { is_lent: !has_own_right && !container.saved, container, bytes })
    }
}

/// The newest pod's come first, but those of a pod that has yet to start come last.
async fn containers(client: &Client, site: &Site) -> kube::Result<Vec<Container>> {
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

async fn read(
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
        timestamps: wanted.timestamps,
        since_time: wanted.since,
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
