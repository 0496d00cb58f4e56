//! Values read from files. They stay in memory: only counts and numeric ranges are ever stored.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
use parquet::basic::ConvertedType;
use parquet::schema::types::ColumnDescriptor;

use crate::facts::conditions::LONGEST_TEXT;
use crate::plan::{DataType, Expr};

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub(super) enum Cell {
    Null,
    /// Placed as [`Expr::position`] places a literal.
    Number(f64),
    Text(Arc<[u8]>),
}

impl Eq for Cell {}

impl Hash for Cell {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Number(number) => state.write_u64((number + 0.0).to_bits()),
            Self::Text(text) => state.write(text),
        }
    }
}

impl Cell {
    pub fn text(bytes: &[u8]) -> Self {
        Self::Text(bytes[..bytes.len().min(LONGEST_TEXT)].into())
    }

    /// NaN, which Spark sorts last, becomes infinity.
    pub fn float(number: f64) -> Self {
        Self::Number(if number.is_nan() { f64::INFINITY } else { number })
    }

    pub fn integer(stored: i128, column: &ColumnDescriptor) -> Self {
        Self::Number(match column.converted_type() {
            ConvertedType::DECIMAL => stored as f64 / 10_f64.powi(column.type_scale()),
            ConvertedType::TIMESTAMP_MILLIS => stored as f64 * 1000.0,
            ConvertedType::UINT_32 => f64::from(stored as u32),
            ConvertedType::UINT_64 => stored as u64 as f64,
            _ => stored as f64,
        })
    }

    /// A string or a decimal.
    pub fn bytes(bytes: &[u8], column: &ColumnDescriptor) -> Self {
        digits(bytes, column).map_or_else(|| Self::text(bytes), |digits| Self::integer(digits, column))
    }

    pub fn literal(literal: &Expr) -> Option<Self> {
        match (literal.literal_text(), literal.data_type()) {
            (None, _) => Some(Self::Null),
            (Some(text), DataType::String) => Some(Self::text(text.as_bytes())),
            (Some(_), DataType::Float) => literal.position().map(|number| Self::float(f64::from(number as f32))),
            _ => literal.position().map(Self::float),
        }
    }

    pub fn partition(text: Option<&str>, data_type: &DataType) -> Self {
        let Some(text) = text else { return Self::Null };
        let day = || Some(text.parse::<jiff::civil::Date>().ok()?.duration_since(jiff::civil::date(1970, 1, 1)));
        let number = match data_type {
            _ if data_type.is_string() => None,
            DataType::Boolean => text.parse::<bool>().ok().map(f64::from),
            DataType::Date => day().map(|since| (since.as_hours() / 24) as f64).or_else(|| text.parse().ok()),
            _ => text.parse().ok(),
        };
        number.map_or_else(|| Self::text(text.as_bytes()), Self::float)
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

/// A decimal's digits, from big-endian two's complement. Other bytes have none.
pub(super) fn digits(bytes: &[u8], column: &ColumnDescriptor) -> Option<i128> {
    let sign = if bytes.first().is_some_and(|first| *first >= 0x80) { -1 } else { 0 };
    let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
    is_decimal.then(|| bytes.iter().fold(sign, |high: i128, low| high << 8 | i128::from(*low)))
}

/// One column of a sample: its distinct values, and which of them each row holds.
#[derive(Default)]
pub(super) struct Cells {
    pub values: IndexSet<Cell, foldhash::fast::FixedState>,
    pub rows: Vec<u32>,
}

impl Cells {
    pub fn repeat(&mut self, cell: Cell, times: usize) {
        let code = self.values.insert_full(cell).0 as u32;
        self.rows.resize(self.rows.len() + times, code);
    }

    pub fn at(&self, row: usize) -> &Cell {
        &self.values[self.rows[row] as usize]
    }

    pub fn present(&self) -> impl Iterator<Item = &Cell> {
        (0..self.rows.len()).map(|row| self.at(row)).filter(|cell| **cell != Cell::Null)
    }
}

/// The least and the greatest of the cells that are numbers.
pub(super) fn range<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Option<(f64, f64)> {
    let numbers = cells.into_iter().filter_map(Cell::number).filter(|number| number.is_finite());
    itertools::Itertools::minmax(numbers).into_option()
}

/// Adds a column's value to a row's key. Rows with different keys differ; the reverse nearly always holds too.
pub(super) fn mix(key: u64, value: u64) -> u64 {
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ value
}
