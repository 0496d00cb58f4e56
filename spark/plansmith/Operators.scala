package plansmith

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.{Expression, IntegerLiteral, NamedExpression, PythonUDAF, SessionWindow}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.ExistenceJoin
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.ScriptTransformationIOSchema
import org.apache.spark.sql.execution.command.{DataWritingCommand, RunnableCommand}
import org.apache.spark.sql.execution.datasources.{V1WriteCommand, WriteFiles}

/** Names a logical operator and its fields as `rules/operators/` declares them. */
final class Operators(query: CapturedQuery) {
  private val leaves = new Leaves(query)

  def describe(node: LogicalPlan, condition: Option[Expression]): (String, Seq[(String, Any)]) =
    leaves.describe(node, condition)
      .orElse(special.lift(node).map { case (name, fields) => name -> (fields ++ outputAndSize(node)) })
      .getOrElse(Functions.nameOf(node) -> core.applyOrElse(node, reflected))

  private val core: PartialFunction[LogicalPlan, Seq[(String, Any)]] = {
    case _: OneRowRelation => Nil
    case Project(columns, child) => Seq("columns" -> columns, "child" -> child)
    case Filter(condition, child) => Seq("condition" -> condition, "child" -> child)
    case Join(left, right, joinType, condition, JoinHint(leftHint, rightHint)) =>
      val exists = Some(joinType).collect { case ExistenceJoin(exists) => exists }
      Seq("left" -> left, "right" -> right, "type" -> Symbol(Functions.className(joinType).stripSuffix("Join")),
        "condition" -> condition, "left_hint" -> hint(leftHint), "right_hint" -> hint(rightHint), "exists" -> exists)
    case Aggregate(keys, results, child, _) => Seq("keys" -> keys, "results" -> results, "child" -> child)
    case Window(functions, partition, order, child, _) =>
      Seq("functions" -> functions, "partition" -> partition, "order" -> order, "child" -> child)
    case WindowGroupLimit(partition, order, rank, limit, child) =>
      Seq("partition" -> partition, "order" -> order, "rank" -> rank, "limit" -> limit, "child" -> child)
    case Sort(order, global, child, _) => Seq("order" -> order, "global" -> global, "child" -> child)
    case GlobalLimit(IntegerLiteral(limit), child) => Seq("limit" -> limit, "child" -> child)
    case LocalLimit(IntegerLiteral(limit), child) => Seq("limit" -> limit, "child" -> child)
    case Tail(IntegerLiteral(limit), child) => Seq("limit" -> limit, "child" -> child)
    case Offset(IntegerLiteral(offset), child) => Seq("offset" -> offset, "child" -> child)
    case Expand(projections, output, child) => Seq("projections" -> projections, "output" -> output, "child" -> child)
    case node: Generate => Seq("generator" -> node.generator, "kept" -> node.requiredChildOutput,
      "outer" -> node.outer, "generated" -> node.generatorOutput, "child" -> node.child)
    case union: Union => Seq("children" -> union.children)
    case Repartition(partitions, shuffle, child) =>
      Seq("partitions" -> partitions, "shuffle" -> shuffle, "child" -> child)
    case RepartitionByExpression(keys, child, partitions, _) =>
      Seq("keys" -> keys, "partitions" -> partitions, "child" -> child)
    case RebalancePartitions(keys, child, partitions, _) =>
      Seq("keys" -> keys, "partitions" -> partitions, "child" -> child)
  }

