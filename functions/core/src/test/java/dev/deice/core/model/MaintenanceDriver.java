package dev.deice.core.model;

import static dev.deice.core.model.CommitOracle.require;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.EraseRunner;
import dev.deice.core.run.LocalRun;
import dev.deice.core.run.Services;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.SnapshotRef;

/**
 * Runs deice through its public entry point, and holds each report against what really happened.
 */
final class MaintenanceDriver {
  /**
   * What one run removed.
   *
   * @param snapshots with their statistics files
   * @param snapshotLog the table's, when the run began
   */
  record Removal(
      String run,
      Set<String> files,
      Map<Long, List<String>> snapshots,
      Map<String, SnapshotRef> refs,
      List<HistoryEntry> snapshotLog) {}

  private final List<Removal> removals = new ArrayList<>();
  private final SimulatedTable simulation;
  private final SeededRandom random;
  private final RandomWriter writer;
  private ModelPolicy policies;
  private int runs;
  private boolean acceptOrphans;
  private boolean damaged;

  MaintenanceDriver(SimulatedTable simulation, RandomWriter writer) {
    this.simulation = simulation;
    this.random = simulation.random();
    this.writer = writer;
    this.policies = anyPolicy();
  }

  /** In the order in which the runs ended. */
  List<Removal> removals() {
    return removals;
  }

  private ModelPolicy anyPolicy() {
    String reclaiming =
        random.percent(75) ? "expire,sweep" : random.among(List.of("expire", "sweep"));
    String rewriting =
        random.among(List.of("compact", "compact", "compact,manifests", "manifests"));
    return ModelPolicy.random(
        random,
        (random.percent(20) ? "ttl," : "")
            + (random.percent(20) ? "analyze," : "")
            + (random.percent(25) ? "tag," : "")
            + (random.percent(50)
                ? reclaiming
                : random.percent(40) ? rewriting : rewriting + "," + reclaiming));
  }

  /** Mostly under the last run's policy, since only then does a run take up its checkpoint. */
  void runWithFaults() {
    if (random.percent(30)) {
      policies = anyPolicy();
    }
    Map<String, String> limits = new TreeMap<>();
    if (random.percent(40)) {
      limits.put("roundTime", random.oneOf(1, 3, 5) + "s");
      limits.put("maxRounds", Integer.toString(random.oneOf(1, 2, 4, 8)));
    }
    if (random.percent(10)) {
      limits.put("orphanFloor", "0");
    }
    var faults =
        new FaultInjector(simulation, FaultInjector.Probabilities.random(random), this::intrude);
    run(policies, limits, random.percent(12), faults);
    // Tags are removed only by a later run.
    if (policies.tags() && random.percent(40)) {
      simulation.bucket().pass(random.minutes(ModelPolicy.DAY, 3 * ModelPolicy.DAY));
      run(policies, Map.of(), false, FaultInjector.calm(simulation));
    }
  }

  /** Leaves a cache of the table as it is now, and seldom removes a snapshot. */
  void sweep() {
    run(ModelPolicy.random(random, "sweep"), Map.of(), false, FaultInjector.calm(simulation));
  }

  void runWithoutFaults() {
    run(
        ModelPolicy.random(random, "expire,sweep"),
        Map.of(),
        false,
        FaultInjector.calm(simulation));
  }

  /** Twice, so that the second pass may build on the first. */
  void analyzeAroundWrites() {
    run(ModelPolicy.random(random, "analyze"), Map.of(), false, FaultInjector.calm(simulation));
    writer.append(SnapshotRef.MAIN_BRANCH);
    for (int left = random.below(3); left > 0; left--) {
      writer.act();
    }
    String steps =
        random.among(List.of("analyze", "ttl,compact,analyze", "manifests,analyze,expire,sweep"));
    run(
            ModelPolicy.random(random, steps),
            random.percent(30) ? Map.of("roundTime", "1s") : Map.of(),
            random.percent(10),
            new FaultInjector(
                simulation, FaultInjector.Probabilities.random(random), this::intrude))
        .stream()
        .flatMap(report -> report.steps().stream())
        .<JsonNode>map(step -> Json.MAPPER.valueToTree(step.figures()))
        .filter(
            figures ->
                figures.path("fullPassReason").isNull() && figures.path("files").asLong() > 0)
        .forEach(figures -> simulation.log().count(CoverageEvent.NEW_VALUES_MERGED));
  }

