package dev.deice.core.steps.analyze;

import static java.util.Objects.requireNonNullElse;

import com.carrotsearch.hppc.BitMixer;
import com.carrotsearch.hppc.LongHashSet;
import dev.deice.core.table.commit.CountedManifest;
import dev.deice.core.table.contents.ManifestEntries;
import dev.deice.core.table.rows.TableFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;

/**
 * The data files to read in one manifest. They are counted first, and listed only in their turn.
 *
 * @param known the hashes of the files to leave out
 */
record FileSource(
    SnapshotFiles snapshot,
    ManifestFile manifest,
    LongHashSet known,
    long files,
    long bytes,
    long rows) {
  /** Returns a source for each data manifest that has a file to read, in the same order. */
  static List<FileSource> of(SnapshotFiles snapshot, List<ManifestFile> data, LongHashSet known) {
    Map<String, FileSource> counted = new ConcurrentHashMap<>();
    snapshot.read(
        data,
        (manifest, entries) -> {
          long[] sums = new long[3];
          entries.forEachFile(
              false,
              file -> {
                if (!known.contains(hash(file))) {
                  sums[0]++;
                  sums[1] += Math.max(0, file.fileSizeInBytes());
                  sums[2] += rows(file.recordCount());
                }
              });
          counted.put(
              manifest.path(),
              new FileSource(snapshot, manifest, known, sums[0], sums[1], sums[2]));
        });
    return data.stream()
        .map(manifest -> counted.get(manifest.path()))
        .filter(source -> source.files > 0)
        .toList();
  }

  /** Other deletes apply to a file that is added again, and one file can hold many vectors. */
  static long hash(ContentFile<?> file) {
    Long offset = file instanceof DeleteFile delete ? delete.contentOffset() : null;
    return CountedManifest.hash(file.location())
        + BitMixer.mix64(requireNonNullElse(file.dataSequenceNumber(), 0L))
        + requireNonNullElse(offset, 0L);
  }

  /** Some writers record no count. */
  static long rows(long recorded) {
    return Math.max(1, recorded);
  }

  List<TableFile> list() {
    List<TableFile> listed = new ArrayList<>();
    ManifestEntries entries = snapshot.entries(manifest);
    entries.forEachFile(
        false,
        file -> {
          if (!known.contains(hash(file))) {
            listed.add(TableFile.of(file, entries.spec()));
          }
        });
    return listed;
  }
}
