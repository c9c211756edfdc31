//! What a parameter means in a package for OpenStack, where it differs from one for Kubernetes.

use crate::core::jinja::Node;
use crate::core::params::{Label, Parameter, VM_LABELS};

/// A label speaks first, then a `custom_constraint`, then the names that real packages expect to be filled in.
pub fn label_of(node: &Node, parameter: &Parameter) -> Option<&'static Label> {
    let for_vm = |name: &str| VM_LABELS.iter().find(|label| label.name == name);
    if let Some(label) = parameter.label {
        return for_vm(label.name).or(Some(label));
    }
    let constraints = node.get("constraints").and_then(Node::list).unwrap_or_default();
    let mut custom = constraints.iter().filter_map(|constraint| constraint.get("custom_constraint")?.text());
    custom.find_map(for_vm).or_else(|| for_vm(&parameter.name).filter(|label| label.name.starts_with("instance_site_")))
}
