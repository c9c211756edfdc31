//! `gsp form`.

use super::locale::Locale;
use crate::cli::{connection::Connection, output};
use crate::cluster::sources::{Listings, Unlisted};
use crate::core::api::text_of;
use crate::core::params::{Choice, Field, Parameter};

const SHOWN_CHOICES: usize = 6;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a template
    template: String,
    /// JSON is the format's grouped response, and flat its map of names to options
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    locale: Locale,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Flat,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let session = arguments.connection.session().await?;
    let reviewed = session.member.review("create").await?;
    let solution = reviewed.solution(&arguments.template).await?;
    let (schema, language) =
        (solution.schema(&session.member.project, "example")?, arguments.locale.of(&solution.package));
    let Listings { options, unlisted } = reviewed.whole_listings(&schema).await?;
    for (name, why) in &unlisted {
        note_unlisted(&schema.parameters[name], why);
    }
    let row = |field: &Field| {
        let parameter = &schema.parameters[&field.parameter];
        let default = parameter.default.as_ref().filter(|_| !parameter.is_hidden()).map(text_of).unwrap_or_default();
        let needed = if parameter.must_be_given() { "yes" } else { "no" };
        let choices = options.get(&field.parameter).map(|choices| summary(choices)).unwrap_or_default();
        vec![
            field.parameter.clone(),
            language.translate(&field.label),
            needed.to_owned(),
            default,
            language.translate(&choices),
        ]
    };
    match arguments.output {
        Format::Table => output::table(
            output::header(&["parameter", "label", "required", "default", "choices"]),
            schema.form.fields().map(row),
        ),
        Format::Json => output::json(&schema.form.response(&schema.parameters, &options, &language)),
        Format::Flat => output::json(&schema.form.flat(&options)),
    }
}

pub fn note_unlisted(parameter: &Parameter, why: &Unlisted) {
    let cannot = if matches!(why, Unlisted::Forbidden(_)) { "you may not list" } else { "cannot list" };
    eprintln!(
        "note: {cannot} the choices for `{}`, so type its value ({})",
        parameter.name,
        output::printable(&why.to_string())
    );
}

fn summary(choices: &[Choice]) -> String {
    let mut lines: Vec<_> = choices.iter().take(SHOWN_CHOICES).map(Choice::label).collect();
    match choices.len() {
        0 => lines.push("(none)".into()),
        1..=SHOWN_CHOICES => {}
        all => lines.push(format!("(and {} more)", all - SHOWN_CHOICES)),
    }
    lines.join("\n")
}
