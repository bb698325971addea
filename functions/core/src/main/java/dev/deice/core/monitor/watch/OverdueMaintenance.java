package dev.deice.core.monitor.watch;

import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.CacheFile;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.figures.SnapshotFigures;
import dev.deice.core.table.figures.TableHealth;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Adds the finding that no run has succeeded within {@code maintenanceDue} to one command's probes.
 * The stack has an alert in its place.
 */
public final class OverdueMaintenance {
  private final Clock clock;
  private final Map<String, TableRequest> requests = new HashMap<>();
  private final CacheFile<FirstProbes> file;
  private final Map<String, Long> stored;
  private final Map<String, Long> firstProbes;

  /** The tables that were never maintained. One file, so that a skipped table costs no request. */
  private record FirstProbes(Map<String, Long> tables) {}

  /** Only the tables of {@code covered} get the finding. */
  public OverdueMaintenance(StateFolder state, Clock clock, List<TableRequest> covered) {
    this.clock = clock;
    covered.forEach(request -> requests.put(request.table().toString(), request));
    file =
        new CacheFile<>(state, state.locate("history", "first-probes.json.gz"), FirstProbes.class);
    stored = covered.isEmpty() ? Map.of() : file.read().map(FirstProbes::tables).orElse(Map.of());
    firstProbes = new TreeMap<>(stored);
  }

  /** Says how long maintenance is overdue. Without a run on record, the first probe counts. */
  static Optional<String> message(
      SnapshotFigures snapshots, Policy policy, long millisSinceFirstProbe) {
    Long known = snapshots.secondsSinceMaintenance();
    Duration since =
        known == null ? Duration.ofMillis(millisSinceFirstProbe) : Duration.ofSeconds(known);
    if (since.compareTo(policy.duration(PolicyKey.MAINTENANCE_DUE)) <= 0) {
      return Optional.empty();
    }
    return Optional.of(
        "No run has succeeded for %s, and maintenanceDue is %s."
            .formatted(
                since.toHours() == 0
                    ? Units.count(since.toSeconds(), "second")
                    : Units.count(since.toHours(), "hour"),
                policy.get(PolicyKey.MAINTENANCE_DUE).value()));
  }

  public synchronized TableReport addTo(TableReport probe) {
    TableRequest request = requests.get(probe.table());
    TableHealth health = probe.health();
    if (request == null || health == null) {
      return probe;
    }
    SnapshotFigures snapshots = health.snapshots();
    long now = clock.millis();
    long first = firstProbes.getOrDefault(probe.table(), now);
    if (snapshots.secondsSinceMaintenance() == null) {
      firstProbes.put(probe.table(), first);
    } else {
      firstProbes.remove(probe.table());
    }
    Policy policy = request.policy(Map.of());
    return shownBySnapshots(snapshots, policy)
        .or(() -> message(snapshots, policy, now - first))
        .map(message -> with(probe, message))
        .orElse(probe);
  }

  /** Snapshots that are long due show it at the first probe. */
  private static Optional<String> shownBySnapshots(SnapshotFigures snapshots, Policy policy) {
    if (snapshots.secondsSinceMaintenance() != null || snapshots.overdue() == 0) {
      return Optional.empty();
    }
    return Optional.of(
        "No successful run is on record, and snapshots have been due to expire for over %s."
            .formatted(policy.get(PolicyKey.MAINTENANCE_DUE).value()));
  }

  private static TableReport with(TableReport probe, String message) {
    List<Finding> findings = new ArrayList<>(probe.findings());
    findings.add(
        Finding.warning(
            Finding.Code.MAINTENANCE_OVERDUE,
            message,
            "Run deice daily. Only the runs that share this state folder count."));
    findings.sort(Comparator.comparing(Finding::severity).reversed());
    return probe.withFindings(findings);
  }

  /** Stores when each table that has had no run was first probed. */
  public synchronized void save() {
    if (!firstProbes.equals(stored)) {
      file.write(new FirstProbes(firstProbes));
    }
  }
}
