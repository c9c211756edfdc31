//! Standard output, without the panic that `println!` has when the reader has gone.

use std::io::Write;

use crate::core::api::Json;
use crate::core::jinja;

pub fn line(text: impl std::fmt::Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

pub fn yaml(documents: &[Json]) -> anyhow::Result<()> {
    let texts = documents.iter().map(jinja::yaml::write).collect::<Result<Vec<_>, _>>()?;
    Ok(write!(std::io::stdout(), "{}", texts.join("---\n"))?)
}

pub fn json(value: &Json) -> anyhow::Result<()> {
    line(serde_json::to_string_pretty(value)?)
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

/// Text from a template or a member must not drive the reader's terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

pub fn table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> anyhow::Result<()> {
    let mut table = comfy_table::Table::new();
    let cleaned = |row: Vec<String>| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>();
    table.load_style(comfy_table::presets::NOTHING).set_header(cleaned(header)).add_rows(rows.into_iter().map(cleaned));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
    line(table.trim_fmt())
}

pub fn header(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_uppercase()).collect()
}

/// The error and its causes, with the API server's refusal in its own words only.
pub fn explained(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        if let Some(kube::Error::Api(status)) = cause.downcast_ref() {
            parts.push(status.message.clone());
            break;
        }
        parts.push(cause.to_string());
    }
    printable(&parts.join(": "))
}

/// As when the reader is `head`.
pub fn is_unread(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

/// Ends the program with this code, and no more words.
#[derive(Debug, thiserror::Error)]
#[error("exit code {0}")]
pub struct Exit(pub u8);