  /** Compacts a branch while a writer deletes rows from it. */
  void compactBesideDeletes() {
    if (simulation.oracle().table().formatVersion() == 1) {
      return;
    }
    String branch = writer.anyBranch();
    writer.append(branch);
    var faults =
        new FaultInjector(
            simulation,
            new FaultInjector.Probabilities(
                200, 2, 0.3 * random.below(2), 0.1 * random.below(2), 25),
            () -> {
              if (writer.deleteRows(branch, random.percent(20))) {
                simulation.log().count(CoverageEvent.DELETE_DURING_COMPACTION);
              }
            });
    Map<String, String> choices =
        new TreeMap<>(Map.of("quietPeriod", "0s", "sortBy", "auto", "maxGroupSize", "2GB"));
    switch (random.below(4)) {
      case 0 -> choices.put("sortBy", "id desc");
      case 1 -> choices.putAll(Map.of("strategy", "zorder", "sortBy", "id"));
      case 2 -> {
        // No file is worth a rewrite, so the equality deletes are converted.
        writer.deleteRows(branch, true);
        choices.putAll(Map.of("minInputFiles", "50", "deleteRatioThreshold", "100%"));
      }
      default -> {}
    }
    if (!branch.equals(SnapshotRef.MAIN_BRANCH)) {
      choices.put("branch", branch);
    }
    run(ModelPolicy.random(random, "compact"), choices, false, faults);
  }

  private void intrude() {
    if (policies.rewrites()
        && random.percent(50)
        && writer.deleteRows(SnapshotRef.MAIN_BRANCH, random.percent(35))) {
      simulation.log().count(CoverageEvent.DELETE_DURING_COMPACTION);
      return;
    }
    if (random.percent(90)) {
      writer.interfere();
      return;
    }
    runAsARival();
  }

  /** A command stalls, perhaps until its lease has lapsed, and a run starts. */
  void runAsARival() {
    simulation.bucket().pass(random.minutes(0, 30, 2 * ModelPolicy.HOUR));
    simulation.log().count(CoverageEvent.RIVAL_RUN);
    run(
        random.percent(50) ? policies : anyPolicy(),
        Map.of(),
        false,
        FaultInjector.calm(simulation));
    simulation.log().tell("The stalled command goes on");
  }

  /** The table's rows stay the same, whatever the run makes of the damage. */
  TableReport runOnDamage() {
    damaged = true;
    TableReport report =
        run(anyPolicy(), Map.of(), false, FaultInjector.calm(simulation)).orElseThrow();
    damaged = false;
    return report;
  }

  /** Calls may fail, but nobody writes meanwhile. Nothing if it crashed. */
  Optional<TableReport> erase(String where, boolean apply) {
    var probabilities =
        random.percent(75)
            ? FaultInjector.Probabilities.CALM
            : new FaultInjector.Probabilities(200, 0, 0.5, 0.1, 12);
    return run(
        ModelPolicy.random(random, ModelPolicy.ERASE),
        Map.of("where", where),
        !apply,
        new FaultInjector(simulation, probabilities, () -> {}));
  }

  /** Returns whether it ended well. */
  boolean runCleanly(ModelPolicy last) {
    TableReport report = run(last, Map.of(), false, FaultInjector.calm(simulation)).orElseThrow();
    if (report.error() != null && simulation.mayLookMoved(report.error())) {
      // The owner follows the message's advice.
      simulation.log().count(CoverageEvent.LONE_COMMIT_ACCEPTED);
      acceptOrphans = true;
      report = run(last, Map.of(), false, FaultInjector.calm(simulation)).orElseThrow();
    }
    require(
        report.status() == RunStatus.OK || report.error() != null,
        "A clean run ended as %s",
        report);
    return report.status() == RunStatus.OK;
  }

  /** Nothing if the run crashed. */
  private Optional<TableReport> run(
      ModelPolicy policy, Map<String, String> limits, boolean dryRun, FaultInjector faults) {
    Map<String, String> settings = policy.settings();
    String id = simulation.location().name().replace('.', '-') + ++runs;
    Services.Host host =
        policy.rewrites() ? Services.Host.SHELL : random.among(List.of(Services.Host.values()));
    if (policy.rewrites() && !policy.erases()) {
      settings.put("quietPeriod", random.percent(85) ? "0s" : "1h");
      settings.put("minInputFiles", "2");
      settings.put("sortBy", random.percent(25) ? "id desc" : "auto");
      if (random.percent(10) && !limits.containsKey("sortBy")) {
        settings.putAll(Map.of("strategy", "zorder", "sortBy", "id"));
      }
      settings.put("deleteRatioThreshold", random.oneOf(10, 30, 100) + "%");
      settings.put("maxGroupSize", random.percent(30) ? "1kB" : "2GB");
    }
    settings.putAll(TtlOracle.choices(simulation, policy));
    settings.putAll(TagOracle.choices(random, policy));
    settings.putAll(limits);
    simulation
        .log()
        .tell(dryRun ? CoverageEvent.DRY_RUN : CoverageEvent.RUN, id + " " + host + " " + settings);
    var connection = new SimulatedConnection(simulation, faults, policy, dryRun);
    List<HistoryEntry> snapshotLog = simulation.oracle().table().snapshotLog();
    var judge = new MaintenanceOracle(simulation, policy, settings);
    var catalog = new SimulatedCatalog(simulation, faults, dryRun, judge::accept);
    settings.put("acceptOrphans", Boolean.toString(acceptOrphans));
    Optional<TableReport> report =
        new Invocation(simulation, id, settings, host, connection, catalog)
            .call(
                (services, request) ->
                    policy.erases()
                        ? new EraseRunner(services, request, false).run(cost -> {})
                        : new LocalRun(services).run(request));
    if (!connection.deleted().isEmpty()
        || !judge.expired().isEmpty()
        || !judge.expiredRefs().isEmpty()) {
      removals.add(
          new Removal(id, connection.deleted(), judge.expired(), judge.expiredRefs(), snapshotLog));
    }
    if (report.isPresent()) {
      checkOutcome(report.get(), faults, limits);
      if (!policy.erases()) {
        checkFigures(report.get(), connection, judge, faults);
        judge.checkRun(report.get(), faults);
      }
    }
    if (!simulation.neighbours().isEmpty()) {
      simulation.log().count(CoverageEvent.RUN_BESIDE_A_NEIGHBOUR);
    }
    return report;
  }

