package dev.deice.cli.cron;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The file that node_exporter's textfile collector serves. It is its own memory: what a command did
 * not measure is carried over, even while the state folder cannot be reached.
 */
public final class MetricsFile {
  private static final String START = "# HELP " + Gauge.PREFIX;

  private final Path file;

  private MetricsFile(Path file) {
    this.file = file;
  }

  /** Refuses a path that cannot be written, or that holds something else. */
  public static MetricsFile at(Path typed) {
    try {
      boolean exists = Files.exists(typed);
      if (exists && !(Files.isRegularFile(typed) && holdsMetrics(typed))) {
        throw new DeiceException(
            ErrorCode.INVALID_INPUT,
            "%s is not a metrics file that deice wrote. Give --metrics-file a file of its own, such as deice.prom."
                .formatted(typed));
      }
      var metrics = new MetricsFile(exists ? typed.toRealPath() : typed.toAbsolutePath());
      try (FileChannel lock = metrics.openLock()) {
        lock.lock();
        metrics.newDraft().close();
        Files.delete(metrics.draft());
      }
      return metrics;
    } catch (IOException e) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "Cannot write %s. Give --metrics-file a file in a local folder that exists and is writable."
              .formatted(typed),
          e);
    }
  }

  private static boolean holdsMetrics(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return START.startsWith(new String(in.readNBytes(START.length()), UTF_8));
    }
  }

  /** Replaces the file in one step. {@code notified} is null if there is no webhook. */
  public void update(CommandResult result, @Nullable Boolean notified) {
    // A probe and a run that share the file may end together.
    try (FileChannel lock = openLock()) {
      lock.lock();
      Map<Series, Double> old =
          MetricsText.read(Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "");
      try (FileChannel draft = newDraft()) {
        MetricsText.write(
            Samples.after(old, result, String.valueOf(file.getFileName()), notified),
            Channels.newOutputStream(draft));
        draft.force(false);
      }
      // node_exporter runs as another user, whatever the umask is.
      var unused = draft().toFile().setReadable(true, false);
      Files.move(draft(), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new DeiceException(
          ErrorCode.STORAGE_ERROR,
          "Could not write %s: %s. Check the disk and the path.".formatted(file, e),
          e);
    }
  }

  private FileChannel openLock() throws IOException {
    return FileChannel.open(sibling(".lock"), CREATE, WRITE, NOFOLLOW_LINKS);
  }

  private FileChannel newDraft() throws IOException {
    Files.deleteIfExists(draft());
    return FileChannel.open(draft(), CREATE_NEW, WRITE);
  }

  private Path draft() {
    return sibling(".draft");
  }

  /** The collector reads only the names that end in .prom. */
  private Path sibling(String suffix) {
    return file.resolveSibling("." + file.getFileName() + suffix);
  }
}
