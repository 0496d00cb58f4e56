package plansmith

import java.util.concurrent.{Executors, TimeUnit}
import java.util.concurrent.atomic.AtomicReferenceArray

import scala.util.Try

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.plansmith.Jobs

/** Calls a file system many times at once, since each call may be slow. */
private object Parallel {
  private val Threads = 64
  private val PollMillis = 20L

  /**
   * A result for each item, or none if its work failed or was not done in time. It throws if the query is cancelled.
   *
   * The threads are new, so they act as the caller's user, and no other query's work is ahead of theirs.
   */
  def apply[A, B](context: SparkContext, items: Seq[A], millis: Long)(work: A => B): Seq[Option[B]] = {
    val results = new AtomicReferenceArray[B](items.size)
    val threads = Executors.newFixedThreadPool(Threads, Daemon("plansmith-files"))
    val start = System.nanoTime
    def left = millis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime - start)
    try {
      items.zipWithIndex.foreach { case (item, index) => threads.execute(() => Try(results.set(index, work(item)))) }
      threads.shutdown()
      while (!threads.awaitTermination(left.min(PollMillis), TimeUnit.MILLISECONDS) && left > 0) {
        if (Jobs.isCancelled(context)) throw new PlansmithException("the query was cancelled")
      }
      items.indices.map(index => Option(results.get(index)))
    } finally threads.shutdownNow()
  }
}

/** Makes threads that do not keep the JVM alive. */
private final case class Daemon(name: String) extends java.util.concurrent.ThreadFactory {
  override def newThread(work: Runnable): Thread = {
    val thread = new Thread(work, name)
    thread.setDaemon(true)
    thread
  }
}
