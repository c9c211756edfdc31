//! Finds the one Service that a template exposes through the portal.

use super::{Flaw, Manifest};
use crate::core::api::{Exposure, SecretKeyRef, items_of, names};
use crate::core::params::Identity;

/// It has no address yet.
pub fn find(objects: &[Manifest], identity: &Identity) -> Result<Option<Exposure>, Flaw> {
    let is_marked = |object: &&Manifest| {
        [names::EXPOSE, names::EXPOSE_AUTHORIZATION, names::EXPOSE_COOKIE]
            .iter()
            .any(|key| object.annotation(key).is_some())
    };
    let mut marked = objects.iter().filter(is_marked);
    let Some(service) = marked.next() else { return Ok(None) };
    let refuse = |object: &Manifest, why: String| Flaw::refused(object.offset, format!("{}: {why}", object.id));
    if let Some(second) = marked.next() {
        return Err(refuse(second, format!("a Site exposes one Service, and {} is marked already", service.id)));
    }
    let key = names::EXPOSE;
    let port = service.annotation(key).ok_or_else(|| format!("a login for the portal needs `{key}` beside it"));
    let port = port.and_then(|port| service_port(service, key, port)).map_err(|why| refuse(service, why))?;
    let login = |annotation| {
        let found = service.annotation(annotation).map(|written| {
            let why = || format!("`{annotation}` must be SECRET/KEY, of a Secret that the template renders");
            rendered_key(objects, written).ok_or_else(|| refuse(service, why()))
        });
        found.transpose()
    };
    Ok(Some(Exposure {
        service: service.id.name.clone(),
        port,
        authorization: login(names::EXPOSE_AUTHORIZATION)?,
        cookie: login(names::EXPOSE_COOKIE)?,
        label: identity.host_label(),
        url: None,
    }))
}

/// `port` is the value of the annotation `key`.
pub fn service_port(service: &Manifest, key: &str, port: &str) -> Result<String, String> {
    let spec = &service.body["spec"];
    if service.id.group_kind() != ("", "Service") || spec["selector"].as_object().is_none_or(serde_json::Map::is_empty)
    {
        return Err(format!("`{key}` belongs on a Service that has a selector"));
    }
    let is_served = names::slug(port) == port
        && (1..=63).contains(&port.len())
        && items_of(&spec["ports"]).iter().any(|it| it["name"] == port);
    is_served
        .then(|| port.to_owned())
        .ok_or_else(|| format!("`{key}` names the port {port:?}, which the Service does not have"))
}

fn rendered_key(objects: &[Manifest], written: &str) -> Option<SecretKeyRef> {
    let (name, key) = written.split_once('/').unwrap_or_default();
    let has_it = |object: &Manifest| {
        object.id.group_kind() == ("", "Secret")
            && object.id.name == name
            && ["data", "stringData"].iter().any(|part| object.body[part].get(key).is_some())
    };
    ((1..=253).contains(&key.len()) && objects.iter().any(has_it))
        .then(|| SecretKeyRef { name: name.to_owned(), key: key.to_owned() })
}
