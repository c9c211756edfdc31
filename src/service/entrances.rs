//! Commands and forwarded ports in a Site's pods, for those who may change it, and only where its template says.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::Pod;
use kube::{Resource, ResourceExt, api::AttachParams, core::Request};
use parking_lot::Mutex;

use super::{Error, Member, Private, Result, pods};
use crate::client::tunnel::{ENDED, Exec, Forward, Shell, Socket, Target};
use crate::core::api::{Entrance, Site};

/// It starts in the home folder, as sshd would. It is no login shell, whose profile would replace the image's `PATH`.
const START: &str = r#"[ "${HOME:-/}" = / ] || cd 2>/dev/null
SHELL=$(command -v bash || command -v sh); export SHELL
terminal=$1 ended=$2; shift 2
[ -z "$terminal" ] || { export TERM="$terminal"; exec "$SHELL" "$@"; }
"$SHELL" "$@"; code=$?
printf %s "$ended" >&2; cat >/dev/null 2>&1; exit $code"#;

/// A browser makes many connections to one forwarded port. They get one event in this time.
const ONE_EVENT_FOR: Duration = Duration::from_mins(1);

/// When each event was last made, by the Site's UID and the event's words.
#[derive(Default)]
pub struct Forwards(Mutex<HashMap<(Option<String>, String), Instant>>);

/// With no wish the first. A Job's or a Deployment's pod is also known by its name without the random end.
fn choose<T>(all: Vec<T>, name: impl Fn(&T) -> &str, wanted: Option<&str>) -> Result<T> {
    let names: Vec<_> = all.iter().map(|it| name(it).to_owned()).collect();
    let is_short_for = |name: &String| name.rsplit_once('-').map(|(start, _)| start) == wanted;
    let place = names.iter().position(|name| wanted.is_none_or(|wanted| wanted == name));
    let place = place.or_else(|| names.iter().position(is_short_for));
    place.and_then(|place| all.into_iter().nth(place)).ok_or(Error::NoRunningPod(names))
}

fn is_running(pod: &Pod, container: &str) -> bool {
    let mut all = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    pod.metadata.deletion_timestamp.is_none()
        && all.any(|it| it.name == container && it.state.as_ref().is_some_and(|state| state.running.is_some()))
}

impl Shell {
    pub fn among(all: Vec<Self>, pod: Option<&str>) -> Result<Self> {
        choose(all, |shell| &shell.pod, pod)
    }
}

impl Member {
    async fn check_may_enter(&self, site: &Site) -> Result<()> {
        self.may_change(site).await?.then_some(()).ok_or(Error::NotYoursToSee(Private::Containers))
    }

    /// In the order of their pods' names, so the first worker comes first.
    pub async fn shells(&self, site: &Site) -> Result<Vec<Shell>> {
        self.check_may_enter(site).await?;
        self.find_shells(site).await
    }

    async fn find_shells(&self, site: &Site) -> Result<Vec<Shell>> {
        if !site.has_shell() && site.running_version().is_some() {
            return Err(Error::NoShell);
        }
        let mut shells = Vec::new();
        for Entrance { id, shell, .. } in site.entrances() {
            let Some(container) = shell else { continue };
            let mut narrowed = site.clone();
            narrowed.status.iter_mut().for_each(|status| status.resources.retain(|entry| entry.id == *id));
            let running = pods::of(&self.caller.service.own, &narrowed)
                .await?
                .into_iter()
                .filter(|pod| is_running(pod, container));
            shells.extend(running.map(|pod| Shell { pod: pod.name_any(), container: container.clone() }));
        }
        shells.sort_by(|left, right| left.pod.cmp(&right.pod));
        Ok(shells)
    }

    pub async fn exec(&self, site: &Site, Exec { pod, command, terminal }: &Exec) -> Result<Socket> {
        let Shell { pod, container } = Shell::among(self.shells(site).await?, pod.as_deref())?;
        // The command may hold a password, and every viewer reads events.
        let what = if terminal.is_some() { "opened a terminal" } else { "ran a command" };
        self.record(site, ("Entered", "Exec"), &format!("{} {what} in {pod}/{container}", self.caller.name())).await?;
        let start = ["sh", "-c", START, "sh", terminal.as_deref().unwrap_or_default(), ENDED];
        let arguments = start.into_iter().chain(command.iter().flat_map(|command| ["-c", command]));
        let how =
            AttachParams::default().container(container).stdin(true).tty(terminal.is_some()).stderr(terminal.is_none());
        let request = self.pod_requests().exec(&pod, arguments, &how).map_err(kube::Error::BuildRequest)?;
        Ok(self.caller.service.patient.connect(request).await?.into_stream())
    }

    /// A port that the template names, or any port of a pod that has a shell.
    pub async fn target(&self, site: &Site, Forward { pod, port: wanted }: &Forward) -> Result<Target> {
        self.check_may_enter(site).await?;
        let mut offered = Vec::new();
        for Entrance { id, forward, .. } in site.entrances() {
            let Some(name) = forward else { continue };
            let (number, backends) = pods::behind(&self.caller.service.own, site, &id.name, name).await?;
            if name == wanted || wanted.parse() == Ok(number) {
                let backend = choose(backends, |backend| &backend.pod, pod.as_deref())?;
                return Ok(Target { pod: backend.pod, port: backend.address.port() });
            }
            offered.push(format!("{name} ({number})"));
        }
        let port = wanted.parse().ok().filter(|port| *port > 0 && site.has_shell()).ok_or(Error::NoPort(offered))?;
        Ok(Target { pod: Shell::among(self.find_shells(site).await?, pod.as_deref())?.pod, port })
    }

    pub async fn forward(&self, site: &Site, wanted: &Forward) -> Result<Socket> {
        let (Target { pod, port }, service) = (self.target(site, wanted).await?, &self.caller.service);
        let key = (site.uid(), format!("{} forwarded the port {port} of {pod}", self.caller.name()));
        service.forwards.0.lock().retain(|_, at| at.elapsed() < ONE_EVENT_FOR);
        if !service.forwards.0.lock().contains_key(&key) {
            self.record(site, ("Entered", "PortForward"), &key.1).await?;
            service.forwards.0.lock().insert(key, Instant::now());
        }
        let request = self.pod_requests().portforward(&pod, &[port]).map_err(kube::Error::BuildRequest)?;
        Ok(service.patient.connect(request).await?.into_stream())
    }

    fn pod_requests(&self) -> Request {
        Request::new(Pod::url_path(&(), Some(&self.project)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_is_known_without_the_random_end_of_its_name() {
        let chosen = |wanted| choose(vec!["a-0-x", "a-1-y", "a-10-z"], |name| name, wanted).ok();
        assert_eq!(
            [None, Some("a-1"), Some("a-10-z"), Some("a")].map(chosen),
            [Some("a-0-x"), Some("a-1-y"), Some("a-10-z"), None]
        );
    }
}
