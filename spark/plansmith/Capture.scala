package plansmith

import java.io.File

import org.apache.spark.sql.{Dataset, classic}

object Capture {

  /** Saves a DataFrame's optimized logical plan as a plan file on the driver. The query does not run. */
  def save(frame: Dataset[_], path: String): Unit = {
    val session = frame.sparkSession.asInstanceOf[classic.SparkSession]
    session.withActive {
      val optimized = frame.queryExecution.optimizedPlan
      val asSparkLeftIt = optimized.getTagValue(AskPlanner.AnsweredTag).fold(optimized)(_.original)
      val purpose = Map("save" -> new File(path).getAbsolutePath)
      Planner.ask(new CapturedQuery(session, asSparkLeftIt), purpose) { case Json.Tagged("Keep", _) => }
    }
  }
}
