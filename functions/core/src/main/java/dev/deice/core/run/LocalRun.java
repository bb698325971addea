package dev.deice.core.run;

import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Step;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.run.state.Decision;
import dev.deice.core.run.state.RunState;
import dev.deice.core.run.state.TableIdentity;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.TableScope;
import dev.deice.core.steps.Outcome;
import java.time.Duration;

/**
 * Runs one table's maintenance in this process. {@link RoundRunner} runs a round, {@link
 * OutcomeClassifier} decides what comes next, and the loop repeats until the run ends. In the
 * stack, a state machine is this loop.
 */
public record LocalRun(Services services) {
  private static final Duration NO_FUNCTION_LIMIT = Duration.ofDays(365);
  private static final Duration ANNOUNCE_AFTER = Duration.ofSeconds(5);

  /** Plans or maintains one table. A failure is returned in the report, never thrown. */
  public TableReport run(TableRequest request) {
    RunState state = runToEnd(request);
    TableReport report = report(state);
    // Only deletions are worth the requests: whether they free storage depends on the bucket.
    boolean deleted = report.steps().stream().anyMatch(step -> step.deletedFiles() > 0);
    return deleted ? withUndoWindow(report, state) : report;
  }

  /** Like {@link #run}, and always says whether such a run could be undone. */
  public TableReport plan(TableRequest request) {
    RunState state = runToEnd(request);
    TableReport report = report(state);
    return report.error() == null && state.policy().reclaims()
        ? withUndoWindow(report, state)
        : report;
  }

  private TableReport withUndoWindow(TableReport report, RunState state) {
    TableIdentity identity = state.identity();
    if (identity == null) {
      return report;
    }
    boolean vacuum = state.engineOf(Step.EXPIRE) == Engine.ATHENA;
    return report.withUndoWindow(
        UndoWindow.of(services.storage(), services.catalog(), identity.layout(), vacuum));
  }

  private RunState runToEnd(TableRequest request) {
    var measurer = new RunMeasurer(services);
    var runner = new RoundRunner(services);
    var classifier = new OutcomeClassifier(services.athena(), null, services.clock());
    // The first round loads and measures the table, so that its metadata is read once.
    RunState state = RunState.of(request);
    while (true) {
      // Do not retry a catalog that has never responded. Its address is probably wrong.
      if (state.outcome() instanceof Outcome.Failed failed && !services.catalog().hasAnswered()) {
        return state.withDecision(Decision.fatal(failed.problem()));
      }
      state = classifier.classify(state);
      Decision decision = state.decision();
      if (decision.waitSeconds() > 0) {
        announceWait(state);
        TableScope.current().share().release();
        services.sleeper().sleep(Duration.ofSeconds(decision.waitSeconds()));
      }
      switch (decision.verdict()) {
        case RUN_AGAIN, BACK_OFF -> state = round(runner, state);
        case MEASURE -> state = measurer.measure(state);
        case WAIT -> {}
        case REWRITE -> throw new IllegalStateException("Only the stack has workers");
        case DONE, FATAL -> {
          return measurer.close(runner.finish(state));
        }
      }
    }
  }

  /** A first attempt that could not load the table is no round. */
  private static RunState round(RoundRunner runner, RunState before) {
    RunState after = runner.start(before, NO_FUNCTION_LIMIT);
    return after.identity() == null && before.counts().beganMillis() == 0
        ? after.withCounts(after.counts().plusRounds(-1))
        : after;
  }

  private void announceWait(RunState state) {
    int seconds = state.decision().waitSeconds();
    ProgressListener listener = services.listener();
    if (state.outcome() instanceof Outcome.QueryRunning query) {
      listener.update("waiting for Athena", 0, 0);
      if (services.clock().millis() - query.startedAtMillis() >= ANNOUNCE_AFTER.toMillis()) {
        listener.waiting(
            "%s: waiting for Athena's query %s.".formatted(state.request().table(), query.id()));
      }
      return;
    }
    listener.update("backing off", 0, 0);
    String cause =
        state.outcome() instanceof Outcome.Failed failed
            ? failed.problem().message()
            : state.outcome() instanceof Outcome.QueryEnded ended ? ended.status().reason() : "";
    listener.waiting(
        "%s: trying again in %d s, after: %s".formatted(state.request().table(), seconds, cause));
  }

  private TableReport report(RunState state) {
    long now = services.clock().millis();
    TableReport report = ReportBuilder.report(state, now);
    new RunHistory(services.state(), state.request().table()).record(report, now);
    return report;
  }

  /** Cleans up after an interrupted run. The shutdown hook calls this. */
  public void abort(TableRequest request) {
    if (!request.dryRun()) {
      var runner = new RoundRunner(services);
      RunState state = runner.finish(runner.abortedRun(request, "The run was interrupted."));
      if (state.counts().claimed()) {
        long now = services.clock().millis();
        new RunHistory(services.state(), request.table())
            .recordCutShort(now - state.counts().beganMillis(), now - request.startedAtMillis());
      }
    }
  }
}
