//! Why a Site waits, in a member's English. The condition has the names that an admin knows the limits by.

use super::Locale;
use crate::core::api::Detail;

fn named(resource: &str) -> String {
    super::resource(Locale::English, resource)
}

pub fn english(detail: &Detail) -> Option<String> {
    Some(match detail {
        Detail::NeverFits { resource, needed, hard, .. } => {
            format!("{}: it needs {needed}, and the project has {hard} in all. Choose a smaller size.", named(resource))
        }
        Detail::QuotaShort { resource, needed, free, hard, .. } => {
            format!(
                "{}: it needs {needed}, and the project has {free} of {hard} free. It starts when there is room.",
                named(resource)
            )
        }
        Detail::QuotaRefuses { resource, needed, free, .. } => {
            format!("{}: it needs {needed}, and the project has {free} free.", named(resource))
        }
        Detail::BehindOlderSites { resources } => {
            let resources: Vec<_> = resources.iter().map(|resource| named(resource)).collect();
            format!("{}: older Sites are waiting for that. This one starts in its turn.", resources.join("; "))
        }
        Detail::InQueue { .. } => "It is in the queue for room, and starts in its turn.".to_owned(),
        Detail::NeverAllowed { resource, needed, hard, .. } => {
            format!("{}: it needs {needed}, and each person may have {hard}. Choose a smaller size.", named(resource))
        }
        Detail::OwnerShort { resource, needed, hard, others, .. } => format!(
            "{}: it needs {needed}, and each person may have {hard} at once. It starts when these leave room: {}.",
            named(resource),
            others.join(", ")
        ),
        _ => return None,
    })
}
