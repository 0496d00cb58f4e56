package plansmith

import java.io.File
import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.sql.{SparkSession => AnySession}
import org.apache.spark.sql.catalyst.analysis.LeafNodeWithoutStats
import org.apache.spark.sql.catalyst.optimizer.ReplaceCTERefWithRepartition
import org.apache.spark.sql.catalyst.plans.logical.{Command, CommandResult, LogicalPlan, Subquery}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_CACHE_SERIALIZER

import Json._

/** The optimizer's last rule: sends the finished plan to the planner, and replaces it with the one chosen. */
object AskPlanner extends Rule[LogicalPlan] {

  /** Marks the root of a chosen plan. */
  final case class Answered(@transient original: LogicalPlan, outline: Seq[String])

  val AnsweredTag: TreeNodeTag[Answered] = TreeNodeTag("plansmith.answered")

  private val captures = new AtomicLong

  def register(session: AnySession): Unit = {
    val methods = session.experimental
    if (!methods.extraOptimizations.contains(this)) synchronized {
      methods.extraOptimizations = methods.extraOptimizations.filterNot(_ eq this) :+ this
      session.listenerManager.unregister(Prediction)
      session.listenerManager.register(Prediction)
    }
  }

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (isQuery(plan)) this.plan(plan, Occasion(Caller.wantsPartitions, runsAtOnce = false)) else plan

  def plan(optimized: LogicalPlan, occasion: Occasion): LogicalPlan = Contained(optimized)(ask(optimized, occasion))

  /** A subquery is planned with the query that holds it. */
  private def isQuery(plan: LogicalPlan): Boolean = plan match {
    case _: Subquery | _: CommandResult => false
    case _: Command if plan.children.forall(_.isInstanceOf[LeafNodeWithoutStats]) => false
    case _ => !plan.isStreaming && plan.getTagValue(AnsweredTag).isEmpty
  }

  private def ask(plan: LogicalPlan, occasion: Occasion): LogicalPlan = {
    val mode = Options.oneOf("mode", "on", "advise", "off")
    val save = Options.text("captureDir").filterNot(_ => occasion.runsAtOnce).map { folder =>
      new File(folder, f"query-${captures.incrementAndGet()}%04d.ron").getAbsolutePath
    }
    val planning = Option.when(mode != "off" && !takesPlanApart)(Map[String, Any](
      "pick" -> Options.oneOf("pick", "cheapest", "first"),
      "rules" -> Options.text("rules").toSeq.flatMap(_.split(',')).map(_.trim).filter(_.nonEmpty),
      "advise" -> (mode == "advise"),
      "strict" -> Options.strict,
      "shows_partitions" -> occasion.showsPartitions,
      "timeout" -> Options.timeout))
    if (save.isEmpty && planning.isEmpty) return plan
    // Spark would apply this rule next, so the planner sees what Spark's own planner would.
    val query = new CapturedQuery(SparkSession.active, ReplaceCTERefWithRepartition(plan))
    Planner.ask(query, Map("save" -> save, "planning" -> planning)) {
      case Tagged("Keep", _) => plan
      case Tagged("Advice", text) => Log.warn(s"would run this plan:\n${text.asText}"); plan
      case Tagged("Forbidden", message) => throw new ForbiddenPlanException(message.asText)
      case Tagged("Replay", answer) =>
        val replayed = new Replay(query, answer).root
        // A command runs as soon as it is planned.
        val chosen = if (plan.isInstanceOf[Command]) replayed
          else Rechecked.mark(replayed, new Recheck(query.session, plan, query.files, occasion))
        chosen.setTagValue(AnsweredTag, Answered(plan, answer.get("outline").items.map(_.asText)))
        chosen
    }
  }

  /** A cache with a serializer of its own may replace the plan's root, and with it the [[Recheck]]. */
  private def takesPlanApart: Boolean =
    SQLConf.get.getConf(SPARK_CACHE_SERIALIZER) != SPARK_CACHE_SERIALIZER.defaultValueString && Caller.isCaching
}
