package plansmith

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.analysis.UpdateAttributeNullability
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition
import org.apache.spark.sql.catalyst.trees.TreePattern.PLAN_EXPRESSION
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.PlanLater
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.plansmith.Internals

import Json._

/** Builds the logical plan that the planner chose. Its entries continue the numbering of the captured ones. */
final class Replay(val query: CapturedQuery, answer: JsonNode) {
  private val entries = mutable.ArrayBuffer.from[Any](query.objects)
  private val expressions = new ReplayExpressions(this, answer.get("functions"))
  private val sessionsBySplit = mutable.Map.empty[(SparkSession, Long), SparkSession]

  answer.get("entries").items.foreach { pair =>
    entries += (pair.get(0) match {
      case Tagged("Operator", operator) =>
        val fields = operator.get(1).pairs.map { case (name, value) => name -> field(value) }
        val node = Node(operator.get(0).asText, fields.toMap)
        if (node.name.endsWith("Exec")) node else checked(logical(node))
      case entry => expressions.build(entry, pair.get(1).unlessNull.map(apply[Expression]))
    })
  }

  val root: LogicalPlan = {
    val chosen = plan(answer.get("root"))
    if (answer.get("rewritten").asBoolean) Appearance.restore(ListedFiles.pin(chosen, query.files), query.plan) else chosen
  }
  sameColumns(root, query.plan)

  def apply[A](number: JsonNode): A = entries(number.asInt).asInstanceOf[A]

  /** A whole query. Moving a join can change which of its columns may be null. */
  def plan(number: JsonNode): LogicalPlan =
    if (answer.get("rewritten").asBoolean) UpdateAttributeNullability(apply(number)) else apply(number)

  private def field(json: JsonNode): Any = json match {
    case Tagged("Bool", flag) => flag.asBoolean
    case Tagged("Number", number) => number.asDouble
    case Tagged("Text" | "Symbol", text) => text.asText
    case Tagged("Expr" | "Plan" | "Query", number) => apply[Any](number)
    case Tagged("Exprs", numbers) => numbers.items.map(apply[Any])
    case Tagged("DataType", dataType) => expressions.dataType(dataType)
    case Tagged("List", items) => items.items.map(field)
    case _ => throw new PlansmithException(s"cannot build the field $json")
  }

  private def logical(node: Node): LogicalPlan = {
    def child = node[LogicalPlan]("child")
    def literal(name: String) = Literal(node.int(name))
    def hint(name: String) = node.option[String](name).map { hint =>
      HintInfo(Seq(BROADCAST, SHUFFLE_MERGE, SHUFFLE_HASH, SHUFFLE_REPLICATE_NL, NO_BROADCAST_HASH,
        NO_BROADCAST_AND_REPLICATION).find(Operators.hintName(_) == hint))
    }
    node.name match {
      case "Captured" => captured(node("original"), node("children"), node("subqueries"))
      case "Chosen" => Chosen.mark(child, node("step"), node("pinned"))
      case "Planned" => planned(node)
      case "Shuffled" if node[String]("layout") == "Coalesced" => Shuffled(SinglePartition, child, moves = false)
      case "Shuffled" => Shuffled(node.partitioning(child.output), child)
      case "Fenced" => Fenced(child)(Nil)
      case "Read" => read(node("child"), node.option[Double]("split_bytes").map(_.toLong), node("ignores_dictionaries"))
      case "Estimated" =>
        val copy = Copy(child, child.children)
        copy.setTagValue(Execution.EstimateTag, new Execution.Estimate(node("rows")))
        copy

      case "Project" => Project(node("columns"), child)
      case "Filter" => Filter(node("condition"), child)
      case "Join" =>
        val hints = JoinHint(hint("left_hint"), hint("right_hint"))
        Join(node("left"), node("right"), node.joinType, node.option("condition"), hints)
      case "Aggregate" => Aggregate(node("keys"), node("results"), child)
      case "Window" => Window(node("functions"), node("partition"), node("order"), child)
      case "WindowGroupLimit" =>
        WindowGroupLimit(node("partition"), node("order"), node("rank"), node.int("limit"), child)
      case "Sort" => Sort(node("order"), node("global"), child)
      case "GlobalLimit" => GlobalLimit(literal("limit"), child)
      case "LocalLimit" => LocalLimit(literal("limit"), child)
      case "Offset" => Offset(literal("offset"), child)
      case "Tail" => Tail(literal("limit"), child)
      case "Expand" => Expand(node("projections"), node("output"), child)
      case "Generate" =>
        val kept = AttributeSet(node[Seq[Attribute]]("kept"))
        val dropped = child.output.indices.filterNot(index => kept.contains(child.output(index)))
        Generate(node("generator"), dropped, node("outer"), None, node("generated"), child)
      case "Union" => Union(node[Seq[LogicalPlan]]("children"))
      case "Repartition" => Repartition(node.int("partitions"), node("shuffle"), child)
      case "RepartitionByExpression" =>
        RepartitionByExpression(node[Seq[Expression]]("keys"), child, node.optionalInt("partitions"))
      case "RebalancePartitions" => RebalancePartitions(node("keys"), child, node.optionalInt("partitions"))
      case "LocalRelation" if node.int("rows") == 0 => LocalRelation(node[Seq[Attribute]]("output"))
      case "OneRowRelation" => OneRowRelation()
      case other => throw new PlansmithException(s"cannot build a new $other")
    }
  }

