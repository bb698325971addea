package dev.deice.core.steps.analyze;

import dev.deice.core.runtime.text.Units;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the step read and wrote, or what a plan expects.
 *
 * @param snapshot the last one that got statistics
 * @param columns how many of its columns got a sketch
 * @param partitions how many of its partitions got a row
 * @param files the data files that were read
 * @param rows their rows. A plan also counts deleted ones
 * @param fullPassReason why every file was read. Null if only new and changed files were
 */
public record AnalyzeResult(
    @Nullable String snapshot,
    int columns,
    long partitions,
    long files,
    long bytes,
    long rows,
    @Nullable String fullPassReason) {
  static final AnalyzeResult NONE = new AnalyzeResult(null, 0, 0, 0, 0, 0, null);

  static AnalyzeResult read(ScanProgress from, ScanProgress to) {
    return read(to.files() - from.files(), to.bytes() - from.bytes(), to.rows() - from.rows());
  }

  static AnalyzeResult read(long files, long bytes, long rows) {
    return new AnalyzeResult(null, 0, 0, files, bytes, rows, null);
  }

  static AnalyzeResult because(@Nullable String fullPassReason) {
    return new AnalyzeResult(null, 0, 0, 0, 0, 0, fullPassReason);
  }

  static AnalyzeResult written(long snapshot, int columns, long partitions) {
    return columns + partitions == 0
        ? NONE
        : new AnalyzeResult(Long.toString(snapshot), columns, partitions, 0, 0, 0, null);
  }

  AnalyzeResult plus(AnalyzeResult later) {
    AnalyzeResult written = later.snapshot == null ? this : later;
    return new AnalyzeResult(
        written.snapshot,
        written.columns,
        written.partitions,
        files + later.files,
        bytes + later.bytes,
        rows + later.rows,
        fullPassReason == null ? later.fullPassReason : fullPassReason);
  }

  List<String> describe(boolean planned) {
    List<String> what = new ArrayList<>();
    if (columns > 0) {
      what.add(Units.count(columns, "column"));
    }
    if (partitions > 0) {
      what.add(Units.count(partitions, "partition"));
    }
    String written =
        snapshot == null
            ? "no statistics " + (planned ? "to write." : "written.")
            : "%s statistics of %s for snapshot %s."
                .formatted(planned ? "would write" : "wrote", String.join(" and ", what), snapshot);
    if (files == 0) {
      return snapshot == null ? List.of(written) : List.of(written, "No data file needs reading.");
    }
    return List.of(
        written,
        "%s %s (%s, %s)%s."
            .formatted(
                planned ? "Would read" : "Read",
                Units.count(files, fullPassReason == null ? "new or changed file" : "file"),
                Units.bytes(bytes),
                Units.count(rows, "row"),
                fullPassReason == null ? "" : " in a full pass, because " + fullPassReason));
  }
}
