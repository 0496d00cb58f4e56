//! Where our reading of a Parquet file is known to agree with Spark's. Nothing else is ever proven.
//!
//! `tests/suite/spark/proofs.rs` holds each entry here to what Spark really reads.

use itertools::Itertools;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;
use serde::Deserialize;

use crate::facts::conditions::FIRST_GREGORIAN_DAY;
use crate::plan::{DataType, Relation};

/// The writers whose footers are true, each with the first version of which that is believed.
const WRITERS: [(&str, [u32; 2]); 5] = [
    ("parquet-mr ", [1, 10]),
    ("parquet-cpp-arrow ", [7, 0]),
    ("parquet-rs ", [50, 0]),
    ("DuckDB ", [1, 2]),
    ("Polars ", [2, 0]),
];

/// How the options start that leave a file's rows as they are: they choose files, reach them, or are for writing.
const HARMLESS_OPTIONS: [&str; 18] = [
    "basepath",
    "compression",
    "datetimerebasemode",
    "fs.",
    "int96rebasemode",
    "maxrecordsperfile",
    "mergeschema",
    "modifiedafter",
    "modifiedbefore",
    "parquet.block.size",
    "parquet.compression",
    "parquet.enable.dictionary",
    "parquet.page.",
    "partitionoverwritemode",
    "path",
    "recursivefilelookup",
    "serialization.format",
    "timezone",
];

/// Spark may shift earlier timestamps as it reads them: this is the start of 1900, in microseconds.
const FIRST_UNSHIFTED_MOMENT: i64 = -2_208_988_800_000_000;

/// How Spark is set to read a table.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Reader {
    pub case_sensitive: bool,
    /// Whether it finds columns by their ids, and not by their names.
    pub field_ids: bool,
    /// The names of the table's options.
    pub options: Vec<String>,
}

impl Reader {
    /// Whether Spark's scan returns every row of every listed file, and finds a column by its name.
    pub(super) fn reads_plainly(&self, relation: &Relation) -> bool {
        let is_harmless =
            |option: &String| HARMLESS_OPTIONS.iter().any(|known| option.to_lowercase().starts_with(known));
        relation.format.eq_ignore_ascii_case("parquet")
            && !(relation.irregular || self.field_ids)
            && self.options.iter().all(is_harmless)
            && relation.columns.iter().map(|column| column.name.to_lowercase()).all_unique()
    }

    pub(super) fn finds(&self, name: &str, written: &ColumnDescriptor) -> bool {
        written.name() == name || !self.case_sensitive && written.name().eq_ignore_ascii_case(name)
    }
}

/// `created_by` is as a footer has it: `parquet-mr version 1.17.0 (build fac0c74)`.
pub(super) fn is_trusted_writer(created_by: &str) -> bool {
    let version = || {
        let numbers = created_by.split_once("version ")?.1.trim_start_matches('v');
        numbers.split(['.', ' ', '-']).map_while(|number| number.parse::<u32>().ok()).next_array()
    };
    WRITERS.iter().any(|(name, first)| created_by.starts_with(name) && version().is_some_and(|own| own >= *first))
}

/// What Spark needs of a column's stored numbers, to read them as they were written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Nothing,
    Within(i128, i128),
}

/// Nothing if Spark would convert the values, or if footers do not order them as it does. They leave out NaN.
pub(super) fn to_read_unchanged(written: &ColumnDescriptor, read_as: &DataType) -> Option<Needs> {
    use ConvertedType::*;
    let from = |first: i64| Needs::Within(first.into(), i64::MAX.into());
    let is_bare = written.logical_type_ref().is_none();
    Some(match (written.physical_type(), written.converted_type(), read_as) {
        (Type::BOOLEAN, NONE, DataType::Boolean) => Needs::Nothing,
        (Type::INT32, INT_8, DataType::Byte) => Needs::Within(i8::MIN.into(), i8::MAX.into()),
        (Type::INT32, INT_16, DataType::Short) => Needs::Within(i16::MIN.into(), i16::MAX.into()),
        (Type::INT32, NONE, DataType::Int) | (Type::INT64, NONE, DataType::Long) if is_bare => Needs::Nothing,
        (Type::INT32, INT_32, DataType::Int) | (Type::INT64, INT_64, DataType::Long) => Needs::Nothing,
        (Type::BYTE_ARRAY, UTF8, DataType::String) => Needs::Nothing,
        (Type::INT32, DATE, DataType::Date) => from(FIRST_GREGORIAN_DAY),
        (Type::INT64, _, DataType::Timestamp | DataType::TimestampNtz) => {
            let Some(LogicalType::Timestamp(moment)) = written.logical_type_ref() else { return None };
            let is_same =
                moment.unit == TimeUnit::MICROS && moment.is_adjusted_to_u_t_c == (*read_as == DataType::Timestamp);
            is_same.then(|| from(FIRST_UNSHIFTED_MOMENT))?
        }
        (Type::INT32 | Type::INT64 | Type::FIXED_LEN_BYTE_ARRAY, DECIMAL, &DataType::Decimal(precision, scale))
            if (written.type_precision(), written.type_scale()) == (precision.into(), scale.into())
                && written.type_length() <= i128::BITS as i32 / 8 =>
        {
            let most = 10_i128.checked_pow(precision.into())? - 1;
            Needs::Within(-most, most)
        }
        _ => return None,
    })
}
