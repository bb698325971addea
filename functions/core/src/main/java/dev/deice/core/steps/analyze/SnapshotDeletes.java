package dev.deice.core.steps.analyze;

import dev.deice.core.table.rows.TableFile;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/** A snapshot's delete files. If they do not all fit in memory, it reads the manifests again. */
final class SnapshotDeletes {
  private static final int BYTES_EACH_ENTRY = 800;

  private final SnapshotFiles snapshot;
  private final @Nullable ScopedDeletes all;

  SnapshotDeletes(SnapshotFiles snapshot) {
    this(snapshot, Runtime.getRuntime().maxMemory() / 8 / BYTES_EACH_ENTRY);
  }

  SnapshotDeletes(SnapshotFiles snapshot, long mostEntries) {
    this.snapshot = snapshot;
    var seen = new AtomicLong();
    ScopedDeletes first = read(snapshot, (delete, spec) -> seen.incrementAndGet() <= mostEntries);
    all = seen.get() <= mostEntries ? first : null;
  }

  /** Returns at least those that may apply to these data files. */
  ScopedDeletes near(List<TableFile> data) {
    return all == null ? readNear(snapshot, data) : all;
  }

  static ScopedDeletes readNear(SnapshotFiles snapshot, List<TableFile> data) {
    Set<List<Object>> scopes = ScopedDeletes.scopesOver(data).collect(Collectors.toSet());
    return read(snapshot, (delete, spec) -> scopes.contains(ScopedDeletes.scopeOf(delete, spec)));
  }

  private static ScopedDeletes read(
      SnapshotFiles snapshot, BiPredicate<TableFile, PartitionSpec> wanted) {
    var found = new ScopedDeletes();
    snapshot.forEachFile(
        snapshot.manifests(ManifestContent.DELETES),
        (file, spec) -> {
          TableFile delete = TableFile.of(file, spec);
          if (wanted.test(delete, spec)) {
            found.add(delete, spec);
          }
        });
    return found;
  }
}
