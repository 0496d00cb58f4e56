package org.apache.spark.scheduler.plansmith

import org.apache.spark.SparkContext

/** The parts of Spark's scheduler that only its own package may call. */
object Jobs {

  /** Whether any job that this thread went on to submit would be refused. */
  def isCancelled(context: SparkContext): Boolean = context.isStopped ||
    Option(context.getLocalProperty(SparkContext.SPARK_JOB_GROUP_ID)).exists(context.dagScheduler.cancelledJobGroups.contains)

  def executorMegabytes(context: SparkContext): Int = context.executorMemory

  def localThreads(context: SparkContext): Int = SparkContext.numDriverCores(context.master)
}
