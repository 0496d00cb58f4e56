package plansmith

import scala.collection.mutable
import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

import Json._

/** Builds the expressions of the planner's answer. */
private final class ReplayExpressions(replay: Replay, functions: JsonNode) {
  private def captured = replay.query.objects.iterator.collect { case expression: Expression => expression }

  private lazy val columns: Map[Long, NamedExpression] =
    captured.collect { case named: NamedExpression => named.exprId.id -> named }.toMap

  private lazy val sparksIds: Set[ExprId] = captured.collect {
    case named: NamedExpression => named.exprId
    case subquery: SubqueryExpression => subquery.exprId
    case InSubquery(_, list) => list.exprId
  }.toSet

  /** Spark's id for each of the planner's. One that the planner made up gets a new id. */
  private lazy val ids: mutable.Map[Long, ExprId] = mutable.Map.from(sparksIds.map(id => id.id -> id))

  private def id(number: JsonNode) = ids.getOrElseUpdate(number.asLong, NamedExpression.newExprId)
  private def one(number: JsonNode) = replay[Expression](number)
  private def all(numbers: JsonNode) = numbers.items.map(one)

  def dataType(json: JsonNode): DataType = Types.read(json, captured.flatMap(known => Try(known.dataType).toOption))

  /** `like` is a captured expression that differs from this one only in its arguments. */
  def build(entry: JsonNode, like: Option[Expression]): Expression = entry match {
    case Tagged("Attribute", parts) =>
      val (name, nullable) = (parts.get(1).asText, parts.get(3).asBoolean)
      columns.get(parts.get(0).asLong).map(_.toAttribute.withName(name).withNullability(nullable))
        .getOrElse(AttributeReference(name, dataType(parts.get(2)), nullable)(id(parts.get(0))))
    case Tagged("Alias", parts) =>
      val metadata = columns.get(parts.get(0).asLong).map(_.metadata)
      Alias(one(parts.get(2)), parts.get(1).asText)(id(parts.get(0)), explicitMetadata = metadata)
    case Tagged("Literal", parts) => literal(parts.get(0).unlessNull.map(_.asText), dataType(parts.get(1)))
    case Tagged("StoredLiteral", parts) => dataType(parts.get(2)) match {
      case small @ (DateType | _: YearMonthIntervalType) => Literal(parts.get(1).asInt, small)
      case large => Literal(parts.get(1).asLong, large)
    }
    case Tagged("SortOrder", order) =>
      val direction = if (order.get("ascending").asBoolean) Ascending else Descending
      val nulls = if (order.get("nulls_first").asBoolean) NullsFirst else NullsLast
      SortOrder(one(order.get("operand")), direction, nulls, Nil)
    case Tagged("Aggregate", call) =>
      val (function, filter) = (replay[AggregateFunction](call.get("call")), call.get("filter").unlessNull.map(one))
      // A function object owns its buffer's columns, and a call its result. Two calls made from one must share neither.
      val own = Copy[Expression](function, function.children).asInstanceOf[AggregateFunction]
      AggregateExpression(own, Complete, call.get("distinct").asBoolean, filter, NamedExpression.newExprId)
    case Tagged("Subquery", parts) => subquery(parts, replay.plan(parts.get("plan")))
    case Tagged("Call", parts) =>
      val (function, arguments) = (functions.get(parts.get(0).asInt), all(parts.get(1)))
      like.filterNot(_.isInstanceOf[InSet]).map(Copy(_, arguments)).getOrElse {
        val result = dataType(parts.get(2))
        typed(call(function.get("name").asText, function.get("prints").asText, arguments, result), result)
      }
    case _ => throw new PlansmithException(s"cannot build the expression $entry")
  }

  private def literal(text: Option[String], dataType: DataType): Literal = text.fold(Literal(null, dataType)) { text =>
    Try(Literal.default(dataType)).filter(_.toString == text).getOrElse {
      Literal(Cast(Literal(text), dataType, Some(SQLConf.get.sessionLocalTimeZone), EvalMode.ANSI).eval(), dataType)
    }
  }

