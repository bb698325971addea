package dev.deice.core.steps.analyze;

import com.carrotsearch.hppc.LongHashSet;
import dev.deice.core.table.rows.TableFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;

/**
 * How a snapshot differs from an earlier one. It compares the entries of the manifests that they do
 * not share, because summaries and statuses may be wrong.
 *
 * @param removed the data files that went
 * @param changed the data files of {@code after} to which an added or removed delete may apply
 */
record SnapshotDiff(
    SnapshotFiles before,
    SnapshotFiles after,
    List<FileSource> added,
    List<TableFile> removed,
    List<TableFile> changed) {
  static final int MOST_LISTED = 10_000;

  /** Empty if too many files went, or have other deletes, to list them. */
  static Optional<SnapshotDiff> between(SnapshotFiles before, SnapshotFiles after) {
    List<ManifestFile> replaced = before.manifestsNotIn(after);
    List<ManifestFile> fresh = after.manifestsNotIn(before);
    var known = new LongHashSet();
    before.forEachFile(replaced, (file, spec) -> add(known, FileSource.hash(file)));

    var stayed = new LongHashSet();
    var deletes = new ScopedDeletes();
    var listed = new AtomicLong();
    after.forEachFile(
        // After plain appends, no data file can have stayed in a new manifest.
        fresh.stream().filter(each -> !known.isEmpty() || !holdsData(each)).toList(),
        (file, spec) -> {
          long hash = FileSource.hash(file);
          if (known.contains(hash)) {
            add(stayed, hash);
          } else if (file.content() != FileContent.DATA
              && listed.incrementAndGet() <= MOST_LISTED) {
            deletes.add(TableFile.of(file, spec), spec);
          }
        });

    List<TableFile> removed = new ArrayList<>();
    if (stayed.size() < known.size()) {
      before.forEachFile(
          replaced,
          (file, spec) -> {
            if (stayed.contains(FileSource.hash(file)) || listed.incrementAndGet() > MOST_LISTED) {
              return;
            }
            if (file.content() == FileContent.DATA) {
              add(removed, TableFile.of(file, spec));
            } else {
              deletes.add(TableFile.of(file, spec), spec);
            }
          });
    }

    List<TableFile> changed = new ArrayList<>();
    if (!deletes.isEmpty() && listed.get() <= MOST_LISTED) {
      after.forEachFile(
          after.manifests(ManifestContent.DATA),
          (file, spec) -> {
            TableFile data = TableFile.of(file, spec);
            if (deletes.mayApplyTo(data) && listed.incrementAndGet() <= MOST_LISTED) {
              add(changed, data);
            }
          });
    }
    if (listed.get() > MOST_LISTED) {
      return Optional.empty();
    }
    List<FileSource> added =
        FileSource.of(after, fresh.stream().filter(SnapshotDiff::holdsData).toList(), stayed);
    return Optional.of(new SnapshotDiff(before, after, added, removed, changed));
  }

  /** The files that may have lost rows. */
  List<TableFile> affected() {
    List<TableFile> all = new ArrayList<>(removed);
    all.addAll(changed);
    return all;
  }

  private static void add(LongHashSet hashes, long hash) {
    synchronized (hashes) {
      hashes.add(hash);
    }
  }

  private static void add(List<TableFile> files, TableFile file) {
    synchronized (files) {
      files.add(file);
    }
  }

  private static boolean holdsData(ManifestFile manifest) {
    return manifest.content() == ManifestContent.DATA;
  }
}
