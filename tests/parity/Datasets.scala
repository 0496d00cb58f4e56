// Only code in this package may make a Dataset of any logical plan.
package org.apache.spark.sql.parity

import scala.jdk.CollectionConverters._

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{Dataset, Encoder, Encoders, Row, SQLContext, SparkSession, classic, functions}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.logical.{GlobalLimit, LogicalPlan, Tail}
import org.apache.spark.sql.connector.catalog.{SupportsRead, TableCapability}
import org.apache.spark.sql.connector.read.{LocalScan, ScanBuilder}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.expressions.Aggregator
import org.apache.spark.sql.sources._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

final case class Reading(sensor: Int, value: Long)

object Total extends Aggregator[Reading, Long, Long] {
  def zero: Long = 0
  def reduce(sum: Long, reading: Reading): Long = sum + reading.value
  def merge(one: Long, other: Long): Long = one + other
  def finish(sum: Long): Long = sum
  def bufferEncoder: Encoder[Long] = Encoders.scalaLong
  def outputEncoder: Encoder[Long] = Encoders.scalaLong
}

abstract class Custom(name: String, session: SparkSession) extends BaseRelation {
  def sqlContext: SQLContext = session.sqlContext
  def schema: StructType = StructType.fromDDL("a INT, b INT, c STRING")
  override def toString: String = name
  protected def noRows: RDD[Row] = session.sparkContext.emptyRDD[Row]
}

object OnDriver extends SupportsRead with LocalScan {
  def name: String = "on_driver"
  override def schema: StructType = readSchema
  def readSchema: StructType = StructType.fromDDL("a INT")
  def rows: Array[InternalRow] = Array(InternalRow(1))
  def capabilities: java.util.Set[TableCapability] = Set(TableCapability.BATCH_READ).asJava
  def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = () => this
}

/** Queries that only Scala can write: typed operators and custom relations. */
object Datasets {
  def cases(session: SparkSession): java.util.Map[String, Dataset[_]] = {
    import session.implicits._
    val readings = session.range(9).selectExpr("int(id % 3) AS sensor", "id AS value").as[Reading]
    val bySensor = readings.groupByKey(_.sensor)
    def query(relation: BaseRelation) = session.baseRelationToDataFrame(relation).where("a = 1 AND b > 2").select("c")
    def frame(plan: LogicalPlan) = classic.Dataset.ofRows(session.asInstanceOf[classic.SparkSession], plan)
    Map[String, Dataset[_]](
      "tail" -> frame(Tail(Literal(2), readings.queryExecution.analyzed)),
      "global_limit" -> frame(GlobalLimit(Literal(2), readings.queryExecution.analyzed)),
      "v2_local" -> frame(DataSourceV2Relation.create(OnDriver, None, None)).where("a > 0"),
      "typed_map" -> readings.map(_.value + 1).filter(_ > 2),
      "typed_filter" -> readings.filter(_.value > 2),
      "typed_flat_map" -> readings.flatMap(reading => Seq(reading.value)),
      "typed_map_groups" -> bySensor.mapGroups((sensor, all) => (sensor, all.size)),
      "typed_sorted_groups" -> bySensor.flatMapSortedGroups($"value")((_, all) => all.take(1)),
      "typed_count" -> readings.map(identity).groupByKey(_.sensor).count(),
      "typed_reduce" -> bySensor.reduceGroups((one, _) => one),
      "typed_aggregator" -> bySensor.agg(Total.toColumn),
      "typed_cogroup" -> bySensor.cogroup(readings.groupByKey(_.value.toInt))((key, _, _) => Seq(key)),
      "typed_join" -> readings.as("a").joinWith(readings.as("b"), $"a.sensor" === $"b.value"),
      "typed_rdd" -> session.sparkContext.parallelize(Seq(Reading(1, 2))).toDS().where("value < 2").select("sensor"),
      "scala_udf" -> readings.select(functions.udf((value: Long) => value + 1).apply($"value")),
      "custom_whole" -> query(new Custom("Whole", session) with TableScan { def buildScan(): RDD[Row] = noRows }),
      "custom_pruned" -> query(new Custom("Pruned", session) with PrunedScan {
        def buildScan(columns: Array[String]): RDD[Row] = noRows
      }),
      "custom_filtered" -> query(new Custom("Filtered", session) with PrunedFilteredScan {
        def buildScan(columns: Array[String], filters: Array[Filter]): RDD[Row] = noRows
        override def unhandledFilters(filters: Array[Filter]): Array[Filter] = filters.filterNot(_.isInstanceOf[EqualTo])
      })
    ).asJava
  }
}
