package dev.deice.cli.demo;

import dev.deice.core.storage.LocalStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.parquet.Parquet;

/** Another writer of a {@link DemoTable}, through Iceberg's own library. */
public final class DemoWriter implements AutoCloseable {
  private static final TableIdentifier NAME = TableIdentifier.parse(DemoTable.NAME);

  private final JdbcCatalog catalog =
      new JdbcCatalog(unused -> new BackdatedFileIO(new LocalStorage()), null, false);

  public DemoWriter(DemoTable table) {
    catalog.initialize("demo", Map.of("uri", table.catalogUrl(), "warehouse", "unused"));
  }

  public Table load() {
    return catalog.loadTable(NAME);
  }

  public void rename(String database, String table) {
    if (!catalog.namespaceExists(TableIdentifier.of(database, table).namespace())) {
      catalog.createNamespace(TableIdentifier.of(database, table).namespace());
    }
    catalog.renameTable(NAME, TableIdentifier.of(database, table));
  }

  /** Commits nothing. */
  public DataFile write(int first, int end) throws IOException {
    return DemoRows.write(load(), first, end);
  }

  public DataFile append(int first, int end) throws IOException {
    DataFile file = write(first, end);
    load().newFastAppend().appendFile(file).commit();
    return file;
  }

  /** Commits one file of position deletes. */
  public void delete(DataFile file, int first, int end) throws IOException {
    Table table = load();
    String location = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    var writer =
        Parquet.writeDeletes(table.io().newOutputFile(location))
            .withSpec(PartitionSpec.unpartitioned())
            .metricsConfig(MetricsConfig.forPositionDelete())
            .<Record>buildPositionWriter();
    try (writer) {
      for (int position = first; position < end; position++) {
        writer.write(PositionDelete.<Record>create().set(file.location(), position));
      }
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  /** The ids of the current rows, in rising order. */
  public List<Integer> ids() throws IOException {
    List<Integer> ids = new ArrayList<>();
    try (var rows = IcebergGenerics.read(load()).build()) {
      rows.forEach(row -> ids.add(row.get(0, Integer.class)));
    }
    return ids.stream().sorted().toList();
  }

  @Override
  public void close() {
    catalog.close();
  }
}
