package plansmith

import java.util.IdentityHashMap

import scala.collection.immutable.ListMap
import scala.collection.mutable
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction}
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan}
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.types._

import Json._

/** Numbers values in the order in which they first appear. */
final class Numbering[A] {
  private val numbers = mutable.LinkedHashMap.empty[A, Int]
  def apply(value: A): Int = numbers.getOrElseUpdate(value, numbers.size)
  def values: Seq[A] = numbers.keys.toSeq
}

/** An optimized plan as a plan file's table of entries, with Spark's own object for each entry. */
final class CapturedQuery(val session: SparkSession, val plan: LogicalPlan) {
  private val entries = new Numbering[Any]
  private val functions = new Numbering[Any]
  private val relations = new Numbering[Relation]
  private val variants = mutable.Map.empty[Any, Numbering[Any]]
  private val visited = new IdentityHashMap[TreeNode[_], Integer]
  private val operators = new Operators(this)

  /** By entry number. */
  val objects = mutable.ArrayBuffer.empty[TreeNode[_]]

  /** One for each scan of files. */
  val listings = mutable.ArrayBuffer.empty[Listing]

  private val root = operator(plan)

  val files = new TableFiles(session.sparkContext, listings.toSeq)

  def message(settingKeys: Seq[String]): Map[String, Any] = Map(
    "listings" -> relations.values.map(_.listed),
    "plan" -> Map(
      "version" -> 1,
      "spark" -> session.version,
      "settings" -> settings(settingKeys),
      "relations" -> relations.values.map(_.facts),
      "functions" -> functions.values,
      "entries" -> entries.values.zipWithIndex.map(_.swap).toMap,
      "root" -> root))

  /** The settings that the user gave, and the size of the cluster. */
  private def settings(keys: Seq[String]): Map[String, String] = {
    val (conf, context) = (session.sessionState.conf, session.sparkContext)
    val hadoop = keys.filterNot(_.startsWith("spark.")).flatMap { key =>
      Option(context.hadoopConfiguration.get(key)).filter(_ != "0").map(key -> _)
    }
    Cluster.describe(context, hadoop.toMap ++ keys.filter(conf.contains).map(key => key -> conf.getConfString(key)))
  }

  /** Tells apart things that are recorded alike, as `recorded`, yet differ in `hidden`. The first gets zero. */
  def variant(recorded: Any, hidden: Any): Int = variants.getOrElseUpdate(recorded, new Numbering)(hidden)

  private def add(node: TreeNode[_], entry: Any): Int = {
    val number = entries(entry)
    if (number == objects.size) objects += node
    number
  }

  private def once(node: TreeNode[_])(entry: => Any): Int = {
    if (!visited.containsKey(node)) visited.put(node, add(node, entry))
    visited.get(node)
  }

  /** A leaf is told the condition directly above it, which selects its files. */
  private def operator(node: LogicalPlan, parent: Option[LogicalPlan] = None): Int = {
    def entry = {
      val (name, fields) = operators.describe(node, parent.collect { case filter: Filter => filter.condition })
      val written = fields.flatMap { case (key, value) => field(value, node).map(key -> _) }
      tagged("Operator", Seq[Any](name, ListMap.from(written)))
    }
    if (node.children.isEmpty) add(node, entry) else once(node)(entry)
  }

  /** Nothing for an absent option or for a value of no listed kind. A string may be a secret, so it is not listed. */
  def field(value: Any, owner: LogicalPlan): Option[Any] = value match {
    case Some(present) => field(present, owner)
    case None | null => None
    case flag: Boolean => Some(tagged("Bool", flag))
    case number: Number => Some(tagged("Number", number.doubleValue.min(Double.MaxValue)))
    case Text(text) => Some(tagged("Text", text))
    case Symbol(name) => Some(tagged("Symbol", name))
    case relation: Relation => Some(tagged("Relation", relations(relation)))
    case dataType: DataType => Some(tagged("DataType", Types.write(dataType)))
    case expression: Expression => Option.when(expression.resolved)(tagged("Expr", this.expression(expression)))
    case node: LogicalPlan if owner.children.exists(_ eq node) => Some(tagged("Plan", operator(node, Some(owner))))
    case Query(node) => Some(tagged("Query", operator(node)))
    case items: Seq[_] if items.forall { case item: Expression => item.resolved; case _ => false } =>
      Some(tagged("Exprs", items.collect { case item: Expression => expression(item) }))
    case items: Seq[_] => Some(items.flatMap(field(_, owner))).filter(_.size == items.size).map(tagged("List", _))
    case _: Product if value.getClass.getName.endsWith("$") => Some(tagged("Symbol", Functions.className(value)))
    case _ => None
  }

