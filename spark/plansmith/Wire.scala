package plansmith

import java.io.{BufferedOutputStream, BufferedReader, EOFException, InputStream, InputStreamReader, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8

import scala.annotation.tailrec
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Success, Try, Using}

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.json.JsonMapper
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path

/** JSON as Rust's serde reads and writes it. Maps, sequences and options stand for themselves. */
object Json {
  val mapper: JsonMapper = JsonMapper.builder().addModule(DefaultScalaModule).build()

  /** A variant of an enum, with its contents. */
  def tagged(variant: String, contents: Any): Map[String, Any] = Map(variant -> contents)

  object Tagged {
    def unapply(node: JsonNode): Option[(String, JsonNode)] =
      if (node.isTextual) Some(node.asText -> node) else node.pairs.headOption
  }

  implicit class Reading(private val node: JsonNode) extends AnyVal {
    def items: List[JsonNode] = node.elements.asScala.toList
    def pairs: List[(String, JsonNode)] = node.properties.asScala.toList.map(pair => pair.getKey -> pair.getValue)
    def unlessNull: Option[JsonNode] = Option(node).filterNot(_.isNull)
  }
}

/** A conversation with the planner, one JSON message a line. `src/spark/wire.rs` defines the messages. */
class Wire(input: InputStream, output: OutputStream) {
  import Json._

  private val reader = new BufferedReader(new InputStreamReader(input, UTF_8))
  private val writer = new BufferedOutputStream(output)

  /** The keys of the settings that planning reads. They are the planner's first message. */
  lazy val settingKeys: List[String] = receive().path("Hello").items.map(_.asText)

  def send(variant: String, contents: Any, payload: Array[Byte] = Array.empty): Unit = synchronized {
    val line = mapper.writeValueAsBytes(tagged(variant, contents))
    waiting {
      writer.write(line)
      writer.write('\n')
      writer.write(payload)
      writer.flush()
    }
  }

  /** Surrounds each use of a pipe, which blocks for as long as the planner is silent. */
  protected def waiting[A](onPipe: => A): A = onPipe

  def receive(): JsonNode =
    mapper.readTree(Option(waiting(reader.readLine())).getOrElse(throw new EOFException("the planner stopped")))

  /** Sends a query, serves the planner's reads of the query's files, and returns its answer. */
  def ask(query: CapturedQuery, purpose: Map[String, Any]): JsonNode = {
    lazy val hadoop = query.session.sessionState.newHadoopConf()
    @tailrec def answer(): JsonNode = receive() match {
      case Tagged("Answer", answer) => answer
      case Tagged("Read", range) =>
        Try(read(range, hadoop)) match {
          case Success(bytes) => send("Bytes", bytes.length, bytes)
          case Failure(error) => send("Failed", error.toString)
        }
        answer()
      case _ => throw new PlansmithException(Wire.Nonsense)
    }
    send("Query", query.message(settingKeys) ++ purpose)
    answer()
  }

  private def read(range: JsonNode, hadoop: Configuration): Array[Byte] = {
    val path = new Path(range.get("path").asText)
    val bytes = new Array[Byte](range.get("length").asInt)
    Using.resource(path.getFileSystem(hadoop).open(path))(_.readFully(range.get("offset").asLong, bytes))
    bytes
  }
}

private object Wire {
  val Nonsense = "the planner's answer makes no sense"
}
