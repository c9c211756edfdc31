//! The commands that the chart runs.

pub mod chart_setup;
pub mod empty_folder;
pub mod log;
pub mod operator;
pub mod portal;
