package dev.deice.core.api;

import dev.deice.core.catalog.CatalogSettings;
import dev.deice.core.catalog.JdbcTableCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.TableInspector;
import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.monitor.schedule.ScheduledWork;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.policy.TypedFields;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.recovery.recover.RecoverOptions;
import dev.deice.core.run.Connector;
import dev.deice.core.run.RecoveryRunner;
import dev.deice.core.run.Services;
import dev.deice.core.run.TableLoop;
import dev.deice.core.run.TableWork;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.RunIds;
import dev.deice.core.run.request.RunRequest;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.Sleeper;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.RoutingStorage;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.figures.PartitionFigures;
import dev.deice.core.table.figures.ProbeDepth;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs deice's commands from Java. A call works on several tables at once and may use the whole
 * heap, so calls in one JVM run one at a time.
 */
public final class Deice {
  private final Services services;

  /** {@code json} is the report that the command line prints with {@code --json}. */
  public record Result(boolean succeeded, String json) {}

  private Deice(Services services) {
    this.services = services;
  }

  /**
   * Opens a catalog.
   *
   * @param catalog as for {@code --catalog}. Without deice-aws, a JDBC URL of tables on local disk
   * @param properties Iceberg's catalog properties
   * @param stateFolder for the audit trail and checkpoints, outside every table
   */
  public static Deice connect(String catalog, Map<String, String> properties, Path stateFolder) {
    return checked(
        () -> {
          var settings = new CatalogSettings(catalog, null, properties);
          Connector.Opened opened =
              ServiceLoader.load(Connector.class).findFirst().orElse(Deice::local).open(settings);
          return new Deice(
              new Services(
                  opened.catalog(),
                  opened.storage(),
                  new StateFolder(new LocalStorage(), stateFolder.toAbsolutePath().toString()),
                  null,
                  Services.Host.SHELL,
                  Clock.systemUTC(),
                  Sleeper.REAL,
                  Services.TASKS,
                  ProgressListener.SILENT));
        });
  }

  private static Connector.Opened local(CatalogSettings settings) {
    if (settings.kind() != CatalogSettings.Kind.JDBC) {
      throw new IllegalArgumentException(
          "This catalog needs dev.deice:deice-aws on the class path.");
    }
    return new Connector.Opened(
        new JdbcTableCatalog(settings.address(), null, settings.properties()),
        new RoutingStorage(Map.of("file", new LocalStorage())));
  }

  /** {@code tables} is a comma-separated list of names or patterns. Settings are policy keys. */
  public Result probe(String tables, Map<String, String> settings) {
    return each(
        "probe",
        tables,
        settings,
        ScheduledWork.probes(ProbeDepth.FILES, PartitionFigures.MOST_SHOWN, false));
  }

  public Result plan(String tables, Map<String, String> settings) {
    return each("plan", tables, settings, TableWork.PLAN);
  }

  public Result run(String tables, Map<String, String> settings) {
    return each("run", tables, settings, ScheduledWork.runs(false));
  }

  public Result verify(String tables) {
    return each(
        "verify", tables, Map.of(), (own, request) -> new TableInspector(own).verify(request));
  }

  /** One table's commits, refs and deice's runs: the newest {@code limit} entries. */
  public Result history(String table, boolean fold, int limit) {
    return one("history", table, Map.of(), false, runner -> runner.history(fold, limit));
  }

  /** {@code target} is a snapshot's id, a ref or a time. Without {@code apply}, nothing changes. */
  public Result rollback(String table, String target, Map<String, String> settings, boolean apply) {
    return one("rollback", table, settings, apply, runner -> runner.rollback(target));
  }

  /**
   * Brings back what a run deleted and expired. Without {@code apply}, nothing changes.
   *
   * @param run its id, the folder of its audit trail, or {@code last}
   * @param protect for how long runs then expire and delete nothing
   */
  public Result undo(String table, String run, Duration protect, boolean apply) {
    return one("undo", table, Map.of(), apply, runner -> runner.undo(run, protect.toString()));
  }

  /**
   * Finds a table's damage, and mends it if {@code apply} is set.
   *
   * @param settings policy keys, and {@code adopt}
   * @param deep also read every row, and correct wrong bounds
   * @param acceptLoss allow the cures that change what readers see
   */
  public Result recover(
      String table, Map<String, String> settings, boolean deep, boolean acceptLoss, boolean apply) {
    Map<String, String> policy = new HashMap<>(settings);
    var options =
        new RecoverOptions(deep, acceptLoss, Boolean.parseBoolean(policy.remove("adopt")));
    return one("recover", table, policy, apply, runner -> runner.recover(options));
  }

  private Result one(
      String command,
      String table,
      Map<String, String> settings,
      boolean apply,
      Function<RecoveryRunner, TableReport> work) {
    Supplier<RunRequest> request =
        () ->
            RunRequest.forOneTable(
                command,
                TableName.parseAll(table),
                PolicySettings.of(
                    TypedFields.read(
                        Json.MAPPER.valueToTree(settings),
                        PolicySettings.KEYS,
                        ErrorCode.INVALID_INPUT)),
                PolicyFile.NONE,
                !apply);
    return execute(command, request, (own, each) -> work.apply(new RecoveryRunner(own, each)));
  }

  private Result each(String command, String tables, Map<String, String> settings, TableWork work) {
    Map<String, String> input = new HashMap<>(settings);
    input.put("tables", tables);
    if (!command.equals("run")) {
      input.put("dryRun", "true");
    }
    return execute(
        command,
        () -> RunRequest.parse(Json.MAPPER.valueToTree(input), "", PolicyFile.NONE, false),
        work);
  }

  private Result execute(String command, Supplier<RunRequest> runRequest, TableWork work) {
    List<TableRequest> requests =
        checked(
            () ->
                runRequest
                    .get()
                    .tableRequests(
                        services.catalog(),
                        RunIds.random(services.clock().instant()),
                        services.clock().millis()));
    synchronized (Deice.class) {
      List<TableReport> reports =
          new TableLoop(services, command, TableLoop.CONCURRENCY, requests, work, report -> {})
              .run();
      return new Result(
          reports.stream().allMatch(report -> report.error() == null),
          Json.text(FleetReport.of(command, reports, services.clock())));
    }
  }

  private static <T> T checked(Supplier<T> step) {
    try {
      return step.get();
    } catch (DeiceException e) {
      throw e.code() == ErrorCode.INVALID_INPUT || e.code() == ErrorCode.INVALID_POLICY
          ? new IllegalArgumentException(e.getMessage(), e)
          : new IllegalStateException(e.getMessage(), e);
    }
  }
}
