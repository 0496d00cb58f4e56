import java.net.URI
import java.util.concurrent.atomic.{AtomicInteger, AtomicLong}

import org.apache.hadoop.fs._

/**
 * Local files under the scheme `slow:`. Like an object store it takes a while to open one, and keeps no versions.
 *
 * While the file `gate` exists, an open waits for it to go.
 */
class SlowFileSystem extends FilterFileSystem(new RawLocalFileSystem { override def getUri: URI = URI.create("slow:///") }) {
  override def getScheme: String = "slow"

  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    SlowFileSystem.opened.incrementAndGet()
    SlowFileSystem.mostAtOnce.accumulateAndGet(SlowFileSystem.waiting.incrementAndGet(), _ max _)
    try {
      Thread.sleep(SlowFileSystem.delay.get)
      while (new java.io.File("gate").exists) Thread.sleep(10)
    } finally SlowFileSystem.waiting.decrementAndGet()
    super.open(path, bufferSize)
  }

  override def openFile(path: Path): FutureDataInputStreamBuilder = {
    open(path).close()
    super.openFile(path)
  }
}

object SlowFileSystem {
  val (delay, opened, waiting, mostAtOnce) = (new AtomicLong, new AtomicInteger, new AtomicInteger, new AtomicInteger)

  def reset(millisToOpen: Long): Unit = {
    delay.set(millisToOpen)
    Seq(opened, mostAtOnce).foreach(_.set(0))
  }
}
