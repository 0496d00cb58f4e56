import java.time.{Duration, LocalDateTime, Period}

import scala.collection.mutable
import scala.util.Try

import org.apache.logging.log4j.Level
import org.apache.logging.log4j.core.config.Configurator
import org.apache.spark.sql.catalyst.{CatalystTypeConverters, InternalRow}
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeProjection
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions
import org.apache.spark.sql.catalyst.plans.logical.{OneRowRelation, Project}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Calls every function of Spark's registry, and every cast, on awkward arguments, with ANSI mode on and off.
 *
 * For each call that raises an error it prints whether we call it safe, the mode, its class and its arguments' types.
 */
object Registry {
  private def decimals(precision: Int, scale: Int) = {
    val most = BigDecimal(BigInt(10).pow(precision) - 1, scale, java.math.MathContext.UNLIMITED)
    DecimalType(precision, scale) -> Seq(most, -most, BigDecimal(0), BigDecimal(BigInt(1), scale), BigDecimal(BigInt(-1), scale))
  }

  private val texts = Seq("", "a", "%\\", "\\x(", "9" * 40, "İß€", "-1").map(UTF8String.fromString) :+
    UTF8String.fromBytes(Array[Byte](-16, -1, 97, -30))

  private val awkward: Seq[(DataType, Seq[Any])] = Seq[(DataType, Seq[Any])](
    IntegerType -> Seq(0, -1, 2, Int.MinValue, Int.MaxValue),
    LongType -> Seq(0L, -1L, 2L, Long.MinValue, Long.MaxValue),
    DoubleType -> Seq(0.0, -0.0, -1.0, Double.NaN, Double.NegativeInfinity, Double.MaxValue),
    StringType -> texts,
    BooleanType -> Seq(true, false),
    decimals(7, 2),
    decimals(18, 0),
    decimals(37, 36),
    decimals(38, 6),
    ByteType -> Seq[Byte](0, -1, Byte.MinValue, Byte.MaxValue),
    FloatType -> Seq(0f, Float.NaN, Float.MaxValue),
    StringType("UNICODE_CI") -> texts,
    StringType("UTF8_LCASE") -> texts,
    BinaryType -> Seq(Array.emptyByteArray, Array[Byte](-1, 0, -128)),
    DateType -> Seq(0, Int.MinValue, Int.MaxValue),
    TimestampType -> Seq(0L, Long.MinValue, Long.MaxValue),
    TimestampNTZType -> Seq(LocalDateTime.of(1, 1, 1, 0, 0), Long.MinValue, Long.MaxValue),
    DayTimeIntervalType() -> Seq(Duration.ZERO, Long.MinValue, Long.MaxValue),
    YearMonthIntervalType() -> Seq(Period.ZERO, Int.MinValue, Int.MaxValue),
    ArrayType(IntegerType) -> Seq(Nil, Seq[Any](null, Int.MaxValue, Int.MaxValue)),
    ArrayType(StringType) -> Seq(Nil, Seq(null, "x")),
    MapType(StringType, IntegerType) -> Seq(Map.empty, Map[String, Any]("a" -> null, "1" -> 1, "01" -> 2)),
    MapType(IntegerType, IntegerType) -> Seq(Map(1 -> 1))
  ).map { case (kind, values) => kind -> (null +: values.map(internal(kind, _))) }

  private val values = awkward.toMap
  private val types = awkward.map(_._1)

  /** Calls of three arguments take only the commonest types. One of none is folded before we see it. */
  private val signatures: Seq[Seq[DataType]] =
    Seq(Seq(types), Seq(types, types), Seq.fill(3)(types.take(5))).flatMap(tuples)

  private val printed = mutable.Set.empty[String]
  private val compiled = mutable.Set.empty[Any]
  private var safeCalls = 0

  def main(arguments: Array[String]): Unit = {
    Configurator.setRootLevel(Level.OFF)
    for (ansi <- Seq(true, false)) SQLConf.withExistingConf(settings(ansi)) {
      val registry = FunctionRegistry.builtin
      for (name <- registry.listFunction(); build <- registry.lookupFunctionBuilder(name); signature <- signatures)
        tryCalls(signature, build)
      for (from <- types; to <- types; mode <- Seq(EvalMode.fromSQLConf(SQLConf.get), EvalMode.TRY))
        tryCalls(Seq(from), columns => Cast(columns.head, to, None, mode))
      for (decimal <- types if decimal.isInstanceOf[DecimalType]) tryCalls(Seq(decimal), columns => UnscaledValue(columns.head))
      tryCalls(Seq(LongType), columns => MakeDecimal(columns.head, 12, 2))
    }
    println(s"tried $safeCalls")
  }

