package dev.deice.cli.terminal;

import dev.deice.core.monitor.fleet.FleetSummary;
import dev.deice.core.policy.Step;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.ttl.TtlResult;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.StoragePrices;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;

/** A column of figures in the overview. A table's figure is empty where it is unknown. */
record OverviewColumn(
    String title, Function<TableReport, Optional<Long>> figure, LongFunction<String> unit) {
  /** By waste or by what a run deletes, and then by size. */
  static final Comparator<TableReport> LARGEST_FIRST =
      Comparator.comparingLong(
              (TableReport table) -> table.wasteBytes().or(() -> deletedBytes(table)).orElse(0L))
          .thenComparingLong(table -> table.storedBytes().orElse(0L))
          .reversed();

  /** The columns that have a figure for some table. */
  static List<OverviewColumn> of(List<TableReport> tables) {
    boolean plan = tables.stream().anyMatch(ReportText::isPlan);
    return Stream.of(
            new OverviewColumn("Snapshots", OverviewColumn::snapshots, Units::count),
            new OverviewColumn("Stored", TableReport::storedBytes, Units::bytes),
            new OverviewColumn("Waste", TableReport::wasteBytes, Units::bytes),
            new OverviewColumn(
                "Cost a month",
                TableReport::storedBytes,
                bytes -> StoragePrices.text(StoragePrices.perMonth(bytes))),
            new OverviewColumn(
                plan ? "Rows to remove" : "Rows removed",
                table -> sum(table, Step.TTL::equals, OverviewColumn::removedRows),
                Units::count),
            new OverviewColumn(
                plan ? "Files to rewrite" : "Files rewritten",
                table -> sum(table, Step.COMPACT::equals, OverviewColumn::rewrittenFiles),
                Units::count),
            new OverviewColumn(
                plan ? "Snapshots to expire" : "Snapshots expired",
                table ->
                    sum(
                        table,
                        Step.EXPIRE::equals,
                        step -> step.plannedSnapshots() + step.expiredSnapshots()),
                Units::count),
            new OverviewColumn(
                plan ? "To delete" : "Deleted", OverviewColumn::deletedBytes, Units::bytes))
        .filter(column -> FleetSummary.total(tables, column.figure).isPresent())
        .toList();
  }

  /** The sum of the figures that are known. */
  String cell(List<TableReport> tables) {
    return FleetSummary.total(tables, figure).map(unit::apply).orElse("-");
  }

  /** A run shows how many it expired instead. */
  private static Optional<Long> snapshots(TableReport table) {
    return table.latest().filter(any -> table.run() == null).map(Measurement::snapshots);
  }

  static Optional<Long> deletedBytes(TableReport table) {
    return sum(table, Step::reclaims, step -> step.plannedBytes() + step.deletedBytes());
  }

  private static Optional<Long> sum(
      TableReport table, Predicate<Step> steps, ToLongFunction<StepReport> figure) {
    return table.steps().stream()
        .filter(step -> steps.test(step.step()))
        .map(figure::applyAsLong)
        .reduce(Long::sum);
  }

  private static long removedRows(StepReport step) {
    Object figures = ObjectUtils.firstNonNull(step.figures(), step.plannedFigures());
    return figures == null ? 0 : Json.MAPPER.convertValue(figures, TtlResult.class).rows();
  }

  private static long rewrittenFiles(StepReport step) {
    CompactionResult result = step.compactionOrPlan();
    return result == null ? 0 : result.rewritten().files();
  }
}
