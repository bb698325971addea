package dev.deice.core.monitor;

import dev.deice.core.monitor.health.HealthCheck;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Policy;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.run.Failures;
import dev.deice.core.run.RunGuards;
import dev.deice.core.run.RunHistory;
import dev.deice.core.run.Services;
import dev.deice.core.run.preflight.Preflight;
import dev.deice.core.run.preflight.PreflightCheck;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.table.CacheStore;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.cleanup.FileInspection;
import dev.deice.core.table.cleanup.UnlistableTableCheck;
import dev.deice.core.table.figures.MaintenanceHistory;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.PartitionFigures;
import dev.deice.core.table.figures.ProbeDepth;
import dev.deice.core.table.figures.TableHealth;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Runs the read-only commands on a table. Errors are returned in the report, not thrown. */
public record TableInspector(Services services) {
  private static final String OPENING = "read the catalog and the metadata file";

  public TableReport probe(TableRequest request, ProbeDepth depth) {
    return probe(request, depth, PartitionFigures.MOST_SHOWN);
  }

  public TableReport probe(TableRequest request, ProbeDepth depth, int partitionsShown) {
    return examine(
        request,
        table ->
            probe(
                table,
                request,
                depth,
                partitionsShown,
                history(request),
                services.clock().millis()));
  }

  public MaintenanceHistory history(TableRequest request) {
    return new RunHistory(services.state(), request.table())
        .history()
        .withSkip(request.lastSkipMillis());
  }

  /** Probes an open table as of any time. At depth {@code metadata} it makes no request. */
  public TableReport probe(
      OpenTable opened,
      TableRequest request,
      ProbeDepth depth,
      int partitionsShown,
      MaintenanceHistory history,
      long nowMillis) {
    OpenTable table = opened.withCache(services.caches(CacheStore.Owner.PROBE));
    var check =
        new HealthCheck(table, request.policy(table.version().properties()), history, nowMillis);
    if (depth != ProbeDepth.METADATA) {
      check.measureFiles(services.limits(table), partitionsShown);
      table.cache().save();
    }
    if (depth == ProbeDepth.RECLAIMABLE && !table.catalog().isManaged()) {
      new ReclaimableEstimator(services, request).addTo(check, table);
    }
    TableHealth health = check.health(depth);
    List<Finding> findings = new ArrayList<>(check.findings(health));
    // In a stack this warning would raise an alarm for every table, so only runs report it.
    if (services.host() == Services.Host.SHELL) {
      findings.addAll(table.storage().properties().warnings(false));
    }
    return TableReport.readOnly(request.table(), check.measurement(), findings, null, null)
        .withHealth(health);
  }

  /** Checks that every file of every retained snapshot exists and is intact. */
  public TableReport verify(TableRequest request) {
    return examine(
        request,
        table -> {
          if (table.catalog().isManaged()) {
            List<Finding> findings =
                new UnlistableTableCheck(table, services.limits(table)).verifyAll();
            return TableReport.readOnly(request.table(), measure(table), findings, null, null);
          }
          try (var inspection = new FileInspection(table, services.limits(table))) {
            List<Finding> findings = inspection.verifyAll();
            return TableReport.readOnly(
                request.table(), measure(table).with(inspection.stored()), findings, null, null);
          }
        });
  }

  /** Tests each permission that a run needs, and looks for settings that hinder maintenance. */
  public TableReport doctor(TableRequest request, SettingsAdvisor advisor) {
    return Failures.attempt(
        () -> diagnose(request, advisor), problem -> TableReport.failed(request.table(), problem));
  }

  private TableReport diagnose(TableRequest request, SettingsAdvisor advisor) {
    OpenTable table;
    try {
      table = services.open(request.table());
    } catch (DeiceException e) {
      return TableReport.failed(request.table(), e.problem())
          .withChecks(List.of(PreflightCheck.failed(OPENING, e)));
    }
    return diagnose(table, request, advisor).withLocation(table.layout().location());
  }

  private TableReport diagnose(OpenTable table, TableRequest request, SettingsAdvisor advisor) {
    Policy policy = request.policy(table.version().properties());
    List<PreflightCheck> checks = new ArrayList<>(List.of(new PreflightCheck(OPENING, null, null)));
    // deice only reads managed tables, so there is nothing more to check.
    if (table.catalog().isManaged()) {
      return TableReport.readOnly(request.table(), measure(table), List.of(), null, checks);
    }
    checks.add(
        PreflightCheck.of(
            "the table allows maintenance", () -> RunGuards.checkAllowed(services, table, policy)));
    checks.addAll(
        Preflight.run(
            table, services.state(), policy.engine() == Engine.ATHENA ? services.athena() : null));
    List<Finding> findings = new ArrayList<>(request.warnings(table.version().properties()));
    findings.addAll(table.storage().properties().warnings(policy.engine() == Engine.ATHENA));
    findings.addAll(advisor.advise(request.table(), table.layout()));
    return TableReport.readOnly(
            request.table(),
            measure(table),
            findings,
            Preflight.failure(checks).orElse(null),
            checks)
        .withUndoWindow(
            UndoWindow.of(
                table.storage(),
                table.catalog(),
                table.layout(),
                policy.engine() == Engine.ATHENA));
  }

  /** Opens the table for {@code look}, and turns any failure into a report. */
  public TableReport examine(TableRequest request, Function<OpenTable, TableReport> look) {
    return attempt(
        request,
        () -> {
          OpenTable table = services.open(request.table());
          return attempt(request, () -> look.apply(table)).withLocation(table.layout().location());
        });
  }

  private static TableReport attempt(TableRequest request, Supplier<TableReport> work) {
    return Failures.attempt(
        work,
        problem -> {
          boolean damaged = problem.code() == ErrorCode.TABLE_DAMAGED;
          List<Finding> findings = damaged ? List.of(Finding.damage(problem.message())) : List.of();
          return TableReport.readOnly(request.table(), null, findings, problem, null);
        });
  }

  private Measurement measure(OpenTable table) {
    return Measurement.of(table.version(), services.clock().millis());
  }
}
