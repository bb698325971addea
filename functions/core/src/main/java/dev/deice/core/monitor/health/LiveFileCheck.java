package dev.deice.core.monitor.health;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.carrotsearch.hppc.LongHashSet;
import dev.deice.core.problem.Finding;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.contents.LiveFiles;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;

/** Finds live files that the listing lacks or the snapshot has twice, with no request for each. */
final class LiveFileCheck {
  private final OpenTable table;
  // By normalized location, as the manifest spells it.
  private final Map<String, String> unlisted = new HashMap<>();
  private final List<ContentFile<?>> duplicates = new ArrayList<>();

  /** The hashes of a listing's locations, as many as fit in a small share of the heap. */
  static final class Listing {
    private final LongHashSet hashes = new LongHashSet();
    private final long mostFiles;

    Listing() {
      this(Runtime.getRuntime().maxMemory() / 400);
    }

    Listing(long mostFiles) {
      this.mostFiles = mostFiles;
    }

    void add(StoredFile file) {
      if (!isFull()) {
        hashes.add(hash(Locations.normalized(file.location())));
      }
    }

    private boolean isFull() {
      return hashes.size() >= mostFiles;
    }
  }

  LiveFileCheck(OpenTable table, LiveFiles live) {
    this.table = table;
    Set<String> seen = new HashSet<>();
    live.files()
        .forEach(
            file -> {
              String resolved = table.storage().resolve(file.location());
              // Deletion vectors share a file, and partitions can share a delete file.
              String use =
                  file instanceof DeleteFile delete
                      ? "\n" + delete.contentOffset() + "\n" + delete.partition()
                      : "";
              if (!seen.add(resolved + use)) {
                duplicates.add(file);
              }
              // Iceberg's S3 FileIO cuts a key at # or ?, so such a file may have another name.
              if (table.layout().covers(resolved) && !StringUtils.containsAny(resolved, '#', '?')) {
                unlisted.put(Locations.normalized(resolved), file.location());
              }
            });
  }

  private static long hash(String normalized) {
    return MurmurHash3.hash128x64(normalized.getBytes(UTF_8))[0];
  }

  /**
   * Asks storage about one file, in case a listing lags.
   *
   * @param listAgain used only if the listing was too long to hold
   */
  Optional<String> missing(Listing listed, Consumer<Consumer<StoredFile>> listAgain) {
    unlisted.keySet().removeIf(file -> listed.hashes.contains(hash(file)));
    if (!unlisted.isEmpty() && listed.isFull()) {
      listAgain.accept(file -> unlisted.remove(Locations.normalized(file.location())));
    }
    return unlisted.values().stream()
        .min(Comparator.naturalOrder())
        .filter(first -> table.storage().find(first).isEmpty())
        .map(
            first ->
                "Storage lacks %s of the current snapshot, such as %s."
                    .formatted(Units.count(unlisted.size(), "file"), first));
  }

  Optional<Finding> duplicates() {
    long rows =
        duplicates.stream()
            .filter(DataFile.class::isInstance)
            .mapToLong(ContentFile::recordCount)
            .sum();
    return duplicates.stream()
        .findFirst()
        .map(
            first ->
                new Finding(
                    Finding.Code.DUPLICATE_FILES,
                    rows > 0 ? Finding.Severity.CRITICAL : Finding.Severity.WARNING,
                    "The current snapshot repeats %s with %s, such as %s."
                        .formatted(
                            Units.count(duplicates.size(), "file"),
                            Units.count(rows, "row"),
                            first.location()),
                    "Mend it with deice recover before the table is next compacted."));
  }
}
