//! Which versions a template accepts and keeps, and which of them a Site should run.

use std::collections::HashSet;

use kube::ResourceExt;

use super::{Blocked, Until};
use crate::core::api::{
    Condition, Detail, Fault, Files, GspTemplate, GspTemplateRevision, HeldBack, Mask, Message, Reason, Site, shortened,
};
use crate::core::package::{compare_versions, normalized};

/// Whether changed files may be published under `version`. `kept` has the versions of the template's revisions.
pub fn check_newer(version: &str, current: Option<&str>, kept: &[&str]) -> Result<(), Fault> {
    let is_kept = |version: &str| kept.iter().any(|kept| compare_versions(kept, version).is_eq());
    let refusal = match current.filter(|current| is_kept(current)) {
        Some(current) if compare_versions(version, current).is_le() => {
            Detail::VersionNotNewer { version: version.to_owned(), current: current.to_owned() }
        }
        _ if is_kept(version) => Detail::VersionUsed { version: version.to_owned() },
        _ => return Ok(()),
    };
    Err(Fault::new(Reason::VersionNotNewer, refusal))
}

/// The same for files that have not been published yet, without removing what is left over.
pub fn check_offer<'a>(
    (files, version): (&Files, &str),
    current: Option<&str>,
    revisions: impl IntoIterator<Item = &'a GspTemplateRevision>,
    in_use: &HashSet<&str>,
) -> Result<(), Fault> {
    let (files, mut kept) = (normalized(files), Vec::new());
    for revision in revisions {
        if revision.spec.files == files {
            return Ok(());
        }
        kept.extend(Some(revision.spec.version.as_str()).filter(|version| !is_leftover(version, current, in_use)));
    }
    check_newer(version, current, &kept)
}

/// Whether a revision is only left over from a deleted template of the same name, and so binds nobody.
pub fn is_leftover(revision: &str, current: Option<&str>, in_use: &HashSet<&str>) -> bool {
    current.is_none() && !in_use.contains(revision)
}

/// Those that a Site runs or is pinned to.
pub fn in_use<'a>(sites: impl IntoIterator<Item = &'a Site>) -> HashSet<&'a str> {
    sites
        .into_iter()
        .flat_map(|site| [site.spec.template_ref.version.as_deref(), site.running_version()])
        .flatten()
        .collect()
}

/// The version that the Site should end up on.
pub fn wanted<'a>(
    site: &'a Site,
    template: Option<&'a GspTemplate>,
    running: Option<&'a str>,
) -> Result<&'a str, Fault> {
    let Some(template) = template else {
        // A deleted template's Sites carry on, but no other may start on what they keep.
        let absent = Detail::NoSuchTemplate { template: site.spec.template_ref.name.clone() };
        return running.ok_or_else(|| Fault::new(Reason::TemplateNotFound, absent));
    };
    let newest = if running.is_some() { template.accepted_version() } else { template.version_for_new_sites() };
    let version = site.spec.template_ref.version.as_deref().or(newest).or(running).ok_or_else(|| {
        let ready = template.status.as_ref().and_then(|status| Condition::ready_among(&status.conditions));
        let why = ready.map(|ready| ready.message.clone());
        Fault::new(Reason::TemplateNotReady, Detail::TemplateNotReady { template: template.name_any(), why })
    })?;
    check_minimum(site, template, running, version).map(|()| version)
}

/// Whether `rollout.minVersion` lets a Site start on the version.
pub fn is_allowed(template: &GspTemplate, version: &str) -> bool {
    template.spec.rollout.min_version.as_ref().is_none_or(|minimum| compare_versions(version, minimum).is_ge())
}

pub fn check_minimum(site: &Site, template: &GspTemplate, running: Option<&str>, version: &str) -> Result<(), Fault> {
    let runs_it_now = running == Some(version) && !site.status.as_ref().is_some_and(|status| status.stopped);
    if runs_it_now || is_allowed(template, version) {
        return Ok(());
    }
    let minimum = template.spec.rollout.min_version.clone().unwrap_or_default();
    Err(Fault::new(Reason::TemplateNotAllowed, Detail::BelowMinimum { version: version.to_owned(), minimum }))
}

/// What a Site does when the check of a newer version is blocked, and it has an older one to stay on.
#[derive(Debug, PartialEq)]
pub enum Fallback {
    /// It runs neither version until it knows more.
    Wait,
    /// It stays for now. Nothing is known against the newer version.
    Stay,
    /// It stays, because the newer version does not fit. With `is_retried`, no watch tells when it does.
    HoldBack { held: HeldBack, is_retried: bool },
}

/// A Site that is starting waits for the answer: under `OnRestart`, this start is its one chance to move.
pub fn fall_back(version: &str, blocked: &Blocked, is_starting: bool, mask: &Mask) -> Fallback {
    let hold_back = |reason: Reason, why: String, is_retried| {
        let held =
            HeldBack { version: version.to_owned(), reason: reason.to_string(), message: shortened(mask.apply(&why)) };
        Fallback::HoldBack { held, is_retried }
    };
    match blocked {
        Blocked::Waiting(wait) if wait.until.reason() == Reason::QuotaExceeded => {
            hold_back(Reason::QuotaExceeded, Message::join(&wait.messages, "\n"), wait.until == Until::CloudHasRoom)
        }
        Blocked::Waiting(wait) if is_starting || wait.until == Until::Retry => Fallback::Wait,
        Blocked::Waiting(_) => Fallback::Stay,
        Blocked::Failed(fault) if fault.reason() == Reason::TemplateNotReady => Fallback::Stay,
        Blocked::Failed(fault) => hold_back(fault.reason(), fault.to_string(), fault.is_retried()),
    }
}
