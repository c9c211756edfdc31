//! Schedules and policies: when a Site stops and starts by itself, and how much one owner may run.

pub mod allowance;
mod calendar;
mod clocks;
mod cover;
mod forecast;
pub mod idle;
mod run_limit;

pub use calendar::Calendar;
pub use clocks::{Advanced, advance};
pub use cover::{Cover, covers, faults_of};
pub use forecast::{Forecast, forecast};

#[cfg(test)]
mod tests;
