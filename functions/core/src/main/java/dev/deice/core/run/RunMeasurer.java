package dev.deice.core.run;

import dev.deice.core.engine.QueryRecord;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.run.state.RunState;
import dev.deice.core.run.state.TableIdentity;
import dev.deice.core.run.state.TableObservations;
import dev.deice.core.runtime.TimeBudget;
import dev.deice.core.steps.Outcome;
import dev.deice.core.steps.QueryStatus;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.table.CacheStore;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.CleanupCheckpoint;
import dev.deice.core.table.cleanup.FileInspection;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.figures.Measurement;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Measures a table before, during and after its run. A failure is returned in the state. */
public record RunMeasurer(Services services) {
  private static final Duration LONGEST_CHECK = Duration.ofMinutes(12);

  /** Loads the table and resolves its policy. The first listing adds the storage figures. */
  public RunState begin(TableRequest request) {
    RunState fresh = RunState.of(request);
    RunState state = fresh.withCounts(fresh.counts().beganAt(services.clock().millis()));
    return Failures.attempt(() -> identifyTable(state, services.open(state)), state::failed);
  }

  RunState identifyTable(RunState state, OpenTable table) {
    TableVersion version = table.version();
    Policy policy = state.request().policy(version.properties());
    Measurement before = Measurement.of(version, services.clock().millis());
    return state
        .withIdentity(new TableIdentity(version.uuid(), table.layout(), policy))
        .withObserved(
            new TableObservations(before, null, state.request().warnings(version.properties()))
                .plus(table.storage().properties().warnings(policy.engine() == Engine.ATHENA)));
  }

  /** Measures what the query that has just ended did to the table. */
  public RunState measure(RunState state) {
    return state.outcome() instanceof Outcome.QueryEnded ended
        ? Failures.attempt(() -> measureQuery(state, ended.status()), state::failed)
        : state;
  }

  private RunState measureQuery(RunState state, QueryStatus status) {
    OpenTable table = services.open(state);
    if (state.spark().has(status.id())) {
      return compacted(state, status, EngineCommits.since(table, state.spark().headAtStart()));
    }
    if (state.vacuum().query(status.id()).filter(QueryRecord::compacts).isPresent()) {
      return compacted(state, status, EngineCommits.since(table, state.vacuum().headAtStart()));
    }
    Optional<FileInspection.Reclaimed> reclaimed;
    try (var inspection = new FileInspection(table, services.limits(table))) {
      reclaimed = reclaimed(state, inspection);
    }
    String due = reclaimed.map(FileInspection.Reclaimed::dueRemaining).orElse(null);
    var effect = new Outcome.Effect(table.version().snapshots().size(), due);
    return recordReclaimed(state, reclaimed).withOutcome(new Outcome.QueryEnded(status, effect));
  }

  private static RunState compacted(RunState state, QueryStatus status, CompactionResult done) {
    CompactionResult sum =
        state.work().rewrites().figures(Step.COMPACT, CompactionResult.NONE).plus(done);
    return state
        .withRewrites(
            rewrites ->
                rewrites.withFigures(Step.COMPACT, sum).plusRound(Step.COMPACT, status.millis()))
        .withOutcome(new Outcome.QueryEnded(status, new Outcome.Effect(done.commits(), null)));
  }

  /** Measures the table again and verifies its files, unless the run left it unchanged. */
  public RunState close(RunState state) {
    RunState noted = noteDamage(state, state.decision().error());
    if (state.identity() == null
        || state.request().dryRun()
        || state.observed().after() != null
        || services.catalog().isManaged()
        || state.decision().status() == RunStatus.SKIPPED) {
      return noted;
    }
    return Failures.attempt(() -> inspect(noted), problem -> unverified(noted, problem));
  }

  private RunState inspect(RunState state) {
    OpenTable table = services.open(state).withCache(services.caches(CacheStore.Owner.RUN));
    long end =
        services.host() == Services.Host.STACK
            ? services.clock().millis() + LONGEST_CHECK.toMillis()
            : Long.MAX_VALUE;
    RunState measured = state;
    try (var inspection =
        inspection(state, table, services.limits(table, new TimeBudget(services.clock(), end)))) {
      measured = withReplacedFiles(withAfter(state, table, inspection), table.version());
      // A run that never held the lease changed nothing, and may lack read access.
      if (state.counts().claimed()) {
        inspection.verifyAfter(checkpoint(state), state.request().runId());
      }
      return measured;
    } catch (DeiceException e) {
      return unverified(measured, e.problem());
    } catch (TimeBudget.SpentException e) {
      return measured.found(
          Finding.warning(
              Finding.Code.NOT_CHECKED,
              "The catalog's pointer loads, but the table is too large to check again within one function.",
              "Run deice verify from a shell."));
    }
  }

  private FileInspection inspection(RunState state, OpenTable table, WorkLimits limits) {
    return state.policy().given(PolicyKey.INVENTORY).isPresent()
            && state.engineOf(Step.EXPIRE) == Engine.NATIVE
        ? FileInspection.afterInventory(table, limits, checkpoint(state), state.request().runId())
        : new FileInspection(table, limits);
  }

  private RunState withAfter(RunState state, OpenTable table, FileInspection inspection) {
    Measurement unlisted = Measurement.of(table.version(), services.clock().millis());
    if (!inspection.isMeasured()) {
      return state.withObserved(state.observed().withAfter(unlisted));
    }
    Measurement after = unlisted.with(inspection.stored());
    RunState listed = state.listed(inspection.stored());
    RunState measured = listed.withObserved(listed.observed().withAfter(after));
    return state.vacuum().surveyed() && !state.vacuum().expiresNatively()
        ? recordReclaimed(measured, reclaimed(state, inspection))
        : measured;
  }

  private RunState withReplacedFiles(RunState state, TableVersion version) {
    CompactionResult done = state.work().rewrites().figures(Step.COMPACT, CompactionResult.NONE);
    if (done.commits() == 0) {
      return state;
    }
    return ReplacedFiles.expireAt(version, state.policy(), services.clock().millis())
        .map(time -> done.withReplacedExpireAt(time.toString()))
        .map(dated -> state.withRewrites(rewrites -> rewrites.withFigures(Step.COMPACT, dated)))
        .orElse(state);
  }

  private static RunState unverified(RunState state, Problem problem) {
    if (problem.code() == ErrorCode.TABLE_DAMAGED) {
      return noteDamage(state, problem).failedAfterwards(problem);
    }
    return state.failedAfterwards(
        new Problem(
            problem.code(), "The check after the run could not be made. " + problem.message()));
  }

  private static RunState noteDamage(RunState state, @Nullable Problem problem) {
    return problem != null && problem.code() == ErrorCode.TABLE_DAMAGED
        ? state.found(Finding.damage(problem.message()))
        : state;
  }

  private Optional<FileInspection.Reclaimed> reclaimed(RunState state, FileInspection inspection) {
    return inspection.reclaimedSince(checkpoint(state), state.request().runId());
  }

  private static RunState recordReclaimed(
      RunState state, Optional<FileInspection.Reclaimed> reclaimed) {
    return reclaimed
        .map(found -> state.withWork(state.work().measured(found.expiredSnapshots(), found.gone())))
        .orElseGet(
            () ->
                state.found(
                    Finding.warning(
                        Finding.Code.NOT_CHECKED,
                        "The listing from before VACUUM is no longer stored, so deletion was not verified and the figures may be too low.",
                        "Leave the checkpoints in the state folder alone during a run.")));
  }

  private CleanupCheckpoint checkpoint(RunState state) {
    return CleanupCheckpoint.shared(services.state(), state.request().table());
  }
}
