package plansmith

import java.io.{BufferedOutputStream, BufferedReader, EOFException, InputStream, InputStreamReader, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8

import scala.annotation.tailrec
import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.json.JsonMapper
import com.fasterxml.jackson.module.scala.DefaultScalaModule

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

  def send(variant: String, contents: Any, payloads: Seq[Array[Byte]] = Nil): Unit = synchronized {
    writer.write(mapper.writeValueAsBytes(tagged(variant, contents)))
    writer.write('\n')
    payloads.foreach(writer.write)
    writer.flush()
  }

  def receive(): JsonNode =
    mapper.readTree(Option(reader.readLine()).getOrElse(throw new EOFException("the planner stopped")))

  /** Sends a query, serves the planner's reads of the query's files, and returns its answer. */
  def ask(query: CapturedQuery, purpose: Map[String, Any]): JsonNode = {
    def parts(request: JsonNode) = request.get("parts").items.map(Part(_))
    @tailrec def answer(): JsonNode = receive() match {
      case Tagged("Answer", answer) => answer
      case Tagged("Read", request) =>
        val found = query.files.read(parts(request), request.get("wait").asLong)
        send("Bytes", found.map(_.map(_.length)), found.flatten)
        answer()
      case Tagged("Versions", request) =>
        send("Versions", query.files.versions(parts(request), request.get("wait").asLong))
        answer()
      case _ => throw new PlansmithException(Wire.Nonsense)
    }
    send("Query", query.message(settingKeys) ++ purpose)
    try answer() finally query.files.close()
  }
}

private object Wire {
  val Nonsense = "the planner's answer makes no sense"
}
