package dev.deice.core.steps.analyze;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * What to read for one snapshot's sketches.
 *
 * @param base the sketches to add to. If null, the sources are the whole snapshot
 * @param coverage that of the result, apart from the rows that are yet to be read
 * @param deletions the changes since the base that hid or removed rows
 * @param gone the values to leave out, by field id. {@link DeletedValues} finds them
 * @param reason why there is no base
 */
record SketchPlan(
    List<Types.NestedField> columns,
    @Nullable SketchFile base,
    Coverage coverage,
    List<FileSource> sources,
    List<SnapshotDiff> deletions,
    Map<Integer, ValueSet> gone,
    @Nullable String reason) {
  SketchPlan without(Map<Integer, ValueSet> values, Map<Integer, Long> doubtful) {
    return new SketchPlan(
        columns, base, coverage.doubting(doubtful), sources, List.of(), values, reason);
  }

  Map<Integer, ColumnSketch> baseSketches(Set<Integer> fieldIds) {
    if (base == null) {
      return new HashMap<>();
    }
    String file = base.input().location();
    return base.sketches(fieldIds)
        .orElseThrow(() -> new DeiceException(ErrorCode.FILE_NOT_FOUND, file + " is gone."));
  }

  long total(ToLongFunction<FileSource> figure) {
    return sources.stream().mapToLong(figure).sum();
  }

  /** The rows that the sketches should have seen in the end, as the manifests record them. */
  long expectedRows() {
    return coverage.rows() + total(FileSource::rows);
  }
}
