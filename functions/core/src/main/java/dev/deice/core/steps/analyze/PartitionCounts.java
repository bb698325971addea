package dev.deice.core.steps.analyze;

import dev.deice.core.table.rows.UnsupportedFileException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionStatistics;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** The live files of one partition, as their manifest entries describe them. */
final class PartitionCounts {
  private long rows;
  private int dataFiles;
  private long bytes;
  private long positions;
  private int positionFiles;
  private int vectors;
  private long keys;
  private int equalityFiles;
  private @Nullable Snapshot lastUpdate;

  /** {@code addedBy} is null if that snapshot has expired. */
  void add(ContentFile<?> file, @Nullable Snapshot addedBy) {
    if (file.recordCount() < 0) {
      throw new UnsupportedFileException(
          "The manifest entry of " + file.location() + " has no count of rows.");
    }
    if (file.content() == FileContent.DATA) {
      rows += file.recordCount();
      dataFiles++;
      bytes += file.fileSizeInBytes();
    } else if (file.content() == FileContent.EQUALITY_DELETES) {
      keys += file.recordCount();
      equalityFiles++;
    } else {
      positions += file.recordCount();
      vectors += file.format() == FileFormat.PUFFIN ? 1 : 0;
      positionFiles += file.format() == FileFormat.PUFFIN ? 0 : 1;
    }
    if (addedBy != null
        && (lastUpdate == null || addedBy.timestampMillis() > lastUpdate.timestampMillis())) {
      lastUpdate = addedBy;
    }
  }

  /**
   * The total of rows stays null: Iceberg's incremental computation would carry it on unchanged.
   */
  void setIn(Record row) {
    row.set(PartitionStatistics.DATA_RECORD_COUNT_POSITION, rows);
    row.set(PartitionStatistics.DATA_FILE_COUNT_POSITION, dataFiles);
    row.set(PartitionStatistics.TOTAL_DATA_FILE_SIZE_IN_BYTES_POSITION, bytes);
    row.set(PartitionStatistics.POSITION_DELETE_RECORD_COUNT_POSITION, positions);
    row.set(PartitionStatistics.POSITION_DELETE_FILE_COUNT_POSITION, positionFiles);
    row.set(PartitionStatistics.EQUALITY_DELETE_RECORD_COUNT_POSITION, keys);
    row.set(PartitionStatistics.EQUALITY_DELETE_FILE_COUNT_POSITION, equalityFiles);
    if (lastUpdate != null) {
      row.set(PartitionStatistics.LAST_UPDATED_AT_POSITION, lastUpdate.timestampMillis());
      row.set(PartitionStatistics.LAST_UPDATED_SNAPSHOT_ID_POSITION, lastUpdate.snapshotId());
    }
    if (row.size() > PartitionStatistics.DV_COUNT_POSITION) {
      row.set(PartitionStatistics.DV_COUNT_POSITION, vectors);
    }
  }
}
