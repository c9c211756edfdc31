//! Reading and writing the cluster and the services beside it.

pub mod apply;
pub mod inputs;
pub mod metrics;
pub mod runtime;
pub mod sources;
