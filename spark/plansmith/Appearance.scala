package plansmith

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, KnownNotNull, KnownNullable, NamedExpression}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation, WriteFiles}

/** What a job can see of its plan, apart from the rows. A rewrite must leave it as it was. */
private object Appearance {
  def restore(chosen: LogicalPlan, original: LogicalPlan): LogicalPlan =
    if (isWrite(original)) writtenSchema(chosen, original) else inputFiles(chosen, original)

  private def isWrite(node: LogicalPlan) = node.isInstanceOf[Command] || node.isInstanceOf[WriteFiles]

  /** A rewrite may know better than Spark what cannot be null, and a file would then require it. */
  private def writtenSchema(chosen: LogicalPlan, original: LogicalPlan): LogicalPlan =
    if (isWrite(original)) Copy(chosen, chosen.children.lazyZip(original.children).map(writtenSchema))
    else if (chosen.schema == original.schema) chosen
    else Project(original.output.lazyZip(chosen.output).map(declared), chosen)

  /** AQE works out again what may be null, so it is not enough to say so of the column. */
  private def declared(wanted: Attribute, found: Attribute): NamedExpression =
    if (wanted.nullable == found.nullable) wanted
    else {
      val value = if (wanted.nullable) KnownNullable(wanted) else KnownNotNull(wanted)
      Alias(value, wanted.name)(wanted.exprId, wanted.qualifier, Some(wanted.metadata))
    }

  /** `Dataset.inputFiles` lists the tables in the optimized plan. */
  private def inputFiles(chosen: LogicalPlan, original: LogicalPlan): LogicalPlan = {
    def tables(plan: LogicalPlan) = plan.collect { case LogicalRelation(files: HadoopFsRelation, _, _, _, _) => files }
    def index(files: HadoopFsRelation) = Some(files.location).collect { case ListedFiles(table) => table }.getOrElse(files.location)
    val read = tables(chosen).map(index)
    val omitted = tables(original).filterNot(files => read.exists(_ eq files.location))
    // Anywhere higher, a node of ours could come between two that Spark plans as one.
    def fenced(plan: LogicalPlan): LogicalPlan =
      if (isScan(plan)) Fenced(plan)(omitted) else Copy(plan, fenced(plan.children.head) +: plan.children.tail)
    if (omitted.isEmpty) chosen else fenced(chosen)
  }

  private def isScan(plan: LogicalPlan): Boolean = plan match {
    case _: Project | _: Filter => isScan(plan.children.head)
    case _ => plan.children.isEmpty
  }
}