  /** Operators that the rules know by another name, or by more than their constructors' fields. */
  private val special: PartialFunction[LogicalPlan, (String, Seq[(String, Any)])] = {
    case Aggregate(keys, results @ PythonAggregates(evalType), child, _) =>
      "PythonAggregate" -> Seq("keys" -> keys, "results" -> results, "eval_type" -> evalType, "child" -> child)
    case Aggregate(keys @ Session(session), results, child, _) =>
      val distinct = results.exists(_.exists { case call: AggregateExpression => call.isDistinct; case _ => false })
      (if (distinct) "DistinctSessionAggregate" else "SessionAggregate") ->
        Seq("keys" -> keys, "results" -> results, "session" -> session, "child" -> child)
    case Window(functions @ PythonAggregates(evalType), partition, order, child, _) => "PythonWindow" -> Seq(
      "functions" -> functions, "partition" -> partition, "order" -> order, "eval_type" -> evalType, "child" -> child)
    case node: MapInPandas => pythonMap(node, node.functionExpr, node.isBarrier)
    case node: MapInArrow => pythonMap(node, node.functionExpr, node.isBarrier)
    case node: FlatMapGroupsInPandas => pythonGroups(node, node.functionExpr, node.groupingAttributes)
    case node: FlatMapGroupsInArrow => pythonGroups(node, node.functionExpr, node.groupingAttributes)
    case node: FlatMapCoGroupsInPandas => pythonCoGroups(node, node.functionExpr, node.leftAttributes, node.rightAttributes)
    case node: FlatMapCoGroupsInArrow => pythonCoGroups(node, node.functionExpr, node.leftAttributes, node.rightAttributes)
    case node: ScriptTransformation => "ScriptTransformation" -> Seq(
      "script" -> Text(node.script), "format" -> Text(Secrets.scrub(ScriptTransformationIOSchema(node.ioschema).toString)),
      "in_hive" -> (query.session.conf.get("spark.sql.catalogImplementation") == "hive"), "child" -> node.child)
    case node: TypedFilter =>
      "TypedFilter" -> Seq("condition" -> node.typedCondition(node.deserializer), "child" -> node.child)
    case node: MapGroups => "MapGroups" -> Seq(
      "func" -> nameOf(node.func), "key" -> node.keyDeserializer, "value" -> node.valueDeserializer,
      "input" -> Seq(node.groupingAttributes, node.dataAttributes, node.dataOrder),
      "object" -> node.outputObjAttr, "child" -> node.child)
    case node: CoGroup => "CoGroup" -> Seq(
      "func" -> nameOf(node.func), "readers" -> Seq(node.keyDeserializer, node.leftDeserializer, node.rightDeserializer),
      "left_side" -> Seq(node.leftGroup, node.leftAttr, node.leftOrder),
      "right_side" -> Seq(node.rightGroup, node.rightAttr, node.rightOrder),
      "object" -> node.outputObjAttr, "left" -> node.left, "right" -> node.right)
    case node: CollectMetrics =>
      "CollectMetrics" -> Seq("name" -> Text(node.name), "metrics" -> node.metrics, "child" -> node.child)
    case write: DataWritingCommand =>
      val options = Some(write).collect { case v1: V1WriteCommand => v1.options }.getOrElse(Map.empty[String, String])
      val description = Secrets.outOfUrls(Secrets.outOfOptions(write.simpleString(write.conf.maxToStringFields), options))
      "DataWritingCommand" ->
        Seq("description" -> Text(description), "planned" -> write.query.isInstanceOf[WriteFiles], "child" -> write.query)
    case write: V2WriteCommand => "V2Write" -> Seq("name" -> Text(write.nodeName), "child" -> write.query)
    case command: RunnableCommand => "RunnableCommand" -> Seq("name" -> Text(command.nodeName))
  }

  private def pythonMap(node: UnaryNode, function: Expression, isBarrier: Boolean) = "PythonMap" ->
    Seq[(String, Any)]("name" -> Text(node.nodeName), "function" -> function, "is_barrier" -> isBarrier, "child" -> node.child)

  private def pythonGroups(node: UnaryNode, function: Expression, keys: Seq[Expression]) = "PythonGroups" ->
    Seq[(String, Any)]("name" -> Text(node.nodeName), "function" -> function, "keys" -> keys, "child" -> node.child)

  private def pythonCoGroups(node: BinaryNode, function: Expression, left: Seq[Expression], right: Seq[Expression]) =
    "PythonCoGroups" -> Seq[(String, Any)]("name" -> Text(node.nodeName), "function" -> function,
      "left_keys" -> left, "right_keys" -> right, "left" -> node.left, "right" -> node.right)

  private object PythonAggregates {
    def unapply(expressions: Seq[Expression]): Option[Int] =
      expressions.iterator.flatMap(_.collectFirst { case call: PythonUDAF => call.evalType }).nextOption()
  }

  private object Session {
    def unapply(keys: Seq[Expression]): Option[Expression] =
      keys.collectFirst { case key: NamedExpression if key.metadata.contains(SessionWindow.marker) => key }
  }

  /** A user's own `toString` could tell what the function holds, so this is `Object`'s. */
  private def nameOf(function: Any) =
    Text(s"${function.getClass.getName}@${System.identityHashCode(function).toHexString}")

  private def outputAndSize(node: LogicalPlan) =
    Seq[(String, Any)]("output" -> node.output, "size" -> Try(node.stats.sizeInBytes).toOption)

  /** Any other operator is its constructor's fields. `variant` stands for those that cannot be recorded. */
  private def reflected(node: LogicalPlan): Seq[(String, Any)] = {
    val fields = Operators.constructorFields(node).map {
      case ("func", function) => "func" -> nameOf(function)
      case field => field
    }
    val hidden = node.productIterator.filter(query.field(_, node).isEmpty).toList
    val unlisted = node.children.filterNot(child => fields.exists {
      case (_, items: Seq[_]) => items.contains(child)
      case (_, value) => value == child
    })
    fields ++ Option.when(unlisted.nonEmpty)("inputs" -> unlisted) ++ outputAndSize(node) :+
      "variant" -> query.variant(node.getClass, hidden)
  }

  private def hint(hint: Option[HintInfo]) = hint.flatMap(_.strategy).map(Operators.hintName).map(Symbol(_))
}

object Operators {

  /** `SHUFFLE_HASH` becomes `ShuffleHash`. */
  def hintName(hint: JoinStrategyHint): String =
    Functions.className(hint).split('_').map(_.toLowerCase(java.util.Locale.ROOT).capitalize).mkString

  /** With their names in snake case. */
  def constructorFields(node: Product): Seq[(String, Any)] = {
    val names = node.productElementNames.map(_.replaceAll("([a-z0-9])([A-Z])", "$1_$2"))
    names.map(_.toLowerCase(java.util.Locale.ROOT)).zip(node.productIterator).toSeq
  }
}
