//! Reads the Lease that stands for a port.

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;

use crate::api::Key;

pub const LABEL: &str = "gsp.io/port";

pub struct Held {
    pub site: Key,
    pub parameter: String,
    pub port: i32,
}

impl Held {
    pub fn of(lease: &Lease) -> Option<Self> {
        let (namespace, rest) = holder(lease).split_once('/')?;
        let (name, parameter) = rest.split_once('/')?;
        Some(Self { site: Key::new(namespace, name), parameter: parameter.to_owned(), port: port_of(lease)? })
    }
}

pub fn holder(lease: &Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}

pub fn port_of(lease: &Lease) -> Option<i32> {
    lease.labels().get(LABEL)?.parse().ok()
}
