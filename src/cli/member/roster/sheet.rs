//! Reads a roster as a spreadsheet saves it.

use std::collections::HashMap;

use crate::core::api::{JsonMap, did_you_mean, names};
use crate::core::params::Schema;

const OWN_COLUMNS: [&str; 3] = ["name", "owner", "owner_id"];

#[derive(Debug, PartialEq)]
pub struct Row {
    /// As the spreadsheet numbers it.
    pub number: usize,
    pub site: String,
    /// Nothing if the roster has no such column.
    pub owner: Option<String>,
    pub owner_id: Option<String>,
    /// An empty cell gives none.
    pub values: JsonMap,
}

/// Each with its row's number.
pub type Faults = Vec<(usize, String)>;

/// The rows that could be read, and the faults of the others. It fails if the header is wrong.
pub fn read(text: &str, prefix: &str, schema: &Schema) -> Result<(Vec<Row>, Faults), String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Excel's own way to name the separator.
    let text = text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n')).map_or(&*text, |(_, rest)| rest);
    let header = text.lines().find(|line| line.contains(char::is_alphanumeric)).ok_or("it is empty")?;
    let separator = [b';', b'\t', b',']
        .into_iter()
        .max_by_key(|&it| header.bytes().filter(|&byte| byte == it).count())
        .unwrap_or(b',');
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let records: Vec<_> = reader.records().collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    let mut records = records.iter().filter(|record| record.iter().any(|cell| !cell.trim().is_empty()));
    let columns = columns(records.next().ok_or("it is empty")?, schema)?;
    let (mut rows, mut faults, mut taken) = (Vec::new(), Vec::new(), HashMap::new());
    let (mut number, mut counted) = (1, 0);
    for record in records {
        // A record's position is before the empty lines that lead up to it.
        let start = record.position().and_then(|position| usize::try_from(position.byte()).ok()).unwrap_or(counted);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        number += text[counted..start].matches('\n').count();
        counted = start;
        match row(number, record, &columns, prefix) {
            Ok(row) => match taken.insert(row.site.clone(), number) {
                Some(other) => faults.push((
                    number,
                    format!("row {other} gives the name {} too; tell them apart in the column `name`", row.site),
                )),
                None => rows.push(row),
            },
            Err(fault) => faults.push((number, fault)),
        }
    }
    Ok((rows, faults))
}

/// One with no header has an empty name.
fn columns(header: &csv::StringRecord, schema: &Schema) -> Result<Vec<String>, String> {
    let offered =
        schema.parameters.values().filter(|parameter| parameter.offered).map(|parameter| parameter.name.as_str());
    let (known, mut columns): (Vec<_>, Vec<String>) = (OWN_COLUMNS.into_iter().chain(offered).collect(), Vec::new());
    for written in header.iter().map(str::trim) {
        let plain = written.replace([' ', '-'], "_");
        let name = known.iter().chain(&[""]).find(|name| name.eq_ignore_ascii_case(&plain)).ok_or_else(|| {
            let hint = did_you_mean(&plain.to_lowercase(), known.iter().copied());
            format!(
                "the column {written:?} is unknown{}",
                if hint.is_empty() { format!("; remove it, or name it one of: {}", known.join(", ")) } else { hint }
            )
        })?;
        if !name.is_empty() && columns.iter().any(|other| other == name) {
            return Err(format!("the column {written:?} is there twice"));
        }
        columns.push((*name).to_owned());
    }
    if columns.iter().any(|name| name == "name" || name == "owner") {
        Ok(columns)
    } else {
        Err("it needs a column `name` or `owner`".into())
    }
}

fn row(number: usize, record: &csv::StringRecord, columns: &[String], prefix: &str) -> Result<Row, String> {
    let mut cells = HashMap::new();
    for (place, cell) in record.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
        // The cell is not shown: it may be a password.
        let column = columns
            .get(place)
            .filter(|name| !name.is_empty())
            .ok_or_else(|| format!("its cell {} is under no header", place + 1))?;
        cells.insert(column.as_str(), cell.to_owned());
    }
    let [name, owner, owner_id] = OWN_COLUMNS.map(|column| cells.remove(column));
    if owner.is_none() && columns.iter().any(|name| name == "owner") {
        return Err("it has no owner".into());
    }
    let site = site_name(prefix, name.as_deref(), owner.as_deref())?;
    let values =
        columns.iter().filter_map(|column| Some((column.clone(), cells.remove(column.as_str())?.into()))).collect();
    Ok(Row { number, site, owner, owner_id, values })
}

