package dev.deice.core.steps.compact;

import dev.deice.core.table.contents.LiveFiles;
import org.apache.iceberg.util.ScanTaskUtil;

/**
 * The files that one snapshot reads. Each deletion vector counts as a file.
 *
 * @param bytes of both kinds together
 */
public record LiveTotals(long dataFiles, long deleteFiles, long bytes) {
  static LiveTotals of(LiveFiles files) {
    return new LiveTotals(
        files.dataFiles().count(),
        files.deleteFiles().count(),
        files.files().mapToLong(ScanTaskUtil::contentSizeInBytes).sum());
  }
}
