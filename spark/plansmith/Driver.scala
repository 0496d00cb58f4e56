package plansmith

import java.io.{EOFException, File}

import scala.util.control.NonFatal

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.{CommandExecutionMode, QueryExecution}
import org.apache.spark.sql.plansmith.Internals

import Json._

/**
 * The Spark application behind the command line. It obeys commands on its standard input until that closes.
 *
 * Its argument is its scratch folder, which it removes even if the process that made it was killed.
 */
object Driver {
  def main(arguments: Array[String]): Unit = {
    val wire = new Wire(System.in, System.out)
    System.setOut(System.err)
    ProcessHandle.current.parent.ifPresent(_.onExit.thenRun(() => System.exit(1)))
    try {
      Internals.deleteOnExit(new File(arguments.head))
      wire.settingKeys
      Planner.use(wire)
      val driver = new Driver(SparkSession.builder().withExtensions(new Extension).getOrCreate(), wire)
      while (true) driver.obey(wire.receive())
    } catch {
      case _: EOFException =>
      case error: Throwable => error.printStackTrace()
    } finally System.exit(0)
  }
}

private final class Driver(session: SparkSession, wire: Wire) {
  def obey(message: JsonNode): Unit = {
    val command = message.required("Command")
    val (action, sql) = (command.get("action").asText, command.get("sql").asText)
    try wire.send("Done", withSettings(command.get("settings"))(perform(action, sql)))
    catch {
      case error @ (NonFatal(_) | _: StackOverflowError) =>
        wire.send("Failed", Option(error.getMessage).getOrElse(error.toString))
    }
  }

  private def perform(action: String, sql: String): Any = session.withActive {
    action match {
      case "Execute" => session.sql(sql).collect(); None
      case "Capture" => wire.ask(new CapturedQuery(session, unexecuted(sql).optimizedPlan), Map.empty); None
      case "Estimate" | "Count" => NodeCounts(unexecuted(sql), run = action == "Count")
      case "Partitions" => unexecuted(sql).toRdd.getNumPartitions
      case "Explain" => unexecuted(sql).executedPlan.toString
      case "Tables" => Tables.inDatabases(session, sql)
      case "Time" => timePlanning(sql)
      case "IsCommand" => planned(sql).analyzed.exists(_.isInstanceOf[Command])
      case "Run" => Execution.run(session, sql, progress => wire.send("Progress", progress))
    }
  }

  private def timePlanning(sql: String): Map[String, Double] = {
    val start = System.nanoTime
    val query = planned(sql)
    query.optimizedPlan
    val optimized = System.nanoTime
    query.executedPlan
    Map("logical" -> (optimized - start) / 1e9, "physical" -> (System.nanoTime - optimized) / 1e9)
  }

  private def planned(sql: String): QueryExecution = planned(session.sessionState.sqlParser.parsePlan(sql))

  private def planned(plan: LogicalPlan) = session.sessionState.executePlan(plan, CommandExecutionMode.SKIP)

  /** Spark plans the query of a CTAS only while it runs the command, so that query stands for the command. */
  private def unexecuted(sql: String): QueryExecution = {
    val whole = planned(sql)
    (whole.analyzed, whole.analyzed.innerChildren) match {
      case (command: Command, Seq(query: LogicalPlan)) if command.children.isEmpty => planned(query)
      case _ => whole
    }
  }

  private def withSettings[A](pairs: JsonNode)(body: => A): A = {
    val settings = pairs.items.map(pair => pair.get(0).asText -> pair.get(1).asText)
    val conf = session.sessionState.conf
    val before = settings.map { case (key, _) => key -> Option.when(conf.contains(key))(conf.getConfString(key)) }
    try {
      settings.foreach { case (key, value) => session.conf.set(key, value) }
      body
    } finally before.foreach { case (key, value) => value.fold(conf.unsetConf(key))(conf.setConfString(key, _)) }
  }
}