/// A name that cannot be written in ASCII gives way to the owner's, so that a row's Site is the same on every run.
fn site_name(prefix: &str, name: Option<&str>, owner: Option<&str>) -> Result<String, String> {
    // Some programs save an accent apart from its letter.
    let is_in_word = |c: char| c.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&c);
    let plain = |text: &str| {
        let person = text.rsplit([':', '#']).next()?.split('@').next()?;
        let parts: Vec<_> = person.split(|c| !is_in_word(c)).filter(|part| !part.is_empty()).collect();
        Some(parts.join("-").to_ascii_lowercase()).filter(|plain| !plain.is_empty() && plain.is_ascii())
    };
    let written = name.or(owner).ok_or("it has no name")?;
    let own = name.and_then(plain).or_else(|| owner.and_then(plain));
    let own = own.ok_or_else(|| format!("{written:?} cannot be part of a Site's name, which has only a to z, digits and hyphens; put a student number or the like in the column `name`"))?;
    let site = format!("{prefix}-{own}");
    if names::is_dns_label(&site) { Ok(site) } else { Err(format!("the name {site} is past 63 characters")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::package::tests::{V2, package};

    fn summary(text: &str) -> Vec<String> {
        let package = package(V2, "parameters: {storage_gib: {default: 1}}", "");
        let (rows, faults) =
            read(text, "cs", package.example_schema()).unwrap_or_else(|fault| (Vec::new(), vec![(0, fault)]));
        let rows = rows.iter().map(|row| {
            format!(
                "{} {} {} {}",
                row.number,
                row.site,
                row.owner.as_deref().unwrap_or("-"),
                serde_json::json!(row.values)
            )
        });
        rows.chain(faults.iter().map(|(number, fault)| format!("{number}: {fault}"))).collect()
    }

    #[test]
    fn a_file_as_spreadsheets_save_it_reads_like_a_clean_one() {
        let clean = "name,owner,storage_gib\nAda Lovelace,ada@example.edu,5\n\n陳小明,oidc:B1001@example.edu,\n";
        assert_eq!(
            summary(clean),
            [r#"2 cs-ada-lovelace ada@example.edu {"storage_gib":"5"}"#, "4 cs-b1001 oidc:B1001@example.edu {}"]
        );
        for saved in [
            "\u{feff}Name;OWNER;Storage GiB;\r\n\"Ada Lovelace\"; ada@example.edu ;5;\r\n;;;\r\n陳小明;oidc:B1001@example.edu;;\r\n;;;\r\n",
            "sep=\t\rname\towner\tstorage-gib\rAda Lovelace\tada@example.edu\t5\r\r陳小明\toidc:B1001@example.edu",
        ] {
            assert_eq!(summary(saved), summary(clean));
        }
    }

    #[test]
    fn an_accent_gives_the_same_name_however_it_is_saved() {
        for name in ["Ren\u{e9}e", "Rene\u{301}e"] {
            assert_eq!(summary(&format!("name,owner\n{name},b1001")), ["2 cs-b1001 b1001 {}"]);
        }
    }

    #[test]
    fn each_fault_names_its_row_and_its_cure() {
        for (text, expected) in [
            ("", "0: it is empty"),
            ("name,storage\na,1", "0: the column \"storage\" is unknown"),
            ("name,Name\na,b", "0: the column \"Name\" is there twice"),
            ("storage_gib\n1", "0: it needs a column `name` or `owner`"),
            ("name\n陳小明", "2: \"陳小明\" cannot be part of a Site's name"),
            ("name,owner\na,", "2: it has no owner"),
            ("name\na,secret", "2: its cell 2 is under no header"),
            ("owner\nada@a.edu\nada@b.edu", "3: row 2 gives the name cs-ada too"),
        ] {
            assert!(summary(text).last().unwrap().starts_with(expected), "{:?}", summary(text));
        }
    }
}
