//! Projects: who has which role, what a GspProject is made of, and when it ends.

mod erasure;
mod marks;
mod objects;
pub mod people;

pub use erasure::{JOB_PREFIX, Progress, erasure_job, progress};
pub use marks::{Marks, Stage, Warnings};
pub use objects::{ENFORCE_LABEL, Objects, PORTAL_BINDING, QUOTA, WARN_LABEL, check, portal_binding};

#[cfg(test)]
mod tests;
