package dev.deice.core.run.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Step;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.manifests.ManifestCounts;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * What one step did. Expire and sweep share their rounds, and deleted files count under sweep, or
 * under expire if there was no sweep. A dry run fills the {@code planned} fields instead.
 *
 * @param figures the saved figures of a step that has no fields of its own here
 */
@RecordBuilder
public record StepReport(
    Step step,
    Engine engine,
    int rounds,
    long deletedFiles,
    long deletedBytes,
    long millis,
    long expiredSnapshots,
    long failedFiles,
    long plannedFiles,
    long plannedBytes,
    long plannedSnapshots,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable CompactionResult compaction,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable CompactionResult plannedCompaction,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ManifestCounts manifests,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ManifestCounts plannedManifests,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Object figures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Object plannedFigures) {
  public @Nullable CompactionResult compactionOrPlan() {
    return compaction == null ? plannedCompaction : compaction;
  }
}
