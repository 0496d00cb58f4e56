package plansmith

import java.io.IOException
import java.lang.ProcessBuilder.Redirect
import java.nio.file.{Files, Path}
import java.util.concurrent.{ScheduledThreadPoolExecutor, TimeUnit}

import scala.util.Using

import com.fasterxml.jackson.core.JsonProcessingException
import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.network.util.JavaUtils

import Json._

/** The one planner that every session of this JVM asks, a query at a time. */
private object Planner {
  private var driver: Option[Wire] = None
  private var process: Option[PlannerProcess] = None

  /** Under the command line, the process that started Spark is the planner. */
  def use(wire: Wire): Unit = synchronized { driver = Some(wire) }

  /** Gives the planner's answer, as `understand` takes it. */
  def ask[A](query: CapturedQuery, purpose: Map[String, Any])(understand: PartialFunction[JsonNode, A]): A = {
    val (asked, answer) = synchronized {
      val asked = Option.when(driver.isEmpty)(running(query))
      (asked, asked.fold(driver.get)(_.wire).ask(query, purpose))
    }
    def take(answer: JsonNode): A = answer match {
      case Tagged("Noted", pair) => Log.warn(pair.get(0).asText); take(pair.get(1))
      case Tagged("Failed", message) => throw new PlansmithException(message.asText)
      case _ =>
        try understand(answer)
        catch {
          case error @ (_: MatchError | _: NullPointerException) =>
            synchronized(asked.foreach(_.abandon()))
            throw new PlansmithException(Wire.Nonsense, error)
        }
    }
    take(answer)
  }

  private def running(query: CapturedQuery): PlannerProcess = {
    process.filterNot(_.isAlive).foreach { stopped =>
      if (!stopped.abandoned) Log.warn("the planner had stopped, and is being started again")
      stopped.abandon()
      process = None
    }
    // A program to run comes only from the application's settings, never from a SET statement.
    def program = query.session.sparkContext.getConf.getOption("spark.plansmith.binary").getOrElse(unpacked.toString)
    if (process.isEmpty) process = Some(new PlannerProcess(program))
    process.get
  }

  private lazy val unpacked: Path = {
    val packed = Option(getClass.getResourceAsStream("/plansmith/bin/plansmith"))
      .getOrElse(throw new PlansmithException("this jar holds no planner; use the one from `plansmith spark jar`"))
    val binary = Files.createTempDirectory("plansmith").resolve("plansmith")
    Seq(binary.getParent, binary).foreach(_.toFile.deleteOnExit())
    Using.resource(packed)(Files.copy(_, binary))
    binary.toFile.setExecutable(true)
    binary
  }
}

/** A `plansmith serve` process. It ends when this JVM does, because its input closes. */
private final class PlannerProcess(program: String) {
  private val process = new ProcessBuilder(program, "serve").redirectError(Redirect.DISCARD).start()
  @volatile var abandoned = false

  /** After a broken conversation, nothing more that the process says can be trusted. */
  val wire: Wire = new Wire(process.getInputStream, process.getOutputStream) {
    override def ask(query: CapturedQuery, purpose: Map[String, Any]): JsonNode =
      try super.ask(query, purpose)
      catch {
        case error: Throwable =>
          val timedOut = abandoned
          abandon()
          throw error match {
            case _ if timedOut => new PlansmithException("the planner did not answer within spark.plansmith.timeout")
            case _: JsonProcessingException => new PlansmithException(Wire.Nonsense, error)
            case _: IOException => new PlansmithException("the planner stopped", error)
            case _ => error
          }
      }

    override protected def waiting[A](onPipe: => A): A = {
      val limit = JavaUtils.timeStringAsMs(Options.text("timeout").getOrElse("10s"))
      val alarm = PlannerProcess.alarms.schedule((() => abandon()): Runnable, limit, TimeUnit.MILLISECONDS)
      try onPipe finally alarm.cancel(false)
    }
  }

  def isAlive: Boolean = !abandoned && process.isAlive

  def abandon(): Unit = {
    abandoned = true
    process.descendants.forEach(_.destroyForcibly())
    process.destroyForcibly()
  }
}

private object PlannerProcess {
  private val alarms = new ScheduledThreadPoolExecutor(1, (work: Runnable) => {
    val thread = new Thread(work, "plansmith-timeout")
    thread.setDaemon(true)
    thread
  })
  alarms.setRemoveOnCancelPolicy(true)
}
