//! Reads the record of usage, and lays a report of it out in rows.

use kube::{Api, Client, api::ListParams};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    api::GspUsage,
    domain::usage::{Column, Period, Row, pages_within},
    runtime::{RequestError, timed},
};

const PAGES_AT_ONCE: u32 = 100;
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

pub async fn pages(client: &Client, period: Period, project: Option<&str>) -> Result<Vec<GspUsage>, RequestError> {
    let (api, mut pages) = (Api::<GspUsage>::all(client.clone()), Vec::new());
    let mut request = ListParams::default().labels(&pages_within(period, project)).limit(PAGES_AT_ONCE);
    loop {
        let listed = timed(api.list(&request)).await?;
        pages.extend(listed.items);
        request.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
        if request.continue_token.is_none() {
            return Ok(pages);
        }
    }
}

/// A spreadsheet would take any other name for a formula, a number or a date.
fn as_text(name: &str) -> String {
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
        let mut writer = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
        for record in [Self::header(by)].into_iter().chain(self.rows(by, 4, as_text)) {
            writer.write_record(record)?;
        }
        writer.into_inner().map_err(|error| error.into_error().into())
    }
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
