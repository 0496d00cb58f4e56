package plansmith

import scala.util.Try

import org.apache.spark.sql.catalyst.catalog.{CatalogTable, HiveTableRelation}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{ColumnStat, LeafNode, LocalRelation, LogicalPlan, Range}
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, Partitioning, RangePartitioning}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.truncatedString
import org.apache.spark.sql.connector.read.{LocalScan, Scan}
import org.apache.spark.sql.execution.{LogicalRDD, RowDataSourceScanExec}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.columnar.{InMemoryRelation, InMemoryTableScanExec}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.{DataSourceV2ScanRelation, V1ScanWrapper}
import org.apache.spark.sql.plansmith.Internals
import org.apache.spark.sql.sources.{BaseRelation, CatalystScan, PrunedFilteredScan, PrunedScan, TableScan}
import org.apache.spark.sql.types.{Decimal, StringType, StructType}

import Secrets.scrub

/** A table's facts, which a plan file stores, and where its files are, which it does not. */
final case class Relation(facts: Map[String, Any], listed: Map[String, Any] = Map.empty)

/** Describes the leaves that hold a relation. */
final class Leaves(query: CapturedQuery) extends PredicateHelper {
  private def session = query.session

  /** `condition` is that of the filter directly above. */
  def describe(node: LogicalPlan, condition: Option[Expression]): Option[(String, Seq[(String, Any)])] = {
    val conjuncts = condition.toSeq.flatMap(splitConjunctivePredicates)
    val described = Some(node).collect {
      case leaf @ LogicalRelation(files: HadoopFsRelation, _, _, _, _) =>
        "FileRelation" -> Seq("relation" -> fileRelation(leaf, files, conjuncts))
      case leaf: LogicalRelation => "SourceRelation" -> Seq(
        "relation" -> relation(leaf, leaf.catalogTable, "format" -> scrub(leaf.relation.toString)),
        "prunes" -> Seq(classOf[CatalystScan], classOf[PrunedFilteredScan], classOf[PrunedScan]).exists(_.isInstance(leaf.relation)),
        "handled" -> Internals.handledFilters(leaf.relation, conjuncts))
      case leaf: HiveTableRelation => "HiveRelation" -> Seq("relation" -> hiveRelation(leaf, conjuncts))
      case leaf: DataSourceV2ScanRelation => "V2Relation" -> v2Fields(leaf)
      case leaf: InMemoryRelation => "InMemoryRelation" -> cachedFields(leaf)
      case leaf: LogicalRDD => "LogicalRDD" -> (
        ("relation" -> relation(leaf, None, "format" -> "ExistingRDD")) +:
          layout(leaf.outputPartitioning, leaf.outputOrdering))
      case leaf: Range => "Range" -> (("relation" -> relation(leaf, None)) +: Operators.constructorFields(leaf))
      case leaf: LocalRelation => "LocalRelation" -> Seq("relation" -> relation(leaf, None), "rows" -> leaf.data.size)
    }
    described.map { case (name, fields) =>
      name -> (fields ++ Seq("output" -> node.output, "size" -> node.stats.sizeInBytes))
    }
  }

  private def relation(leaf: LeafNode, table: Option[CatalogTable], more: (String, Any)*): Relation = {
    val catalog = table.flatMap(_.stats)
    val statistics = catalog.map(_.toPlanStats(leaf.output, planStatsEnabled = true)).getOrElse(leaf.computeStats())
    val partitionColumns = leaf match {
      case LogicalRelation(files: HadoopFsRelation, _, _, _, _) => files.partitionSchema.fieldNames.toSeq
      case _ => table.toSeq.flatMap(_.partitionColumnNames)
    }
    val columns = leaf.output.map { column => Map(
      "name" -> column.name,
      "partition" -> partitionColumns.exists(session.sessionState.conf.resolver(_, column.name)),
      "catalog" -> statistics.attributeStats.get(column).map(columnStatistics))
    }
    Relation(Map(
      "name" -> table.map(_.identifier.unquotedString).mkString,
      "identity" -> query.variant("relation", leaf.canonicalized),
      "size" -> catalog.fold(statistics.sizeInBytes)(_.sizeInBytes).toDouble,
      "catalog_rows" -> statistics.rowCount.map(_.toDouble),
      "columns" -> columns) ++ more)
  }

  private def columnStatistics(column: ColumnStat): Map[String, Any] = Map(
    "distinct" -> column.distinctCount.map(_.toDouble),
    "nulls" -> column.nullCount.map(_.toDouble),
    "range" -> column.min.flatMap(number).zip(column.max.flatMap(number)),
    "width" -> column.avgLen)

  private def number(value: Any): Option[Double] = Some(value).collect {
    case number: Number => number.doubleValue
    case decimal: Decimal => decimal.toDouble
    case flag: Boolean => if (flag) 1.0 else 0.0
  }.filter(_.isFinite)

  private def fileRelation(leaf: LogicalRelation, source: HadoopFsRelation, conjuncts: Seq[Expression]): Relation = {
    val partitionColumns = AttributeSet(leaf.resolve(source.partitionSchema, session.sessionState.conf.resolver))
    val constant = conjuncts.filter(conjunct => conjunct.deterministic && !SubqueryExpression.hasSubquery(conjunct))
    val pruning = Internals.normalize(constant, leaf.output)
      .filter(_.references.nonEmpty).flatMap(extractPredicatesWithinOutputSet(_, partitionColumns))
    val listing = new Listing(leaf, source, pruning)
    val files = listing.files
    val format = source.fileFormat
    val described = relation(leaf, leaf.catalogTable,
      "format" -> source.toString,
      "buckets" -> source.bucketSpec.map { spec =>
        Map("count" -> spec.numBuckets, "columns" -> spec.bucketColumnNames, "sorted_by" -> spec.sortColumnNames)
      },
      "files" -> files.map { file =>
        val bucket = source.bucketSpec.flatMap(_ => BucketingUtils.getBucketId(file.getPath.getName))
        Map("bytes" -> file.getLen, "bucket" -> bucket)
      },
      "splittable" -> files.headOption.forall(first => format.isSplitable(session, source.options, first.getPath)),
      "irregular" -> listing.isIrregular,
      "columnar" -> format.supportBatch(session, new StructType),
      "details" -> Map(
        "Format" -> format.toString,
        "Location" -> s"${Functions.className(source.location)}(${source.location.rootPaths.size} paths)[...]"))
    query.listings += listing
    described.copy(listed = listing.message)
  }

