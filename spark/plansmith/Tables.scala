package plansmith

import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.classic.SparkSession

/** The shapes of the session catalog's tables and views. Their options, properties and locations are left out. */
object Tables {
  def inDatabases(session: SparkSession, pattern: String): Map[String, Any] = {
    val catalog = session.sessionState.catalog
    val names = catalog.listDatabases(pattern).flatMap(catalog.listTables(_, "*", includeLocalTempViews = false))
    val (views, tables) = names.map(catalog.getTableRawMetadata).sortBy(name).partition(_.viewText.nonEmpty)
    Map("version" -> 0, "tables" -> tables.map(table), "views" -> views.map(view))
  }

  private def name(table: CatalogTable): String = s"${table.database}.${table.identifier.table}"

  private def table(table: CatalogTable): Map[String, Any] = Map(
    "name" -> name(table),
    "columns" -> table.schema.map { column =>
      Seq(column.name, CharVarcharUtils.getRawType(column.metadata).getOrElse(column.dataType).catalogString)
    },
    "partitioned_by" -> table.partitionColumnNames)

  private def view(view: CatalogTable): Map[String, Any] = Map(
    "name" -> name(view),
    "database" -> view.viewCatalogAndNamespace.lastOption,
    "columns" -> view.schema.map(_.name),
    "query" -> view.viewText.map(Secrets.outOfUrls))
}
