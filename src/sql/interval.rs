//! The units in which an interval is written.

use crate::plan::functions::Constant;

/// Each unit of an interval: its name, the field that it counts in, and its months or microseconds.
pub const UNITS: [(&str, &str, i64); 9] = [
    ("year", "year", 12),
    ("month", "month", 1),
    ("week", "day", 7 * Constant::MICROS_PER_DAY),
    ("day", "day", Constant::MICROS_PER_DAY),
    ("hour", "hour", 3_600_000_000),
    ("minute", "minute", 60_000_000),
    ("second", "second", 1_000_000),
    ("millisecond", "second", 1000),
    ("microsecond", "second", 1),
];

pub fn is_unit(word: &str) -> bool {
    UNITS.iter().any(|(name, ..)| word.trim_end_matches(['s', 'S']).eq_ignore_ascii_case(name))
}
