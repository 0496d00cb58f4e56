//! The conditions that are tried on a table's rows: what their findings are filed under, and which of those are exact.

use xxhash_rust::xxh3::Xxh3;

use crate::plan::proven::EXACT_IN_A_FLOAT;
use crate::plan::{DataType, Expr};

/// Text is cut to this many bytes, which bounds a sample's memory.
pub const LONGEST_TEXT: usize = 256;
/// Spark may shift earlier days as it reads them, from the Julian calendar: this is 15 October 1582.
pub const FIRST_GREGORIAN_DAY: i64 = -141_427;

/// Names a condition in a [`crate::plan::relation::Slice`]. It is the same in every query and every process.
pub fn condition_digest(condition: &Expr) -> u64 {
    let mut digest = Xxh3::new();
    for part in condition.walk() {
        let column = part.name().map(|name| name.to_lowercase());
        let text = part.literal_text().or(column.as_deref()).unwrap_or("\0");
        for bytes in [part.class().as_bytes(), text.as_bytes(), &[0xff, part.args().len() as u8]] {
            digest.update(bytes);
        }
    }
    digest.digest()
}

/// Whether a condition is tried just as Spark would test it. That holds for columns compared with ordinary constants.
pub fn is_exact(condition: &Expr) -> bool {
    let is_ordinary = |constant: &Expr| match (constant.data_type(), constant.as_number()) {
        (DataType::String, _) => {
            constant.literal_text().is_some_and(|text| text.is_ascii() && text.len() < LONGEST_TEXT)
        }
        // No two decimals of so few digits are nearest to the same float.
        (DataType::Decimal(precision, _), Some(_)) => u32::from(*precision) <= f64::DIGITS,
        (DataType::Date, Some(day)) => day >= FIRST_GREGORIAN_DAY as f64,
        (whole, Some(number)) => whole.is_integral() && number.abs() < EXACT_IN_A_FLOAT,
        _ => false,
    };
    let compares = |column: &Expr, constants: &[Expr]| {
        let fits = |constant: &Expr| column.data_type() == constant.data_type() && is_ordinary(constant);
        column.is_attribute() && constants.iter().all(fits)
    };
    match (condition.as_comparison(), condition.as_membership(), condition.class()) {
        (Some((column, _, constant)), ..) => compares(column, std::slice::from_ref(constant)),
        (_, Some((column, members)), _) => !members.is_empty() && compares(column, members),
        (.., "IsNull" | "IsNotNull") => condition.args().iter().all(Expr::is_attribute),
        (.., class) => matches!(class, "And" | "Or" | "Not") && condition.args().iter().all(is_exact),
    }
}
