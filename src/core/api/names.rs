//! Label and annotation keys, and the rules for object names.

use sha2::{Digest, Sha256};

pub const MANAGER: &str = "gsp-operator";
/// The field manager of the fields that keep a workload stopped.
pub const STOP_MANAGER: &str = "gsp-operator-stop";
/// The field manager of the fields that a kind needs in order to resume.
pub const START_MANAGER: &str = "gsp-operator-start";

pub const SITE_LABEL: &str = "gsp.io/site";
pub const UUID_LABEL: &str = "geminiopencloud.com/uuid";
pub const SELECTABLE_LABEL: &str = "gsp.io/selectable";
/// On a Site's pods, for its NetworkPolicies. Neither changes in the Site's life.
pub const OWNER_HASH_LABEL: &str = "gsp.io/owner-hash";
pub const SITE_NAME_LABEL: &str = "gsp.io/site-name";
/// On the operator's own NetworkPolicies: the Site that one is for, or nothing for an owner's.
pub const ISOLATES_LABEL: &str = "gsp.io/isolates";

pub const TEMPLATE: &str = "gsp.io/template";
pub const OWNER: &str = "gsp.io/owner";
pub const DIGEST: &str = "gsp.io/digest";
/// Of the spec alone, on work and on custom kinds.
pub const SPEC_DIGEST: &str = "gsp.io/spec-digest";
/// On a job that is stopped through Kueue, which leaves no other mark on it.
pub const STOPPED: &str = "gsp.io/stopped";
pub const APPLIED: &str = "gsp.io/applied";
pub const CONFIG_DIGEST: &str = "gsp.io/config-digest";
/// On a Secret that a workload uses: how many contents it has had.
pub const REVISION: &str = "gsp.io/revision";
/// On a workload whose pods have what the operator adds to every pod.
pub const POD_ADDITIONS: &str = "gsp.io/pod-additions";

/// On a Site: times, each of which acts only if it is later than the last one that did.
pub const RESTART_REQUESTED_AT: &str = "gsp.io/restart-requested-at";
pub const START_REQUESTED_AT: &str = "gsp.io/start-requested-at";
pub const STOP_REQUESTED_AT: &str = "gsp.io/stop-requested-at";
/// On a kept claim: the values that its Site last ran with, without the hidden ones.
pub const SETTINGS: &str = "gsp.io/settings";
/// On a workload: the last restart that has acted on it.
pub const RESTARTED_AT: &str = "gsp.io/restarted-at";

/// On a Site: the form that last wrote it, so that a second press does nothing.
pub const SUBMISSION: &str = "gsp.io/submission";
/// On a Site that a roster has made: the roster's prefix, and the values that its row last gave.
pub const GROUP_LABEL: &str = "gsp.io/group";
pub const ROSTER_VALUES: &str = "gsp.io/roster-values";
/// Among those values, where no parameter can have this name.
pub const ROSTER_SCHEDULE: &str = "gsp.io/schedule";

/// On a GspUsage, its project. On a namespace, `true`, or `managed` or `ended` for that of a GspProject.
pub const PROJECT_LABEL: &str = "gsp.io/project";
/// On a GspUsage. Days are counted from 1970, so that a label selector can compare them.
pub const FIRST_DAY_LABEL: &str = "gsp.io/first-day";
pub const LAST_DAY_LABEL: &str = "gsp.io/last-day";

/// On a GspProject's namespace, from its spec.
pub const DISPLAY_NAME: &str = "gsp.io/display-name";
pub const ENDS_AT: &str = "gsp.io/ends-at";
/// On that namespace, once the GspProject has been deleted.
pub const ENDED_AT: &str = "gsp.io/ended-at";
/// On a volume that was restored without its claim: that claim's UID.
pub const RELEASED_BY: &str = "gsp.io/released-by";
/// On that namespace, the claims of its datasets. On a pod's template, the folder to mount them under.
pub const DATASETS: &str = "gsp.io/datasets";
/// On a GspProject: it takes over an ended project's namespace.
pub const ADOPT: &str = "gsp.io/adopt";
/// On a GspProject, so that its namespace is marked as ended before it goes.
pub const PROJECT_FINALIZER: &str = "gsp.io/project";
/// The label `app.kubernetes.io/managed-by`, which has `MANAGER` on what is made for a whole project.
pub const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";

pub const DEPENDS_ON: &str = "gsp.io/depends-on";
pub const IGNORE: &str = "gsp.io/ignore";
pub const RECREATE: &str = "gsp.io/recreate";
pub const RESTART_ON_CHANGE: &str = "gsp.io/restart-on-change";
pub const KEEP: &str = "gsp.io/keep";
pub const EXPOSE: &str = "gsp.io/expose";
pub const EXPOSE_AUTHORIZATION: &str = "gsp.io/expose-authorization";
pub const EXPOSE_COOKIE: &str = "gsp.io/expose-cookie";
pub const SHELL: &str = "gsp.io/shell";
pub const FORWARD: &str = "gsp.io/forward";

/// The ConfigMap in the operator's namespace that has, by a Site's UID, when a person last used it through the portal.
pub const VISITS: &str = "gsp-visits";
/// The ConfigMap beside it that has a key, the digest of their user name, for each person who wants no notices.
pub const NO_NOTICES: &str = "gsp-no-notices";
/// On a Site: `false` if nobody is to be told of it.
pub const NOTICES: &str = "gsp.io/notices";

