//! Finds a roster's header, and what each of its columns is for.

use crate::cli::table::records;
use crate::core::api::near_miss;
use crate::core::params::Schema;

pub const OWN_COLUMNS: [&str; 6] = ["name", "owner", "owner_id", "schedule_start", "schedule_stop", "time_zone"];
/// How far down the header may be.
const TITLE_ROWS: usize = 20;

pub struct Header {
    pub row: usize,
    pub separator: u8,
    /// Nothing for one that is passed over, and the empty name for one with no header.
    pub columns: Vec<Option<String>>,
    pub notes: Vec<String>,
}

fn plain(written: &str) -> String {
    written.trim().replace([' ', '-'], "_").to_lowercase()
}

impl Header {
    pub fn find(text: &str, schema: &Schema, owner_column: Option<&str>) -> Result<Self, String> {
        let keys =
            owner_column.map_or_else(|| vec!["owner".to_owned(), "name".to_owned()], |column| vec![plain(column)]);
        let top =
            |separator| records(text, separator).take(TITLE_ROWS).map(move |(row, record)| (row, record, separator));
        let top: Vec<_> = [b',', b'\t', b';'].into_iter().flat_map(top).collect();
        let has_key = |record: &csv::StringRecord| record.iter().any(|cell| keys.contains(&plain(cell)));
        let filled = |record: &csv::StringRecord| record.iter().filter(|cell| !cell.trim().is_empty()).count();
        let found = top.iter().filter(|(_, record, _)| has_key(record));
        let first_row = top.iter().map(|(row, ..)| *row).min().ok_or("it is empty")?;
        let Some((row, record, separator)) = found.min_by_key(|(row, record, _)| (*row, usize::MAX - filled(record)))
        else {
            // Only the first row is shown, since another may hold passwords.
            let first = top.iter().filter(|(row, ..)| *row == first_row).max_by_key(|(_, record, _)| filled(record));
            let cells: Vec<_> = first.iter().flat_map(|(_, record, _)| record.iter().take(12)).map(str::trim).collect();
            let lack = owner_column.map_or_else(
                || "it needs a column `name` or `owner`, or --owner-column to name the one with user names".to_owned(),
                |column| format!("it has no column {column:?}"),
            );
            return Err(format!("{lack}. Its first row has: {}", cells.join(", ")));
        };
        let (columns, passed_over) = columns(record, schema, owner_column.map(plain).as_deref())?;
        let title =
            (*row > first_row).then(|| format!("the header is row {row}, and what stands above it is passed over"));
        let others = passed_over.first().map(|_| format!("these columns are passed over: {}", passed_over.join(", ")));
        Ok(Self { row: *row, separator: *separator, columns, notes: title.into_iter().chain(others).collect() })
    }
}

/// Also returns the headers of those that are passed over.
fn columns<'a>(
    header: &'a csv::StringRecord,
    schema: &Schema,
    owner_column: Option<&str>,
) -> Result<(Vec<Option<String>>, Vec<&'a str>), String> {
    let offered = schema.parameters.values().filter(|parameter| parameter.offered).map(|it| it.name.as_str());
    let is_replaced = |name: &&str| *name == "owner" && owner_column.is_some();
    let known: Vec<_> = OWN_COLUMNS.into_iter().filter(|name| !is_replaced(name)).chain(offered).collect();
    let (mut columns, mut passed_over) = (Vec::new(), Vec::new());
    for written in header.iter().map(str::trim) {
        let plain = plain(written);
        let exact = known.iter().copied().chain([""]).find(|name| name.eq_ignore_ascii_case(&plain));
        let name = (owner_column == Some(&plain)).then_some("owner").or(exact).map(str::to_owned);
        // Its cells would be lost without a word: `storage` for `storage_gib`, or `start` for `schedule_start`.
        let is_part = |name: &&str| {
            plain.len() > 3
                && !name.starts_with("owner")
                && *name != "time_zone"
                && name.split('_').any(|part| part == plain)
        };
        let meant = || near_miss(&plain, known.iter().copied()).or_else(|| known.iter().copied().find(is_part));
        match &name {
            None if let Some(meant) = meant() => {
                return Err(format!("the column {written:?} is unknown; did you mean `{meant}`? If not, rename it"));
            }
            None => passed_over.push(written),
            Some(own) if !own.is_empty() && columns.contains(&name) => {
                return Err(format!("the column {written:?} is there twice"));
            }
            Some(_) => {}
        }
        columns.push(name);
    }
    Ok((columns, passed_over))
}
