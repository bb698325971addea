package dev.deice.cli.cron;

import static java.util.stream.Collectors.toMap;

import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.StoragePrices;
import dev.deice.core.table.figures.TableHealth;
import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Works out a metrics file's values from its old ones and from how a command ended. */
final class Samples {
  private final CommandResult result;
  private final Map<Series, Double> values;

  private Samples(Map<Series, Double> old, CommandResult result) {
    this.result = result;
    this.values = new HashMap<>(old);
  }

  /** {@code notified} is null if there is no webhook. */
  static Map<Series, Double> after(
      Map<Series, Double> old, CommandResult result, String file, @Nullable Boolean notified) {
    var samples = new Samples(old, result);
    samples.forgetOutdated();
    // The file's name tells apart two jobs that write into one folder.
    samples.addCommand(Labels.of(Series.COMMAND, result.command(), "file", file), notified);
    result.reports().stream()
        .filter(report -> !CommandResult.isUnknown(report))
        .forEach(samples::add);
    return samples.values;
  }

  /** A table that could not be measured keeps its figures, so that its alerts do not clear. */
  private void forgetOutdated() {
    if (!result.listed()) {
      return;
    }
    Map<String, TableReport> reports =
        result.reports().stream().collect(toMap(TableReport::table, report -> report));
    values
        .keySet()
        .removeIf(
            series ->
                series.table() != null
                    && series.command().equals(result.command())
                    && !keepsFigures(reports.get(series.table())));
  }

  private static boolean keepsFigures(@Nullable TableReport report) {
    return report != null
        && (CommandResult.isUnknown(report) || CommandResult.failed(report))
        && !CommandResult.failedWith(report, ErrorCode.TABLE_NOT_FOUND);
  }

  private void addCommand(Labels labels, @Nullable Boolean notified) {
    long failed = result.reports().stream().filter(CommandResult::failed).count();
    long ended = result.ended().getEpochSecond();
    set(Gauge.LAST_ATTEMPT_TIMESTAMP_SECONDS, labels, ended);
    set(Gauge.FAILED_TABLES, labels, failed);
    set(
        Gauge.DURATION_SECONDS,
        labels,
        Duration.between(result.started(), result.ended()).toMillis() / 1000.0);
    values.putIfAbsent(new Series(Gauge.LAST_SUCCESS_TIMESTAMP_SECONDS, labels), 0.0);
    if (failed == 0) {
      set(Gauge.LAST_SUCCESS_TIMESTAMP_SECONDS, labels, ended);
    }
    values.remove(new Series(Gauge.NOTIFICATION_FAILED, labels));
    if (notified != null) {
      set(Gauge.NOTIFICATION_FAILED, labels, notified ? 0 : 1);
    }
  }

  private void add(TableReport report) {
    Labels table = Labels.of(Series.TABLE, report.table());
    boolean probe = result.probe();
    set(probe ? Gauge.PROBE_FAILED : Gauge.RUN_FAILED, table, CommandResult.failed(report) ? 1 : 0);
    Optional<Measurement> size = report.latest();
    set(probe ? Gauge.SNAPSHOTS : Gauge.RUN_SNAPSHOTS, table, size.map(Measurement::snapshots));
    set(
        probe ? Gauge.METADATA_BYTES : Gauge.RUN_METADATA_BYTES,
        table,
        size.map(Measurement::metadataBytes));
    if (probe) {
      addProbe(report, table);
    } else {
      set(Gauge.RUN_EXPIRED_SNAPSHOTS, table, total(report, StepReport::expiredSnapshots));
      set(Gauge.RUN_DELETED_FILES, table, total(report, StepReport::deletedFiles));
      set(Gauge.RUN_DELETED_BYTES, table, total(report, StepReport::deletedBytes));
    }
  }

  private void addProbe(TableReport report, Labels table) {
    set(Gauge.SEVERITY, table, Finding.Severity.number(report.severity()));
    for (Finding finding : report.findings()) {
      if (finding.severity() != Finding.Severity.INFO) {
        var series = new Series(Gauge.FINDING_SEVERITY, table.add("code", finding.code().name()));
        values.merge(series, (double) Finding.Severity.number(finding.severity()), Math::max);
      }
    }
    set(Gauge.DATA_BYTES, table, report.latest().map(Measurement::dataBytes));
    set(Gauge.WASTE_BYTES, table, report.wasteBytes());
    set(Gauge.STORAGE_DOLLARS_PER_MONTH, table, report.storedBytes().map(StoragePrices::perMonth));
    TableHealth health = report.health();
    if (health == null) {
      return;
    }
    if (health.dataFiles() != null) {
      set(Gauge.LIVE_DATA_FILES, table, health.dataFiles().files());
      set(Gauge.LIVE_SMALL_FILES, table, health.dataFiles().smallFiles());
    }
    if (health.deletes() != null) {
      set(Gauge.LIVE_DELETE_FILES, table, health.deletes().files());
    }
    // A repeated report's ages count up to this command.
    long measured =
        (report.repeatsEarlier() ? result.started() : Instant.parse(health.measuredAt()))
            .getEpochSecond();
    set(
        Gauge.LAST_COMMIT_TIMESTAMP_SECONDS,
        table,
        Optional.ofNullable(health.snapshots().secondsSinceCommit()).map(age -> measured - age));
    set(
        Gauge.LAST_MAINTENANCE_TIMESTAMP_SECONDS,
        table,
        Optional.ofNullable(health.snapshots().secondsSinceMaintenance())
            .map(age -> measured - age));
  }

  private static long total(TableReport report, ToLongFunction<StepReport> figure) {
    return report.steps().stream().mapToLong(figure).sum();
  }

  /** An unknown figure is left out, not written as zero. */
  private void set(Gauge gauge, Labels labels, Optional<? extends Number> value) {
    value.ifPresent(known -> set(gauge, labels, known));
  }

  private void set(Gauge gauge, Labels labels, Number value) {
    values.put(new Series(gauge, labels), value.doubleValue());
  }
}
