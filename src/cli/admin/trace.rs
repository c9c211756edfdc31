//! Reads a trace of jobs, as a program or a spreadsheet saves it.

use std::collections::HashMap;

use clap::ValueEnum;

use crate::cli::table::{decode, records};
use crate::core::api::{Priority, names};
use crate::scheduler::simulate::TraceJob;

const REQUIRED: [&str; 7] = ["id", "project", "owner", "submit", "duration", "gpus", "limit"];
const TITLE_ROWS: usize = 10;
const MOST_JOBS: usize = 1_000_000;
const NAMED_FAULTS: usize = 10;
/// About three hundred years, which leaves room for times since 1970.
const MOST_SECONDS: i64 = 10_000_000_000;

fn key(cell: &str) -> String {
    cell.trim().to_lowercase()
}

pub fn read(bytes: &[u8]) -> Result<Vec<TraceJob>, String> {
    let text = decode(bytes)?;
    let tops = b",;\t"
        .iter()
        .flat_map(|&separator| records(&text, separator).take(TITLE_ROWS).map(move |(row, it)| (row, it, separator)));
    let lacking = |header: &csv::StringRecord| {
        REQUIRED.into_iter().filter(|name| !header.iter().any(|cell| key(cell) == *name)).collect::<Vec<_>>()
    };
    let (row, header, separator) =
        tops.min_by_key(|(row, header, _)| (lacking(header).len(), *row)).ok_or("it is empty")?;
    if !lacking(&header).is_empty() {
        return Err(format!("its header lacks {}; it needs {}", lacking(&header).join(", "), REQUIRED.join(",")));
    }
    let mut columns = HashMap::new();
    if let Some((_, twice)) =
        header.iter().enumerate().find(|(at, cell)| !cell.trim().is_empty() && columns.insert(key(cell), *at).is_some())
    {
        return Err(format!("its header has {twice:?} twice"));
    }
    let (mut jobs, mut faults, mut rows) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, record) in records(&text, separator).filter(|(number, _)| *number > row) {
        if jobs.len() == MOST_JOBS {
            return Err(format!("it is past the limit of {MOST_JOBS} jobs"));
        }
        let has_more = record.iter().skip(header.len()).any(|cell| !cell.trim().is_empty());
        let job = if has_more || record.len() <= columns["limit"] {
            Err(format!("it has {} cells, and the header has {}", record.len(), header.len()))
        } else {
            job(|name| columns.get(name).and_then(|&at| record.get(at)).unwrap_or_default().trim())
        };
        match job.and_then(|job| {
            rows.insert(job.id.clone(), number).map_or(Ok(job), |other| Err(format!("row {other} has its id too")))
        }) {
            Ok(job) => jobs.push(job),
            Err(fault) => faults.push(format!("row {number}: {fault}")),
        }
    }
    match faults.len() {
        0 if jobs.is_empty() => Err("it has no jobs".into()),
        0 => Ok(jobs),
        1..=NAMED_FAULTS => Err(faults.join("\n")),
        all => Err(format!("{}\nand {} more rows", faults[..NAMED_FAULTS].join("\n"), all - NAMED_FAULTS)),
    }
}

fn job<'a>(cell: impl Fn(&str) -> &'a str) -> Result<TraceJob, String> {
    let text = |name: &str| {
        Some(cell(name).to_owned()).filter(|text| !text.is_empty()).ok_or_else(|| format!("it has no {name}"))
    };
    let number = |name: &str, least: i64| {
        // A program may write a whole number as 60.0.
        let whole = cell(name).strip_suffix(".0").unwrap_or(cell(name)).parse().ok();
        whole.filter(|number| (least..=MOST_SECONDS).contains(number)).ok_or_else(|| {
            format!("{name} is {:?}, and must be a whole number from {least} to {MOST_SECONDS}", cell(name))
        })
    };
    let flag = match key(cell("interruptible")).as_str() {
        "" | "0" | "no" => Some(false),
        "1" | "yes" => Some(true),
        other => names::flag(other),
    };
    let priority =
        Some(cell("priority")).filter(|text| !text.is_empty()).map(|text| Priority::from_str(text, true)).transpose();
    Ok(TraceJob {
        id: text("id")?,
        project: text("project")?,
        owner: text("owner")?,
        submit: number("submit", 0)?,
        duration: number("duration", 0)?,
        gpus: number("gpus", 1)?,
        limit: (!cell("limit").is_empty()).then(|| number("limit", 1)).transpose()?,
        is_interruptible: flag
            .ok_or_else(|| format!("interruptible is {:?}, and must be true or false", cell("interruptible")))?,
        priority: priority
            .map_err(|_| format!("priority is {:?}, and must be Low, Normal or High", cell("priority")))?
            .unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "id,project,owner,submit,duration,gpus,limit";

    #[test]
    fn a_trace_is_read_as_it_is_saved_and_each_bad_row_is_named() {
        let clean = read(format!("{HEADER}\nj1,lab,陳,0,60,2,\n").as_bytes()).unwrap();
        assert_eq!((clean[0].owner.as_str(), clean[0].gpus, clean[0].limit), ("陳", 2, None));
        let saved = "\u{feff}Jobs of May\r\n\r\nID;Project;owner;submit;duration;GPUs;limit;note\r\nj1;lab; 陳 ;0;60.0;2;;x\r\n";
        assert_eq!(read(saved.as_bytes()).unwrap(), clean);
        let faults = read(
            format!("{HEADER}\nj1,a,b,0,1,0,5\nj2,a,b,0,1\nj3,a,b,0,1,1,5\nj3,a,b,0,1,1,5\nj4,a,,1h,1,1,5").as_bytes(),
        )
        .unwrap_err();
        let expected =
            ["row 2: gpus is \"0\"", "row 3: it has 5 cells", "row 5: row 4 has its id too", "row 6: it has no owner"];
        assert!(
            faults.lines().count() == 4 && faults.lines().zip(expected).all(|(line, start)| line.starts_with(start)),
            "{faults}"
        );
        assert!(read(b"id,project,user\n").unwrap_err().starts_with("its header lacks owner, submit"));
    }
}
