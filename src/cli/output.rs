//! Standard output, without the panic that `println!` has when the reader has gone.

use std::io::Write;

use crate::{api::Json, jinja};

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
