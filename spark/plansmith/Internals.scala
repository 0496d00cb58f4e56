package org.apache.spark.sql.plansmith

import java.io.File

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.datasources.DataSourceStrategy
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.util.{ShutdownHookManager, Utils}

/** The parts of Spark that only its own package may call. */
object Internals {
  def handledFilters(source: BaseRelation, conjuncts: Seq[Expression]): Seq[Expression] =
    conjuncts.diff(DataSourceStrategy.selectFilters(source, conjuncts)._1)

  /** Spells each column as the table does. */
  def normalize(expressions: Seq[Expression], columns: Seq[Attribute]): Seq[Expression] =
    DataSourceStrategy.normalizeExprs(expressions, columns)

  /** Makes -0.0 equal to 0.0, and every NaN equal, for hashing. */
  def normalizeFloats(key: Expression): Expression = NormalizeFloatingNumbers.normalize(key)

  def cloneSession(session: SparkSession): SparkSession = session.cloneSession()

  def deleteOnExit(folder: File): Unit = ShutdownHookManager.registerShutdownDeleteDir(folder)

  def loadClass(name: String): Class[_] = Utils.classForName[Any](name)
}
