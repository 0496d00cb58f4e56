//! The columns of a Parquet file, as Spark types them.

use std::path::Path;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::schema::types::{Type, TypePtr};

use crate::plan::{DataType, StructField};

pub(super) fn of_parquet(path: &Path) -> Option<Vec<StructField>> {
    let file = std::fs::File::open(path).ok()?;
    // The decoder panics on some corrupt files.
    let footer = std::panic::catch_unwind(|| ParquetMetaDataReader::new().parse_and_finish(&file)).ok()?.ok()?;
    fields(footer.file_metadata().schema().get_fields())
}

fn fields(columns: &[TypePtr]) -> Option<Vec<StructField>> {
    let field = |column: &TypePtr| {
        let data_type = data_type(column)?;
        let repeats = column.get_basic_info().repetition() == Repetition::REPEATED;
        let data_type = if repeats { DataType::Array(data_type.into()) } else { data_type };
        Some(StructField { name: column.name().into(), data_type, nullable: true })
    };
    columns.iter().map(field).collect()
}

fn data_type(column: &Type) -> Option<DataType> {
    use ConvertedType::*;
    let info = column.get_basic_info();
    if column.is_group() {
        let inner = |column: &Type| data_type(column).map(Arc::new);
        let entry = column.get_fields().first()?;
        return Some(match (info.converted_type(), if entry.is_group() { entry.get_fields() } else { &[] }) {
            (LIST, [element]) => DataType::Array(inner(element)?),
            (LIST, _) => DataType::Array(inner(entry)?),
            (MAP | MAP_KEY_VALUE, [key, value]) => DataType::Map(inner(key)?, inner(value)?),
            _ => DataType::Struct(fields(column.get_fields())?.into()),
        });
    }
    let is_local = matches!(info.logical_type_ref(), Some(LogicalType::Timestamp(time)) if !time.is_adjusted_to_u_t_c);
    Some(match (info.converted_type(), column.get_physical_type()) {
        _ if is_local => DataType::TimestampNtz,
        (DECIMAL, _) => DataType::parse(&format!("decimal({},{})", column.get_precision(), column.get_scale()))?,
        (UTF8 | ENUM | JSON, _) => DataType::String,
        (DATE, _) => DataType::Date,
        (TIMESTAMP_MILLIS | TIMESTAMP_MICROS, _) | (_, Physical::INT96) => DataType::Timestamp,
        (INT_8, _) => DataType::Byte,
        (INT_16 | UINT_8, _) => DataType::Short,
        (UINT_64, _) => DataType::Decimal(20, 0),
        (UINT_32, _) | (_, Physical::INT64) => DataType::Long,
        (_, Physical::INT32) => DataType::Int,
        (_, Physical::BOOLEAN) => DataType::Boolean,
        (_, Physical::FLOAT) => DataType::Float,
        (_, Physical::DOUBLE) => DataType::Double,
        (_, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => DataType::Binary,
    })
}
