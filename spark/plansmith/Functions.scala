package plansmith

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.util.CharVarcharCodegenUtils
import org.apache.spark.sql.types._

/** What the planner is told about a Catalyst function: how it prints, and how it behaves. */
object Functions {

  /** Stands for an argument while a template is printed. */
  private case class Hole(index: Int)(val dataType: DataType, val nullable: Boolean)
      extends LeafExpression with Unevaluable {
    override def toString: String = s"$HoleMark$index}"
    override def sql: String = toString
    override protected def otherCopyArgs: Seq[AnyRef] = Seq(dataType, Boolean.box(nullable))
  }

  private val HoleMark = "\ue000"

  private val Catalyst = "org.apache.spark.sql.catalyst."

  def className(value: Any): String = shortName(value.getClass)

  private def shortName(kind: Class[_]): String = {
    val name = kind.getName.stripSuffix("$")
    name.substring(name.lastIndexWhere(char => char == '.' || char == '$') + 1)
  }

  /** The name by which rules know a node's class. Someone else's `Sum` or `Filter` must not pass for Spark's. */
  def nameOf(node: Any): String = Names.get(node.getClass)

  private val Names = new ClassValue[String] {
    override def computeValue(kind: Class[_]): String = {
      val name = shortName(kind)
      val namesakes = Seq("expressions", "expressions.aggregate", "plans.logical")
        .flatMap(home => Try(Class.forName(s"$Catalyst$home.$name", false, classOf[Expression].getClassLoader)).toOption)
      if (isSparks(kind) || namesakes.isEmpty) name else kind.getName
    }
  }

  private def isSparks(kind: Class[_]) = kind.getName.startsWith(Catalyst)

  /** The call without its arguments: equal for two calls of the same function. */
  def shell(call: Expression): Expression = call match {
    case cast: Cast if cast.timeZoneId.nonEmpty && !cast.needsTimeZone => shell(cast.copy(timeZoneId = None))
    case _: WindowExpression | _: WindowSpecDefinition | _: InSet => Literal.TrueLiteral
    case _ =>
      val holes = call.children.zipWithIndex.map { case (argument, index) =>
        Hole(index)(Try(argument.dataType).getOrElse(NullType), argument.nullable)
      }
      Try(call.withNewChildren(holes)).getOrElse(call)
  }

  /** How a call prints, with `{0}` for its first argument. An aggregate prints otherwise than a window function. */
  def template(call: Expression, shell: Expression, aggregated: Boolean = false): String = call match {
    case _: WindowExpression => "{0} {1}"
    case _: WindowSpecDefinition => "windowspecdefinition({0..})"
    case _: InSet => "{0} INSET {1..}"
    case _ =>
      def print(expression: Expression) = expression match {
        case function: AggregateFunction if aggregated => function.toAggString(false)
        case _ => expression.toString
      }
      Try(print(shell)).getOrElse(print(call)).replace("{", "{{").replace(HoleMark, "{")
  }

  def flags(call: Expression, shell: Expression): String = Seq(
    "NONDETERMINISTIC" -> !shell.deterministic,
    "MAY_THROW" -> !(isSparks(call.getClass) && neverThrows(call)),
    "INTERPRETED" -> (call.isInstanceOf[CodegenFallback] && (call.children.nonEmpty || call.isInstanceOf[Generator])),
    "PYTHON" -> call.isInstanceOf[PythonFuncExpression],
    "ORDER_SENSITIVE" -> orderSensitive(call),
    "COMMUTATIVE" -> call.isInstanceOf[CommutativeExpression],
    "NULL_INTOLERANT" -> call.nullIntolerant,
    "IMPERATIVE" -> call.isInstanceOf[ImperativeAggregate],
    "OBJECT_BUFFER" -> call.isInstanceOf[TypedImperativeAggregate[_]]
  ).collect { case (flag, true) => flag }.mkString(" | ")

  private def orderSensitive(call: Expression): Boolean = call match {
    case WindowExpression(_: AggregateExpression, WindowSpecDefinition(_, _, frame: SpecifiedWindowFrame)) =>
      frame.frameType == RowFrame && !frame.isUnbounded
    case _: Min | _: Max | _: Count | _: Sum | _: Average | _: CentralMomentAgg | _: Covariance |
        _: PearsonCorrelation | _: BitAggregate | _: BloomFilterAggregate | _: HyperLogLogPlusPlus | _: RankLike |
        _: CumeDist => false
    case _ => call.isInstanceOf[AggregateFunction] || call.isInstanceOf[WindowFunction]
  }

