//! Ways in for the fuzz targets and the benchmarks.

mod large_queue;

use k8s_openapi::jiff::Timestamp;
pub use large_queue::LargeQueue;

use crate::cli::{
    admin::trace,
    member::roster::sheet,
    remote::{archive, ssh},
};
use crate::client::relayed::{Relayed, relayed};
use crate::core::api::{Files, Json, JsonMap, ObjectId, PlatformSpec, Site};
use crate::core::domain::policy::{advance, forecast};
use crate::core::jinja::{self, Node, Templates, Value, yaml};
use crate::core::kinds::Rules;
use crate::core::lint::lint;
use crate::core::package::Package;
use crate::core::params::Identity;
use crate::core::render::{Demand, Flavors, Input, PodDefaults, UsedOutputs, peak_pods, render};
use crate::portal::auth::Handle;
pub use crate::portal::gateway::filter::{from_app, to_app};

/// One Jinja file, compiled once.
pub struct Template(Templates);

impl Template {
    #[must_use]
    pub fn new(source: &str) -> Self {
        Self(Templates::single("site.yaml", source))
    }

    /// Its YAML documents, or nothing if it fails.
    #[must_use]
    pub fn render(&self, values: &JsonMap) -> Option<Vec<Json>> {
        let documents = self.0.render("site.yaml", &Value::from(jinja::context(values))).ok()?;
        Some(documents.iter().map(Node::to_json).collect())
    }
}

#[must_use]
pub fn load_yaml(text: &str) -> Option<Vec<Json>> {
    yaml::load_file("file.yaml", text).ok()
}

#[must_use]
pub fn write_yaml(value: &Json) -> Option<String> {
    yaml::write(value).ok()
}

/// Lints the package, checks the values against it, and renders them. Returns the objects if all of that passes.
#[must_use]
pub fn run_package(files: &Files, given: &JsonMap) -> Option<Vec<Json>> {
    let (package, identity) = (&lint(files).package?, &Identity::example());
    let schema = &package.schema(identity).ok()?;
    let values = &schema.accept(given, identity).values;
    let input = Input {
        package,
        schema,
        identity,
        values,
        flavors: &Flavors::new(),
        used: &UsedOutputs::new(),
        platform: &PlatformSpec::default(),
    };
    Some(render(&input).ok()?.objects.into_iter().map(|object| object.body).collect())
}

/// Reads a Site's values, schedule and requests as a reconcile at this second does. Returns when it is looked at next.
#[must_use]
pub fn next_look_at_site(text: &str, second: i64) -> Option<i64> {
    let (site, now) = (serde_json::from_str::<Site>(text).ok()?, Timestamp::from_second(second).ok()?);
    drop((site.spec.parameters(), site.spec.time_until_stop(now), site.restart_requested_at()));
    let timing = advance(&site, site.timing().clone(), &[], now).timing;
    forecast(&site, timing, Some(true), &[], None, now).revisit.map(Timestamp::as_second)
}

/// Works out the health and the size of an object, in which a member's values may stand anywhere.
pub fn judge_object(object: &Json) {
    let field = |key: &str| object[key].as_str().unwrap_or_default();
    let (id, mut rules) = (ObjectId::new(field("apiVersion"), field("kind"), "a"), Rules::default());
    rules.learn_plural(id.group_kind(), &format!("{}s", id.kind.to_lowercase()));
    drop(rules.get(id.group_kind()).read(object));
    drop(Demand::of_pods(&peak_pods(&[(&id, object)], &rules), &PodDefaults::default()).totals());
}

/// The names of the Sites that a roster gives for this package.
#[must_use]
pub fn read_roster(files: &Files, text: &str) -> Option<Vec<String>> {
    let package = Package::read(files).package?;
    let sheet = sheet::read(text.as_bytes(), "lab", &*package.schema(&Identity::example()).ok()?, None).ok()?;
    Some(sheet.rows.into_iter().map(|row| row.site).collect())
}

/// How many jobs a trace has.
#[must_use]
pub fn read_trace(bytes: &[u8]) -> Option<usize> {
    trace::read(bytes).ok().map(|jobs| jobs.len())
}

/// The name of the record that a bearer token would be looked up in.
#[must_use]
pub fn record_of_token(token: &str) -> Option<String> {
    Handle::of_token(token).map(|handle| handle.id)
}

/// The project of a request that the portal would relay to the cluster: empty for none, and nothing if it is refused.
#[must_use]
pub fn relayed_to(method: &http::Method, path: &str) -> Option<String> {
    relayed(method, path)
        .map(|scope| if let Relayed::InProject(project) = scope { project.into() } else { String::new() })
}

/// As a host from ssh, and as a listing from a container. Returns the names in the listing.
#[must_use]
pub fn read_ssh_names(text: &str) -> Vec<String> {
    drop(ssh::read_host(text));
    ssh::sftp::read_listing(text.as_bytes()).into_iter().map(|file| file.filename).collect()
}

/// Takes in a container's archive as `gsp cp` does. Returns whether it was placed.
#[must_use]
pub fn receive_archive(bytes: &[u8], staging: &std::path::Path, destination: &std::path::Path) -> bool {
    archive::unpack(bytes, staging).is_ok() && archive::place(staging, destination).is_ok()
}
