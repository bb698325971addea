package dev.deice.core.monitor.fleet;

import static java.util.Objects.requireNonNull;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.alert.Notification;
import dev.deice.core.monitor.metrics.Metric;
import dev.deice.core.monitor.metrics.TableMetrics;
import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.monitor.watch.Notifier;
import dev.deice.core.monitor.watch.ProbeAssessment;
import dev.deice.core.monitor.watch.WatchStore;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finishes a fleet run: merges its reports, publishes metrics, sends alerts and stores repair
 * requests. Each part runs even if another fails.
 */
public final class FleetPublisher {
  /**
   * The outcome of a run.
   *
   * @param assessments empty unless the run was a probe
   * @param repairs whether there are repairs to start
   * @param trouble the first error that occurred while publishing
   */
  public record Result(
      FleetReport report,
      List<ProbeAssessment> assessments,
      boolean stored,
      boolean repairs,
      @Nullable Problem trouble) {
    public List<TableReport> tables() {
      return report.tables();
    }

    public FleetSummary summary() {
      return report.summary();
    }
  }

  private static final Problem NO_REPORT =
      new Problem(
          ErrorCode.FUNCTION_FAILED,
          "The child execution for this table left no report. Open it from this execution to see the cause.");

  private final ResultSinks sinks;
  private final FleetRun run;
  private final FleetRunStore files;
  private final Clock clock;
  private final Notifier notifier;
  private final Schedule schedule;
  private final Queue<Problem> errors = new ConcurrentLinkedQueue<>();

  public FleetPublisher(ResultSinks sinks, FleetRun run, Clock clock) {
    this.sinks = sinks;
    this.run = run;
    this.files = FleetRunStore.of(sinks.state(), run);
    this.clock = clock;
    this.notifier = new Notifier(new WatchStore(sinks.state(), clock), errors::add);
    this.schedule = run.mode().schedule(sinks.state(), clock, run.depth());
  }

  public Result finish() {
    List<Schedule.Result> ended = results();
    schedule.record(ended);
    List<TableReport> tables = ended.stream().map(Schedule.Result::report).toList();
    List<ProbeAssessment> assessments =
        run.probes() ? notifier.assess(ended, run.mode() == FleetMode.REPAIR) : List.of();
    FleetSummary summary =
        FleetSummary.of(
            run.mode(), tables, run.probes() ? FleetSummary.FleetHealth.of(assessments) : null);
    FleetReport report = FleetReport.of(summary, tables, clock);
    boolean stored = attempt(() -> files.write(files.reportFile(), report));
    attempt(() -> files.write(files.summaryFile(), summary));

    List<TableRequest> repairs =
        assessments.stream().flatMap(table -> Stream.ofNullable(table.repair())).toList();
    boolean repairsStored = !repairs.isEmpty() && attempt(() -> files.storeRepairs(repairs));
    if (run.probes() || !ended.get(0).request().dryRun()) {
      attempt(() -> sinks.metrics().publish(metrics(summary, ended, assessments)));
      attempt(() -> sendAlerts(tables, assessments));
    }
    return new Result(report, assessments, stored, repairsStored, errors.peek());
  }

  private List<Schedule.Result> results() {
    List<Schedule.Result> opened =
        FleetRunStore.TASKS.map(
            files.requests(run.batches()), request -> new Schedule.Result(request, read(request)));
    return files
        .selection()
        .map(
            selection -> {
              Map<TableName, Schedule.Result> all =
                  Stream.concat(opened.stream(), selection.skipped().stream())
                      .collect(Collectors.toMap(each -> each.request().table(), each -> each));
              return selection.order().stream().map(name -> requireNonNull(all.get(name))).toList();
            })
        .orElse(opened);
  }

  private TableReport read(TableRequest request) {
    try {
      return files
          .report(request.table())
          .orElseGet(() -> TableReport.failed(request.table(), NO_REPORT));
    } catch (RuntimeException e) {
      return TableReport.failed(request.table(), Problem.of(e));
    }
  }

  private List<Metric> metrics(
      FleetSummary summary, List<Schedule.Result> ended, List<ProbeAssessment> assessments) {
    List<Metric> metrics = new ArrayList<>(summary.metrics(sinks.stack(), run.whole()));
    for (ProbeAssessment table : assessments) {
      metrics.addAll(
          TableMetrics.ofProbe(table.report(), table.severity(), table.request().policy(Map.of())));
    }
    // A table that was run has published its own.
    for (Schedule.Result table : ended) {
      if (table.skipped() && !run.probes()) {
        metrics.addAll(TableMetrics.ofRun(table.report(), table.request().policy(Map.of())));
      }
    }
    return metrics;
  }

  private void sendAlerts(List<TableReport> tables, List<ProbeAssessment> assessments) {
    if (run.probes()) {
      notifier.send(assessments, this::send);
      return;
    }
    List<Alert> failures =
        tables.stream()
            .flatMap(
                table ->
                    Stream.ofNullable(table.error()).map(error -> Alert.of(table.table(), error)))
            .toList();
    if (!failures.isEmpty()) {
      send(failures);
    }
  }

  private void send(List<Alert> alerts) {
    var links = new Notification.Links(run.execution(), files.reportFile(), sinks.runbook());
    sinks.notifications().send(Notification.of(sinks.stack(), alerts, links));
  }

  private boolean attempt(Runnable part) {
    try {
      part.run();
      return true;
    } catch (DeiceException e) {
      errors.add(e.problem());
      return false;
    }
  }
}
