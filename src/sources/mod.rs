//! Where a label's options come from.

pub mod cluster;
