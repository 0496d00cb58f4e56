package plansmith

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.{QueryExecution, SparkPlan, SQLExecution}

/**
 * Plans a query again as it starts to run, if what its plan was chosen for has changed since: its files, its settings,
 * or who gets its rows. A plan may be made long before, as for `explain()` or a cache.
 *
 * @param original the plan that Spark's optimizer made
 */
final class Recheck(
    @transient private val session: SparkSession,
    @transient private val original: LogicalPlan,
    @transient private val files: TableFiles,
    occasion: Occasion) extends Serializable {
  private val (plannedIn, plannedUnder) = (execution, settings)
  private var (isClaimed, hasRun) = (false, false)
  @transient @volatile private var again: Option[SparkPlan] = None

  def replacement: Option[SparkPlan] = again

  /** True only the first time. Spark prepares the whole query before any of its stages. */
  def claim(): Boolean = synchronized(try !isClaimed finally isClaimed = true)

  /** The plan to run in place of the chosen one, if any. */
  def onRun(showsPartitions: Boolean): Option[SparkPlan] = synchronized(session.withActive {
    if (again.isEmpty && (showsPartitions && !occasion.showsPartitions || Contained(true)(isOutdated))) {
      val fresh = AskPlanner.plan(original, Occasion(showsPartitions || occasion.showsPartitions, runsAtOnce = true))
      again = Some(new QueryExecution(session, original) { override def optimizedPlan: LogicalPlan = fresh }.executedPlan)
    }
    hasRun = true
    again
  })

  /** Once a plan has run, Spark keeps its listings and its shuffles, and misses a lost file only if it reads it again. */
  private def isOutdated: Boolean =
    if (hasRun) files.compare(Options.timeout).contains(Some(false))
    else if (occasion.runsAtOnce || plannedIn.nonEmpty && plannedIn == execution) false
    else settings != plannedUnder || !files.proven.forall(_.isCurrent) || !files.compare(Options.timeout).forall(_.contains(true))

  private def execution = Option(session.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))

  private def settings = (session +: files.listings.map(_.source.sparkSession)).distinct
    .map(_.sessionState.conf.getAllConfs.filterNot(_._1.startsWith("spark.plansmith.")))
}

/** @param showsPartitions whether the result's partitions reach users' code, as those of a cache or an RDD do */
final case class Occasion(showsPartitions: Boolean, runsAtOnce: Boolean)
