package plansmith

import com.fasterxml.jackson.databind.JsonNode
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

  /** A type whose record leaves something out is looked for among those that the query holds. */
  def read(json: JsonNode, known: => Iterator[DataType]): DataType = json match {
    case Tagged("Decimal", digits) => DecimalType(digits.get(0).asInt, digits.get(1).asInt)
    case Tagged("Array", element) => ArrayType(read(element, known))
    case Tagged("Struct", fields) => StructType(fields.items.map { field =>
      StructField(field.get("name").asText, read(field.get("data_type"), known), field.get("nullable").asBoolean)
    })
    case _ =>
      plain.collectFirst { case (dataType, name) if name == json.asText => dataType }
        .orElse(known.find(dataType => mapper.valueToTree[JsonNode](write(dataType)) == json))
        .getOrElse(throw new PlansmithException(s"cannot build the type $json"))
  }

  def fields(struct: StructType): Seq[Any] =
    struct.map(field => Map("name" -> field.name, "data_type" -> write(field.dataType), "nullable" -> field.nullable))
}
