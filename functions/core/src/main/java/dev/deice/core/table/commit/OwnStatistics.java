package dev.deice.core.table.commit;

import dev.deice.core.storage.Locations;
import dev.deice.core.table.TableLayout;
import java.util.UUID;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableMetadata;

/** Names the statistics files that deice writes. The name tells them from other engines' files. */
public final class OwnStatistics {
  private static final String SKETCHES = "deice-";
  private static final String PARTITIONS = TableLayout.PARTITION_STATISTICS + "deice-";

  private OwnStatistics() {}

  public static String newSketchFile(TableMetadata table, long snapshot) {
    return newFile(table, SKETCHES + snapshot) + ".stats";
  }

  public static String newPartitionFile(TableMetadata table, long snapshot, FileFormat format) {
    return format.addExtension(newFile(table, PARTITIONS + snapshot));
  }

  private static String newFile(TableMetadata table, String prefix) {
    String folder = TableLayout.declaredMetadataFolder(table.location(), table.properties());
    return folder + "/" + prefix + "-" + UUID.randomUUID();
  }

  public static boolean isSketchFile(String location) {
    return Locations.name(location).startsWith(SKETCHES);
  }

  public static boolean isOwn(String location) {
    return isSketchFile(location) || Locations.name(location).startsWith(PARTITIONS);
  }
}
