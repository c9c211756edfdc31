//! The commands of the platform's admin.

pub mod audit;
pub mod backup;
pub mod restore;
pub mod sign_out;
pub mod simulate;
pub(crate) mod trace;
