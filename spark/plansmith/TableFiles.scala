package plansmith

import java.nio.file.Files
import java.security.MessageDigest
import java.util.HexFormat

import scala.collection.concurrent.TrieMap
import scala.collection.mutable
import scala.util.Using

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.fs._
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus
import org.apache.spark.SparkContext

/** A stretch of a file. */
final case class Part(path: String, offset: Long, length: Int)

object Part {
  def apply(json: JsonNode): Part = Part(json.get("path").asText, json.get("offset").asLong, json.get("length").asInt)
}

/** As in `src/tables/statistics/storage.rs`. */
final case class Version(bytes: Long, tag: String, vouched: Long)

/** Reads a query's files for the planner, and remembers which versions of them it was told of. */
final class TableFiles(context: SparkContext, val listings: Seq[Listing]) {
  private lazy val owners = listings.flatMap(listing => listing.files.map(_.getPath.toString -> listing)).toMap
  private val told = mutable.Map.empty[Part, Version]

  /** The ends of files that were read for their versions. Footers come from these very bytes. */
  private val ends = TrieMap.empty[String, (Long, Array[Byte])]

  /** Each file is opened once. */
  def read(parts: Seq[Part], millis: Long): Seq[Option[Array[Byte]]] = {
    val byFile = parts.groupBy(_.path).values.toSeq
    val found = Parallel(context, byFile, millis)(parts => parts.zip(readFile(parts))).flatten.flatten.toMap
    parts.map(found.get)
  }

  def versions(parts: Seq[Part], millis: Long): Seq[Option[Version]] = {
    val found = Parallel(context, parts, millis)(version(_, ends))
    told ++= parts.zip(found).collect { case (part, Some(version)) => part -> version }
    found
  }

  /** Frees what was read. */
  def close(): Unit = ends.clear()

  /** The listings of which something may have been proven. */
  def proven: Seq[Listing] = {
    val paths = told.keySet.map(_.path)
    listings.filter(_.files.headOption.exists(file => paths(file.getPath.toString)))
  }

  /** For each file that the planner was told of: whether it is still the same, or none if it is gone. */
  def compare(millis: Long): Seq[Option[Boolean]] =
    Parallel(context, told.toSeq, millis) { case (part, old) => Some(version(part, TrieMap.empty) == old) }.map(_.flatten)

  private def locate(file: String) = {
    val path = new Path(file)
    (path.getFileSystem(owners(file).hadoop), path)
  }

  private def readFile(parts: Seq[Part]): Seq[Array[Byte]] = ends.get(parts.head.path) match {
    case Some((start, end)) if parts.forall(part => part.offset >= start && part.offset + part.length <= start + end.length) =>
      parts.map(part => end.slice((part.offset - start).toInt, (part.offset - start).toInt + part.length))
    case _ => fetch(parts)
  }

  private def fetch(parts: Seq[Part]): Seq[Array[Byte]] = {
    val (system, path) = locate(parts.head.path)
    Using.resource(system.open(path)) { stream =>
      parts.map { part =>
        val bytes = new Array[Byte](part.length)
        stream.readFully(part.offset, bytes)
        bytes
      }
    }
  }

  /** A program can set the time at which a file was modified, so that alone never stands for its contents. */
  private def version(end: Part, keep: TrieMap[String, (Long, Array[Byte])]): Version = {
    val (system, path) = locate(end.path)
    def whole(bytes: Long, tag: Any) = Version(bytes, tag.toString, bytes)
    Some(system).collect { case local: LocalFileSystem => local.getRawFileSystem }.getOrElse(system) match {
      case local: RawLocalFileSystem =>
        val file = Files.readAttributes(local.pathToFile(path).toPath, "unix:size,ino,ctime")
        whole(file.get("size").asInstanceOf[Long], (file.get("ino"), file.get("ctime")))
      case _ => system.getFileStatus(path) match {
        case status: EtagSource if Option(status.getEtag).exists(_.nonEmpty) => whole(status.getLen, status.getEtag)
        case status: HdfsFileStatus => whole(status.getLen, (status.getFileId, status.getModificationTime))
        case status =>
          val bytes = fetch(Seq(end)).head
          keep(end.path) = (end.offset, bytes)
          val digest = HexFormat.of.formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))
          Version(status.getLen, s"${status.getModificationTime} $digest", end.length)
      }
    }
  }
}
