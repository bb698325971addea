package dev.deice.hive;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.HiveLocations;
import dev.deice.core.catalog.TableName;
import dev.deice.core.catalog.iceberg.NonIcebergTables;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.iceberg.ClientPool;
import org.apache.iceberg.hive.HiveCatalog;
import org.apache.iceberg.hive.HiveClientPool;
import org.apache.thrift.TException;
import org.jspecify.annotations.Nullable;

/** A Hive catalog that also lists non-Iceberg tables, such as a migration's backup. */
public final class HiveTables extends HiveCatalog implements NonIcebergTables {
  private static final int BATCH_SIZE = 100;
  private static final short ALL = -1;

  @Override
  public List<CatalogEntry> tablesOfOtherFormats() {
    return withClient(client -> others(client).stream().map(HiveTables::entry).toList());
  }

  @Override
  public void visitOtherFormats(CatalogVisitor visitor) {
    withClient(
        client -> {
          for (Table table : others(client)) {
            CatalogEntry entry = entry(table);
            visitor.entry(entry);
            folders(client, table, folder -> visitor.folder(entry.name(), folder));
          }
          return true;
        });
  }

  private <T> T withClient(ClientPool.Action<T, IMetaStoreClient, TException> action) {
    try (var clients = new HiveClientPool(1, getConf())) {
      return clients.run(action);
    } catch (TException e) {
      throw new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  private static List<Table> others(IMetaStoreClient client) throws TException {
    List<Table> tables = new ArrayList<>();
    for (String database : client.getAllDatabases()) {
      for (List<String> names : batches(client.getAllTables(database))) {
        client.getTableObjectsByName(database, names).stream()
            .filter(table -> !"iceberg".equalsIgnoreCase(table.getParameters().get("table_type")))
            .filter(table -> table.getSd() != null)
            .forEach(tables::add);
      }
    }
    return tables;
  }

  private static CatalogEntry entry(Table table) {
    var name = new TableName(table.getDbName(), table.getTableName());
    return new CatalogEntry(name, false, table.getSd().getLocation(), null);
  }

  private static void folders(IMetaStoreClient client, Table table, Consumer<String> found)
      throws TException {
    folders(table.getSd(), found);
    if (table.getPartitionKeysSize() > 0) {
      String database = table.getDbName();
      String name = table.getTableName();
      for (List<String> names : batches(client.listPartitionNames(database, name, ALL))) {
        client
            .getPartitionsByNames(database, name, names)
            .forEach(partition -> folders(partition.getSd(), found));
      }
    }
  }

  private static void folders(@Nullable StorageDescriptor storage, Consumer<String> found) {
    if (storage != null) {
      HiveLocations.of(storage.getLocation(), storage.getInputFormat()).forEach(found);
      if (storage.getSerdeInfo() != null) {
        HiveLocations.inParameters(storage.getSerdeInfo().getParameters()).forEach(found);
      }
    }
  }

  private static List<List<String>> batches(List<String> names) {
    List<List<String>> batches = new ArrayList<>();
    for (int from = 0; from < names.size(); from += BATCH_SIZE) {
      batches.add(names.subList(from, Math.min(names.size(), from + BATCH_SIZE)));
    }
    return batches;
  }
}
