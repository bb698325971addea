package dev.deice.cli.terminal;

import dev.deice.core.policy.Step;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.compact.LiveTotals;
import dev.deice.core.table.figures.Measurement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Formats a table's measurements, alone or as before and after. */
final class MeasurementText {
  private static final String UNKNOWN = "-";

  private record Figure<T>(String name, Function<T, String> value) {
    List<String> row(String suffix, @Nullable T before, @Nullable T after) {
      return List.of(name + suffix, cell(before), cell(after));
    }

    private String cell(@Nullable T figures) {
      return figures == null ? UNKNOWN : value.apply(figures);
    }
  }

  private static final List<Figure<Measurement>> FIGURES =
      List.of(
          new Figure<>("Snapshots", table -> Units.count(table.snapshots())),
          new Figure<>("Oldest snapshot", table -> minute(table.oldestSnapshot())),
          new Figure<>(
              "Commits an hour",
              table -> String.format(Locale.ROOT, "%,.1f", table.commitsPerHour())),
          new Figure<>("Current metadata file", table -> Units.bytes(table.currentMetadataBytes())),
          new Figure<>("Metadata stored", table -> known(table.metadataBytes(), Units::bytes)),
          new Figure<>("Metadata files", table -> known(table.metadataFiles(), Units::count)),
          new Figure<>("Data stored", table -> known(table.dataBytes(), Units::bytes)),
          new Figure<>("Data files stored", table -> known(table.dataFiles(), Units::count)));

  private static final List<Figure<LiveTotals>> LIVE =
      List.of(
          new Figure<>("Live data", live -> Units.bytes(live.bytes())),
          new Figure<>("Live data files", live -> Units.count(live.dataFiles())),
          new Figure<>("Live delete files", live -> Units.count(live.deleteFiles())));

  private MeasurementText() {}

  static void write(
      TextBlock block, Measurement before, @Nullable Measurement after, List<StepReport> steps) {
    List<List<String>> rows = new ArrayList<>();
    if (after != null) {
      rows.add(List.of("", "Before", "After"));
    }
    FIGURES.forEach(figure -> rows.add(figure.row("", before, after)));
    // Compaction counts the live files, and by then ttl has had its turn.
    String when = steps.stream().anyMatch(step -> step.step() == Step.TTL) ? ", after ttl" : "";
    for (StepReport step : steps) {
      CompactionResult result = step.compactionOrPlan();
      if (result != null && result.liveBefore() != null) {
        String suffix = step.compaction() == null ? "" : when;
        LIVE.forEach(
            figure -> rows.add(figure.row(suffix, result.liveBefore(), result.liveAfter())));
      }
    }
    if (after == null) {
      rows.removeIf(row -> row.get(1).equals(UNKNOWN));
    }
    block.table(after == null ? "<>" : "<>>", rows);
  }

  private static String known(@Nullable Long value, LongFunction<String> unit) {
    return value == null ? UNKNOWN : unit.apply(value);
  }

  static String minute(@Nullable String instant) {
    return instant == null ? UNKNOWN : instant.replaceFirst("T(\\d\\d:\\d\\d).*", " $1 UTC");
  }
}
