package dev.deice.core.monitor.watch;

import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.storage.CacheFile;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A copy of every table's {@link WatchState} as the last scheduled probe left it. It can show only
 * that a skipped table has nothing new. Anything else is decided on the table's own file.
 */
public final class WatchCache {
  private final WatchStore store;
  private final CacheFile<Copies> file;
  private final Map<String, WatchState> known;
  private final Map<String, WatchState> latest = new ConcurrentHashMap<>();

  private record Copies(Map<String, WatchState> tables) {}

  public WatchCache(WatchStore store) {
    this.store = store;
    this.file =
        new CacheFile<>(
            store.state(),
            store.state().locate("schedule", store.folder() + ".json.gz"),
            Copies.class);
    this.known = file.read().map(Copies::tables).orElse(Map.of());
  }

  public ProbeAssessment assess(Schedule.Result probe, boolean mayRepair) {
    String table = probe.request().table().toString();
    WatchState copy = probe.skipped() ? known.get(table) : null;
    // A repair changes the file when it ends, and a person deletes the file to retry one.
    if (copy != null && (copy.repair() == null || copy.repair().codes().isEmpty())) {
      var change = store.evaluate(probe.request(), probe.report(), copy, mayRepair);
      if (change.next().equals(copy) && change.result().news().isEmpty()) {
        latest.put(table, copy);
        return change.result();
      }
    }
    var change = store.assessAndStore(probe.request(), probe.report(), mayRepair);
    latest.put(table, change.next());
    return change.result();
  }

  public void save() {
    if (!latest.equals(known)) {
      file.write(new Copies(latest));
    }
  }
}
