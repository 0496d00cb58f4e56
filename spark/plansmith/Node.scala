package plansmith

import org.apache.spark.sql.catalyst.expressions.{Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.catalyst.trees.{CurrentOrigin, TreeNode}

/** An operator of the planner's answer, before it is built: its name, and its fields as Spark's own values. */
final case class Node(name: String, fields: Map[String, Any]) {
  def apply[A](field: String): A = fields(field).asInstanceOf[A]
  def option[A](field: String): Option[A] = fields.get(field).map(_.asInstanceOf[A])
  def int(field: String): Int = apply[Double](field).toInt
  def optionalInt(field: String): Option[Int] = option[Double](field).map(_.toInt)

  def joinType: JoinType = apply[String]("type") match {
    case "Existence" => ExistenceJoin(apply("exists"))
    case "LeftSingle" => LeftSingle
    case other => JoinType(other)
  }

  /** A key is an expression, or the position of a column whose id only Spark knows. */
  def partitioning(input: Seq[Expression]): Partitioning = {
    val keys = apply[Seq[Any]]("keys").map {
      case position: Double => input(position.toInt)
      case key => key.asInstanceOf[Expression]
    }
    apply[String]("layout") match {
      case "Hash" => HashPartitioning(keys, int("partitions"))
      case "Range" => RangePartitioning(keys.map(_.asInstanceOf[SortOrder]), int("partitions"))
      case "RoundRobin" => RoundRobinPartitioning(int("partitions"))
      case "Single" => SinglePartition
    }
  }
}

/** Spark's own ways to copy a node drop a new child that equals the old one, and with it the child's tags. */
private object Copy {
  private val withNewChildren = classOf[TreeNode[_]].getMethod("withNewChildrenInternal", classOf[IndexedSeq[_]])

  def apply[A <: TreeNode[A]](node: A, children: Seq[A]): A =
    if (children.isEmpty) node
    else CurrentOrigin.withOrigin(node.origin) {
      val copy = withNewChildren.invoke(node, children.toIndexedSeq).asInstanceOf[A]
      copy.copyTagsFrom(node)
      copy
    }
}
