package dev.deice.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.jdbc.JdbcCatalog;

/**
 * The demo's table, in a SQLite catalog. Iceberg's library writes it as a streaming job would: many
 * small appends, occasional compactions, a few writes that never commit, and no clean-up.
 */
public final class DemoTable implements AutoCloseable {
  public static final String NAME = "logs.requests";

  static final Duration HISTORY = Duration.ofDays(42);
  private static final int ROWS_PER_COMMIT = 200;
  private static final int COMPACT_EVERY = 50;
  private static final int ABANDON_EVERY = 30;

  /** The number of rows verified in the current and the oldest snapshot. */
  public record RowsRead(int current, int oldest) {}

  private final Path catalogFile;
  private final TableIdentifier name;
  private final String location;
  private final BackdatedFileIO files;
  private final JdbcCatalog catalog;
  private final Map<Long, Integer> rowsBySnapshot = new HashMap<>();
  private final List<DataFile> smallFiles = new ArrayList<>();
  private int rows;

  DemoTable(Path catalogFile, String name, String location, Storage storage) {
    this.catalogFile = catalogFile;
    this.name = TableIdentifier.parse(name);
    this.location = location;
    files = new BackdatedFileIO(storage);
    catalog = new JdbcCatalog(properties -> files, null, true);
    catalog.initialize(
        "demo",
        // A demo's catalog need not survive a power cut.
        Map.of("uri", catalogUrl(), "warehouse", location, "jdbc.synchronous", "OFF"));
  }

  /** Spreads the commits evenly over the six weeks up to {@code end}, in an existing folder. */
  public static DemoTable write(Path folder, int commits, Instant end, ProgressListener listener) {
    var demo =
        new DemoTable(
            folder.resolve("catalog.db"),
            NAME,
            folder.resolve("requests").toString(),
            new LocalStorage());
    demo.write(commits, HISTORY, end, listener);
    return demo;
  }

  void write(int commits, Duration history, Instant end, ProgressListener listener) {
    Instant start = end.minus(history);
    try {
      TableOperations operations = create(start);
      for (int commit = 1; commit <= commits; commit++) {
        Instant time = start.plus(history.multipliedBy(commit).dividedBy(commits));
        commit(new BaseTable(new BackdatedCommits(operations, time), name.toString()), commit);
        files.date(time);
        listener.update("committing", commit, commits);
      }
    } catch (IOException e) {
      close();
      throw failure(e);
    }
  }

  public String catalogUrl() {
    return "jdbc:sqlite:" + catalogFile;
  }

  public Path location() {
    return Path.of(location);
  }

  /** Reads with Iceberg's own reader, and fails on any row that is missing, extra or changed. */
  public RowsRead readBack() {
    Table table = catalog.loadTable(name);
    long oldest = table.snapshots().iterator().next().snapshotId();
    try {
      return new RowsRead(
          DemoRows.check(table, table.currentSnapshot().snapshotId(), rows),
          DemoRows.check(table, oldest, requireNonNull(rowsBySnapshot.get(oldest))));
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /**
   * Replaces every row with one commit's worth, as a job with a wrong filter would. Returns the
   * snapshot before.
   */
  public long overwriteByMistake() {
    Table table = catalog.loadTable(name);
    long good = table.currentSnapshot().snapshotId();
    try {
      table
          .newOverwrite()
          .overwriteByRowFilter(Expressions.alwaysTrue())
          .addFile(DemoRows.write(table, rows, rows + ROWS_PER_COMMIT))
          .commit();
    } catch (IOException e) {
      throw failure(e);
    }
    return good;
  }

  private TableOperations create(Instant time) throws IOException {
    TableMetadata empty =
        TableMetadata.newTableMetadata(
            DemoRows.SCHEMA, PartitionSpec.unpartitioned(), location, Map.of());
    String first = location + "/metadata/00000-" + UUID.randomUUID() + ".metadata.json";
    TableMetadataParser.write(BackdatedCommits.dated(empty, time), files.newOutputFile(first));
    files.date(time);
    if (!catalog.namespaceExists(name.namespace())) {
      catalog.createNamespace(name.namespace());
    }
    return ((HasTableOperations) catalog.registerTable(name, first)).operations();
  }

  private void commit(Table table, int number) throws IOException {
    if (number % ABANDON_EVERY == 0) {
      DemoRows.write(table, rows, rows + ROWS_PER_COMMIT);
    }
    if (number % COMPACT_EVERY == 0) {
      RewriteFiles rewrite = table.newRewrite();
      smallFiles.forEach(rewrite::deleteFile);
      rewrite
          .addFile(DemoRows.write(table, rows - smallFiles.size() * ROWS_PER_COMMIT, rows))
          .commit();
      smallFiles.clear();
    } else {
      DataFile file = DemoRows.write(table, rows, rows + ROWS_PER_COMMIT);
      table.newAppend().appendFile(file).commit();
      smallFiles.add(file);
      rows += ROWS_PER_COMMIT;
    }
    rowsBySnapshot.put(table.currentSnapshot().snapshotId(), rows);
  }

  private DeiceException failure(IOException cause) {
    return new DeiceException(
        ErrorCode.STORAGE_ERROR,
        "The demo could not use %s: %s. Check that the disk has room.".formatted(location, cause),
        cause);
  }

  @Override
  public void close() {
    catalog.close();
  }
}
