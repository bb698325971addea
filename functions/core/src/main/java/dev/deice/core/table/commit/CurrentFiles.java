package dev.deice.core.table.commit;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.storage.Storage;
import dev.deice.core.table.IntegrityCheck;
import dev.deice.core.table.ManifestScanner;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.contents.LiveFiles;
import dev.deice.core.table.contents.LiveFilesReader;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.TableMetadata;

/** Reads all files of the current snapshot. Missing one, a rewrite could restore deleted rows. */
public final class CurrentFiles {
  private CurrentFiles() {}

  /** Fails with TABLE_DAMAGED, or with the file's own error if the snapshot has since expired. */
  public static LiveFiles read(
      OpenTable open,
      TableMetadata openVersion,
      Set<Integer> columns,
      ParallelTasks tasks,
      ProgressListener listener) {
    if (openVersion.currentSnapshot() == null) {
      return LiveFiles.EMPTY;
    }
    SnapshotEntry head =
        Objects.requireNonNull(
            open.version().snapshots().get(openVersion.currentSnapshot().snapshotId()));
    try {
      return new LiveFilesReader(new IntegrityCheck(open).storageOf(head), tasks, listener)
          .readForRewrite(head, openVersion.specsById(), columns);
    } catch (DeiceException e) {
      throw e.isBadFile() && open.refresh().snapshots().containsKey(head.id())
          ? damaged(open, e)
          : e;
    }
  }

  /** Returns how many bytes of the range exist, or 0 for a missing or corrupt file. */
  public static int storedBytes(Storage storage, String location, long offset, int limit) {
    return ManifestScanner.readIfIntact(() -> storage.read(location, offset, limit).length)
        .orElse(0);
  }

  static DeiceException damaged(OpenTable open, DeiceException badFile) {
    return new DeiceException(
        ErrorCode.TABLE_DAMAGED,
        "%s is damaged, so deice does not rewrite it. %s"
            .formatted(open.name(), badFile.getMessage()),
        badFile);
  }
}
