package example

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Ascending, Attribute, RowOrdering, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.{ClusteredDistribution, Distribution, Partitioning}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/** Drops each row that equals the one before it. Its constructor takes the fields of `SortedDistinct`, in order. */
case class SortedDistinctExec(keys: Seq[Attribute], child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def requiredChildDistribution: Seq[Distribution] = Seq(ClusteredDistribution(keys))
  override def requiredChildOrdering: Seq[Seq[SortOrder]] = Seq(keys.map(SortOrder(_, Ascending)))
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override protected def doExecute(): RDD[InternalRow] = {
    val (order, columns) = (requiredChildOrdering.head, output)
    child.execute().mapPartitions { rows =>
      val ordering = RowOrdering.create(order, columns)
      var previous: Option[InternalRow] = None
      rows.filter { row =>
        val isNew = !previous.exists(ordering.equiv(_, row))
        if (isNew) previous = Some(row.copy())
        isNew
      }
    }
  }

  override protected def withNewChildInternal(input: SparkPlan): SparkPlan = copy(child = input)
}