  private def settings(ansi: Boolean) = {
    val conf = new SQLConf
    conf.setConf(SQLConf.ANSI_ENABLED, ansi)
    conf
  }

  private def internal(kind: DataType, value: Any) = value match {
    case _: Int | _: Long | _: UTF8String => value
    case _ => CatalystTypeConverters.createToCatalystConverter(kind)(value)
  }

  private def tuples[A](choices: Seq[Seq[A]]): Seq[Seq[A]] =
    choices.foldRight(Seq(Seq.empty[A]))((own, rest) => own.flatMap(first => rest.map(first +: _)))

  /** Over columns, and with each constant in place of the last, which may make a call safe. */
  private def tryCalls(signature: Seq[DataType], build: Seq[Expression] => Expression): Unit = {
    val columns = signature.zipWithIndex.map { case (kind, position) => BoundReference(position, kind, nullable = true) }
    analyzed(build, columns).foreach { call =>
      tryCall(call, signature, isOverColumns = true)
      for (last <- columns.drop(1).lastOption; value <- values(last.dataType))
        analyzed(build, columns.init :+ Literal(value, last.dataType)).foreach(tryCall(_, signature, isOverColumns = false))
    }
  }

  /** The call as the optimizer would have it, if it needs no casts. */
  private def analyzed(build: Seq[Expression] => Expression, arguments: Seq[Expression]): Option[Expression] = Try {
    val zoned = build(arguments).transformUp { case call: TimeZoneAwareExpression => call.withTimeZone("Asia/Kolkata") }
    Some(zoned).filter(_.checkInputDataTypes().isSuccess).map { call =>
      ReplaceExpressions(Project(Seq(Alias(call, "call")()), OneRowRelation())).expressions.head.children.head
    }.filter(_.resolved)
  }.toOption.flatten

  private def isSafe(call: Expression): Boolean = call match {
    case _: BoundReference | _: Literal => true
    case _ => !plansmith.Functions.flags(call, call).contains("MAY_THROW") && call.children.forall(isSafe)
  }

  /** Only a plain operator that is not called safe is tried too, for the test of `signatures.txt`. */
  private def tryCall(call: Expression, signature: Seq[DataType], isOverColumns: Boolean): Unit = {
    val safe = isSafe(call)
    val isListed = isOverColumns && sys.props("listed").split(',').contains(call.nodeName) && call.children.forall(_.children.isEmpty)
    if (call.deterministic && !call.exists(_.isInstanceOf[Unevaluable]) && (safe || isListed)) {
      if (safe) safeCalls += 1
      val rows = tuples(signature.map(values)).map(InternalRow.fromSeq)
      Try(run(call, rows, signature)).failed.foreach { error =>
        val kinds = call.children.map(_.dataType.sql).mkString(";")
        val line = s"raises\t$safe\t${SQLConf.get.ansiEnabled}\t${call.nodeName}\t$kinds\t$isOverColumns"
        if (printed.add(line)) println(s"$line\t$call: ${error.toString.linesIterator.next().take(120)}")
      }
    }
  }

  private def run(call: Expression, rows: Seq[InternalRow], signature: Seq[DataType]): Unit = call match {
    case _: WindowFunction =>
    case function: AggregateFunction => (rows.map(Seq.fill(3)(_)) :+ rows :+ rows.take(2) :+ Nil).foreach(aggregate(function, _))
    case generator: Generator => rows.foreach(generator.eval(_).iterator.size)
    case _ =>
      rows.foreach(call.eval)
      // Generated code is slow to compile, so each class gets it once for each type of its first argument.
      if (compiled.add((call.getClass, signature.headOption.map(_.getClass), SQLConf.get.ansiEnabled)))
        rows.foreach(GenerateUnsafeProjection.generate(Seq(call)))
  }

  private def aggregate(function: AggregateFunction, rows: Seq[InternalRow]): Unit = function match {
    case declared: DeclarativeAggregate =>
      val width = declared.aggBufferAttributes.size
      def evaluated(parts: Seq[Expression], row: InternalRow) = InternalRow.fromSeq(parts.map { part =>
        val shifted = part.transformUp { case column: BoundReference => column.copy(ordinal = column.ordinal + width) }
        BindReferences.bindReference(shifted, declared.aggBufferAttributes).eval(row)
      })
      val buffer = rows.foldLeft(evaluated(declared.initialValues, InternalRow.empty)) { (buffer, row) =>
        evaluated(declared.updateExpressions, new JoinedRow(buffer, row))
      }
      evaluated(Seq(declared.evaluateExpression), buffer)
    case coded: ImperativeAggregate =>
      val buffer = new GenericInternalRow(coded.aggBufferAttributes.size)
      coded.initialize(buffer)
      rows.foreach(coded.update(buffer, _))
      coded.eval(buffer)
  }
}
