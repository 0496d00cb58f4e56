//! Functions on bucketed tables.

use std::collections::BTreeSet;

use bigdecimal::{BigDecimal, ToPrimitive};

use super::functions;
use crate::plan::expr::Comparison;
use crate::plan::{DataType, Expr, Exprs, Name, Relation};

functions!(
    /// A table's number of buckets, if it is bucketed.
    fn bucket_count(table: &Relation) -> Option<f64> {
        table.buckets.as_ref().map(|buckets| buckets.count.into())
    }

    /// The columns that a table is bucketed by, if all of them are among `columns`.
    fn bucket_columns(table: &Relation, columns: &[Expr]) -> Option<Exprs> {
        table.buckets.as_ref()?.columns.iter().map(|name| called(columns, name)).collect()
    }

    /// The leading columns by which each bucket is sorted, if no bucket has several files.
    fn bucket_sort_columns(table: &Relation, columns: &[Expr]) -> Exprs {
        let mut seen = BTreeSet::new();
        let sorted = table.buckets.iter().filter(|_| table.files.iter().all(|file| seen.insert(file.bucket)));
        sorted.flat_map(|buckets| &buckets.sorted_by).map_while(|name| called(columns, name)).collect()
    }

    /// The buckets that can hold a row which passes `filters`, if they rule any out.
    fn matching_buckets(table: &Relation, filters: &[Expr]) -> Option<Vec<f64>> {
        let buckets = table.buckets.as_ref()?;
        let [column] = &buckets.columns[..] else { return None };
        let count = i32::try_from(buckets.count).ok().filter(|count| *count > 1)?;
        let selected = select(&Expr::all(filters.iter().cloned())?, column, count)?;
        (selected.len() < count as usize).then(|| selected.into_iter().map(f64::from).collect())
    }
);

fn called(columns: &[Expr], name: &Name) -> Option<Expr> {
    columns.iter().find(|column| column.name() == Some(name)).cloned()
}

/// None stands for every bucket.
fn select(condition: &Expr, column: &Name, count: i32) -> Option<BTreeSet<i32>> {
    let holding = |tested: &Expr, values: &[Expr]| {
        let bucket = |value| Some(hash(value)?.rem_euclid(count));
        (tested.is_attribute() && tested.name() == Some(column)).then(|| values.iter().map(bucket).collect())?
    };
    match (condition.class(), condition.args()) {
        ("And", [left, right]) => match (select(left, column, count), select(right, column, count)) {
            (Some(left), Some(right)) => Some(&left & &right),
            (left, right) => left.or(right),
        },
        ("Or", [left, right]) => Some(&select(left, column, count)? | &select(right, column, count)?),
        ("IsNull", [tested]) => holding(tested, &[Expr::null(DataType::Null)]),
        ("IsNaN", [tested]) => holding(tested, &[Expr::literal("NaN", tested.data_type().clone())]),
        ("In" | "InSet", [tested, members @ ..]) => holding(tested, members),
        (class, [tested, value]) if class.parse().is_ok_and(Comparison::is_equality) => {
            holding(tested, std::slice::from_ref(value))
        }
        _ => None,
    }
}

const SEED: u32 = 42;

/// Spark's Murmur3 hash of a literal.
fn hash(value: &Expr) -> Option<i32> {
    let literal = value.as_literal()?;
    let Some(text) = &literal.text else { return Some(SEED as i32) };
    let whole = || literal.stored.or_else(|| text.parse().ok());
    let bytes = match value.data_type() {
        DataType::Boolean => i32::from(text == "true").to_le_bytes().to_vec(),
        DataType::Byte | DataType::Short | DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
            (whole()? as i32).to_le_bytes().to_vec()
        }
        DataType::Long | DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(_) => {
            whole()?.to_le_bytes().to_vec()
        }
        // Adding zero turns -0.0 into 0.0.
        DataType::Float => (text.parse::<f32>().ok()? + 0.0).to_le_bytes().to_vec(),
        DataType::Double => (text.parse::<f64>().ok()? + 0.0).to_le_bytes().to_vec(),
        DataType::Decimal(precision, scale) => {
            let (unscaled, _) = text.parse::<BigDecimal>().ok()?.with_scale((*scale).into()).into_bigint_and_exponent();
            if *precision <= 18 { unscaled.to_i64()?.to_le_bytes().to_vec() } else { unscaled.to_signed_bytes_be() }
        }
        DataType::String => text.as_bytes().to_vec(),
        _ => return None,
    };
    Some(murmur3(&bytes) as i32)
}

/// Unlike the standard algorithm, Spark's mixes each trailing byte as a word of its own.
fn murmur3(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word)).chain(rest.iter().map(|byte| *byte as i8 as u32));
    let mixed = words.fold(SEED, |state, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let spread = |state: u32, shift: u32| state ^ (state >> shift);
    let state = spread(mixed ^ bytes.len() as u32, 16).wrapping_mul(0x85eb_ca6b);
    spread(spread(state, 13).wrapping_mul(0xc2b2_ae35), 16)
}
