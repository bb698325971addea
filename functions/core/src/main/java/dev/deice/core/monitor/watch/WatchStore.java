package dev.deice.core.monitor.watch;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.watch.WatchState.Repair;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.storage.Storage;
import java.time.Clock;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Stores each table's {@link WatchState}. A conditional write picks which probe repairs. */
public record WatchStore(StateFolder state, Clock clock, String folder) {
  private static final int ATTEMPTS = 5;

  record Change<T>(WatchState next, T result) {}

  public WatchStore(StateFolder state, Clock clock) {
    this(state, clock, "watch");
  }

  /**
   * A command keeps its own record. A good probe does not end a run's failure, and a stack in the
   * same state folder has other readers, another policy and repairs.
   */
  public static WatchStore ofCommand(StateFolder state, Clock clock, String command) {
    return new WatchStore(state, clock, "watch-" + command + "s");
  }

  /** Assesses a probe, and records the repair if one is due. */
  public ProbeAssessment assess(TableRequest request, TableReport report, boolean mayRepair) {
    return assessAndStore(request, report, mayRepair).result();
  }

  Change<ProbeAssessment> assessAndStore(
      TableRequest request, TableReport report, boolean mayRepair) {
    return update(request.table(), watch -> evaluate(request, report, watch, mayRepair));
  }

  /** The fallback if the state folder fails: every alert is sent and nothing is repaired. */
  public ProbeAssessment assessWithoutState(TableRequest request, TableReport report) {
    return evaluate(request, report, WatchState.since(clock.millis()), false).result();
  }

  Change<ProbeAssessment> evaluate(
      TableRequest request, TableReport report, WatchState watch, boolean mayRepair) {
    long now = clock.millis();
    var planner = new RepairPlanner(request, report, watch.repair(), mayRepair, now);
    ProbeAssessment assessment = ProbeAssessment.of(request, report, watch, planner, now);
    // Forget cleared or lowered alerts now. New alerts are recorded only after they are sent.
    Map<String, Alert.Level> told = new HashMap<>(watch.told());
    if (report.error() == null) {
      told.keySet().retainAll(assessment.codes());
      for (Alert alert : assessment.alerts()) {
        told.computeIfPresent(
            alert.code(), (code, level) -> Collections.min(List.of(level, alert.level())));
      }
    }
    return new Change<>(watch.withRepair(planner.repair()).withTold(told), assessment);
  }

  /** Call after sending the alerts, so that a failed send is retried by the next probe. */
  public void markReported(ProbeAssessment assessment) {
    change(
        assessment.request().table(),
        watch -> {
          Map<String, Alert.Level> told = new HashMap<>(watch.told());
          assessment.news().forEach(alert -> told.put(alert.code(), alert.level()));
          return watch.withTold(told);
        });
  }

  /** Records the end of the table's repair. A skipped repair does not count as an attempt. */
  public void noteEnd(TableRequest request, RunStatus status) {
    if (RepairPlanner.isRepair(request)) {
      change(
          request.table(),
          watch -> {
            Repair repair = watch.repair();
            if (repair == null || !repair.runId().equals(request.runId())) {
              return watch;
            }
            Set<Finding.Code> codes = status == RunStatus.SKIPPED ? Set.of() : repair.codes();
            return watch.withRepair(
                new Repair(repair.runId(), repair.startedMillis(), clock.millis(), codes));
          });
    }
  }

  private void change(TableName table, UnaryOperator<WatchState> change) {
    update(table, watch -> new Change<>(change.apply(watch), watch));
  }

  private <T> Change<T> update(TableName table, Function<WatchState, Change<T>> decide) {
    String file = state.locate(folder, table + ".json");
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Optional<Storage.Versioned> stored = state.storage().readVersioned(file);
      Optional<WatchState> known = stored.flatMap(WatchStore::parse);
      Change<T> change = decide.apply(known.orElseGet(() -> WatchState.since(clock.millis())));
      String version = stored.map(Storage.Versioned::version).orElse(null);
      if (known.equals(Optional.of(change.next()))
          || state.storage().writeIf(file, Json.text(change.next()), version)) {
        return change;
      }
    }
    throw new DeiceException(
        ErrorCode.COMMIT_CONFLICT, "Other probes kept changing " + file + ". Probe less often.");
  }

  private static Optional<WatchState> parse(Storage.Versioned stored) {
    return Json.readIfValid(stored.text(), WatchState.class)
        .filter(watch -> Objects.nonNull(watch.told()));
  }
}