  private def expression(node: Expression): Int = once(node)(node match {
    case attribute: AttributeReference =>
      tagged("Attribute", Seq(attribute.exprId.id, attribute.name, Types.write(node.dataType), node.nullable))
    case alias: Alias => tagged("Alias", Seq[Any](alias.exprId.id, alias.name, expression(alias.child)))
    case literal: Literal => this.literal(literal)
    case order: SortOrder => tagged("SortOrder", Map(
      "operand" -> expression(order.child),
      "ascending" -> order.isAscending,
      "nulls_first" -> (order.nullOrdering == NullsFirst)))
    case AggregateExpression(function, mode, distinct, filter, result) => tagged("Aggregate", Map(
      "call" -> add(function, call(function, function.children, aggregated = true)),
      "filter" -> filter.map(expression),
      "mode" -> mode.toString,
      "distinct" -> distinct,
      "result" -> result.id))
    case scalar: ScalarSubquery => subquery(node, scalar, "Scalar")
    case exists: Exists => subquery(node, exists, "Exists")
    case InSubquery(values, list) =>
      val tested = if (values.size == 1) "{0}" else values.indices.map(index => s"{$index}").mkString("(", ", ", ")")
      subquery(node, list, "In", values, Some(s"$tested IN ($list)"))
    case pruning: DynamicPruningSubquery =>
      val role = tagged("Pruning", Map(
        "build_keys" -> pruning.buildKeys.map(expression),
        "key_indices" -> pruning.broadcastKeyIndices,
        "only_in_broadcast" -> pruning.onlyInBroadcast))
      subquery(node, pruning, role, Seq(pruning.pruningKey), Some(s"dynamicpruning#${pruning.exprId.id} [{0}]"))
    case InSet(value, members) =>
      val literals = members.toSeq.map(Literal(_, value.dataType))
      call(node, value +: literals.map(member => member.toString -> member).sortBy(_._1).map(_._2))
    case _ => call(node, node.children)
  })

  private def literal(literal: Literal): Any = {
    val (text, dataType) = (literal.toString, Types.write(literal.dataType))
    def stored(number: Any) = tagged("StoredLiteral", Seq(text, number, dataType))
    literal match {
      case Literal(null, _) => tagged("Literal", Seq(None, dataType))
      case Literal(number @ (_: Int | _: Long), kind) if !kind.isInstanceOf[NumericType] => stored(number)
      case _ => variant((text, dataType), literal) match {
        case 0 => tagged("Literal", Seq(text, dataType))
        case printsLikeAnother => stored(printsLikeAnother)
      }
    }
  }

  private def subquery(
      node: Expression, query: SubqueryExpression, role: Any,
      arguments: Seq[Expression] = Nil, prints: Option[String] = None): Any =
    tagged("Subquery", Map(
      "id" -> query.exprId.id,
      "plan" -> operator(query.plan),
      "role" -> role,
      "args" -> arguments.map(expression),
      "prints" -> prints.getOrElse(node.toString),
      "data_type" -> Types.write(node.dataType)))

  private def call(node: Expression, arguments: Seq[Expression], aggregated: Boolean = false): Any = {
    val shell = Functions.shell(node)
    val buffer = Some(node).collect {
      case function: AggregateFunction if !function.isInstanceOf[PythonUDAF] => Types.fields(function.aggBufferSchema)
    }
    val facts = Map(
      "name" -> Functions.nameOf(node),
      "prints" -> Functions.template(node, shell, aggregated),
      "flags" -> Functions.flags(node, shell),
      "buffer" -> buffer.getOrElse(Nil))
    val function = functions(facts + ("variant" -> variant(facts, shell)))
    // The parts of a window's frame have no type.
    val dataType = Try(node.dataType).getOrElse(NullType)
    tagged("Call", Seq(function, arguments.map(expression), Types.write(dataType), node.nullable))
  }
}

/** A field's text that is known to hold no secret and no data. */
final case class Text(text: String)

/** A field's plan that is not an input of its operator. */
final case class Query(plan: LogicalPlan)
