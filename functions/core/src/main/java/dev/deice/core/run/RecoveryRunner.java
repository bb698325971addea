package dev.deice.core.run;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.recovery.RecoveryContext;
import dev.deice.core.recovery.RecoveryResult;
import dev.deice.core.recovery.history.History;
import dev.deice.core.recovery.history.Timeline;
import dev.deice.core.recovery.recover.Recover;
import dev.deice.core.recovery.recover.RecoverOptions;
import dev.deice.core.recovery.rollback.Rollback;
import dev.deice.core.recovery.undo.Undo;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.TimeBudget;
import dev.deice.core.storage.ReadOnlyStorage;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.WorkLimits;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs {@code history}, {@code rollback}, {@code undo} and {@code recover} on one table. A dry run
 * changes nothing. A failure is returned in the report, never thrown.
 */
public record RecoveryRunner(Services services, TableRequest request) {
  /** With {@code fold}, a long line of commits with one operation becomes one entry. */
  public TableReport history(boolean fold, int limit) {
    return Failures.attempt(
        () -> {
          TableVersion version = services.open(request.table()).version();
          History history = new Timeline(version, runHistory().withAudited()).build(fold, limit);
          return TableReport.of(request.table().toString(), RunStatus.OK).withHistory(history);
        },
        problem -> TableReport.failed(request.table(), problem));
  }

  /** Takes no lease: it is one commit, and must not wait for a run to end. */
  public TableReport rollback(String target) {
    return run("rollback", context -> new Rollback(context).to(target), TableReport::withRollback);
  }

  /** {@code run} is an id, a trail's folder or {@code last}. {@code protect} is a duration. */
  public TableReport undo(String run, String protect) {
    return run(
        "undo",
        context -> withLease(() -> new Undo(context, run, protect).run()),
        TableReport::withUndo);
  }

  public TableReport recover(RecoverOptions options) {
    return run(
        "recover",
        context -> withLease(() -> new Recover(context, options).run()),
        TableReport::withRecovery);
  }

  private <T> TableReport run(
      String command,
      Function<RecoveryContext, RecoveryResult<T>> work,
      BiFunction<TableReport, T, TableReport> attach) {
    var context =
        new RecoveryContext(
            services.catalog(),
            request.dryRun() ? new ReadOnlyStorage(services.storage()) : services.storage(),
            services.state(),
            request.table(),
            request.runId(),
            !request.dryRun(),
            request::policy,
            services.clock(),
            services.sleeper(),
            new WorkLimits(
                services.tasks(), TimeBudget.unlimited(services.clock()), services.listener()));
    TableReport report =
        Failures.attempt(
            () -> {
              RecoveryResult<T> result = work.apply(context);
              return attach.apply(
                  TableReport.readOnly(
                      request.table(), null, result.findings(), result.error(), null),
                  result.value());
            },
            problem -> TableReport.failed(request.table(), problem));
    runHistory().record(command, request, report, services.clock().millis());
    return report;
  }

  /**
   * Keeps runs off the table during the work. A table that does not open has no run to keep off.
   */
  <T> T withLease(Supplier<T> work) {
    Optional<TableLease> lease =
        request.dryRun()
            ? Optional.empty()
            : Failures.attempt(
                () ->
                    Optional.of(
                        new TableLease(
                            services, services.open(request.table()).layout(), request.runId())),
                problem -> {
                  if (problem.code().isTransient()) {
                    throw new DeiceException(problem);
                  }
                  return Optional.empty();
                });
    lease.ifPresent(TableLease::holdOrRefuse);
    try {
      return work.get();
    } finally {
      lease.ifPresent(TableLease::release);
    }
  }

  private RunHistory runHistory() {
    return new RunHistory(services.state(), request.table());
  }
}
