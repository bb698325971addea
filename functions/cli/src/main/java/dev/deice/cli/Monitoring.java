package dev.deice.cli;

import dev.deice.cli.cron.CommandResult;
import dev.deice.cli.cron.MetricsFile;
import dev.deice.cli.cron.Notices;
import dev.deice.cli.cron.ProblemLines;
import dev.deice.cli.cron.Webhook;
import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.watch.OverdueMaintenance;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.Failures;
import dev.deice.core.run.Services;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells how a command ended to those who do not read its report: stderr, a webhook, Prometheus. */
final class Monitoring {
  private final TableCommand command;
  private final Connection connection;
  private final Clock clock;
  private final Instant started;
  private final @Nullable Webhook webhook;
  private final @Nullable MetricsFile metrics;
  private List<TableName> asked = List.of(Notices.ANY_TABLE);
  private List<TableRequest> requests = List.of();
  private @Nullable OverdueMaintenance overdue;
  private boolean ended;
  private boolean delivered = true;

  /** Refuses a wrong URL or path before any work begins. */
  Monitoring(TableCommand command, Connection connection, Clock clock) {
    this.command = command;
    this.connection = connection;
    this.clock = clock;
    started = clock.instant();
    MonitoringOptions options = command.monitoring();
    webhook = options.webhook == null ? null : Webhook.of(options.webhook, System.getenv());
    metrics = options.metricsFile == null ? null : MetricsFile.at(options.metricsFile);
  }

  /** Takes the names that were typed, which are known even if the policy file is broken. */
  void asked(List<TableName> names) {
    if (!names.isEmpty()) {
      asked = names.stream().distinct().toList();
    }
  }

  void cover(Services services, List<TableRequest> tables) {
    requests = tables;
    // A managed catalog maintains its own tables.
    if (command.probes() && !services.catalog().isManaged()) {
      overdue = new OverdueMaintenance(services.state(), clock, tables);
    }
  }

  TableReport withOverdue(TableReport report) {
    return overdue == null ? report : overdue.addTo(report);
  }

  /** For a problem that ends the command before it has reports, such as a broken policy. */
  synchronized void refused(Problem problem) {
    ended = true;
    requests = List.of();
    publish(asked.stream().map(name -> TableReport.failed(name, problem)).toList());
  }

  /**
   * Returns whether the webhook and the metrics file got their part. After a signal two threads
   * call this, and the second only waits.
   */
  synchronized boolean end(List<TableReport> reports) {
    if (!ended) {
      ended = true;
      print(reports);
      if (overdue != null) {
        overdue.save();
      }
      publish(reports);
    }
    return delivered;
  }

  /** Stderr gets whatever makes the exit status other than 0. */
  private void print(List<TableReport> reports) {
    Finding.Severity failOn = command.failOn();
    print(err(), ProblemLines.failures(reports));
    if (failOn != null) {
      print(err(), ProblemLines.findings(reports, failOn));
    } else if (command.quiet() && !command.output.json && !(command.probes() && webhook != null)) {
      print(
          command.spec.commandLine().getOut(),
          ProblemLines.findings(reports, Finding.Severity.WARNING));
    }
  }

  private void publish(List<TableReport> reports) {
    var result =
        new CommandResult(command.probes(), reports, !requests.isEmpty(), started, clock.instant());
    Boolean notified = webhook == null ? null : post(webhook, result);
    if (metrics != null) {
      try {
        metrics.update(result, notified);
      } catch (DeiceException e) {
        fail(e.problem());
      }
    }
  }

  private boolean post(Webhook to, CommandResult result) {
    // While its policy file was broken, a command that names no table reported under ANY_TABLE.
    List<TableName> names =
        command.tables.isEmpty()
            ? Stream.concat(Stream.of(Notices.ANY_TABLE), asked.stream()).toList()
            : asked;
    Optional<Problem> failure =
        Failures.attempt(
            () -> new Notices(to, connection.state(), clock).post(result, names, requests),
            Optional::of);
    failure.ifPresent(this::fail);
    return failure.isEmpty();
  }

  private void fail(Problem problem) {
    delivered = false;
    print(err(), List.of(ProblemLines.of(problem)));
  }

  private PrintWriter err() {
    return command.spec.commandLine().getErr();
  }

  private static void print(PrintWriter to, List<String> lines) {
    lines.forEach(to::println);
    to.flush();
  }
}
