//! Reads a type as Spark's DDL writes it.

use std::sync::Arc;

use crate::plan::{DataType, StructField};

/// The deepest nesting of arrays, maps and structs.
const MAX_NESTING: usize = 100;

/// Gives the type that a word stands for, if it is not one of Spark's.
type Named<'a> = &'a dyn Fn(&str) -> Option<DataType>;

impl DataType {
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_with(text, &|_| None)
    }

    pub fn parse_with(text: &str, named: Named) -> Option<Self> {
        nested(text, named, 0)
    }
}

fn nested(text: &str, named: Named, depth: usize) -> Option<DataType> {
    let text = text.trim();
    let Some((outer, inner)) = text.strip_suffix('>').and_then(|text| text.split_once('<')) else {
        return named(text).or_else(|| simple(&text.to_lowercase()));
    };
    let part = |text: &str| nested(text, named, depth + 1).filter(|_| depth < MAX_NESTING);
    let field = |text: &&str| {
        let (name, rest) = text.trim().split_once([':', ' '])?;
        let data_type = part(rest.trim_start_matches([':', ' ']))?;
        Some(StructField { name: name.trim_matches('`').into(), data_type, nullable: true })
    };
    match (outer.trim().to_lowercase().as_str(), &split_at_commas(inner)[..]) {
        _ if depth >= MAX_NESTING => None,
        ("array", [element]) => Some(DataType::Array(Arc::new(part(element)?))),
        ("map", [key, value]) => Some(DataType::Map(Arc::new(part(key)?), Arc::new(part(value)?))),
        ("struct", fields) => Some(DataType::Struct(fields.iter().map(field).collect::<Option<_>>()?)),
        _ => None,
    }
}

fn split_at_commas(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |char| {
        depth += i32::from(matches!(char, '<' | '(')) - i32::from(matches!(char, '>' | ')'));
        char == ',' && depth == 0
    };
    text.split(separates).collect()
}

fn simple(text: &str) -> Option<DataType> {
    let (name, sizes) = text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, "10"));
    Some(match name.trim() {
        "void" => DataType::Null,
        "boolean" => DataType::Boolean,
        "tinyint" | "byte" => DataType::Byte,
        "smallint" | "short" => DataType::Short,
        "int" | "integer" => DataType::Int,
        "bigint" | "long" => DataType::Long,
        "float" | "real" => DataType::Float,
        "double" => DataType::Double,
        "string" | "varchar" | "char" | "character" => DataType::String,
        "variant" => DataType::Other { name: "variant".into(), size: 2048, orderable: false, mutable: false },
        "binary" => DataType::Binary,
        "date" => DataType::Date,
        "timestamp" | "timestamp_ltz" => DataType::Timestamp,
        "timestamp_ntz" => DataType::TimestampNtz,
        "decimal" | "dec" | "numeric" => {
            let (precision, scale) = sizes.split_once(',').unwrap_or((sizes, "0"));
            let (precision, scale) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
            ((1..=38).contains(&precision) && scale <= precision).then_some(DataType::Decimal(precision, scale))?
        }
        other => match other.strip_prefix("interval ")? {
            units @ ("year" | "month" | "year to month") => DataType::YearMonthInterval(units.into()),
            units @ ("day" | "hour" | "minute" | "second" | "day to second") => DataType::DayTimeInterval(units.into()),
            _ => return None,
        },
    })
}
