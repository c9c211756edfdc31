//! Schedules and policies: when a Site stops and starts by itself.

mod calendar;
mod clocks;
mod cover;
mod forecast;
pub mod idle;
mod run_limit;

pub use calendar::Calendar;
pub use clocks::{Advanced, advance};
pub use cover::{Cover, covers, faults_of, has_template, selects};
pub use forecast::{Forecast, forecast};
pub use run_limit::{deadline, strictest};

#[cfg(test)]
mod tests;
