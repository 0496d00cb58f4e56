package plansmith

import org.apache.spark.sql.catalyst.expressions.{RowOrdering, UnsafeRow}
import org.apache.spark.sql.types._

import Json._

/** Data types in the plan file's terms. */
object Types {
  private val plain: Map[DataType, String] = Map(
    NullType -> "Null", BooleanType -> "Boolean", ByteType -> "Byte", ShortType -> "Short", IntegerType -> "Int",
    LongType -> "Long", FloatType -> "Float", DoubleType -> "Double", StringType -> "String", BinaryType -> "Binary",
    DateType -> "Date", TimestampType -> "Timestamp", TimestampNTZType -> "TimestampNtz")

  def write(dataType: DataType): Any = dataType match {
    case decimal: DecimalType => tagged("Decimal", Seq(decimal.precision, decimal.scale))
    case string: StringType if string.collationId == StringType.collationId => "String"
    case string: StringType => tagged("Collated", string.typeName.split(' ').last)
    case _: YearMonthIntervalType => tagged("YearMonthInterval", dataType.typeName.stripPrefix("interval "))
    case _: DayTimeIntervalType => tagged("DayTimeInterval", dataType.typeName.stripPrefix("interval "))
    case ArrayType(element, _) => tagged("Array", write(element))
    case MapType(key, value, _) => tagged("Map", Seq(write(key), write(value)))
    case struct: StructType => tagged("Struct", fields(struct))
    case _ => plain.getOrElse(dataType, tagged("Other", Map(
      "name" -> dataType.simpleString, "size" -> dataType.defaultSize,
      "orderable" -> RowOrdering.isOrderable(dataType), "mutable" -> UnsafeRow.isMutable(dataType))))
  }

  def fields(struct: StructType): Seq[Any] =
    struct.map(field => Map("name" -> field.name, "data_type" -> write(field.dataType), "nullable" -> field.nullable))
}
