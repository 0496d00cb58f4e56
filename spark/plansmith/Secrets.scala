package plansmith

import java.util.Locale

/** Keeps credentials out of the text that a plan file records. */
object Secrets {
  private val harmlessOptions = Set(
    "path", "header", "sep", "delimiter", "compression", "serialization.format", "partitionoverwritemode",
    "mergeschema", "maxrecordsperfile", "__partition_columns", "__hive_compatible_bucketed_table_insertion__")

  /** A source's own description, without the places, URLs and secrets that it may hold. */
  def scrub(description: String): String = description
    .replaceAll("""\b[a-zA-Z][\w+.-]*:(/|\w+:)[^\s,\])]*|(?<![^\s\[(,=])/[^\s,\])]+""", "...")
    .replaceAll("""(?i)((?:password|passwd|pwd|secret|token|credential|key)\w*\s*(?:=|->)\s*)[^\s,;\])]+""", "$1...")

  /** Keeps each URL's host and path, and drops its user, password and parameters. */
  def outOfUrls(text: String): String = text
    .replaceAll("""://[^\s/]*@""", "://")
    .replaceAll("""(:/[^\s?;]*)[?;][^\s,\])]*""", "$1")

  /** Hides the value of every option that is not known to be harmless, in the words that Spark uses. */
  def outOfOptions(text: String, options: Map[String, String]): String =
    options.filterNot { case (key, _) => harmlessOptions(key.toLowerCase(Locale.ROOT)) }
      .foldLeft(text) { case (text, (key, value)) => text.replace(s"$key=$value", s"$key=*********(redacted)") }
}
