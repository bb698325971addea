package dev.deice.core.monitor.watch;

import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.Problem;
import dev.deice.core.runtime.ParallelTasks;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds what is new or worse in many tables, and sends it once. The stack and the command line
 * share it.
 *
 * @param trouble receives each failure of the state folder, from several threads
 */
public record Notifier(WatchStore store, Consumer<Problem> trouble) {
  private static final ParallelTasks TASKS = new ParallelTasks(32);

  public List<ProbeAssessment> assess(List<Schedule.Result> probes, boolean mayRepair) {
    WatchCache cache =
        probes.stream().anyMatch(probe -> probe.request().scheduled())
            ? new WatchCache(store)
            : null;
    List<ProbeAssessment> assessments = TASKS.map(probes, probe -> assess(probe, cache, mayRepair));
    if (cache != null) {
      cache.save();
    }
    return assessments;
  }

  private ProbeAssessment assess(
      Schedule.Result probe, @Nullable WatchCache cache, boolean mayRepair) {
    try {
      return cache == null
          ? store.assess(probe.request(), probe.report(), mayRepair)
          : cache.assess(probe, mayRepair);
    } catch (DeiceException e) {
      trouble.accept(e.problem());
      return store.assessWithoutState(probe.request(), probe.report());
    }
  }

  /** Calls {@code sink} once if there is news. If it throws, the next probe has the same news. */
  public void send(List<ProbeAssessment> assessments, Consumer<List<Alert>> sink) {
    List<ProbeAssessment> changed =
        assessments.stream().filter(table -> !table.news().isEmpty()).toList();
    if (!changed.isEmpty()) {
      sink.accept(changed.stream().flatMap(table -> table.news().stream()).toList());
      TASKS.forEach(changed, store::markReported);
    }
  }
}
