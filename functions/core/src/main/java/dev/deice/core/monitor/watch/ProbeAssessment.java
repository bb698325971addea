package dev.deice.core.monitor.watch;

import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The alerts and the repair that result from one probe of one table.
 *
 * @param news the alerts not yet sent at their current level, or whose repair is starting
 * @param repair the repair to start, if the conditional write picked this probe
 */
public record ProbeAssessment(
    TableRequest request,
    TableReport report,
    List<Alert> alerts,
    List<Alert> news,
    @Nullable TableRequest repair) {
  /** Returns 0 if healthy, 1 for a warning and 2 for critical. Ignores overdue maintenance. */
  public int severity() {
    return alerts.stream()
        .filter(alert -> !alert.code().equals(Alert.OVERDUE))
        .mapToInt(alert -> alert.level() == Alert.Level.WARNING ? 1 : 2)
        .max()
        .orElse(0);
  }

  public List<String> codes() {
    return alerts.stream().map(Alert::code).toList();
  }

  public boolean isEscalated() {
    return alerts.stream().anyMatch(alert -> alert.level() == Alert.Level.ESCALATED);
  }

  static ProbeAssessment of(
      TableRequest request,
      TableReport report,
      WatchState watch,
      RepairPlanner planner,
      long nowMillis) {
    Map<String, Alert> alerts = new LinkedHashMap<>();
    Set<String> starting = new HashSet<>();
    for (Finding finding : report.findings()) {
      if (finding.severity() != Finding.Severity.INFO) {
        alerts.put(finding.code().name(), alert(report, finding, planner));
      }
      if (planner.is(finding.code(), RepairPlanner.Response.START)) {
        starting.add(finding.code().name());
      }
    }
    Stream.concat(
            Stream.ofNullable(report.error()).map(error -> Alert.of(report.table(), error)),
            overdue(request, report, watch, nowMillis).stream())
        .forEach(alert -> alerts.putIfAbsent(alert.code(), alert));
    List<Alert> news =
        alerts.values().stream()
            .filter(alert -> starting.contains(alert.code()) || isUnreported(alert, watch))
            .toList();
    return new ProbeAssessment(
        request, report, List.copyOf(alerts.values()), news, planner.request().orElse(null));
  }

  private static boolean isUnreported(Alert alert, WatchState watch) {
    Alert.Level told = watch.told().get(alert.code());
    return told == null || alert.level().compareTo(told) > 0;
  }

  private static Alert alert(TableReport report, Finding finding, RepairPlanner planner) {
    Alert.Level level =
        finding.severity() == Finding.Severity.WARNING ? Alert.Level.WARNING : Alert.Level.CRITICAL;
    return new Alert(
        report.table(),
        finding.code().name(),
        planner.is(finding.code(), RepairPlanner.Response.ESCALATE) ? Alert.Level.ESCALATED : level,
        finding.message(),
        finding.remedy(),
        planner.explain(finding.code()),
        finding.command());
  }

  private static Optional<Alert> overdue(
      TableRequest request, TableReport report, WatchState watch, long nowMillis) {
    if (report.health() == null) {
      return Optional.empty();
    }
    return OverdueMaintenance.message(
            report.health().snapshots(),
            request.policy(Map.of()),
            nowMillis - watch.firstSeenMillis())
        .map(
            message ->
                new Alert(
                    report.table(),
                    Alert.OVERDUE,
                    Alert.Level.WARNING,
                    message,
                    "Enable the schedule, or see why its runs fail or do not reach this table.",
                    null,
                    null));
  }
}
