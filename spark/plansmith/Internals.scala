package org.apache.spark.sql.plansmith

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.datasources.DataSourceStrategy
import org.apache.spark.sql.sources.BaseRelation

/** The parts of Spark that only its own package may call. */
object Internals {
  def handledFilters(source: BaseRelation, conjuncts: Seq[Expression]): Seq[Expression] =
    conjuncts.diff(DataSourceStrategy.selectFilters(source, conjuncts)._1)

  /** Spells each column as the table does. */
  def normalize(expressions: Seq[Expression], columns: Seq[Attribute]): Seq[Expression] =
    DataSourceStrategy.normalizeExprs(expressions, columns)
}