  /** Whether no arguments make it raise an error. Anything not listed may. */
  private def neverThrows(call: Expression): Boolean = call match {
    case _: And | _: Or | _: Not | _: BinaryComparison | _: IsNull | _: IsNotNull | _: IsNaN | _: In | _: InSet |
        _: Coalesce | _: If | _: CaseWhen | _: Least | _: Greatest | _: AtLeastNNonNulls |
        _: Substring | _: Upper | _: Lower | _: Length | _: StringPredicate | _: String2TrimExpression | _: ConcatWs |
        _: GetDateField | _: GetTimeField | _: DateDiff |
        _: BitwiseAnd | _: BitwiseOr | _: BitwiseXor | _: BitwiseNot | _: ShiftLeft | _: ShiftRight |
        _: TaggingExpression | _: NormalizeNaNAndZero | _: DynamicPruningExpression |
        _: GetStructField | _: CreateNamedStruct | _: CreateArray | _: Size | _: ExplodeBase |
        _: HashExpression[_] | _: BloomFilterMightContain | _: BloomFilterAggregate |
        _: Min | _: Max | _: Count | _: First | _: Last | _: CentralMomentAgg | _: HyperLogLogPlusPlus |
        _: WindowExpression | _: WindowSpecDefinition | _: WindowFrame | _: SpecialFrameBoundary |
        _: RankLike | _: RowNumberLike | _: FrameLessOffsetWindowFunction => true
    case UnscaledValue(decimal) => DecimalType.is64BitDecimalType(decimal.dataType)
    case _: Concat => call.dataType.isInstanceOf[StringType]
    case Like(_, Literal(pattern, _), escape) => !String.valueOf(pattern).contains(escape)
    case invoke: StaticInvoke =>
      invoke.staticObject == classOf[CharVarcharCodegenUtils] && invoke.functionName == "readSidePadding"
    case cast: Cast => cast.evalMode == EvalMode.TRY || alwaysCasts(cast.child.dataType, cast.dataType)
    case division: BinaryArithmetic if division.isInstanceOf[DivModLike] || division.isInstanceOf[Pmod] =>
      val byNonZero = division.right match {
        case Literal(divisor: Number, _) => divisor.doubleValue != 0
        case Literal(divisor: Decimal, _) => !divisor.isZero
        case _ => false
      }
      // `pmod` of a negative decimal is near the divisor, and so may not fit the narrower type of a remainder.
      val fits = if (call.isInstanceOf[Pmod]) floating(call.dataType) else neverOverflows(call.dataType)
      lenient(call, division.evalMode) || byNonZero && fits
    case _: Add | _: Subtract | _: Multiply =>
      lenient(call, call.asInstanceOf[BinaryArithmetic].evalMode) || neverOverflows(call.dataType)
    case _: UnaryMinus | _: Abs => call.dataType.isInstanceOf[DecimalType] || floating(call.dataType)
    case sum: Sum => lenient(call, sum.evalContext.evalMode) || floating(call.dataType)
    case average: Average => lenient(call, average.evalMode) || floating(call.dataType)
    case decimal: MakeDecimal => decimal.nullOnOverflow
    case check: CheckOverflow => check.nullOnOverflow
    case _ => false
  }

  private def floating(dataType: DataType) = dataType == DoubleType || dataType == FloatType

  private def lenient(call: Expression, mode: EvalMode.Value) =
    mode != EvalMode.ANSI && call.dataType.isInstanceOf[NumericType]

  /** A decimal result below the greatest precision was not narrowed, so it holds every value. */
  private def neverOverflows(result: DataType) = result match {
    case decimal: DecimalType => decimal.precision < DecimalType.MAX_PRECISION
    case _ => floating(result)
  }

  private def alwaysCasts(from: DataType, to: DataType) = (from, to) match {
    case (_: NumericType, _: NumericType) => floating(to) || Cast.canUpCast(from, to)
    case (_, StringType) | (NullType, _) | (TimestampType | TimestampNTZType, DateType) => true
    case _ => from == to
  }
}
