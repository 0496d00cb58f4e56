package plansmith

import org.apache.spark.sql.execution.QueryExecution

/** Spark's statistics for each node of an optimized plan, parents first, and the rows that the node really had. */
object NodeCounts {
  def apply(execution: QueryExecution, run: Boolean): Seq[Map[String, Any]] = {
    if (run) execution.executedPlan.executeCollect()
    // Several operators may stand for one logical node. The topmost puts out its rows.
    val measured = Option.when(run)(execution.executedPlan).toSeq.flatMap(_.collect {
      case plan if plan.metrics.contains("numOutputRows") => plan.logicalLink -> plan.metrics("numOutputRows").value
    })
    execution.optimizedPlan.collect { case node => Map(
      "operator" -> node.nodeName,
      "size" -> node.stats.sizeInBytes.toDouble.min(Double.MaxValue),
      "rows" -> node.stats.rowCount.map(_.toDouble),
      "real_rows" -> measured.collectFirst { case (Some(link), rows) if link.fastEquals(node) => rows })
    }
  }
}
