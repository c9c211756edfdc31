//! The record of who held what, and the sums that are drawn from it.

mod book;
mod report;

pub use book::{Book, Holding, expired_pages, open_pages, pages_within};
pub use report::{Column, Period, Row, counted_spans, rates, report};

#[cfg(test)]
mod tests;
