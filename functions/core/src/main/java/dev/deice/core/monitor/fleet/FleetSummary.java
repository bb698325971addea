package dev.deice.core.monitor.fleet;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.metrics.Metric;
import dev.deice.core.monitor.metrics.MetricCollector;
import dev.deice.core.monitor.watch.ProbeAssessment;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.StoragePrices;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A fixed-size summary of a fleet run. Fields may be added, but never renamed or removed.
 *
 * @param mode null for a command that neither probes nor maintains
 * @param idle the tables among {@code ok} that a schedule did not open, as nothing was due
 * @param metadataBytes the latest total for the tables that were listed
 * @param storedBytes like its cost and the waste, of the tables where it is known; null if none
 * @param health null unless the run was a probe
 */
public record FleetSummary(
    @Nullable FleetMode mode,
    int tables,
    int ok,
    int failed,
    int unfinished,
    int skipped,
    int idle,
    long metadataBytes,
    @Nullable Long storedBytes,
    @Nullable Double dollarsPerMonth,
    @Nullable Long wasteBytes,
    long deletedFiles,
    long deletedBytes,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FleetHealth health) {
  private static final int MOST_SHOWN = 10;

  /**
   * Counts tables by their worst severity. An unreadable table is critical.
   *
   * @param overdue tables with no successful run within {@code maintenanceDue}
   * @param repairs repairs started by this probe
   * @param escalated tables still critical after a repair
   */
  public record FleetHealth(
      long warning,
      long critical,
      long overdue,
      long repairs,
      long escalated,
      List<TableRank> worst) {
    static FleetHealth of(List<ProbeAssessment> tables) {
      return of(
          tables.stream().map(TableRank::of).toList(),
          count(tables, table -> table.repair() != null),
          count(tables, ProbeAssessment::isEscalated));
    }

    /** For probes outside the stack, which repair nothing. */
    static FleetHealth ofReports(List<TableReport> tables) {
      return of(tables.stream().map(TableRank::of).toList(), 0, 0);
    }

    private static FleetHealth of(List<TableRank> tables, long repairs, long escalated) {
      return new FleetHealth(
          count(tables, table -> table.severity() == 1),
          count(tables, table -> table.severity() == 2),
          count(tables, table -> table.codes().contains(Alert.OVERDUE)),
          repairs,
          escalated,
          tables.stream()
              .filter(table -> !table.codes().isEmpty())
              .sorted(
                  Comparator.comparingInt(TableRank::severity)
                      .thenComparingLong(TableRank::metadataBytes)
                      .reversed())
              .limit(MOST_SHOWN)
              .toList());
    }
  }

  /** An entry in the list of worst tables. See {@link ProbeAssessment#severity}. */
  public record TableRank(String table, int severity, List<String> codes, long metadataBytes) {
    public static TableRank of(ProbeAssessment table) {
      return new TableRank(
          table.report().table(), table.severity(), table.codes(), storedMetadata(table.report()));
    }

    public static TableRank of(TableReport table) {
      int severity = Finding.Severity.number(table.severity());
      return new TableRank(table.table(), severity, table.alarms(), storedMetadata(table));
    }
  }

  /** Sums up a command of the command line or the library. */
  public static FleetSummary of(String command, List<TableReport> tables) {
    return switch (command) {
      case "probe", "report" -> of(FleetMode.PROBE, tables, FleetHealth.ofReports(tables));
      case "plan", "run" -> of(FleetMode.MAINTAIN, tables, null);
      default -> of(null, tables, null);
    };
  }

  static FleetSummary of(
      @Nullable FleetMode mode, List<TableReport> tables, @Nullable FleetHealth health) {
    List<StepReport> steps = tables.stream().flatMap(table -> table.steps().stream()).toList();
    Optional<Long> stored = total(tables, TableReport::storedBytes);
    return new FleetSummary(
        mode,
        tables.size(),
        count(tables, RunStatus.OK),
        count(tables, RunStatus.FAILED),
        count(tables, RunStatus.UNFINISHED),
        count(tables, RunStatus.SKIPPED),
        (int) tables.stream().filter(TableReport::repeatsEarlier).count(),
        tables.stream().mapToLong(FleetSummary::storedMetadata).sum(),
        stored.orElse(null),
        stored.map(StoragePrices::perMonth).orElse(null),
        total(tables, TableReport::wasteBytes).orElse(null),
        steps.stream().mapToLong(StepReport::deletedFiles).sum(),
        steps.stream().mapToLong(StepReport::deletedBytes).sum(),
        health);
  }

  /** The sum over the tables that have the figure. Empty if none has. */
  public static Optional<Long> total(
      List<TableReport> tables, Function<TableReport, Optional<Long>> figure) {
    return tables.stream().flatMap(table -> figure.apply(table).stream()).reduce(Long::sum);
  }

  /** Uses the dimension {@code Stack}, so that an alarm also covers tables added later. */
  List<Metric> metrics(String stack, boolean whole) {
    var fleet = new MetricCollector("Stack", stack);
    if (health == null) {
      fleet
          .count("MaintainedTables", ok)
          .count("FailedTables", failed + unfinished)
          .bytes("FleetReclaimedBytes", deletedBytes);
    } else if (whole) {
      // A probe of some tables must not clear an alarm about the others.
      fleet
          .count("ProbedTables", tables)
          .count("WarningTables", health.warning())
          .count("CriticalTables", health.critical())
          .count("OverdueTables", health.overdue())
          .count("EscalatedTables", health.escalated())
          .bytes("FleetMetadataBytes", metadataBytes);
    }
    return fleet.metrics();
  }

  private static long storedMetadata(TableReport table) {
    return table.latest().map(Measurement::metadataBytes).orElse(0L);
  }

  private static int count(List<TableReport> tables, RunStatus status) {
    return (int) tables.stream().filter(table -> table.status() == status).count();
  }

  private static <T> long count(List<T> tables, Predicate<T> test) {
    return tables.stream().filter(test).count();
  }
}
