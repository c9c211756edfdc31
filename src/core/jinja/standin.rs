//! Private-use characters that stand in for a value's punctuation while YAML is parsed.

const FIRST: u32 = 0x10_FE00;

/// Beyond Latin-1, what YAML reads as a line break, a byte-order mark or not text.
const WIDE: [char; 5] = ['\u{2028}', '\u{2029}', '\u{FEFF}', '\u{FFFE}', '\u{FFFF}'];
const FIRST_WIDE: u32 = FIRST + 0x100;

/// Shows that a value stood here, where its text alone would not: it was empty, or the word `null`.
pub const VALUE: char = '\u{10FF80}';
/// A printed list or map is `OPEN` its JSON `TEXT` its text `CLOSE`.
pub const OPEN: char = '\u{10FF81}';
pub const TEXT: char = '\u{10FF82}';
pub const CLOSE: char = '\u{10FF83}';
pub const COMMA: char = '\u{10FE2C}';

pub fn is_reserved(c: char) -> bool {
    u32::from(c) >= FIRST
}

fn stand_in(c: char) -> Option<char> {
    if c.is_ascii_alphanumeric() {
        None
    } else if c <= '\u{A0}' {
        char::from_u32(FIRST + u32::from(c))
    } else {
        let (index, _) = (0..).zip(WIDE).find(|&(_, wide)| wide == c)?;
        char::from_u32(FIRST_WIDE + index)
    }
}

pub fn original(c: char) -> Option<char> {
    match u32::from(c) {
        ..FIRST => Some(c),
        code @ FIRST..FIRST_WIDE => char::from_u32(code - FIRST),
        code => WIDE.get((code - FIRST_WIDE) as usize).copied(),
    }
}

/// Appends `text` as characters that cannot be YAML syntax. It never writes a marker.
pub fn protect(text: &str, out: &mut String) {
    let mut chars = text.chars().filter_map(original).peekable();
    let mut after_word = false;
    while let Some(c) = chars.next() {
        // Left as they are, so that a macro's `my-app.v1` still compares and splits as itself.
        let inside_word = after_word && "-._/".contains(c) && chars.peek().is_some_and(char::is_ascii_alphanumeric);
        out.push(if inside_word { c } else { stand_in(c).unwrap_or(c) });
        after_word = c.is_ascii_alphanumeric();
    }
}

/// The text as it was before [`protect`], with each list or map as its text.
pub fn restore(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let mut in_json = false;
    text.chars()
        .filter(|&c| {
            in_json = (in_json || c == OPEN) && c != TEXT;
            !in_json
        })
        .filter_map(original)
        .collect()
}

/// The JSON of a list or map that is the whole of `text`.
pub fn lone_structure(text: &str) -> Option<String> {
    let (json, rest) = text.strip_prefix(OPEN)?.strip_suffix(CLOSE)?.split_once(TEXT)?;
    (!rest.contains(CLOSE)).then(|| restore(json))
}
