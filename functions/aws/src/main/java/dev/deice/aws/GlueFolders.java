package dev.deice.aws;

import dev.deice.core.catalog.HiveLocations;
import dev.deice.core.catalog.TableName;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.GetPartitionsRequest;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.Table;

/** Finds the folders of a Glue table that is not Iceberg's. */
record GlueFolders(Consumer<String> found) {
  void ofTable(Table table) {
    HiveLocations.inParameters(table.parameters()).forEach(found);
    of(table.storageDescriptor());
  }

  /** Returns the number of partitions. Each may lie anywhere. */
  long ofPartitions(GlueClient glue, @Nullable String catalogId, TableName table) {
    var request =
        GetPartitionsRequest.builder()
            .catalogId(catalogId)
            .databaseName(table.database())
            .tableName(table.table())
            .excludeColumnSchema(true)
            .build();
    long partitions = 0;
    for (var page : glue.getPartitionsPaginator(request)) {
      page.partitions().forEach(partition -> of(partition.storageDescriptor()));
      partitions += page.partitions().size();
    }
    return partitions;
  }

  private void of(@Nullable StorageDescriptor storage) {
    if (storage != null) {
      HiveLocations.of(storage.location(), storage.inputFormat()).forEach(found);
      storage.additionalLocations().forEach(found);
      if (storage.serdeInfo() != null) {
        HiveLocations.inParameters(storage.serdeInfo().parameters()).forEach(found);
      }
    }
  }
}
