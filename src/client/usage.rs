//! A report of usage, and its layout in rows.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::core::domain::usage::{Column, Period, Row};

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// A date, which begins at midnight UTC, or an RFC 3339 time. By default, the start of the month.
    pub since: Option<String>,
    /// The first moment that is left out. By default, now.
    pub until: Option<String>,
    /// Any of project, owner, template, site, flavor and pool, joined with commas. By default, the first three.
    pub by: Option<String>,
}

/// Without it, Excel reads the file in the system's own code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Usage)]
pub struct Report {
    pub since: String,
    /// The first moment after the period.
    pub until: String,
    pub items: Vec<Row>,
}

/// A spreadsheet would take any other name for a formula, a number or a date.
pub(super) fn as_text(name: &str) -> String {
    format!("{}{name}", if name.starts_with(|first: char| !first.is_alphabetic()) { "'" } else { "" })
}

impl Report {
    pub fn new(period: Period, items: Vec<Row>) -> Self {
        Self { since: period.since.to_string(), until: period.until.to_string(), items }
    }

    pub fn header(by: &[Column]) -> Vec<String> {
        let sums = ["gpu-hours", "cpu-hours", "memory-gib-hours", "unknown-hours"].map(str::to_owned);
        by.iter().map(ToString::to_string).chain(sums).collect()
    }

    pub fn rows(&self, by: &[Column], decimals: usize, name: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let cells = |row: &Row| {
            let sums = [row.gpu_hours, row.cpu_hours, row.memory_gib_hours, row.unknown_hours];
            by.iter().map(|&column| name(row.name(column))).chain(sums.map(|sum| format!("{sum:.decimals$}"))).collect()
        };
        self.items.iter().map(cells).collect()
    }

    pub fn csv(&self, by: &[Column]) -> csv::Result<Vec<u8>> {
        csv(Self::header(by), self.rows(by, 4, as_text))
    }
}

pub(super) fn csv(header: Vec<String>, rows: Vec<Vec<String>>) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
    for record in [header].into_iter().chain(rows) {
        writer.write_record(record)?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_a_spreadsheet() {
        let row = |owner: &str| Row { owner: Some(owner.into()), gpu_hours: 1.5, ..Row::default() };
        let items = ["=cmd|'/c calc'!A1", "+1", "@a", "\t=1", "00123", "陳小明", "a,\"b\"\n=1", ""].map(row).into();
        let csv = Report { since: String::new(), until: String::new(), items }.csv(&[Column::Owner]).unwrap();
        let mut reader = csv::Reader::from_reader(csv.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap());
        let records: Vec<_> = reader.records().map(Result::unwrap).collect();
        let owners: Vec<_> = records.iter().map(|record| &record[0]).collect();
        assert_eq!(owners, ["'=cmd|'/c calc'!A1", "'+1", "'@a", "'\t=1", "'00123", "陳小明", "a,\"b\"\n=1", ""]);
        assert_eq!(&records[0][1], "1.5000");
    }
}
