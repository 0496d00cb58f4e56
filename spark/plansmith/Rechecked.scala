package plansmith

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AdaptiveExecutionContext, AdaptiveSparkPlanExec}

/** Has the root of a chosen plan run its [[Recheck]]. A columnar rule is the only one that Spark shows that root to. */
private object Rechecked extends ColumnarRule {
  private val Tag = TreeNodeTag[Recheck]("plansmith.recheck")

  /** Preparation may drop any one node, so every node of a copy is marked. */
  def mark(chosen: LogicalPlan, recheck: Recheck): LogicalPlan = {
    val copy = chosen.clone()
    copy.foreach(_.setTagValue(Tag, recheck))
    copy
  }

  def wasReplaced(marked: LogicalPlan): Boolean = marked.getTagValue(Tag).exists(_.replacement.nonEmpty)

  override val postColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan = plan match {
      case adaptive: AdaptiveSparkPlanExec => claim(adaptive.inputPlan).fold(plan) { recheck =>
        import adaptive._
        new RecheckedAdaptiveExec(inputPlan, context, preprocessingRules, isSubquery, supportsColumnar, recheck)
      }
      case _ => claim(plan).fold(plan)(RecheckedExec(plan)(_))
    }
  }

  private def claim(plan: SparkPlan): Option[Recheck] = {
    def own(node: SparkPlan) = node.logicalLink.flatMap(_.getTagValue(Tag))
    plan.find(own(_).nonEmpty).flatMap(own).filter(_.claim())
  }
}

/** Runs and prints the plan that its recheck puts in its place, once there is one. */
trait Replaceable extends SparkPlan {
  protected def recheck: Recheck

  override def executeCollect(): Array[InternalRow] = instead.fold(super.executeCollect())(_.executeCollect())
  override def executeTake(n: Int): Array[InternalRow] = instead.fold(super.executeTake(n))(_.executeTake(n))
  override def executeTail(n: Int): Array[InternalRow] = instead.fold(super.executeTail(n))(_.executeTail(n))

  abstract override def doExecute(): RDD[InternalRow] =
    recheck.onRun(showsPartitions = !Caller.onlyGathersRows).fold(super.doExecute())(_.execute())

  protected def instead: Option[SparkPlan] = recheck.onRun(showsPartitions = false)

  /** The plan to print in place of this one. */
  protected def shown(numbersNodes: Boolean): Option[SparkPlan] = recheck.replacement

  override def generateTreeString(
      depth: Int, lastChildren: java.util.ArrayList[Boolean], append: String => Unit, verbose: Boolean, prefix: String,
      addSuffix: Boolean, maxFields: Int, printNodeId: Boolean, printOutputColumns: Boolean, indent: Int): Unit =
    shown(printNodeId).fold(super.generateTreeString _)(_.generateTreeString _)(
      depth, lastChildren, append, verbose, prefix, addSuffix, maxFields, printNodeId, printOutputColumns, indent)

  override protected def otherCopyArgs: Seq[AnyRef] = Seq(recheck)
}

/** The root of a plan under AQE. It is still an `AdaptiveSparkPlanExec`, since Spark and users' tools look for one. */
final class RecheckedAdaptiveExec(
    input: SparkPlan,
    shared: AdaptiveExecutionContext,
    rules: Seq[Rule[SparkPlan]],
    inSubquery: Boolean,
    columnar: Boolean,
    protected val recheck: Recheck)
    extends AdaptiveSparkPlanExec(input, shared, rules, inSubquery, columnar) with Replaceable {
  override def nodeName: String = "AdaptiveSparkPlan"

  override def executedPlan: SparkPlan = recheck.replacement.fold(super.executedPlan)(inside(_.executedPlan))
  override def finalPhysicalPlan: SparkPlan = instead.fold(super.finalPhysicalPlan)(inside(_.finalPhysicalPlan))

  private def inside(part: AdaptiveSparkPlanExec => SparkPlan)(plan: SparkPlan) = plan match {
    case adaptive: AdaptiveSparkPlanExec => part(adaptive)
    case _ => plan
  }
}

/** The root of any other plan. It does no work, so a plan's text leaves it out unless that numbers its nodes. */
final case class RecheckedExec(chosen: SparkPlan)(protected val recheck: Recheck) extends PassThrough with Replaceable {
  override protected def active: SparkPlan = recheck.replacement.getOrElse(chosen)
  override protected def shown(numbersNodes: Boolean): Option[SparkPlan] = Option.unless(numbersNodes)(active)
  override protected def withNewChildrenInternal(inputs: IndexedSeq[SparkPlan]): SparkPlan = copy(inputs.head)(recheck)
}

abstract class PassThrough extends SparkPlan {
  protected def active: SparkPlan

  override def children: Seq[SparkPlan] = Seq(active)
  override def output: Seq[Attribute] = active.output
  override def outputPartitioning: Partitioning = active.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = active.outputOrdering
  override def executeCollect(): Array[InternalRow] = active.executeCollect()
  override def executeTake(n: Int): Array[InternalRow] = active.executeTake(n)
  override def executeTail(n: Int): Array[InternalRow] = active.executeTail(n)
  override def doExecute(): RDD[InternalRow] = active.execute()
}
