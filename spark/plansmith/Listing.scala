package plansmith

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, FileSourceMetadataAttribute}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.internal.SQLConf

/** The files that Spark lists for one scan, after `pruning` has chosen among its partitions, and how it reads them. */
final class Listing(leaf: LogicalRelation, val source: HadoopFsRelation, pruning: Seq[Expression]) {
  val partitions: Seq[PartitionDirectory] = source.location.listFiles(pruning, Nil)
  val files: Seq[FileStatusWithMetadata] = partitions.flatMap(Listing.filled)

  /** The reader takes some settings from the session that made the relation, and some from the one that runs it. */
  private def confs = Seq(source.sparkSession.sessionState.conf, SQLConf.get)

  lazy val hadoop: Configuration = source.sparkSession.sessionState.newHadoopConfWithOptions(source.options)

  /** As `irregular` in `src/plan/relation.rs`. */
  def isIrregular: Boolean =
    Listing.hasMetadata(leaf) || !isSparks ||
      !new FileSourceOptions(source.options).hasStrictFileReads ||
      confs.exists(conf => conf.ignoreCorruptFiles || conf.ignoreMissingFiles)

  private def isSparks = Seq(source.fileFormat, source.location).map(_.getClass.getName).forall(Listing.Sparks)

  /** As `Listing` in `src/tables/statistics/mod.rs`. */
  def message: Map[String, Any] = {
    val schema = source.partitionSchema
    // A partition column that the files have too keeps its place among theirs.
    val order = leaf.output.map(column => schema.indexWhere(field => SQLConf.get.resolver(field.name, column.name)))
    // A format built on Parquet, such as Delta, may hide so many rows that its files only mislead.
    val misleads = source.fileFormat.isInstanceOf[ParquetFileFormat] && source.fileFormat.getClass != classOf[ParquetFileFormat]
    val described = for {
      partition <- partitions if !misleads
      values = order.filter(_ >= 0).map(at => Option(partition.values.get(at, schema(at).dataType)).map(_.toString))
      file <- Listing.filled(partition)
    } yield Map("path" -> file.getPath.toString, "bytes" -> file.getLen, "modified" -> file.getModificationTime,
      "partition" -> values)
    Map("files" -> described, "reader" -> Map(
      "case_sensitive" -> confs.exists(_.caseSensitiveAnalysis),
      "field_ids" -> confs.exists(_.parquetFieldIdReadEnabled),
      "options" -> source.options.keys))
  }

  /** Whether Spark would still list the same files. */
  def isCurrent: Boolean = {
    def seen(files: Seq[FileStatusWithMetadata]) = files.map(file => file.getPath -> file.getLen).toSet
    seen(new Listing(leaf, source, pruning).files) == seen(files)
  }
}

object Listing {
  private val Sparks = Set("avro.AvroFileFormat", "execution.streaming.runtime.MetadataLogFileIndex")
    .concat(Seq("CatalogFileIndex", "InMemoryFileIndex", "csv.CSVFileFormat", "json.JsonFileFormat", "orc.OrcFileFormat",
      "parquet.ParquetFileFormat", "text.TextFileFormat", "xml.XmlFileFormat").map("execution.datasources." + _))
    .map("org.apache.spark.sql." + _)

  private def filled(partition: PartitionDirectory) = partition.files.filter(_.getLen > 0)

  def hasMetadata(leaf: LogicalRelation): Boolean = leaf.output.exists(FileSourceMetadataAttribute.unapply(_).nonEmpty)
}
