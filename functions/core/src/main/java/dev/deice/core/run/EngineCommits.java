package dev.deice.core.run;

import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.compact.LiveTotals;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableCommitter;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Reads compaction figures from snapshot summaries, because Athena and Spark report none. */
final class EngineCommits {
  private EngineCommits() {}

  /** Sums every data file rewrite on the main branch after {@code head}, whoever committed it. */
  static CompactionResult since(OpenTable open, @Nullable String head) {
    TableMetadata table = new TableCommitter(open).parse(open.version());
    CompactionResult sum = CompactionResult.NONE;
    if (table.currentSnapshot() == null) {
      return sum;
    }
    for (Snapshot snapshot :
        SnapshotUtil.ancestorsOf(table.currentSnapshot().snapshotId(), table::snapshot)) {
      if (Long.toString(snapshot.snapshotId()).equals(head)) {
        break;
      }
      if (DataOperations.REPLACE.equals(snapshot.operation())
          && figure(snapshot, SnapshotSummary.DELETED_FILES_PROP) > 0) {
        Long parent = snapshot.parentId();
        sum =
            figures(snapshot)
                .withLiveBefore(parent == null ? null : live(table.snapshot(parent)))
                .withLiveAfter(live(snapshot))
                .plus(sum);
      }
    }
    return sum;
  }

  private static CompactionResult figures(Snapshot snapshot) {
    return CompactionResult.GROUP
        .withCommits(1)
        .withRewritten(
            new FileTotals(
                figure(snapshot, SnapshotSummary.DELETED_FILES_PROP),
                figure(snapshot, SnapshotSummary.REMOVED_FILE_SIZE_PROP)))
        .withWritten(
            new FileTotals(
                figure(snapshot, SnapshotSummary.ADDED_FILES_PROP),
                figure(snapshot, SnapshotSummary.ADDED_FILE_SIZE_PROP)))
        .withDeletedRows(
            figure(snapshot, SnapshotSummary.DELETED_RECORDS_PROP)
                - figure(snapshot, SnapshotSummary.ADDED_RECORDS_PROP))
        .withRemovedDeleteFiles(figure(snapshot, SnapshotSummary.REMOVED_DELETE_FILES_PROP));
  }

  private static @Nullable LiveTotals live(@Nullable Snapshot snapshot) {
    if (snapshot == null
        || snapshot.summary() == null
        || !snapshot.summary().containsKey(SnapshotSummary.TOTAL_DATA_FILES_PROP)
        || !snapshot.summary().containsKey(SnapshotSummary.TOTAL_FILE_SIZE_PROP)) {
      return null;
    }
    return new LiveTotals(
        figure(snapshot, SnapshotSummary.TOTAL_DATA_FILES_PROP),
        figure(snapshot, SnapshotSummary.TOTAL_DELETE_FILES_PROP),
        figure(snapshot, SnapshotSummary.TOTAL_FILE_SIZE_PROP));
  }

  private static long figure(Snapshot snapshot, String name) {
    return PropertyUtil.propertyAsLong(snapshot.summary(), name, 0);
  }
}
