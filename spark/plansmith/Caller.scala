package plansmith

/** What the rows of the plan in hand are for. Spark passes no word of that, so only the stack can tell. */
private object Caller {

  /** These ask for a plan's partitions, and then only put their rows together. */
  private val Gatherers = Seq("collectAsArrowTo", "processAsArrowBatches")

  def isCaching: Boolean = any(frame => frame.getClassName == "org.apache.spark.sql.execution.CacheManager")

  def wantsPartitions: Boolean = isCaching || any(_.getMethodName == "toRdd")

  def onlyGathersRows: Boolean = any(frame => Gatherers.exists(frame.getMethodName.contains))

  private def any(test: StackWalker.StackFrame => Boolean): Boolean = StackWalker.getInstance.walk(_.anyMatch(test(_)))
}
