package plansmith

import java.util.concurrent.atomic.AtomicInteger

import scala.collection.mutable

import org.apache.spark.scheduler.{SparkListener, SparkListenerStageSubmitted, SparkListenerTaskEnd}
import org.apache.spark.sql.Row
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.{CommandResultExec, InputAdapter, SparkPlan, WholeStageCodegenExec}
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, QueryStageExec}

import Json._

/** Runs a query for the command line, and reports as `Execution` in `src/spark/execution.rs`. */
private object Execution {

  /** The rows that the planner expects of one logical node, by whose identity it is told from others. */
  final class Estimate(val rows: Double) extends Serializable

  val EstimateTag: TreeNodeTag[Estimate] = TreeNodeTag("plansmith.estimate")

  /** `progress` is told the tasks finished and the tasks known so far. */
  def run(session: SparkSession, sql: String, progress: Seq[Int] => Unit): Map[String, Any] = {
    val listener = new SparkListener {
      private val (finished, known) = (new AtomicInteger, new AtomicInteger)
      override def onStageSubmitted(event: SparkListenerStageSubmitted): Unit =
        known.addAndGet(event.stageInfo.numTasks)
      override def onTaskEnd(event: SparkListenerTaskEnd): Unit = progress(Seq(finished.incrementAndGet(), known.get))
    }
    session.sparkContext.addSparkListener(listener)
    try {
      val start = System.nanoTime()
      val frame = session.sql(sql)
      val rows = frame.collect()
      val (seconds, execution) = ((System.nanoTime() - start) / 1e9, frame.queryExecution)
      Map(
        "seconds" -> seconds,
        "columns" -> frame.schema.map(field => Seq(field.name, field.dataType.simpleString)),
        "sorted_by" -> sortedBy(execution.analyzed),
        "rows" -> rows.map(_.toSeq.map(cell)),
        "operators" -> operators(execution.executedPlan, 0, mutable.Set.empty),
        "surprise" -> Prediction.difference(execution))
    } finally session.sparkContext.removeSparkListener(listener)
  }

  private def cell(value: Any): Any = value match {
    case null => "Null"
    case number @ (_: Double | _: Float) => tagged("Float", number.toString)
    case bytes: Array[Byte] => tagged("Text", bytes.map("%02X".format(_)).mkString)
    case decimal: java.math.BigDecimal => tagged("Text", decimal.toPlainString)
    case row: Row => cell(row.toSeq)
    case map: collection.Map[_, _] => cell(map.toSeq.sortBy(_._1.toString).map(_.productIterator.toSeq))
    case items: Iterable[_] => tagged("List", items.map(cell))
    case _ => tagged("Text", value.toString)
  }

  /** The positions of the leading sort keys that are among the query's columns. */
  private def sortedBy(query: LogicalPlan): Seq[Int] = {
    def keys(plan: LogicalPlan): Seq[Int] = plan match {
      case Sort(order, true, _, _) => order.map(key => query.output.indexWhere(_.semanticEquals(key.child)))
      case WithCTE(main, _) => keys(main)
      case _: Project | _: GlobalLimit | _: LocalLimit | _: Offset => keys(plan.children.head)
      case _ => Nil
    }
    keys(query).takeWhile(_ >= 0)
  }

  /** A logical node's estimate goes to the highest of its operators that counts rows. */
  private def operators(plan: SparkPlan, depth: Int, shown: mutable.Set[Estimate]): Seq[Any] = plan match {
    case adaptive: AdaptiveSparkPlanExec => operators(adaptive.executedPlan, depth, shown)
    case stage: QueryStageExec => operators(stage.plan, depth, shown)
    case command: CommandResultExec => operators(command.commandPhysicalPlan, depth, shown)
    case _: WholeStageCodegenExec | _: InputAdapter | _: RecheckedExec => operators(plan.children.head, depth, shown)
    case _ =>
      val rows = plan.metrics.get("numOutputRows").map(_.value)
      val estimate = plan.logicalLink.flatMap(_.getTagValue(EstimateTag)).filter(rows.nonEmpty && shown.add(_))
      val metrics = (plan.metrics - "numOutputRows").values.filter(_.value > 0).map { metric =>
        Map("name" -> metric.name.mkString, "kind" -> metric.metricType, "value" -> metric.value)
      }
      val own = Map("depth" -> depth, "text" -> plan.simpleString(8), "estimate" -> estimate.map(_.rows),
        "rows" -> rows, "metrics" -> metrics)
      own +: (plan.children ++ plan.subqueries).flatMap(operators(_, depth + 1, shown))
  }
}
