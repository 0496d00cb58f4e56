package plansmith

import scala.util.Try

import org.apache.hadoop.fs.Path
import org.apache.hadoop.io.compress.{CompressionCodecFactory, SplittableCompressionCodec}
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation
import org.apache.spark.sql.classic.SparkSession

/** What decides how Hadoop splits a Hive table: its files, folder by folder, and its input format. */
final class HiveFiles(session: SparkSession, leaf: HiveTableRelation) {
  private val hadoop = session.sessionState.newHadoopConf()

  /** It only serves to predict splits, so a folder that is slow to list is left out. */
  private val ListingMillis = if (Options.strict) Options.timeout else 1000L

  private val files = for {
    (listed, folder) <- Parallel(session.sparkContext, Try(locations).getOrElse(Nil), ListingMillis)(list).zipWithIndex
    file <- listed.getOrElse(Nil) if file.isFile && file.getLen > 0 && !"_.".contains(file.getPath.getName.head)
  } yield (file, folder)

  private def list(location: java.net.URI) = new Path(location).getFileSystem(hadoop).listStatus(new Path(location)).toSeq

  private def locations = {
    lazy val partitions = session.sessionState.catalog.listPartitions(leaf.tableMeta.identifier)
    if (leaf.isPartitioned) leaf.prunedPartitions.getOrElse(partitions).map(_.location)
    else Seq(leaf.tableMeta.location)
  }

  def listed: Seq[Map[String, Any]] = files.map { case (file, folder) =>
    Map("bytes" -> file.getLen, "folder" -> Option.when(leaf.isPartitioned)(folder))
  }

  def splittable: Boolean = files.headOption.forall { case (file, _) =>
    new CompressionCodecFactory(hadoop).getCodec(file.getPath) match {
      case null | _: SplittableCompressionCodec => true
      case _ => false
    }
  }

  def details: Map[String, String] = {
    val context = session.sparkContext
    val requested = if (context.isLocal) 0 else hadoop.getInt("mapreduce.job.maps", 1).max(context.defaultMinPartitions)
    Map("InputFormat" -> leaf.tableMeta.storage.inputFormat.mkString, "MinSplits" -> requested.toString) ++
      files.headOption.map { case (file, _) => "BlockSize" -> file.getBlockSize.toString }
  }
}