  private def subquery(parts: JsonNode, plan: LogicalPlan): Expression = {
    val (exprId, arguments) = (id(parts.get("id")), all(parts.get("args")))
    parts.get("role") match {
      case Tagged("Scalar", _) => ScalarSubquery(if (sparksIds(exprId)) plan else unlikeNested(plan), exprId = exprId)
      case Tagged("Exists", _) => Exists(plan, exprId = exprId)
      case Tagged("In", _) => InSubquery(arguments, ListQuery(plan, exprId = exprId, numCols = arguments.size))
      case role =>
        val pruning = role.required("Pruning")
        val (keys, indices) = (all(pruning.get("build_keys")), pruning.get("key_indices").items.map(_.asInt))
        val onlyInBroadcast = pruning.get("only_in_broadcast").asBoolean
        DynamicPruningSubquery(arguments.head, plan, keys, indices, onlyInBroadcast, exprId)()
    }
  }

  /**
   * Once two Bloom filters' inputs turn out empty, AQE takes their stages for one. If one filter is used in making the
   * other, that plan holds itself and overflows the stack. A few more bits tell the outer from the inner.
   */
  private def unlikeNested(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case filter @ BloomFilterAggregate(_, _, bits, _, _) if plan.subqueriesAll.nonEmpty =>
      filter.copy(numBitsExpression = Literal(bits.eval().asInstanceOf[Long] + plan.subqueriesAll.size))
  }

  private def call(name: String, prints: String, arguments: List[Expression], result: DataType): Expression = {
    val lenient = !SQLConf.get.ansiEnabled
    (name, arguments, result) match {
      case ("TryCast" | "Cast", List(value), _) if prints.startsWith("try_") => Cast(value, result, None, EvalMode.TRY)
      case ("Cast", List(value), _) => Cast(value, result)
      case ("MakeDecimal", List(value), decimal: DecimalType) => MakeDecimal(value, decimal.precision, decimal.scale)
      case ("CheckOverflow", List(value), decimal: DecimalType) => CheckOverflow(value, decimal, lenient)
      case ("CaseWhen", _, _) => CaseWhen.createFromParser(arguments)
      case ("In", value :: list, _) => In(value, list)
      case ("InSet", value :: members, _) => InSet(value, members.map(_.eval()).toSet)
      case ("GetStructField", List(struct), _) =>
        GetStructField(struct, struct.dataType.asInstanceOf[StructType].fieldIndex(prints.stripPrefix("{0}.")))
      case ("First", List(value), _) => First(value, ignoreNulls = prints.contains("true"))
      case ("WindowSpecDefinition", keys :+ (frame: WindowFrame), _) =>
        val (partition, order) = keys.span(!_.isInstanceOf[SortOrder])
        WindowSpecDefinition(partition, order.map(_.asInstanceOf[SortOrder]), frame)
      case ("SpecifiedWindowFrame", List(lower, upper), _) =>
        SpecifiedWindowFrame(if (prints.contains("RowFrame")) RowFrame else RangeFrame, lower, upper)
      case ("UnboundedPreceding", _, _) => UnboundedPreceding
      case ("UnboundedFollowing", _, _) => UnboundedFollowing
      case ("CurrentRow", _, _) => CurrentRow
      case _ => constructed(name, arguments).getOrElse(throw new PlansmithException(s"cannot build a new $name"))
    }
  }

  /** By a constructor that takes just the arguments, one by one or as a list. */
  private def constructed(name: String, arguments: List[Expression]): Option[Expression] = {
    val constructors = Seq("expressions", "expressions.aggregate", "optimizer").view
      .flatMap(home => Try(Class.forName(s"org.apache.spark.sql.catalyst.$home.$name")).toOption)
      .take(1).flatMap(_.getConstructors).toList
    val built = for {
      values <- Iterator(arguments, List(arguments))
      constructor <- constructors if constructor.getParameterTypes.toSeq.corresponds(values)(_.isInstance(_))
    } yield constructor.newInstance(values: _*)
    built.collectFirst { case expression: Expression => expression }
  }

  /** Nothing analyzes a new expression, so it must be well typed as it stands. */
  private def typed(built: Expression, expected: DataType): Expression = built match {
    case zoned: TimeZoneAwareExpression if zoned.timeZoneId.isEmpty =>
      typed(zoned.withTimeZone(SQLConf.get.sessionLocalTimeZone), expected)
    case _: WindowFrame | _: WindowSpecDefinition | _: SpecialFrameBoundary => built
    case _: Generator if built.checkInputDataTypes().isSuccess => built
    case _ if built.checkInputDataTypes().isSuccess && DataType.equalsIgnoreNullability(built.dataType, expected) =>
      built
    case _ => throw new PlansmithException(s"the new ${built.nodeName} is not a well-typed ${expected.simpleString}")
  }
}
