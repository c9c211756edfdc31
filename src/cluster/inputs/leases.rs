//! Reads the Lease that stands for a port.

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;

use crate::core::api::Key;

pub const LABEL: &str = "gsp.io/port";

pub struct Held {
    pub site: Key,
    pub parameter: String,
    pub port: i32,
}

impl Held {
    pub fn of(lease: &Lease) -> Option<Self> {
        let (site, parameter) = holder(lease)?;
        Some(Self { site, parameter: parameter.to_owned(), port: port_of(lease)? })
    }
}

fn holder(lease: &Lease) -> Option<(Key, &str)> {
    let (namespace, rest) = lease.spec.as_ref()?.holder_identity.as_deref()?.split_once('/')?;
    rest.split_once('/').map(|(name, parameter)| (Key::new(namespace, name), parameter))
}

pub fn site_of(lease: &Lease) -> Option<Key> {
    holder(lease).map(|(site, _)| site)
}

pub fn port_of(lease: &Lease) -> Option<i32> {
    lease.labels().get(LABEL)?.parse().ok()
}
