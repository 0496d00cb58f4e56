package plansmith

import scala.util.control.NonFatal

import org.apache.spark.SPARK_VERSION
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.internal.SQLConf
import org.slf4j.LoggerFactory

/** Named in `spark.sql.extensions`, it makes Spark run the plans that the rule files choose. */
final class Extension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit =
    if (SPARK_VERSION.startsWith("4.3.")) {
      // No injection point sees the finished logical plan, so a check adds the rule to the optimizer's last batch.
      extensions.injectCheckRule(session => _ => AskPlanner.register(session))
      extensions.injectPlannerStrategy(new ReplayStrategy(_))
      extensions.injectColumnar(_ => Rechecked)
    } else Log.warn(s"Spark $SPARK_VERSION is not supported, so Spark plans every query itself")
}

private object Log {
  private val logger = LoggerFactory.getLogger("plansmith")

  def warn(message: String): Unit = logger.warn(s"Plansmith: ${Secrets.outOfUrls(message)}")
}

/** The `spark.plansmith` settings of the session in use. */
private object Options {
  def text(name: String): Option[String] =
    Option(SQLConf.get.getConfString(s"spark.plansmith.$name", null)).map(_.trim).filter(_.nonEmpty)

  /** The first of `values` is the default. */
  def oneOf(name: String, values: String*): String = text(name).fold(values.head) { value =>
    values.find(_.equalsIgnoreCase(value)).getOrElse {
      throw new PlansmithException(s"spark.plansmith.$name takes ${values.mkString(", ")}, not `$value`")
    }
  }

  /** In milliseconds. */
  def timeout: Long = JavaUtils.timeStringAsMs(text("timeout").getOrElse("10s"))

  def strict: Boolean = text("strict").exists(_.equalsIgnoreCase("true"))
}

class PlansmithException(message: String, cause: Throwable = null) extends RuntimeException(message, cause)

/** A `forbid` left no plan. It is the only failure that a query is never spared. */
final class ForbiddenPlanException(message: String) extends PlansmithException(message)

private object Contained {

  /** Unless the session is strict, a failure costs one logged line and gives `fallback`. */
  def apply[A](fallback: => A)(attempt: => A): A =
    try attempt
    catch {
      case forbidden: ForbiddenPlanException => throw forbidden
      case error @ (NonFatal(_) | _: StackOverflowError | _: LinkageError) =>
        val reason = if (error.isInstanceOf[PlansmithException]) error.getMessage else error.toString
        if (Options.strict) throw new PlansmithException(s"Plansmith cannot plan this query: $reason", error)
        Log.warn(s"using Spark's own plan: ${reason.linesIterator.nextOption().mkString}")
        fallback
    }
}
