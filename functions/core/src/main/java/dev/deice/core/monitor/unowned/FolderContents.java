package dev.deice.core.monitor.unowned;

import dev.deice.core.monitor.unowned.UnownedReport.Format;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.MetadataName;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** What a listing has shown of one unclaimed folder. */
final class FolderContents {
  private static final BinaryOperator<StoredFile> NEWER =
      BinaryOperator.maxBy(
          Comparator.<StoredFile>comparingLong(file -> MetadataName.of(file.location()).number())
              .thenComparingLong(StoredFile::modifiedMillis));

  private final Map<String, StoredFile> newestMetadata = new TreeMap<>();
  private final Set<Format> formats = EnumSet.noneOf(Format.class);
  private FileTotals totals = FileTotals.NONE;
  private long modifiedMillis;

  void add(StoredFile file) {
    String location = file.location();
    totals = totals.plus(file);
    modifiedMillis = Math.max(modifiedMillis, file.modifiedMillis());
    if (MetadataName.isMetadataFile(location)) {
      formats.add(Format.ICEBERG);
      newestMetadata.merge(Locations.parent(location), file, NEWER);
    }
    if (location.contains("/_delta_log/")) {
      formats.add(Format.DELTA);
    } else if (location.contains("/.hoodie/")) {
      formats.add(Format.HUDI);
    }
  }

  FileTotals totals() {
    return totals;
  }

  long modifiedMillis() {
    return modifiedMillis;
  }

  List<Format> formats() {
    return List.copyOf(formats);
  }

  /** The newest metadata file of each folder that has any. */
  List<String> metadataFiles() {
    return newestMetadata.values().stream().map(StoredFile::location).toList();
  }
}
