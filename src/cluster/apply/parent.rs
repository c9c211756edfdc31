//! Who the objects are for: how they are marked, and which existing ones are theirs.

use serde_json::json;

use crate::cluster::runtime::Live;
use crate::core::api::{Entry, Json, ObjectId, names};
use crate::core::kinds;

pub struct Parent {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    /// With the name and the owner, this is what makes a later parent the heir of an earlier one's objects.
    pub template: String,
    pub owner: Option<String>,
}

#[derive(PartialEq)]
pub(super) enum Claim {
    Own,
    /// Left by an earlier parent of the same name, template and owner.
    Inherited,
    /// Someone else's, for this reason.
    Foreign(String),
}

impl Claim {
    pub(super) fn is_ours(&self) -> bool {
        !matches!(self, Self::Foreign(_))
    }
}

impl Parent {
    pub fn references(&self) -> Json {
        json!([{"apiVersion": self.api_version, "kind": self.kind, "name": self.name, "uid": self.uid, "controller": true}])
    }

    /// Adds the marks of ownership, and returns a digest of the result, which is added too.
    pub(super) fn stamp(&self, id: &ObjectId, body: &mut Json) -> String {
        let metadata = &mut body["metadata"];
        // A kept object has no owner from the start: foreground deletion would not wait for one to be removed.
        if !kinds::traits(id.group_kind()).is_kept(metadata["annotations"][names::KEEP].as_str()) {
            metadata["ownerReferences"] = self.references();
        }
        metadata["labels"][names::UUID_LABEL] = self.uid.as_str().into();
        metadata["annotations"][names::TEMPLATE] = self.template.as_str().into();
        if let Some(annotations) = metadata["annotations"].as_object_mut() {
            annotations.shift_remove(names::OWNER);
            annotations.extend(self.owner.as_deref().map(|owner| (names::OWNER.to_owned(), owner.into())));
        }
        // A StatefulSet's claims are its owner's too, though the operator does not make them.
        if let (Some(owner), Some(Json::Array(claims))) = (&self.owner, body.pointer_mut("/spec/volumeClaimTemplates"))
        {
            for metadata in claims.iter_mut().filter_map(|claim| claim.get_mut("metadata")?.as_object_mut()) {
                let mut annotations =
                    metadata.get("annotations").and_then(Json::as_object).cloned().unwrap_or_default();
                annotations.insert(names::OWNER.into(), owner.as_str().into());
                metadata.insert("annotations".into(), annotations.into());
            }
        }
        let digest = names::digest(body.to_string());
        body["metadata"]["annotations"][names::DIGEST] = digest.as_str().into();
        digest
    }

    pub(super) fn claim(&self, live: &Live, recorded: Option<&Entry>) -> Claim {
        let is_recorded = recorded.is_some_and(|entry| entry.uid.as_deref() == Some(&live.uid));
        // Other controllers copy labels onto their own objects, but not the record of who applied them.
        let applied_for_us = live.site_uid.as_deref() == Some(&self.uid) && live.fields.is_some();
        if is_recorded || applied_for_us {
            return Claim::Own;
        }
        let same_line = live.site.as_deref() == Some(&self.name)
            && live.template.as_deref() == Some(&self.template)
            && live.owner.as_deref() == self.owner.as_deref();
        match (&live.controller, &live.site) {
            (Some(other), _) if *other.kind != self.kind || *other.name != self.name => {
                Claim::Foreign(format!("belongs to {}/{}", other.kind, other.name))
            }
            _ if same_line => Claim::Inherited,
            (_, Some(site)) if **site == self.name => Claim::Foreign(format!(
                "was made for an earlier {} of this name, with another template or owner",
                self.kind
            )),
            (_, Some(site)) => Claim::Foreign(format!("was made for {}/{site}", self.kind)),
            (_, None) => Claim::Foreign(format!("was not made for this {}", self.kind)),
        }
    }
}
