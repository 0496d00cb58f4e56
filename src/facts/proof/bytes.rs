//! The most memory that rows can take in Spark's `UnsafeRow` format.

use super::{Proof, UNBOUNDED, bounded};
use crate::plan::expr::Kind;
use crate::plan::{DataType, Expr};

const WORD: u64 = 8;
/// Of one character in UTF-8, as Spark steps through it.
const CHARACTER_BYTES: u64 = 4;
/// Changing a text's case makes it no more than this many times longer.
const CASE_GROWTH: u64 = 3;
/// No number, date or time prints longer.
const PRINTED_BYTES: u64 = 64;

/// The most bytes of a column's texts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Length {
    pub longest: u64,
    /// Of all the rows together. One long value among many short ones raises only this a little.
    pub total: u64,
}

impl Default for Length {
    fn default() -> Self {
        Self::each(UNBOUNDED)
    }
}

impl Length {
    fn each(longest: u64) -> Self {
        Self { longest, total: UNBOUNDED }
    }

    /// When every row may come out this many times.
    pub fn repeated(self, times: u64) -> Self {
        Self { total: self.total.saturating_mul(times), ..self }
    }

    /// Of values that each come from one column or the other.
    pub fn either(self, other: Self) -> Self {
        Self { longest: self.longest.max(other.longest), total: self.total.saturating_add(other.total) }
    }

    /// Of values that both describe.
    pub fn shorter(self, other: Self) -> Self {
        Self { longest: self.longest.min(other.longest), total: self.total.min(other.total) }
    }

    fn followed_by(self, other: Self) -> Self {
        Self { longest: self.longest.saturating_add(other.longest), ..self.either(other) }
    }
}

impl Proof {
    /// Of all the rows, if each holds the values of `columns`. There is no bound on an array or a map.
    pub fn most_bytes<'e>(&self, columns: impl IntoIterator<Item = &'e Expr>) -> Option<u64> {
        let (mut count, mut each, mut texts) = (0_u64, 0_u64, 0_u64);
        for column in columns {
            count += 1;
            if is_text(column.data_type()) {
                // A text is padded to whole words.
                each += 2 * WORD;
                texts = texts.saturating_add(self.length(column).total);
            } else {
                each += field_bytes(column.data_type())?;
            }
        }
        bounded(bounded(self.rows)?.saturating_mul(null_bits(count) + each).saturating_add(texts))
    }

    pub(super) fn length(&self, expr: &Expr) -> Length {
        let length = is_text(expr.data_type()).then(|| self.derived_length(expr)).flatten().unwrap_or_default();
        // An aggregate makes one row of none.
        Length { total: length.total.min(length.longest.saturating_mul(self.rows.max(1))), ..length }
    }

    fn derived_length(&self, expr: &Expr) -> Option<Length> {
        if let Some(outcomes) = expr.outcomes() {
            return outcomes.into_iter().map(|outcome| self.length(outcome)).reduce(Length::either);
        }
        let is_bytewise = *expr.data_type() == DataType::String;
        match (expr.kind(), expr.class(), expr.args()) {
            (Kind::Attribute { .. }, ..) => Some(self.column(expr).length),
            (Kind::Literal(_), ..) => Some(Length::each(expr.literal_text().map_or(0, str::len) as u64)),
            (Kind::Alias { .. } | Kind::Aggregate { .. }, _, [value, ..])
            | (_, "Min" | "Max" | "First" | "Last" | "KnownNullable", [value])
            | (_, "StringTrim" | "StringTrimLeft" | "StringTrimRight", [value, ..]) => Some(self.length(value)),
            (_, "Substring", [value, _, count]) => {
                let whole = self.length(value);
                let most = count.as_number().map_or(UNBOUNDED, |count| (count as u64).saturating_mul(CHARACTER_BYTES));
                Some(Length { longest: whole.longest.min(most), ..whole })
            }
            (_, "Upper" | "Lower", [value]) if is_bytewise => {
                let before = self.length(value);
                Some(Length { longest: before.longest.saturating_mul(CASE_GROWTH), ..before.repeated(CASE_GROWTH) })
            }
            (_, "Concat", parts) => parts.iter().map(|part| self.length(part)).reduce(Length::followed_by),
            (_, "Cast", [value]) if value.data_type().is_numeric() || *value.data_type() == DataType::Date => {
                Some(Length::each(PRINTED_BYTES))
            }
            _ => None,
        }
    }
}

fn is_text(data_type: &DataType) -> bool {
    data_type.is_string() || *data_type == DataType::Binary
}

fn null_bits(fields: u64) -> u64 {
    fields.div_ceil(u64::BITS.into()) * WORD
}

/// For a type whose values all take the same room.
fn field_bytes(data_type: &DataType) -> Option<u64> {
    match data_type {
        DataType::Struct(fields) => {
            let inside: Option<u64> = data_type.parts().map(field_bytes).sum();
            Some(WORD + null_bits(fields.len() as u64) + inside?)
        }
        DataType::Decimal(19.., _) | DataType::Other { mutable: true, .. } => Some(3 * WORD),
        _ => data_type.is_mutable().then_some(WORD),
    }
}
