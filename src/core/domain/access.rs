//! Which projects may use a template.

use std::collections::BTreeMap;

use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};

use crate::core::api::{Detail, Fault, GspTemplate, Reason};

/// Whether any project may use it now, and not before. A manifest that leaves the selector out does that unawares.
pub fn is_opened_to_all(before: &GspTemplate, after: &GspTemplate) -> bool {
    before.spec.namespace_selector.is_some() && after.spec.namespace_selector.is_none()
}

/// Whether the template's `namespaceSelector` admits a namespace with these labels.
pub fn check_namespace(template: &GspTemplate, labels: &BTreeMap<String, String>) -> Result<(), Fault> {
    let Some(selector) = template.spec.namespace_selector.clone() else { return Ok(()) };
    let template = template.name_any();
    let refusal = match Selector::try_from(selector) {
        Ok(selector) if selector.matches(labels) => return Ok(()),
        Ok(selector) => Detail::NotForNamespace { template, selector: selector.to_string() },
        Err(error) => Detail::InvalidSelector { template, error: error.to_string() },
    };
    Err(Fault::new(Reason::TemplateNotAllowed, refusal))
}
