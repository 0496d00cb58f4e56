package plansmith

import org.apache.spark.sql.execution.{QueryExecution, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.util.QueryExecutionListener

/** Logs a query whose joins and aggregates, before AQE changed any, were not those that the planner predicted. */
private object Prediction extends QueryExecutionListener {
  override def onSuccess(action: String, execution: QueryExecution, nanoseconds: Long): Unit =
    difference(execution).foreach(Log.warn)

  override def onFailure(action: String, execution: QueryExecution, error: Exception): Unit = ()

  def difference(execution: QueryExecution): Option[String] = for {
    answered <- execution.optimizedPlan.getTagValue(AskPlanner.AnsweredTag) if !Rechecked.wasReplaced(execution.optimizedPlan)
    pairs = answered.outline.zipAll(outline(execution.executedPlan), "nothing", "nothing")
    (predicted, executed) <- pairs.find { case (predicted, executed) => predicted != executed }
  } yield s"the executed plan has $executed where $predicted was predicted"

  /** As `outline` in `src/spark/replay/mod.rs`. */
  private def outline(plan: SparkPlan): Seq[String] = plan match {
    case adaptive: AdaptiveSparkPlanExec => outline(adaptive.initialPlan)
    case _: ReusedExchangeExec => Nil
    case _ =>
      val name = Functions.className(plan).stripSuffix("Exec")
      val own = plan match {
        case join: HashJoin => Some(s"$name ${join.buildSide}")
        case join: BroadcastNestedLoopJoinExec => Some(s"$name ${join.buildSide}")
        case _: SortMergeJoinExec | _: CartesianProductExec | _: HashAggregateExec | _: ObjectHashAggregateExec |
            _: SortAggregateExec => Some(name)
        case _ => None
      }
      own ++: plan.children.flatMap(outline)
  }
}
