package dev.deice.cli;

import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table that was never maintained, whose only warning is that maintenance is overdue. */
abstract class CronTestBase {
  static final String NOT_DUE = "--maintenance-due=100d";

  @TempDir Path folder;
  @AutoClose DemoTable table;

  @BeforeEach
  void writeTable() throws IOException {
    folder = folder.toRealPath();
    table = DemoTable.write(folder, 6, Instant.now(), ProgressListener.SILENT);
  }

  Invocation deice(String command, String... options) {
    Stream<String> common =
        Stream.of(
            command,
            "*.*",
            "--catalog=" + table.catalogUrl(),
            "--state-dir=" + folder.resolve("state"));
    return Invocation.of(Stream.concat(common, Stream.of(options)).toArray(String[]::new));
  }

  /** Runs a command while the catalog, or a folder of the table, is gone. */
  Invocation without(String name, Supplier<Invocation> command) throws IOException {
    Path away = Files.move(folder.resolve(name), folder.resolve("away"));
    try {
      return command.get();
    } finally {
      Files.move(away, folder.resolve(name));
    }
  }
}
