package dev.deice.core.table.figures;

import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.StorageUsage;
import dev.deice.core.table.TableVersion;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's size at one moment. Files and bytes count everything stored, referenced or not, and are
 * null if storage was not listed. {@code commitsPerHour} covers the last day.
 */
@RecordBuilder
public record Measurement(
    long snapshots,
    @Nullable Long metadataBytes,
    @Nullable Long metadataFiles,
    @Nullable Long dataBytes,
    @Nullable Long dataFiles,
    long currentMetadataBytes,
    @Nullable String oldestSnapshot,
    double commitsPerHour)
    implements MeasurementBuilder.With {
  private static final long HOUR = Duration.ofHours(1).toMillis();

  public static Measurement of(TableVersion version, long nowMillis) {
    Optional<Long> oldest =
        version.snapshots().values().stream()
            .map(SnapshotEntry::timestamp)
            .min(Comparator.naturalOrder());
    long window = Math.max(HOUR, Math.min(24 * HOUR, nowMillis - oldest.orElse(nowMillis)));
    long commits =
        version.snapshots().values().stream()
            .filter(snapshot -> snapshot.timestamp() >= nowMillis - window)
            .count();
    return MeasurementBuilder.builder()
        .snapshots(version.snapshots().size())
        .currentMetadataBytes(version.fileBytes())
        .oldestSnapshot(oldest.map(millis -> Instant.ofEpochMilli(millis).toString()).orElse(null))
        .commitsPerHour(Math.round(100.0 * commits * HOUR / window) / 100.0)
        .build();
  }

  public @Nullable Long storedBytes() {
    return metadataBytes == null || dataBytes == null ? null : metadataBytes + dataBytes;
  }

  public Measurement with(StorageUsage stored) {
    return withMetadataBytes(stored.metadata().bytes())
        .withMetadataFiles(stored.metadata().files())
        .withDataBytes(stored.data().bytes())
        .withDataFiles(stored.data().files());
  }
}
