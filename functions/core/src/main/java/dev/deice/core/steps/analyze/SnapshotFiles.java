package dev.deice.core.steps.analyze;

import dev.deice.core.storage.Storage;
import dev.deice.core.table.IntegrityCheck;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.StorageFileIO;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.contents.LiveFilesReader;
import dev.deice.core.table.contents.ManifestEntries;
import dev.deice.core.table.rows.TableFile;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;

/** Reads a snapshot's manifests without keeping their entries, so a table may have any number. */
final class SnapshotFiles {
  private final TableMetadata table;
  private final WorkLimits limits;
  private final Storage checked;
  private final List<ManifestFile> manifests;

  SnapshotFiles(OpenTable open, TableMetadata table, SnapshotEntry snapshot, WorkLimits limits) {
    this.table = table;
    this.limits = limits;
    checked = new IntegrityCheck(open).storageOf(snapshot);
    manifests = new LiveFilesReader(checked, limits.tasks(), limits.listener()).manifests(snapshot);
  }

  List<ManifestFile> manifests() {
    return manifests;
  }

  List<ManifestFile> manifests(ManifestContent content) {
    return manifests.stream().filter(manifest -> manifest.content() == content).toList();
  }

  List<ManifestFile> manifestsNotIn(SnapshotFiles other) {
    Set<String> shared =
        other.manifests.stream().map(ManifestFile::path).collect(Collectors.toSet());
    return manifests.stream().filter(manifest -> !shared.contains(manifest.path())).toList();
  }

  ManifestEntries entries(ManifestFile manifest) {
    return new ManifestEntries(manifest, new StorageFileIO(checked), table.specsById());
  }

  /** Returns the first few, which are usually the newest. */
  List<TableFile> someDataFiles(int count) {
    List<TableFile> found = new ArrayList<>();
    Iterator<ManifestFile> data = manifests(ManifestContent.DATA).iterator();
    while (found.size() < count && data.hasNext()) {
      ManifestEntries entries = entries(data.next());
      entries.forEachFile(false, file -> found.add(TableFile.of(file, entries.spec())));
    }
    return found.stream().limit(count).toList();
  }

  /** Calls the action for each live file, from several threads. */
  void forEachFile(List<ManifestFile> some, BiConsumer<ContentFile<?>, PartitionSpec> action) {
    read(
        some,
        (manifest, entries) ->
            entries.forEachFile(false, file -> action.accept(file, entries.spec())));
  }

  /** Calls the action from several threads. */
  void read(List<ManifestFile> some, BiConsumer<ManifestFile, ManifestEntries> action) {
    var done = new AtomicLong();
    LiveFilesReader.atOnce(limits.tasks(), some, Runtime.getRuntime().maxMemory() / 4)
        .forEach(
            some,
            manifest -> {
              action.accept(manifest, entries(manifest));
              limits.listener().update("reading manifests", done.incrementAndGet(), some.size());
            });
  }
}
