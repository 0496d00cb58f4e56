package plansmith

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.expressions.{And, AttributeReference, BoundReference, Expression, Predicate}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.datasources.{FileIndex, HadoopFsRelation, LogicalRelation, PartitionDirectory}
import org.apache.spark.sql.types.StructType

/**
 * A table's files as the planner saw them. A rewrite may rest on what they hold, so one that arrives while the
 * query runs must not be read.
 */
final case class ListedFiles(table: FileIndex)(partitions: Seq[PartitionDirectory]) extends FileIndex {
  override def listFiles(partitionFilters: Seq[Expression], dataFilters: Seq[Expression]): Seq[PartitionDirectory] = {
    val names = partitionSchema.fieldNames
    val onPartitions = partitionFilters.filter(_.references.forall(column => names.contains(column.name)))
    onPartitions.reduceOption(And).fold(partitions) { condition =>
      val test = Predicate.createInterpreted(condition.transform { case column: AttributeReference =>
        BoundReference(names.indexOf(column.name), column.dataType, nullable = true)
      })
      test.initialize(0)
      partitions.filter(partition => test.eval(partition.values))
    }
  }

  override def rootPaths: Seq[Path] = table.rootPaths
  override def inputFiles: Array[String] = table.inputFiles
  override def refresh(): Unit = table.refresh()
  override def sizeInBytes: Long = table.sizeInBytes
  override def partitionSchema: StructType = table.partitionSchema
}

object ListedFiles {

  /** Has the scans of each table of which something is proven read just the files that were listed. */
  def pin(plan: LogicalPlan, known: TableFiles): LogicalPlan = {
    val proven = known.proven
    plan.transformUpWithSubqueries {
      case leaf @ LogicalRelation(files: HadoopFsRelation, _, _, _, _)
          if proven.exists(_.source.location eq files.location) && !Listing.hasMetadata(leaf) =>
        val partitions = known.listings.filter(_.source.location eq files.location).flatMap(_.partitions)
        // Two folders may stand for one value, as `month=1` and `month=01` do.
        val listed = ListedFiles(files.location)(partitions.distinctBy(_.files.map(_.getPath)))
        leaf.copy(relation = files.copy(location = listed)(files.sparkSession))
    }
  }
}
