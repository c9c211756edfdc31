//! The cluster's objects as the watches show them.

mod cluster;
mod index;
mod interned;
mod lineage;
mod live;
mod owners;
mod pod_summary;
mod pods;
mod sightings;
mod users;
mod view;
mod warnings;

pub use cluster::Cluster;
pub use index::{Index, Known};
pub use live::{Live, Seen};

pub use interned::{shared, shared_footprint};
pub use pod_summary::{Membership, PodSummary, PodUsage, Stage};
pub use view::{View, unserved};
