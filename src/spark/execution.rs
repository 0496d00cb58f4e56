//! What came of running a query, and whether two runs agree.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use itertools::Itertools;
use serde::Deserialize;
use serde::de::Error;

/// Two plans add floating-point numbers in different orders, so their results may differ by this fraction.
const TOLERANCE: f64 = 1e-9;

#[derive(Debug, Default, Deserialize)]
pub struct Execution {
    /// From the query's text to its last row, planning included.
    pub seconds: f64,
    /// The part of that which the search took.
    #[serde(skip)]
    pub planning_seconds: f64,
    /// Names and types.
    pub columns: Vec<(String, String)>,
    /// The positions of the columns by which the query sorts its rows.
    pub sorted_by: Vec<usize>,
    pub rows: Vec<Vec<Cell>>,
    /// The executed plan, parents first.
    pub operators: Vec<OperatorMetrics>,
    /// How the executed plan differed from the predicted or the pinned one.
    pub surprise: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct OperatorMetrics {
    pub depth: usize,
    pub text: String,
    pub estimate: Option<f64>,
    pub rows: Option<u64>,
    pub metrics: Vec<Metric>,
}

#[derive(Debug, Deserialize)]
pub struct Metric {
    pub name: String,
    /// Spark's name for the unit: `size`, `timing`, `nsTiming`, `sum` or `average`.
    pub kind: String,
    pub value: u64,
}

#[derive(Debug, Deserialize)]
pub enum Cell {
    Null,
    Float(#[serde(deserialize_with = "float")] f64),
    Text(String),
    /// An array, a struct, or a map's pairs.
    List(Vec<Cell>),
}

/// JSON has no number for NaN or infinity, so floats come as text.
fn float<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

impl Execution {
    /// The first way in which the result differs from `expected`. Unsorted rows may be in any order.
    pub fn difference(&self, expected: &Self) -> Option<String> {
        if self.columns != expected.columns {
            return Some("the columns differ".into());
        }
        if self.rows.len() != expected.rows.len() {
            return Some(format!("{} rows instead of {}", self.rows.len(), expected.rows.len()));
        }
        if let Some((row, _)) = self.sorted().zip(expected.sorted()).find_position(|(own, other)| !agree(own, other)) {
            return Some(format!("the values differ, first in row {} of {} when sorted", row + 1, self.rows.len()));
        }
        let same_keys =
            |(own, other): (&Vec<Cell>, &Vec<Cell>)| self.sorted_by.iter().all(|key| own[*key].agrees(&other[*key]));
        (!self.rows.iter().zip(&expected.rows).all(same_keys)).then(|| "the rows are in another order".into())
    }

    /// By exact values first, so that rounding does not decide between rows that anything else tells apart.
    fn sorted(&self) -> impl Iterator<Item = &Vec<Cell>> {
        self.rows.iter().sorted_by(|one, other| compare(one, other, false).then_with(|| compare(one, other, true)))
    }
}

fn agree(one: &[Cell], other: &[Cell]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one.agrees(other))
}

fn compare(one: &[Cell], other: &[Cell], floats: bool) -> Ordering {
    let by_cell = one.iter().zip(other).map(|pair| match pair {
        (Cell::Float(one), Cell::Float(other)) if floats => one.total_cmp(other),
        (Cell::Text(one), Cell::Text(other)) => one.cmp(other),
        (Cell::List(one), Cell::List(other)) => compare(one, other, floats),
        (one, other) => matches!(other, Cell::Null).cmp(&matches!(one, Cell::Null)),
    });
    by_cell.fold(one.len().cmp(&other.len()), Ordering::then)
}

impl Cell {
    fn agrees(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Float(one), Self::Float(other)) => {
                one.total_cmp(other).is_eq() || (one - other).abs() <= TOLERANCE * one.abs().min(other.abs())
            }
            (Self::Text(one), Self::Text(other)) => one == other,
            (Self::List(one), Self::List(other)) => agree(one, other),
            _ => false,
        }
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Float(number) => write!(f, "{number:?}"),
            // A control character in the data must not steer the terminal.
            Self::Text(text) => text.chars().try_for_each(|char| match char.is_control() {
                true => char.escape_default().fmt(f),
                false => char.fmt(f),
            }),
            Self::List(items) => write!(f, "[{}]", items.iter().format(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(sorted_by: &[usize], rows: &[(&str, f64)]) -> Execution {
        let rows = rows.iter().map(|(key, sum)| vec![Cell::Text((*key).into()), Cell::Float(*sum)]).collect();
        Execution { sorted_by: sorted_by.into(), rows, ..Execution::default() }
    }

    #[test]
    fn rounding_and_the_order_of_ties_do_not_count() {
        let expected = result(&[0], &[("a", 0.3), ("a", f64::NAN), ("b", f64::INFINITY)]);
        assert_eq!(
            result(&[0], &[("a", f64::NAN), ("a", 0.1 + 0.2), ("b", f64::INFINITY)]).difference(&expected),
            None
        );
    }

    #[test]
    fn values_counts_and_the_order_of_keys_count() {
        let difference = |rows| result(&[0], rows).difference(&result(&[0], &[("a", 1.0), ("b", 2.0)])).unwrap();
        assert_eq!(difference(&[("a", 1.0)]), "1 rows instead of 2");
        assert_eq!(difference(&[("a", 1.0), ("b", 2.001)]), "the values differ, first in row 2 of 2 when sorted");
        assert_eq!(difference(&[("b", 2.0), ("a", 1.0)]), "the rows are in another order");
    }
}
