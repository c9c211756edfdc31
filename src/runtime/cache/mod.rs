//! The cluster's objects as the watches show them.

mod cluster;
mod index;
mod live;
mod owners;
mod pods;
mod view;

pub use cluster::Cluster;
pub use index::{Index, Known};
pub use live::{Live, Seen};
pub use owners::OwnerObserver;
pub use view::{View, unserved};
