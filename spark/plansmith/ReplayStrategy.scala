package plansmith

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, ExprId}
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, JoinSelectionHelper}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, SinglePartition}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{CoalesceExec, FileRelation, ProjectExec, SparkPlan, SparkStrategy}
import org.apache.spark.sql.execution.adaptive.{BroadcastQueryStageExec, LogicalQueryStage}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf

/**
 * The physical operators chosen for a join or an aggregate, kept in a tag on it so that AQE still knows the node.
 *
 * @param pinned whether a `force` or a `forbid` rules out what AQE might change it to
 * @param declinedBroadcast whether Spark's estimates favoured a broadcast already when the planner chose
 */
final case class Chosen(step: Node, pinned: Boolean, declinedBroadcast: Boolean, owner: String, columns: Seq[ExprId])

object Chosen extends JoinSelectionHelper {
  private val Tag = TreeNodeTag[Chosen]("plansmith.chosen")

  def mark(node: LogicalPlan, step: Node, pinned: Boolean): LogicalPlan = {
    val marked = node match {
      // AQE turns a merge join into a hash join after planning, unless it has this hint.
      case join: Join if pinned && step.name == "SortMergeJoinExec" =>
        join.copy(hint = JoinHint(Some(HintInfo(Some(SHUFFLE_MERGE))), None))
      case _ => Copy(node, node.children)
    }
    val declined = broadcastSide(marked).nonEmpty
    marked.setTagValue(Tag, Chosen(step, pinned, declined, node.nodeName, node.output.map(_.exprId)))
    marked
  }

  /** A tag leaks onto whatever replaces its node, so it counts only on a node like the one that was marked. */
  def unapply(node: LogicalPlan): Option[Node] = node.getTagValue(Tag)
    .filter(chosen => chosen.owner == node.nodeName && chosen.columns == node.output.map(_.exprId))
    .filterNot(yieldsToAqe(node, _))
    .map(_.step)

  private def yieldsToAqe(node: LogicalPlan, chosen: Chosen): Boolean = !chosen.step.name.startsWith("Broadcast") && {
    val alreadyBroadcast = node.children.exists {
      case LogicalQueryStage(_, _: BroadcastQueryStageExec) => true
      case _ => false
    }
    def provedSmall = broadcastSide(node).exists(side => side.stats.isRuntime || !chosen.declinedBroadcast)
    alreadyBroadcast || !chosen.pinned && provedSmall
  }

  private def broadcastSide(node: LogicalPlan): Option[LogicalPlan] = node match {
    case join: Join =>
      getBroadcastBuildSide(join, hintOnly = false, SQLConf.get)
        .map(side => if (side == BuildLeft) join.left else join.right)
    case _ => None
  }
}

/** Stands for whatever a rule planned with operators that no logical node of Spark's leads to. */
final case class Planned(step: Node, output: Seq[Attribute], size: BigInt, children: Seq[LogicalPlan])
    extends LogicalPlan {
  override def producedAttributes: AttributeSet = outputSet
  override def stats: Statistics = Statistics(size)
  override def argString(maxFields: Int): String = step.name
  override protected def withNewChildrenInternal(inputs: IndexedSeq[LogicalPlan]): Planned = copy(children = inputs)
}

/**
 * A shuffle that a rule placed. Unlike a user's repartition, AQE may coalesce and split it.
 *
 * @param moves false if one task is to read the child's partitions where they are
 */
final case class Shuffled(partitioning: Partitioning, child: LogicalPlan, moves: Boolean = true) extends UnaryNode {
  override def output: Seq[Attribute] = child.output
  override def maxRows: Option[Long] = child.maxRows

  /** Spark keeps a join's inputs in one partition only if it believes them small. */
  override def stats: Statistics = {
    val (size, small) = (child.stats.sizeInBytes, conf.getConf(SQLConf.MAX_SINGLE_PARTITION_BYTES))
    Statistics(if (partitioning == SinglePartition) size.min(small) else size)
  }

  override protected def withNewChildInternal(input: LogicalPlan): Shuffled = copy(child = input)
}

/**
 * Keeps Spark from merging its child with what lies above.
 *
 * @param omitted the tables that the query names and no longer reads, for `Dataset.inputFiles` to find
 */
final case class Fenced(child: LogicalPlan)(@transient omitted: Seq[FileRelation]) extends UnaryNode with FileRelation {
  override def output: Seq[Attribute] = child.output
  override def maxRows: Option[Long] = child.maxRows
  override def stats: Statistics = child.stats
  override def inputFiles: Array[String] = omitted.flatMap(_.inputFiles).toArray
  override protected def otherCopyArgs: Seq[AnyRef] = Seq(omitted)
  override protected def withNewChildInternal(input: LogicalPlan): Fenced = copy(input)(omitted)
}

/** Builds the chosen operators, on the first planning and each time that AQE plans again. Spark does the rest. */
final class ReplayStrategy(session: SparkSession) extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case Fenced(child) => Seq(planLater(child))
    case Shuffled(_, child, false) => Seq(CoalesceExec(1, planLater(child)))
    case Shuffled(partitioning, child, _) => Seq(ShuffleExchangeExec(partitioning, planLater(child)))
    case planned: Planned => Seq(Steps.build(planned.step, planned.children.map(input)))
    case Chosen(step) => Contained(Seq.empty[SparkPlan]) {
      if (plan.isInstanceOf[Aggregate]) session.sessionState.planner.Aggregation(plan).map(Steps.reshape(_, step))
      else Seq(Steps.build(step, plan.children.map(input)))
    }
    case _ => Nil
  }

  /** Spark resets a low partition count directly under a join, but not through a projection, which also hides skew. */
  private def input(child: LogicalPlan): SparkPlan = child match {
    case Shuffled(partitioning, _, true) if partitioning.numPartitions != SQLConf.get.numShufflePartitions =>
      val shield = ProjectExec(child.output, planLater(child))
      shield.setLogicalLink(Project(child.output, child))
      shield
    case _ => planLater(child)
  }
}
