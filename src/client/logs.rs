//! A Site's containers, and which log is wanted.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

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
    /// Start each line with its time
    #[arg(long)]
    #[serde(default)]
    pub timestamps: bool,
    /// Only the lines from this time on, as in 2027-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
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
