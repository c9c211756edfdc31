//! Reads a roster as a spreadsheet saves it.

use std::collections::HashMap;

use super::header::{Header, OWN_COLUMNS};
use crate::cli::table::{decode, records};
use crate::core::api::{JsonMap, Schedule, names};
use crate::core::params::Schema;

#[derive(Debug, PartialEq)]
pub struct Row {
    /// As the spreadsheet numbers it.
    pub number: usize,
    pub site: String,
    /// Nothing if the roster has no such column.
    pub owner: Option<String>,
    pub owner_id: Option<String>,
    /// An empty cell gives none.
    pub hours: Schedule,
    pub values: JsonMap,
}

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// Of the other rows, each with its number.
    pub faults: Vec<(usize, String)>,
    /// What has been passed over.
    pub notes: Vec<String>,
}

/// It fails if the header is wrong. With an `owner_column`, the file is another program's export.
pub fn read(bytes: &[u8], prefix: &str, schema: &Schema, owner_column: Option<&str>) -> Result<Sheet, String> {
    let text = &decode(bytes)?;
    let header = Header::find(text, schema, owner_column)?;
    let mut sheet = Sheet { notes: header.notes.clone(), ..Sheet::default() };
    let (mut taken, mut nobodys) = (HashMap::new(), Vec::new());
    for (number, record) in records(text, header.separator).filter(|(number, _)| *number > header.row) {
        if owner_column.is_some() && is_nobody(&record, &header.columns) {
            nobodys.push(number.to_string());
            continue;
        }
        match row(number, &record, &header.columns, prefix) {
            Ok(row) => match taken.insert(row.site.clone(), number) {
                Some(other) => sheet.faults.push((
                    number,
                    format!("row {other} gives the name {} too; tell them apart in the column `name`", row.site),
                )),
                None => sheet.rows.push(row),
            },
            Err(fault) => sheet.faults.push((number, fault)),
        }
    }
    sheet
        .notes
        .extend(nobodys.first().map(|_| format!("rows that name no person are passed over: {}", nobodys.join(", "))));
    Ok(sheet)
}

/// Canvas has rows of points below its header, and a student of its own for teachers to try things as.
fn is_nobody(record: &csv::StringRecord, columns: &[Option<String>]) -> bool {
    let owner = columns.iter().position(|name| name.as_deref() == Some("owner")).and_then(|place| record.get(place));
    let owner = owner.unwrap_or_default().trim();
    owner.is_empty() || (owner.len() == 40 && record.iter().any(|cell| cell == "Student, Test"))
}

fn row(number: usize, record: &csv::StringRecord, columns: &[Option<String>], prefix: &str) -> Result<Row, String> {
    let mut cells = HashMap::new();
    for (place, cell) in record.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match columns.get(place) {
            Some(None) => {}
            Some(Some(column)) if !column.is_empty() => drop(cells.insert(column.as_str(), cell.to_owned())),
            // The cell is not shown: it may be a password.
            _ => return Err(format!("its cell {} is under no header", place + 1)),
        }
    }
    let [name, owner, owner_id, start, stop, time_zone] = OWN_COLUMNS.map(|column| cells.remove(column));
    if owner.is_none() && columns.iter().flatten().any(|name| name == "owner") {
        return Err("it has no owner".into());
    }
    let site = site_name(prefix, name.as_deref(), owner.as_deref())?;
    let value = |column: &String| Some((column.clone(), cells.remove(column.as_str())?.into()));
    let values = columns.iter().flatten().filter_map(value).collect();
    Ok(Row { number, site, owner, owner_id, hours: Schedule { start, stop, time_zone }, values })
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
        of_export(text.as_bytes(), None).0
    }

    /// The rows with the faults, and the notes.
    fn of_export(bytes: &[u8], owner_column: Option<&str>) -> (Vec<String>, String) {
        let package = package(V2, "parameters: {storage_gib: {default: 1}}", "");
        let refused = |fault| Sheet { faults: vec![(0, fault)], ..Sheet::default() };
        let Sheet { rows, faults, notes } =
            read(bytes, "cs", package.example_schema(), owner_column).unwrap_or_else(refused);
        let rows = rows.iter().map(|row| {
            format!(
                "{} {} {} {}",
                row.number,
                row.site,
                row.owner.as_deref().unwrap_or("-"),
                serde_json::json!(row.values)
            )
        });
        (rows.chain(faults.iter().map(|(number, fault)| format!("{number}: {fault}"))).collect(), notes.join("; "))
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
    fn a_class_list_is_used_as_each_program_exports_it() {
        let canvas = format!(
            "\u{feff}Student,ID,SIS Login ID,Lab 1 (41)\n,,,Manual Posting\n    Points Possible,,,10.00\n\"Lovelace, Ada\",9,ada,9.00\n\"Student, Test\",8,{},\n",
            "5f".repeat(20)
        );
        let blackboard = "\u{feff}\"Last Name\"\t\"Username\"\t\"Last Access\"\r\n\"陳\"\t\"ada\"\t\"\"\r\n";
        let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
            .map(|order| blackboard.encode_utf16().flat_map(order).collect::<Vec<_>>());
        for (file, column, row, note) in [
            (
                canvas.as_bytes(),
                "SIS Login ID",
                4,
                "Student, ID, Lab 1 (41); rows that name no person are passed over: 2, 3, 5",
            ),
            (
                b"\"First name\",\"Email address\",Groups\nAda,ada,A",
                "email address",
                2,
                "passed over: First name, Groups",
            ),
            (b"identifier,github_username,name\nada,,", "identifier", 2, "passed over: github_username"),
            (&little, "Username", 2, "passed over: Last Name, Last Access"),
            (&big, "Username", 2, "passed over: Last Name, Last Access"),
            (b"CS101, spring, all sections\n\nOwner;Mail\nbo;ada", "Mail", 4, "the header is row 3"),
        ] {
            let (rows, notes) = of_export(file, Some(column));
            assert_eq!(rows, [format!("{row} cs-ada ada {{}}")], "{column}");
            assert!(notes.contains(note), "{notes}");
        }
        for (file, expected) in [
            (&b"owner\nRen\xe9e"[..], "save it as"),
            (&little[2..], "save it as"),
            (b"a,b", "no column \"owner\". Its first row has: a, b"),
        ] {
            assert!(of_export(file, Some("owner")).0[0].contains(expected));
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
            ("name,storage_gb\na,1", "0: the column \"storage_gb\" is unknown; did you mean `storage_gib`?"),
            ("name,onwer\na,b", "0: the column \"onwer\" is unknown; did you mean `owner`?"),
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