  private def hiveRelation(leaf: HiveTableRelation, conjuncts: Seq[Expression]): Relation = {
    val (table, files) = (leaf.tableMeta, new HiveFiles(session, leaf))
    relation(leaf, Some(table),
      "format" -> "hive",
      "files" -> files.listed,
      "splittable" -> files.splittable,
      "details" -> (files.details ++ prunedPartitions(leaf, conjuncts).map("Partitions" -> _) ++
        Map("Table" -> table.identifier.toString, "Serde" -> table.storage.serde.mkString)))
  }

  /** As Spark prints them. A value is data, so it is kept only if it is a number or a date, or the query holds it. */
  private def prunedPartitions(leaf: HiveTableRelation, conjuncts: Seq[Expression]): Option[String] = {
    val written = conjuncts.flatMap(_.collect { case literal: Literal => literal.toString }).toSet
    val isText = leaf.partitionCols.filter(_.dataType.isInstanceOf[StringType]).map(_.name).toSet
    def isDate(value: String) = value.matches(raw"(19|20)\d\d(-?[01]\d(-?[0-3]\d)?)?|\d\d?")
    def shown(column: String, value: String) = s"$column=${if (isText(column) && !written(value) && !isDate(value)) "..." else value}"
    leaf.prunedPartitions.map { partitions =>
      val specs = partitions.map(_.spec.map((shown _).tupled).mkString("(", ", ", ")"))
      truncatedString(specs, "[", ", ", "]", session.sessionState.conf.maxToStringFields)
    }
  }

  private def v2Fields(leaf: DataSourceV2ScanRelation): Seq[(String, Any)] = {
    val (kind, columnar) = leaf.scan match {
      case _: V1ScanWrapper => ("V1", false)
      case _: LocalScan => ("Local", false)
      case scan => ("Batch", Try(readsBatches(scan)).getOrElse(false))
    }
    val wrapped = Some(leaf.scan).collect { case V1ScanWrapper(scan, handled, pushed) =>
      val source = scan.toV1TableScan[BaseRelation with TableScan](session.sqlContext)
      val printed = RowDataSourceScanExec(leaf.output, leaf.schema, Set.empty, handled.toSet, pushed, null, source, None, None)
      val pairs = (printed.metadata - "ReadSchema").toSeq.sorted.map { case (key, value) => s"$key: $value" }
      val table = leaf.relation.catalog.zip(leaf.relation.identifier).map { case (catalog, id) => s"${catalog.name}.$id" }
      Map("Source" -> scrub(source.toString), "Table" -> table.mkString, "Pushed" -> Secrets.outOfUrls(pairs.mkString(", ")))
    }
    val details = wrapped.getOrElse(Map("Description" -> scrub(leaf.scan.description)))
    Seq(
      "relation" -> relation(leaf, None, "name" -> Secrets.outOfUrls(leaf.relation.table.name), "format" -> kind,
        "columnar" -> columnar, "details" -> details))
  }

  private def readsBatches(scan: Scan): Boolean = scan.columnarSupportMode match {
    case Scan.ColumnarSupportMode.PARTITION_DEFINED =>
      val batch = scan.toBatch
      batch.planInputPartitions.headOption.exists(batch.createReaderFactory.supportColumnarReads)
    case mode => mode == Scan.ColumnarSupportMode.SUPPORTED
  }

  private def cachedFields(leaf: InMemoryRelation): Seq[(String, Any)] = {
    val cache = leaf.cacheBuilder
    val physical = leaf.cachedPlan match {
      case adaptive: AdaptiveSparkPlanExec => adaptive.inputPlan
      case plan => plan
    }
    // Only the scan knows whether AQE has settled the layout.
    val scan = InMemoryTableScanExec(leaf.output, Nil, leaf)
    Seq(
      "relation" -> relation(leaf, None,
        "name" -> cache.tableName.mkString,
        "columnar" -> cache.serializer.supportsColumnarOutput(DataTypeUtils.fromAttributes(leaf.output)),
        "details" -> Map("StorageLevel" -> cache.storageLevel.toString)),
      "adaptive" -> leaf.cachedPlan.isInstanceOf[AdaptiveSparkPlanExec],
      "cached" -> physical.find(_.logicalLink.nonEmpty).flatMap(_.logicalLink).map(Query)) ++
      layout(scan.outputPartitioning, scan.outputOrdering)
  }

  /** How a leaf's rows are already spread and sorted. */
  private def layout(partitioning: Partitioning, ordering: Seq[SortOrder]): Seq[(String, Any)] = {
    val (kind, keys) = partitioning match {
      case HashPartitioning(keys, _) => ("Hash", keys)
      case RangePartitioning(order, _) => ("Range", order)
      case other => (if (other.numPartitions == 1) "Single" else "Unknown", Nil)
    }
    Seq("layout" -> Symbol(kind), "layout_keys" -> keys, "partitions" -> partitioning.numPartitions,
      "ordering" -> ordering)
  }
}
