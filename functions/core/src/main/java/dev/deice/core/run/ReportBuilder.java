package dev.deice.core.run;

import static java.util.Objects.requireNonNull;

import dev.deice.core.engine.QueryRecord;
import dev.deice.core.policy.Step;
import dev.deice.core.run.report.Freshness;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReportBuilder;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.state.IdlePeriod;
import dev.deice.core.run.state.RewriteTotals;
import dev.deice.core.run.state.RunState;
import dev.deice.core.run.state.RunTotals;
import dev.deice.core.run.state.TableIdentity;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.manifests.ManifestCounts;
import dev.deice.core.storage.FileTotals;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the report from the state of a run that has ended. It opens no table. */
public final class ReportBuilder {
  private ReportBuilder() {}

  public static TableReport report(RunState state, long nowMillis) {
    long began = state.counts().beganMillis();
    TableIdentity identity = state.identity();
    return TableReport.of(state.request().table().toString(), state.decision().status())
        .withLocation(identity == null ? null : identity.layout().location())
        .withBefore(state.observed().before())
        .withAfter(state.observed().after())
        .withFindings(state.observed().findings())
        .withSteps(
            state.policy().steps().stream()
                .filter(step -> state.counts().rounds() > 0)
                .map(step -> step.reclaims() ? reclaiming(state, step) : rewriting(state, step))
                .map(StepReportBuilder::build)
                .toList())
        .withError(state.decision().error())
        .withRun(
            new TableReport.Run(
                state.request().runId(),
                state.request().dryRun(),
                state.counts().rounds(),
                began == 0 ? 0 : nowMillis - began,
                state.policy().values(),
                state.vacuum().changes(),
                Stream.concat(
                        state.vacuum().queries().stream().filter(query -> !query.runsOnSpark()),
                        state.spark().jobs().stream())
                    .toList(),
                state.work().auditTrail()))
        .withRequests(state.counts().requests())
        .withFreshness(freshness(state));
  }

  private static @Nullable Freshness freshness(RunState state) {
    IdlePeriod idle = state.idle();
    return idle == null || state.decision().status() != RunStatus.OK
        ? null
        : Freshness.ofListing(
            requireNonNull(state.identity()).uuid(),
            idle.metadataFile(),
            state.counts().beganMillis(),
            idle.untilMillis(),
            Freshness.endOf(Freshness.LONGEST, state.request().startedAtMillis()));
  }

  private static StepReportBuilder reclaiming(RunState state, Step step) {
    RunTotals totals = state.work();
    boolean swept = totals.swept() && state.policy().includes(Step.SWEEP);
    boolean hasFiles = swept == (step == Step.SWEEP);
    FileTotals files = hasFiles ? totals.removed() : FileTotals.NONE;
    long snapshots = step == Step.EXPIRE ? totals.expiredSnapshots() : 0;
    long allMillis =
        totals.millis()
            + state.vacuum().queries().stream()
                .filter(query -> !query.compacts())
                .mapToLong(QueryRecord::millis)
                .sum();
    long expireMillis = swept ? totals.commitMillis() : allMillis;
    StepReportBuilder report =
        begin(state, step, state.counts().rounds())
            .millis(step == Step.EXPIRE ? expireMillis : allMillis - expireMillis)
            .failedFiles(hasFiles ? totals.failedFiles() : 0);
    return state.request().dryRun()
        ? report.plannedFiles(files.files()).plannedBytes(files.bytes()).plannedSnapshots(snapshots)
        : report
            .deletedFiles(files.files())
            .deletedBytes(files.bytes())
            .expiredSnapshots(snapshots);
  }

  private static StepReportBuilder rewriting(RunState state, Step step) {
    RewriteTotals rewrites = state.work().rewrites();
    RewriteTotals.Effort effort = rewrites.effort(step);
    StepReportBuilder report = begin(state, step, effort.rounds()).millis(effort.millis());
    boolean dry = state.request().dryRun();
    if (step == Step.COMPACT) {
      CompactionResult result = rewrites.figures(step, CompactionResult.NONE);
      return dry ? report.plannedCompaction(result) : report.compaction(result);
    }
    if (step == Step.MANIFESTS) {
      ManifestCounts counts = rewrites.figures(step, ManifestCounts.NONE);
      return dry ? report.plannedManifests(counts) : report.manifests(counts);
    }
    Object figures = rewrites.figures(step).orElse(null);
    return dry ? report.plannedFigures(figures) : report.figures(figures);
  }

  private static StepReportBuilder begin(RunState state, Step step, int rounds) {
    return StepReportBuilder.builder().step(step).engine(state.engineOf(step)).rounds(rounds);
  }
}
