package dev.deice.cli.cron;

import static java.util.Objects.requireNonNull;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.monitor.watch.Notifier;
import dev.deice.core.monitor.watch.WatchStore;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.Freshness;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.RunRequest;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.storage.StateFolder;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Posts what is new or worse: a probe's findings and errors, or a run's errors. */
public record Notices(Webhook webhook, StateFolder state, Clock clock) {
  /** Stands for the tables of a command that was given no valid name. */
  public static final TableName ANY_TABLE = new TableName("*", "*");

  private static final RunRequest DEFAULTS =
      new RunRequest(
          List.of(ANY_TABLE),
          PolicySettings.of(Map.of()),
          PolicyFile.NONE,
          true,
          false,
          false,
          false,
          false);

  /**
   * Returns the first failure, of the webhook or else of the state folder.
   *
   * @param asked the names and patterns that the command was given, or {@link #ANY_TABLE}
   * @param requests the tables that they matched
   */
  public Optional<Problem> post(
      CommandResult result, List<TableName> asked, List<TableRequest> requests) {
    Queue<Problem> trouble = new ConcurrentLinkedQueue<>();
    var notifier = new Notifier(WatchStore.ofCommand(state, clock, result.command()), trouble::add);
    try {
      notifier.send(
          notifier.assess(results(result, asked, requests), false),
          alerts -> webhook.post(SlackMessage.json(result.command(), alerts)));
    } catch (DeiceException e) {
      return Optional.of(e.problem());
    }
    return Optional.ofNullable(trouble.peek());
  }

  private static List<Schedule.Result> results(
      CommandResult result, List<TableName> asked, List<TableRequest> requests) {
    Map<String, TableName> names = new LinkedHashMap<>();
    asked.forEach(name -> names.put(name.toString(), name));
    Map<String, TableReport> reports = new LinkedHashMap<>();
    if (result.listed()) {
      // An outage is reported under the pattern. This ends it, so that the next one is news.
      names.keySet().forEach(name -> reports.put(name, TableReport.of(name, RunStatus.OK)));
    }
    requests.forEach(request -> names.put(request.table().toString(), request.table()));
    result.reports().forEach(report -> reports.put(report.table(), report));
    reports.values().removeIf(CommandResult::isUnknown);
    return names.values().stream()
        .filter(name -> reports.containsKey(name.toString()))
        .map(name -> toAssess(result, name, requireNonNull(reports.get(name.toString()))))
        .toList();
  }

  /**
   * Nothing is repaired, and overdue maintenance is among the findings already. So the assessment
   * needs neither the policy nor the figures.
   */
  private static Schedule.Result toAssess(
      CommandResult result, TableName table, TableReport report) {
    TableRequest request =
        DEFAULTS.tableRequest(table, result.command(), result.started().toEpochMilli());
    TableReport problems =
        TableReport.readOnly(
            table, null, result.probe() ? report.findings() : List.of(), report.error(), null);
    Freshness freshness = report.freshness();
    return result.probe() && freshness != null
        ? new Schedule.Result(request.withScheduled(true), problems.withFreshness(freshness))
        : new Schedule.Result(request, problems);
  }
}
