package dev.deice.core.steps.analyze;

import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;

/** The rows that the entries of some manifests record, by the files' content. */
record RowCounts(long data, long positions, long keys) {
  /** Whether the counts fit a rewrite that applied deletes at most. A label does not prove that. */
  static boolean fitRewrite(SnapshotFiles before, SnapshotFiles after) {
    RowCounts old = of(before, before.manifestsNotIn(after));
    RowCounts fresh = of(after, after.manifestsNotIn(before));
    long lost = old.data - fresh.data;
    if (lost < 0 || fresh.positions > old.positions || fresh.keys > old.keys) {
      return false;
    }
    if (lost == 0) {
      return true;
    }
    RowCounts deletes = of(before, before.manifests(ManifestContent.DELETES));
    return deletes.keys > 0 || lost <= deletes.positions;
  }

  private static RowCounts of(SnapshotFiles snapshot, List<ManifestFile> manifests) {
    var sums = new AtomicLongArray(FileContent.values().length);
    snapshot.forEachFile(
        manifests, (file, spec) -> sums.addAndGet(file.content().id(), file.recordCount()));
    return new RowCounts(
        sums.get(FileContent.DATA.id()),
        sums.get(FileContent.POSITION_DELETES.id()),
        sums.get(FileContent.EQUALITY_DELETES.id()));
  }
}
