package dev.deice.cli;

import dev.deice.cli.terminal.ProgressLine;
import dev.deice.cli.terminal.ReportText;
import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.Services;
import dev.deice.core.run.TableLoop;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.RunIds;
import dev.deice.core.run.request.RunRequest;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.tracing.Traces;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * The base of the commands that take tables. {@link #call} turns the arguments into a {@link
 * TableRequest} for each table and gives them to a {@link TableLoop}. A failed table stops no
 * other.
 */
abstract class TableCommand implements Callable<Integer> {
  @Spec
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  CommandSpec spec;

  @Parameters(
      paramLabel = "TABLE",
      description = "database.table; * matches within either part (quote it for the shell).")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      order = 20,
      description =
          "A policy in YAML or JSON. Flags override it; it overrides the table's properties.")
  @Nullable String policyFile;

  @Option(
      names = "--exclude",
      paramLabel = "TABLE",
      order = 21,
      description = "Leave out the tables that match. Repeatable.")
  List<String> excluded = new ArrayList<>();

  @Mixin ConnectionOptions connectionOptions = new ConnectionOptions();
  @Mixin OutputOptions output = new OutputOptions();

  /** What the command does with each table. */
  abstract TableWork work(Connection connection);

  /** The most tables to work on at once. */
  int concurrency() {
    return 1;
  }

  /** Validates the options before any table is opened. */
  void checkOptions() {}

  /** The topics whose policy flags appear in the command's help. */
  Set<PolicyKey.Topic> topics() {
    return Arrays.stream(PolicyKey.Topic.values())
        .filter(topic -> !topic.steps().isEmpty())
        .collect(Collectors.toSet());
  }

  RunRequest runRequest(List<TableName> names, PolicySettings flags, PolicyFile file) {
    return new RunRequest(names, flags, file, true, false, false, false, false);
  }

  ResultPrinter.Form textForm() {
    return ResultPrinter.Form.DETAILS;
  }

  /** Formats one table's report for the terminal. */
  String text(TableReport report, boolean first) {
    return (first ? "" : "\n") + ReportText.of(report, success());
  }

  /** Runs after the last table, and returns the exit status. */
  int finish(List<TableReport> reports) {
    return ExitStatus.of(reports);
  }

  /** A closing sentence for a table that succeeded, or an empty string. */
  String success() {
    return "";
  }

  /** Whether the command looks for health findings, which include overdue maintenance. */
  boolean probes() {
    return false;
  }

  /** The severity of a finding that fails the command, if any does. */
  Finding.@Nullable Severity failOn() {
    return null;
  }

  boolean quiet() {
    return false;
  }

  MonitoringOptions monitoring() {
    return new MonitoringOptions();
  }

  /** Stdout, unless --quiet drops the text. */
  private PrintWriter reportOutput() {
    return quiet() && !output.json
        ? new PrintWriter(Writer.nullWriter())
        : spec.commandLine().getOut();
  }

  @Override
  public final Integer call() {
    output.setUpLogging();
    Traces.start();
    if (tables.stream().anyMatch(name -> name.contains("://"))) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "A URL is not a table name, and is not repeated here, since it may be a secret. Write database.table, and put a URL right after its option.");
    }
    checkOptions();
    int concurrency = concurrency();
    var connection = new Connection(connectionOptions);
    var monitoring = new Monitoring(this, connection, Clock.systemUTC());
    List<TableReport> reports;
    try {
      reports = process(connection, concurrency, monitoring);
    } catch (RuntimeException e) {
      monitoring.refused(Problem.of(e));
      throw e;
    }
    boolean delivered = monitoring.end(reports);
    int status = finish(reports);
    return delivered ? status : ExitStatus.FAILED;
  }

  private List<TableReport> process(Connection connection, int concurrency, Monitoring monitoring) {
    List<TableName> names = tables.stream().map(TableName::parse).toList();
    monitoring.asked(names);
    RunRequest runRequest =
        runRequest(
            names,
            PolicyOptions.given(spec),
            (policyFile == null ? PolicyFile.NONE : connection.policy(policyFile))
                .excluding(TableName.parseAll(String.join(",", excluded))));
    monitoring.asked(runRequest.tables());
    ProgressLine progress =
        output.progress(
            quiet() ? new PrintWriter(Writer.nullWriter()) : spec.commandLine().getErr());
    var commands = new SuggestedCommands(spec);
    var printer =
        new ResultPrinter(
            reportOutput(),
            spec.name(),
            output.json ? ResultPrinter.Form.JSON : textForm(),
            (report, first) -> text(report, first) + commands.next(report),
            progress);
    long started = System.currentTimeMillis();
    Services services;
    List<TableRequest> requests;
    try {
      services = connection.services(progress);
      requests =
          runRequest.tableRequests(
              services.catalog(), RunIds.random(Instant.ofEpochMilli(started)), started);
    } catch (DeiceException e) {
      if (ExitStatus.of(e.problem()) == ExitStatus.USAGE) {
        throw e;
      }
      if (output.verbose) {
        e.printStackTrace(spec.commandLine().getErr());
      }
      runRequest.tables().forEach(table -> printer.add(TableReport.failed(table, e.problem())));
      return printer.finish();
    }
    progress.begin(requests.size() == 1 ? requests.get(0).table().toString() : "");
    commands.cover(services.catalog(), requests);
    monitoring.cover(services, requests);
    var loop =
        new TableLoop(
            services,
            spec.name(),
            concurrency,
            requests,
            work(connection),
            report -> printer.add(commands.addTo(monitoring.withOverdue(report))));
    runInterruptibly(loop, () -> monitoring.end(printer.finish()), progress);
    return printer.finish();
  }

  /** On Ctrl-C or SIGTERM, cleans up and reports on every table. */
  private static void runInterruptibly(TableLoop loop, Runnable report, ProgressLine progress) {
    var hook =
        new Thread(
            () -> {
              progress.begin("interrupted; cleaning up");
              loop.interrupt();
              report.run();
            },
            "interruption");
    Runtime.getRuntime().addShutdownHook(hook);
    loop.run();
    report.run();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException alreadyEnding) {
      // The hook has run, or will find nothing left to do.
    }
  }
}
