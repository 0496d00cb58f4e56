package plansmith

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.{Expression, IntegerLiteral}
import org.apache.spark.sql.catalyst.plans.ExistenceJoin
import org.apache.spark.sql.catalyst.plans.logical._

/** Names a logical operator and its fields as `rules/operators.rules` declares them. */
final class Operators(query: CapturedQuery) {
  private val leaves = new Leaves(query)

  def describe(node: LogicalPlan, condition: Option[Expression]): (String, Seq[(String, Any)]) =
    leaves.describe(node, condition).getOrElse(Functions.className(node) -> core.applyOrElse(node, reflected))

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

  /** Any other operator is its constructor's fields. `variant` stands for those that cannot be recorded. */
  private def reflected(node: LogicalPlan): Seq[(String, Any)] = {
    val fields = Operators.constructorFields(node)
    val hidden = node.productIterator.filter(query.field(_, node).isEmpty).toList
    val unlisted = node.children.filterNot(child => fields.exists {
      case (_, items: Seq[_]) => items.contains(child)
      case (_, value) => value == child
    })
    fields ++ Option.when(unlisted.nonEmpty)("inputs" -> unlisted) ++
      Seq("output" -> node.output, "size" -> Try(node.stats.sizeInBytes).toOption,
        "variant" -> query.variant(node.getClass, hidden))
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
