//! Stops what minijinja's fuel does not: values that are huge only when walked, and widths that allocate at once.

use minijinja::{Error, ErrorKind, State, Value, value::ValueKind};

use super::standin;
use crate::core::api::{Json, limits};

const WIDTH_DIGITS: usize = 4;

pub fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

pub fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes > limits::RENDERED_BYTES {
        return Err(refusal("a value is past the limit of 8 MiB"));
    }
    Ok(())
}

/// A render's output, which stops growing at the limit.
#[derive(Default)]
pub struct Text(pub Vec<u8>);

impl std::io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        // Stand-ins take four bytes each; the loader counts what is left after them.
        if self.0.len() + bytes.len() > 4 * limits::RENDERED_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Refuses a value that is too deep or too large to print, compare or drop.
pub fn check(state: &State, value: &Value) -> Result<(), Error> {
    let mut size = Size::default();
    size.add(value, 0)?;
    state.consume_fuel(size.nodes as u64 / 8)
}

#[derive(Default)]
struct Size {
    bytes: usize,
    nodes: usize,
}

impl Size {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        if depth > limits::DEPTH {
            return Err(refusal(format!("a value nests past the limit of {} levels", limits::DEPTH)));
        }
        self.nodes += 1;
        self.bytes += value.as_str().map_or(0, str::len);
        check_size(self.bytes + self.nodes * 8)?;
        if matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable | ValueKind::Map) {
            for item in value.try_iter()? {
                self.add(&item, depth + 1)?;
                if value.kind() == ValueKind::Map {
                    self.add(&value.get_item(&item)?, depth + 1)?;
                }
            }
        }
        Ok(())
    }
}

pub fn to_json(state: &State, value: &Value) -> Result<Json, Error> {
    check(state, value)?;
    convert(value)
}

fn convert(value: &Value) -> Result<Json, Error> {
    let text = |value: &Value| standin::restore(&value.to_string());
    Ok(match value.kind() {
        ValueKind::Undefined | ValueKind::None => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => serde_json::to_value(value).unwrap_or_else(|_| text(value).into()),
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.map(|item| convert(&item)).collect::<Result<_, _>>()?
        }
        ValueKind::Map => {
            let pair = |key: Value| Ok((text(&key), convert(&value.get_item(&key)?)?));
            Json::Object(value.try_iter()?.map(pair).collect::<Result<_, Error>>()?)
        }
        _ => text(value).into(),
    })
}

/// Refuses a `str.format` call that could make more text than a render may hold.
pub fn check_format(state: &State, format: &str, arguments: &[Value]) -> Result<(), Error> {
    let mut size = Size::default();
    arguments.iter().try_for_each(|argument| size.add(argument, 0))?;
    let mut bytes = format.len();
    for field in format.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        for digits in field.split(|c: char| !c.is_ascii_digit()) {
            if digits.len() > WIDTH_DIGITS {
                return Err(refusal("a format's width is past the limit of 9999"));
            }
            bytes += digits.parse().unwrap_or(0);
        }
        bytes += size.bytes + size.nodes * 8;
        check_size(bytes)?;
    }
    state.consume_fuel(bytes as u64 / 64)
}
