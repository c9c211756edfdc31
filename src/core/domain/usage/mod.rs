//! The record of who held what, and the sums that are drawn from it.

mod bill;
mod book;
mod ledger;
mod report;

pub use bill::{Line, bill};
pub use book::{Book, Holding, expired_pages, open_pages, pages_within};
pub use ledger::{Balance, BudgetSettings, Ledger};
pub use report::{Column, Period, Row, counted_spans, rates, report};

#[cfg(test)]
mod tests;
