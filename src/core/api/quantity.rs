//! Kubernetes quantities, such as `500m` and `84Gi`.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Json, text_of};

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 6] = ["k", "M", "G", "T", "P", "E"];

/// In thousandths, as Kubernetes rounds them. Never negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Json", into = "String")]
pub struct Quantity(u128);

impl Quantity {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1000);

    pub fn parse(text: &str) -> Option<Self> {
        let (number, suffix) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let power = |names: [&str; 6]| (1..).zip(names).find(|&(_, name)| name == suffix).map(|(power, _)| power);
        let (factor, exponent) = match (suffix, power(BINARY), power(DECIMAL)) {
            ("", ..) => (1, 0),
            ("m", ..) => (1, -3),
            ("u", ..) => (1, -6),
            ("n", ..) => (1, -9),
            (_, Some(power), _) => (1024_u128.pow(power), 0),
            (_, _, Some(power)) => (1000_u128.pow(power), 0),
            _ => (1, i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?)),
        };
        let exponent = exponent + 3 - i32::try_from(fraction.len()).ok()?;
        let (scaled, ten) = (digits.checked_mul(factor)?, 10_u128.checked_pow(exponent.unsigned_abs())?);
        if exponent < 0 { Some(Self(scaled.div_ceil(ten))) } else { scaled.checked_mul(ten).map(Self) }
    }

    pub fn of(value: &Json) -> Option<Self> {
        Self::parse(&text_of(value))
    }

    /// For people, rounded down: `247.4 GiB`.
    pub fn as_memory(self) -> String {
        let (tenths, unit) =
            if self.0 < 1000 << 30 { (self.0 / (100 << 20), "MiB") } else { (self.0 / (100 << 30), "GiB") };
        format!("{}.{} {unit}", tenths / 10, tenths % 10).replace(".0 ", " ")
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn times(self, count: Self) -> Self {
        Self(self.0.saturating_mul(count.0).div_ceil(1000))
    }

    pub fn whole(self) -> Option<u64> {
        u64::try_from(self.0 / 1000).ok().filter(|_| self.0.is_multiple_of(1000))
    }

    pub fn of_count(count: i64) -> Self {
        Self(u128::try_from(count).unwrap_or(0) * 1000)
    }

    pub fn thousandths(self) -> i64 {
        i64::try_from(self.0).unwrap_or(i64::MAX)
    }

    /// Rounded up, and small enough for many to be added.
    pub fn count(self) -> i64 {
        i64::try_from(self.rounded_up()).unwrap_or(i64::MAX).min(1 << 50)
    }

    pub fn divided_by(self, parts: Self) -> Self {
        Self(self.0.saturating_mul(1000).checked_div(parts.0).unwrap_or(self.0))
    }

    pub fn rounded_up(self) -> u128 {
        self.0.div_ceil(1000)
    }

    /// An integer when whole.
    pub fn number(self) -> Json {
        serde_json::from_str(&self.decimal()).unwrap_or_default()
    }

    pub fn as_f64(self) -> f64 {
        self.decimal().parse().unwrap_or_default()
    }

    pub fn decimal(self) -> String {
        let fraction = format!(".{:03}", self.0 % 1000);
        format!("{}{}", self.0 / 1000, fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = |base: u128, names: [&'static str; 6]| {
            let units = (2..=6).rev().map(move |power| (1000 * base.pow(power), names[power as usize - 1]));
            units.into_iter().find(|(unit, _)| self.0 > 0 && self.0.is_multiple_of(*unit))
        };
        match exact(1024, BINARY).or_else(|| exact(1000, DECIMAL)) {
            Some((unit, name)) => write!(out, "{}{name}", self.0 / unit),
            None if self.whole().is_some() => write!(out, "{}", self.0 / 1000),
            None => write!(out, "{}m", self.0),
        }
    }
}

impl From<Quantity> for String {
    fn from(quantity: Quantity) -> Self {
        quantity.to_string()
    }
}

impl TryFrom<Json> for Quantity {
    type Error = String;

    fn try_from(value: Json) -> Result<Self, String> {
        Self::of(&value).ok_or_else(|| format!("{value} is not a quantity, such as 500m or 4Gi"))
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true, "minimum": 0, "maxLength": 64, "pattern": r"^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_read_and_print_as_kubernetes_does() {
        for (text, printed) in [
            ("4", "4"),
            ("0.5", "500m"),
            ("1500m", "1500m"),
            ("1.5Gi", "1536Mi"),
            ("84Gi", "84Gi"),
            ("2G", "2G"),
            ("1e3", "1000"),
            ("0.0001", "1m"),
            ("2500000n", "3m"),
        ] {
            assert_eq!(Quantity::parse(text).unwrap().to_string(), printed);
        }
        for text in ["", "-1", "1GB", "1.2.3", "1e99", &"9".repeat(40)] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