  /** It is built once now, while a fault such as a missing class can still fall back to Spark's plan. */
  private def planned(node: Node): LogicalPlan = {
    val size = BigDecimal(node[Double]("size")).toBigInt
    val planned = Planned(node("step"), node("output"), size, node("children"))
    sameColumns(Steps.build(planned.step, planned.children.map(PlanLater)), planned)
    planned
  }

  /** Spark's own node, over other children and with other plans in its subqueries. */
  private def captured(original: LogicalPlan, children: Seq[LogicalPlan], subqueries: Seq[Expression]): LogicalPlan = {
    def id(expression: Expression) = Some(expression).collect {
      case subquery: SubqueryExpression => subquery.exprId
      case InSubquery(_, list) => list.exprId
    }
    def swap(value: Any): Any = value match {
      case expression: Expression if expression.containsPattern(PLAN_EXPRESSION) =>
        subqueries.find(id(_) == id(expression))
          .getOrElse(Copy(expression, expression.children.map(swap(_).asInstanceOf[Expression])))
      case items: Seq[_] => items.map(swap)
      case item: Some[_] => item.map(swap)
      case _ => value
    }
    val copy = Copy(original, children)
    if (subqueries.isEmpty) copy else copy.makeCopy(copy.productIterator.map(swap(_).asInstanceOf[AnyRef]).toArray)
  }

  /** Spark reads the split size from the relation's own session. Its option only keeps the new relation unequal. */
  private def read(leaf: LogicalRelation, splitBytes: Option[Long], ignoresDictionaries: Boolean): LogicalPlan = {
    val files = leaf.relation.asInstanceOf[HadoopFsRelation]
    val owner = files.sparkSession.asInstanceOf[SparkSession]
    // The planner knows only the settings of the session that runs the query.
    val split = splitBytes.filter(_ => (owner eq query.session) || !owner.sessionState.conf.contains(SQLConf.FILES_MAX_PARTITION_BYTES.key))
    val options = split.map("plansmith.splitBytes" -> _.toString).toMap ++
      Option.when(ignoresDictionaries)("parquet.filter.dictionary.enabled" -> "false")
    leaf.copy(relation = files.copy(options = options ++ files.options)(split.fold(owner)(splitting(owner, _))))
  }

  private def splitting(owner: SparkSession, bytes: Long): SparkSession = sessionsBySplit.getOrElseUpdate((owner, bytes), {
    val session = Internals.cloneSession(owner)
    session.sessionState.conf.setConf(SQLConf.FILES_MAX_PARTITION_BYTES, bytes)
    session
  })

  private def checked(plan: LogicalPlan): LogicalPlan =
    if (!answer.get("rewritten").asBoolean || plan.children.isEmpty || plan.missingInput.isEmpty) plan
    else throw new PlansmithException(s"the chosen ${plan.nodeName} lacks the input ${plan.missingInput.head}")

  private def sameColumns(chosen: QueryPlan[_], original: LogicalPlan): Unit =
    if (chosen.output.map(_.exprId) != original.output.map(_.exprId))
      throw new PlansmithException(s"${chosen.nodeName} has other columns than the plan that it stands for")
}
