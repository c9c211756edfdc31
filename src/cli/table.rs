//! Rows of text, as spreadsheets save them.

pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err("it is not text in UTF-8, or in UTF-16 with its mark; save it as \"CSV UTF-8\"".into());
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Excel's own way to name the separator.
    Ok(text.strip_prefix("sep=").and_then(|rest| rest.split_once('\n')).map_or(&*text, |(_, rest)| rest).to_owned())
}

/// Those that are not blank, each with its line's number.
pub fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut number, mut counted) = (1, 0);
    // Text that is read with rows of any length has no error to give.
    let filled = reader.into_records().flatten().filter(|record| record.iter().any(|cell| !cell.trim().is_empty()));
    filled.map(move |record| {
        // A record's position is before the empty lines that lead up to it.
        let start = record.position().and_then(|position| usize::try_from(position.byte()).ok()).unwrap_or(counted);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        number += text[counted..start].matches('\n').count();
        counted = start;
        (number, record)
    })
}
