package dev.deice.core.monitor.schedule;

import static java.util.Objects.requireNonNull;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.monitor.health.RepairSteps;
import dev.deice.core.monitor.schedule.Visits.Visit;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.RunHistory;
import dev.deice.core.run.report.Freshness;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.Release;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.CacheFile;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.figures.ProbeDepth;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * Decides which tables a scheduled probe or run skips, with no request for each. Every table's last
 * report is remembered in one file, and its {@link Freshness} says how long it holds. Nothing
 * remembered here reaches a step, so it can only put work off, and for a week at most.
 */
public final class Schedule {
  private static final int FORMAT = 1;
  private static final Set<Finding.Code> UNFINISHED =
      Set.of(Finding.Code.COMPACTION_INCOMPLETE, Finding.Code.CLEANUP_FAILED);

  private final Visits visits;
  private final CacheFile<Remembered> file;
  private final Clock clock;
  private final @Nullable ProbeDepth depth;

  public record Result(TableRequest request, TableReport report) {
    public boolean skipped() {
      return report.repeatsEarlier();
    }
  }

  public record Selection(List<TableRequest> due, List<Result> skipped) {}

  private record Remembered(int format, Map<String, Entry> tables) {}

  /**
   * A table's last report.
   *
   * @param settings a digest of all that the report depends on, besides the table and the time
   * @param visitMillis as in {@link Visits}, unless another execution has opened the table since
   */
  private record Entry(String settings, long visitMillis, TableReport report) {
    Freshness freshness() {
      return requireNonNull(report.freshness());
    }
  }

  private Schedule(StateFolder state, Clock clock, @Nullable ProbeDepth depth) {
    String name = depth == null ? "runs.json.gz" : "probes.json.gz";
    this.visits = new Visits(state);
    this.file = new CacheFile<>(state, state.locate("schedule", name), Remembered.class);
    this.clock = clock;
    this.depth = depth;
  }

  public static Schedule ofRuns(StateFolder state, Clock clock) {
    return new Schedule(state, clock, null);
  }

  /** Give the requests that are due to {@link ScheduledProbe}. */
  public static Schedule ofProbes(StateFolder state, Clock clock, ProbeDepth depth) {
    return new Schedule(state, clock, depth);
  }

  /** Unless {@code scheduled}, every table is due. So is every table of a dry run. */
  public Selection select(List<TableRequest> requests, TableCatalog catalog, boolean scheduled) {
    if (depth == null && (!scheduled || requests.stream().allMatch(TableRequest::dryRun))) {
      return new Selection(requests, List.of());
    }
    Map<String, Visit> visited = visits.read();
    Map<String, Entry> entries = scheduled ? read() : Map.of();
    Map<String, String> pointers = entries.isEmpty() ? Map.of() : pointers(catalog);
    long now = clock.millis();
    var selection = new Selection(new ArrayList<>(), new ArrayList<>());
    for (TableRequest asked : requests) {
      String table = asked.table().toString();
      Visit visit = visited.getOrDefault(table, Visit.NONE);
      TableRequest request =
          asked.withScheduled(scheduled).withLastSkipMillis(visit.skippedMillis());
      Entry last = entries.get(table);
      if (last == null || !isValid(last, request, visit)) {
        selection.due().add(request);
      } else if (isIdle(last.freshness(), pointers.get(table), visit, now)) {
        selection
            .skipped()
            .add(new Result(request, RepeatedReports.of(last.report(), request, now)));
      } else {
        selection.due().add(depth == null ? request : request.withLastProbe(last.report()));
      }
    }
    return selection;
  }

  private boolean isValid(Entry last, TableRequest request, Visit visit) {
    return last.settings().equals(settings(request))
        && last.visitMillis() == (depth == null ? visit.ranMillis() : visit.probedMillis());
  }

  private boolean isIdle(Freshness last, @Nullable String pointer, Visit visit, long now) {
    long read = Freshness.millis(last.readAt());
    // A sweep changes what a probe finds without moving the pointer.
    boolean sweptSince = depth != null && visit.ranMillis() >= read;
    return last.metadataFile().equals(pointer)
        && !sweptSince
        && now >= read
        && now < Freshness.millis(last.dueAt());
  }

  private static Map<String, String> pointers(TableCatalog catalog) {
    Map<String, String> pointers = new HashMap<>();
    try {
      for (CatalogEntry entry : catalog.recentEntries()) {
        if (entry.maintainable() && entry.pointer() != null) {
          pointers.put(entry.name().toString(), entry.pointer());
        }
      }
      return pointers;
    } catch (DeiceException unlistable) {
      // Every table is then opened, and reports its own error if it has one.
      return Map.of();
    }
  }

  /**
   * Records how every selected table ended. Call it for probes and runs that are not scheduled too,
   * because they outdate what is remembered.
   */
  public void record(List<Result> results) {
    List<Result> real =
        results.stream().filter(each -> depth != null || !each.request().dryRun()).toList();
    if (real.isEmpty()) {
      return;
    }
    long now = clock.millis();
    boolean scheduled = real.get(0).request().scheduled();
    visits.update(scheduled, now, all -> real.forEach(result -> visit(all, result, now)));
    List<Result> opened = real.stream().filter(result -> !result.skipped()).toList();
    if (!scheduled || opened.isEmpty()) {
      return;
    }
    Map<String, Entry> entries = new TreeMap<>(read());
    entries.values().removeIf(entry -> Freshness.millis(entry.freshness().listingDueAt()) <= now);
    for (Result result : opened) {
      String table = result.request().table().toString();
      if (isRepeatable(result.report())) {
        entries.put(table, new Entry(settings(result.request()), now, result.report()));
      } else {
        entries.remove(table);
      }
    }
    file.write(new Remembered(FORMAT, entries));
  }

  private void visit(Map<String, Visit> all, Result result, long now) {
    String table = result.request().table().toString();
    Visit was = all.getOrDefault(table, Visit.NONE);
    if (!result.skipped()) {
      all.put(table, depth == null ? was.withRanMillis(now) : was.withProbedMillis(now));
    } else if (depth == null && RunHistory.maintains(result.request().policy(Map.of()))) {
      all.put(table, was.withSkippedMillis(now));
    }
  }

  private boolean isRepeatable(TableReport report) {
    return report.freshness() != null
        && report.status() == RunStatus.OK
        && report.findings().stream()
            .noneMatch(
                finding -> depth == null ? UNFINISHED.contains(finding.code()) : isDamage(finding));
  }

  /** A person may mend it with no run and no commit, and its alarm must then clear at once. */
  private static boolean isDamage(Finding finding) {
    return finding.severity() == Finding.Severity.CRITICAL
        && finding.code() != Finding.Code.WRITER_STOPPED
        && RepairSteps.of(finding.code()).isEmpty();
  }

  private Map<String, Entry> read() {
    return file.read()
        .filter(remembered -> remembered.format() == FORMAT)
        .map(Remembered::tables)
        .orElse(Map.of());
  }

  private String settings(TableRequest request) {
    return DigestUtils.sha256Hex(
        Json.bytes(
            List.of(
                Release.VERSION,
                Optional.ofNullable(depth).map(Enum::name).orElse(""),
                request.policy(Map.of()),
                request.slips(),
                request.acceptOrphans(),
                request.adopt())));
  }
}
