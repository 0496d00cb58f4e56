package plansmith

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.plansmith.Jobs

/** The cores and the memory that an application has, as the settings that planning reads. */
private object Cluster {
  private val LocalCluster = raw"local-cluster\[\s*(\d+)\s*,\s*(\d+).*".r

  /** Local mode ignores these. */
  private val OfExecutors = Seq("spark.cores.max", "spark.dynamicAllocation.enabled",
    "spark.dynamicAllocation.maxExecutors", "spark.executor.cores", "spark.executor.instances")

  /** `stated` are the settings that the user gave. */
  def describe(context: SparkContext, stated: Map[String, String]): Map[String, String] = {
    val heap = s"${Runtime.getRuntime.maxMemory >> 20}m"
    val executors =
      if (context.isLocal) {
        val threads = Some(Jobs.localThreads(context)).filter(_ != context.defaultParallelism)
        stated -- OfExecutors ++ threads.map("spark.executor.cores" -> _.toString) + ("spark.executor.memory" -> heap)
      } else {
        val isFixed = !stated.get("spark.dynamicAllocation.enabled").exists(_.trim.toBoolean)
        val cores = Some(context.master).collect { case LocalCluster(workers, each) if isFixed => workers.toInt * each.toInt }
        cores.map("spark.cores.max" -> _.toString).toMap ++ stated ++
          Map("spark.plansmith.cluster" -> "true", "spark.executor.memory" -> s"${Jobs.executorMegabytes(context)}m")
      }
    executors ++ Map("spark.default.parallelism" -> context.defaultParallelism.toString, "spark.driver.memory" -> heap)
  }
}
