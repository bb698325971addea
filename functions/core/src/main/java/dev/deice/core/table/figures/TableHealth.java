package dev.deice.core.table.figures;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.deice.core.storage.FileTotals;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * All that a probe found out about one table. What is unknown is null, never zero. Times are ISO
 * instants, shares run from 0 to 1, and dollars are for a month of S3 Standard storage.
 *
 * <p>The last six are null at depth {@code metadata}. All of them but {@code storage} and {@code
 * reclaimable} describe the current snapshot, and are null too if its manifests could not be read.
 *
 * @param sortOrder also null if the table has none
 * @param reclaimable only at depth {@code reclaimable}, and null if the plan was refused
 */
@RecordBuilder
public record TableHealth(
    String measuredAt,
    ProbeDepth depth,
    SnapshotFigures snapshots,
    MetadataFigures metadata,
    GrowthForecast forecast,
    @Nullable StorageFigures storage,
    @Nullable DataFileFigures dataFiles,
    @Nullable PartitionFigures partitions,
    @Nullable DeleteFigures deletes,
    @Nullable SortFigures sortOrder,
    @Nullable Reclaimable reclaimable)
    implements TableHealthBuilder.With {
  /** What a run would delete if that was planned, and otherwise the superseded metadata files. */
  @JsonProperty(value = "wasteBytes", access = JsonProperty.Access.READ_ONLY)
  public @Nullable Long wasteBytes() {
    FileTotals waste = reclaimable == null ? metadata.superseded() : reclaimable.total();
    return waste == null ? null : waste.bytes();
  }
}
