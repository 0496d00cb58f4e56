package plansmith

import java.io.IOException
import java.lang.ProcessBuilder.Redirect
import java.nio.file.{Files, Path}
import java.util.concurrent.{LinkedBlockingDeque, ScheduledThreadPoolExecutor, Semaphore, TimeUnit}

import scala.annotation.tailrec
import scala.util.Using

import com.fasterxml.jackson.core.JsonProcessingException
import com.fasterxml.jackson.databind.JsonNode

import Json._

/** Asks a planner process. Each serves one query at a time, so queries that are planned together each get their own. */
private object Planner {
  private val MostBusy = 32
  private val MostIdle = 4

  @volatile private var driver: Option[Wire] = None
  private val idle = new LinkedBlockingDeque[PlannerProcess](MostIdle)
  private val places = new Semaphore(MostBusy)

  /** Under the command line, the process that started Spark is the planner. */
  def use(wire: Wire): Unit = driver = Some(wire)

  /** Gives the planner's answer, as `understand` takes it. */
  def ask[A](query: CapturedQuery, purpose: Map[String, Any])(understand: PartialFunction[JsonNode, A]): A = {
    def take(answer: JsonNode): A = answer match {
      case Tagged("Noted", pair) => Log.warn(pair.get(0).asText); take(pair.get(1))
      case Tagged("Failed", message) => throw new PlansmithException(message.asText)
      case _ => understand(answer)
    }
    driver.fold(borrowing(query)(process => process.understanding(take(process.ask(query, purpose))))) { wire =>
      take(synchronized(wire.ask(query, purpose)))
    }
  }

  private def borrowing[A](query: CapturedQuery)(use: PlannerProcess => A): A = {
    if (!places.tryAcquire(Options.timeout, TimeUnit.MILLISECONDS)) throw new PlansmithException(PlannerProcess.TooSlow)
    try {
      val process = running(query)
      try use(process) finally if (!process.isAlive || !idle.offerFirst(process)) process.abandon()
    } finally places.release()
  }

  @tailrec private def running(query: CapturedQuery): PlannerProcess = Option(idle.pollFirst()) match {
    case Some(process) if process.isAlive => process
    case Some(stopped) =>
      Log.warn("the planner had stopped, and is being started again")
      stopped.abandon()
      running(query)
    // A program to run comes only from the application's settings, never from a SET statement.
    case None =>
      new PlannerProcess(query.session.sparkContext.getConf.getOption("spark.plansmith.binary").getOrElse(unpacked.toString))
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
  private val wire = new Wire(process.getInputStream, process.getOutputStream)
  @volatile private var abandoned = false

  /** After a broken conversation, nothing more that the process says can be trusted. */
  def ask(query: CapturedQuery, purpose: Map[String, Any]): JsonNode = {
    val alarm = PlannerProcess.alarms.schedule((() => abandon()): Runnable, Options.timeout, TimeUnit.MILLISECONDS)
    try wire.ask(query, purpose)
    catch {
      case error: Throwable =>
        val timedOut = abandoned
        abandon()
        throw error match {
          case _: InterruptedException => error
          case _ if timedOut => new PlansmithException(PlannerProcess.TooSlow)
          case _: JsonProcessingException => new PlansmithException(Wire.Nonsense, error)
          case _: IOException => new PlansmithException("the planner stopped", error)
          case _ => error
        }
    } finally alarm.cancel(false)
  }

  /** The same after an answer of the wrong shape. */
  def understanding[A](answer: => A): A =
    try answer
    catch {
      case error @ (_: MatchError | _: NullPointerException) =>
        abandon()
        throw new PlansmithException(Wire.Nonsense, error)
    }

  def isAlive: Boolean = !abandoned && process.isAlive

  def abandon(): Unit = {
    abandoned = true
    process.descendants.forEach(_.destroyForcibly())
    process.destroyForcibly()
  }
}

private object PlannerProcess {
  val TooSlow = "the planner did not answer within spark.plansmith.timeout"

  private val alarms = new ScheduledThreadPoolExecutor(1, Daemon("plansmith-timeout"))
  alarms.setRemoveOnCancelPolicy(true)
}
