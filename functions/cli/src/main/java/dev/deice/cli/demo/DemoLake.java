package dev.deice.cli.demo;

import dev.deice.cli.terminal.ProgressLine;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** A few tables to try monitoring on: one bloated, one neglected and two healthy. */
public final class DemoLake {
  private record Shape(String name, int commits, Duration history) {}

  private static final List<Shape> TABLES =
      List.of(
          new Shape(DemoTable.NAME, 168, DemoTable.HISTORY),
          new Shape("logs.clicks", 10, Duration.ofDays(30)),
          new Shape("sales.orders", 6, Duration.ofDays(1)),
          new Shape("sales.customers", 2, Duration.ofDays(1)));

  private DemoLake() {}

  /** Writes into an empty location and a new SQLite file, and returns the tables' names. */
  public static List<String> write(
      Storage storage, String location, Path catalogFile, Instant end, ProgressLine progress) {
    if (Files.exists(catalogFile)) {
      throw invalid(catalogFile + " exists. Remove it, or run the demo in another folder.");
    }
    String folder = Locations.withoutTrailingSlash(storage.resolve(location)) + "/";
    Storage.Page first = storage.list(folder, null, null);
    if (!first.files().isEmpty() || first.next() != null) {
      throw invalid(folder + " is not empty. Give --lake a new folder.");
    }
    for (Shape shape : TABLES) {
      progress.begin(shape.name());
      String own = folder + shape.name().replace('.', '/');
      try (var table = new DemoTable(catalogFile, shape.name(), own, storage)) {
        table.write(shape.commits(), shape.history(), end, progress);
      } finally {
        progress.end();
      }
    }
    return TABLES.stream().map(Shape::name).toList();
  }

  private static DeiceException invalid(String message) {
    return new DeiceException(ErrorCode.INVALID_INPUT, message);
  }
}
