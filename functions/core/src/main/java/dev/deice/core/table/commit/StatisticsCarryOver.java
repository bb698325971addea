package dev.deice.core.table.commit;

import dev.deice.core.storage.Storage;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.BlobMetadata;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Carries distinct-value statistics over to a snapshot with the same rows, so that they do not
 * expire with the old one. Other blobs and partition statistics may describe files, and are left
 * behind.
 */
public final class StatisticsCarryOver {
  private StatisticsCarryOver() {}

  /** Returns the current rows' statistics for the new snapshot. Both snapshots share the file. */
  public static Optional<StatisticsFile> to(long snapshotId, TableMetadata base, Storage storage) {
    for (Snapshot each :
        SnapshotUtil.ancestorsOf(base.currentSnapshot().snapshotId(), base::snapshot)) {
      for (StatisticsFile file : base.statisticsFiles()) {
        if (file.snapshotId() == each.snapshotId()
            && !sketches(file).isEmpty()
            && CurrentFiles.storedBytes(storage, file.path(), 0, 1) > 0) {
          return Optional.of(
              new GenericStatisticsFile(
                  snapshotId,
                  file.path(),
                  file.fileSizeInBytes(),
                  file.fileFooterSizeInBytes(),
                  sketches(file)));
        }
      }
      // A deice commit without statistics may be an erasure.
      if (!DataOperations.REPLACE.equals(each.operation())
          || each.summary().containsKey(SnapshotCommitter.RUN_ID)
          || claimsOtherRows(each, base)) {
        break;
      }
    }
    return Optional.empty();
  }

  /** A true rewrite adds no rows, and drops only those that delete files hid. */
  private static boolean claimsOtherRows(Snapshot rewrite, TableMetadata table) {
    long dropped =
        count(rewrite, SnapshotSummary.DELETED_RECORDS_PROP)
            - count(rewrite, SnapshotSummary.ADDED_RECORDS_PROP);
    Snapshot parent = rewrite.parentId() == null ? null : table.snapshot(rewrite.parentId());
    return dropped < 0
        || (dropped > 0 && count(parent, SnapshotSummary.TOTAL_DELETE_FILES_PROP) == 0);
  }

  private static long count(@Nullable Snapshot snapshot, String key) {
    return snapshot == null || snapshot.summary() == null
        ? 0
        : NumberUtils.toLong(snapshot.summary().get(key));
  }

  private static List<BlobMetadata> sketches(StatisticsFile file) {
    return file.blobMetadata().stream()
        .filter(blob -> StandardBlobTypes.APACHE_DATASKETCHES_THETA_V1.equals(blob.type()))
        .toList();
  }
}