  /** Each failure needs a cause. What a writer recorded wrongly is none. */
  private void checkOutcome(TableReport report, FaultInjector faults, Map<String, String> limits) {
    if (report.status() == RunStatus.SKIPPED) {
      simulation.log().count(CoverageEvent.RUN_SKIPPED);
    } else if (report.status() == RunStatus.UNFINISHED) {
      simulation.log().count(CoverageEvent.RUN_UNFINISHED);
    }
    if (!faults.faulted()
        && !faults.intruded()
        && report.run() != null
        && report.run().rounds() > 1) {
      simulation.log().count(CoverageEvent.PAUSE);
    }
    if (report.steps().stream()
        .anyMatch(step -> step.compaction() != null && step.compaction().conflicts() > 0)) {
      require(faults.faulted() || faults.intruded(), "Nothing explains the conflict in %s", report);
      simulation.log().count(CoverageEvent.GROUP_GIVEN_UP);
    }
    require(
        !writer.habits().isEmpty()
            || damaged
            || report.findings().stream()
                .noneMatch(each -> each.code().name().equals("WRONG_RECORDS")),
        "A careful writer is blamed in %s",
        report.findings());
    if (report.error() == null) {
      return;
    }
    boolean explained =
        switch (report.error().code()) {
          case UNFINISHED ->
              limits.containsKey("maxRounds")
                  || (limits.containsKey("where")
                      && report.error().message().contains("Try again then"))
                  || (faults.intruded() && report.error().message().contains("lease lapsed"));
          case LOSS_NOT_ACCEPTED -> true; // TtlOracle judges it.
          case TOO_MANY_ORPHANS -> limits.containsKey("orphanFloor");
          case COMMIT_CONFLICT -> faults.intruded() || faults.faulted();
          case THROTTLED, SERVICE_UNAVAILABLE, STORAGE_ERROR, COMMIT_UNKNOWN, DELETE_FAILED ->
              faults.faulted();
          case SHARED_LOCATION -> simulation.isInDoubt();
          case TABLE_DAMAGED, FILE_CORRUPT -> damaged;
          case ROWS_VISIBLE, ROWS_REMAIN -> limits.containsKey("where");
          default -> simulation.mayLookMoved(report.error());
        };
    if (report.error().code() == ErrorCode.SHARED_LOCATION) {
      simulation.log().count(CoverageEvent.LOCATION_SHARED);
    }
    simulation
        .log()
        .check(
            Invariant.READABLE_TABLE_IS_MAINTAINED,
            explained,
            "Nothing explains the failure %s",
            report.error());
  }

  private static void checkFigures(
      TableReport report,
      SimulatedConnection connection,
      MaintenanceOracle judge,
      FaultInjector faults) {
    long bytes = connection.gone().values().stream().mapToLong(Long::longValue).sum();
    checkFigure(report, "files", StepReport::deletedFiles, connection.gone().size(), faults);
    checkFigure(report, "bytes", StepReport::deletedBytes, bytes, faults);
    checkFigure(report, "snapshots", StepReport::expiredSnapshots, judge.expired().size(), faults);
    checkFigure(
        report,
        "inputs",
        step -> step.compaction() == null ? 0 : step.compaction().rewritten().files(),
        judge.rewritten(),
        faults);
  }

  /** A run whose replies were lost may know of less than it did, never of more. */
  private static void checkFigure(
      TableReport report,
      String what,
      ToLongFunction<StepReport> figure,
      long real,
      FaultInjector faults) {
    long reported = report.steps().stream().mapToLong(figure).sum();
    require(
        faults.faulted() ? reported <= real : reported == real,
        "The report counts %d %s gone, but %d went",
        reported,
        what,
        real);
  }
}