/// On a Site whose Heat stack may exist.
pub const STACK_FINALIZER: &str = "gsp.io/stack";

/// The claim of the project's own volume, in each namespace.
pub const PROJECT_CLAIM: &str = "gsp-project";

/// After a Site's name, in that of a Secret which the portal or `gsp create` has made for its hidden values.
pub const VALUES_SECRET: &str = "-gsp-values";

pub const REPLICAS: &str = "/spec/replicas";

/// NVIDIA's container runtime reads these variables, and gives a container the GPUs that they ask for.
pub const NVIDIA_PREFIX: &str = "NVIDIA_";

/// The items of an annotation that lists them with commas.
pub fn list(value: &str) -> impl Iterator<Item = &str> {
    value.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

/// The value of a switch among the labels or annotations. Jinja prints a boolean as `True`.
pub fn flag(value: &str) -> Option<bool> {
    value.to_ascii_lowercase().parse().ok()
}

/// Sixteen hex digits that stay the same in every release: they end up in stored names.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..8])
}

/// Whether the text can be a name of some kind, and so is safe in a URL's path. The server knows each kind's own rule.
pub fn is_object_name(name: &str) -> bool {
    (1..=253).contains(&name.len())
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
}

/// A DNS-1035 label, as a Site's or a Service's name must be.
pub fn is_dns_label(name: &str) -> bool {
    name.len() <= 63 && name.starts_with(|c: char| c.is_ascii_lowercase()) && slug(name) == name
}

/// Lower-case letters, digits and inner hyphens.
pub fn slug(text: &str) -> String {
    text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-").trim_matches('-').to_owned()
}

/// A DNS label that reads like its source, and differs whenever the source does.
pub fn derived(prefix: &str, source: &str) -> String {
    let mut readable = slug(&format!("{prefix}-{source}"));
    readable.truncate(46);
    format!("{}-{}", readable.trim_end_matches('-'), digest(source))
}

/// A user name may be too long for a label, or hold what a label cannot.
pub fn owner_hash(owner: Option<&str>) -> String {
    owner.map_or_else(|| "none".to_owned(), digest)
}

pub fn bucket_claim(bucket: &str) -> String {
    derived("gsp-bucket", bucket)
}

const DATASET_CLAIM: &str = ".gsp-dataset-";

/// A volume's source cannot be changed, so another source gets another claim.
pub fn dataset_claim(dataset: &str, source: &str) -> String {
    format!("{dataset}{DATASET_CLAIM}{}", digest(source))
}

pub fn dataset_of(claim: &str) -> Option<&str> {
    claim.split_once(DATASET_CLAIM).map(|(dataset, _)| dataset)
}

/// Where the portal keeps its Secrets. In the operator's namespace, it could make itself a token of the operator's.
pub fn portal_namespace(system_namespace: &str) -> String {
    format!("{system_namespace}-portal")
}

/// Neither name can hold a `_`, so namespaces that share an OpenStack project never clash.
pub fn stack(namespace: &str, site: &str) -> String {
    format!("{site}_{namespace}")
}

pub fn is_values_secret(name: &str) -> bool {
    name.split_once(VALUES_SECRET).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('-'))
}

pub fn generated_secret(site: &str) -> String {
    format!("{site}-gsp-generated")
}

pub fn spare_generated_secret(site: &str, template: &str, owner: Option<&str>) -> String {
    format!("{}.{}", generated_secret(site), digest(format!("{template}/{}", owner.unwrap_or_default())))
}

pub fn stack_record(site: &str) -> String {
    format!("{site}-gsp-stack")
}

/// No Site's name has a dot, so none can make an object that is named after itself and has this name.
pub fn clocks_record(site: &str) -> String {
    format!("{site}.gsp-clocks")
}

/// The Secret with the end of a failed container's log. Its one key is the pod's name.
pub fn saved_log(site: &str) -> String {
    format!("{site}.gsp-log")
}

/// Whether the operator or the portal keeps the object for a Site, and changes it as it likes.
pub fn is_internal(name: &str) -> bool {
    let is_generated = name.split('.').next().is_some_and(|name| name.ends_with(&generated_secret("")));
    is_generated || is_values_secret(name) || name.ends_with(&stack_record("")) || name.contains(".gsp-")
}

/// On a pod: how many devices of each class it claims through DRA, as JSON.
pub const DEVICES: &str = "gsp.io/devices";
const DEVICES_SUFFIX: &str = ".deviceclass.resource.k8s.io/devices";

/// A quota's name for the devices of a class.
pub fn devices_of(class: &str) -> String {
    format!("{class}{DEVICES_SUFFIX}")
}

pub fn device_class_of(resource: &str) -> Option<&str> {
    resource.strip_suffix(DEVICES_SUFFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_names_are_labels_and_never_change() {
        assert_eq!(derived("secret", "abc"), "secret-abc-ba7816bf8f01cfea");
        assert_ne!(derived("secret", "a.b"), derived("secret", "a-b"));
        assert!(is_dns_label(&derived("secret", &"a.".repeat(120))));
    }

    #[test]
    fn a_name_cannot_reach_another_path() {
        for name in ["", "..", "a/b", "a?watch=1", "a%2Fb", "a b"] {
            assert!(!is_object_name(name), "{name}");
        }
    }
}
