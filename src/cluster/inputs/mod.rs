//! Everything that comes before a Site's first write: find its package, resolve its values, and render.

mod catalog;
mod choices;
mod devices;
mod immutable;
mod inherited_claims;
mod leases;
mod names;
mod outside;
mod plan;
mod ports;
mod project_paths;
mod references;
mod render_permits;
mod rendered_references;
mod request;
mod resolve;
mod secrets;
mod stack;
mod used_sites;
mod volumes;
mod world;

pub use catalog::{Catalog, Linted};
pub use plan::{Plan, parent_of, plan};
pub use ports::PortPlan;
pub use render_permits::spare_permit;
pub use request::PlanRequest;
pub use stack::StackPlan;
pub use volumes::Volumes;
pub use world::World;
