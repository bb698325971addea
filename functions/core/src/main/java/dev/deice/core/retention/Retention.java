package dev.deice.core.retention;

import static java.util.Objects.requireNonNull;

import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.RetentionProperty;
import dev.deice.core.table.Ref;
import dev.deice.core.table.Snapshot;
import dev.deice.core.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * Iceberg's retention rules as a pure function of metadata, policy and time. It keeps all that
 * Iceberg keeps, and also snapshots that a query may still be reading or that Flink restores from.
 */
public final class Retention {
  private static final long READER_GRACE_MILLIS = Duration.ofHours(1).toMillis();
  private static final String REF_AGE = "history.expire.max-ref-age-ms";

  private final TableVersion table;
  private final Policy policy;
  private final Optional<Set<Long>> erased;
  private final long now;
  private final long retainMillis;

  public Retention(TableVersion table, Policy policy, long nowMillis) {
    this(table, policy, nowMillis, Optional.empty());
  }

  /**
   * Given {@code erased}, just those go, at once and whatever their age, short of refs and Flink.
   */
  public Retention(TableVersion table, Policy policy, long nowMillis, Optional<Set<Long>> erased) {
    this.erased = erased;
    this.table = table;
    this.policy = policy;
    this.now = nowMillis;
    this.retainMillis = policy.duration(PolicyKey.RETAIN).toMillis();
  }

  /** {@code pendingFlinkJobs} have uncommitted checkpoints in storage, so they may be restored. */
  public Expiry expiry(Set<String> pendingFlinkJobs) {
    return expiry((name, ref) -> true, snapshot -> true, pendingFlinkJobs);
  }

  /** The part of an earlier plan that is still right for this version of the table. */
  public Expiry within(Expiry planned) {
    return expiry(
        (name, ref) -> Objects.equals(planned.refs().get(name), ref.snapshot()),
        planned.snapshots()::contains,
        planned.flinkJobs());
  }

  private Expiry expiry(
      BiPredicate<String, Ref> mayDrop, Predicate<Long> mayExpire, Set<String> pendingFlinkJobs) {
    Map<String, Long> dropped = new TreeMap<>();
    List<Ref> refs = new ArrayList<>();
    table
        .refs()
        .forEach(
            (name, ref) -> {
              if (erased.isEmpty()
                  && !name.equals(Ref.MAIN)
                  && hasOutlived(ref)
                  && mayDrop.test(name, ref)) {
                dropped.put(name, ref.snapshot());
              } else {
                refs.add(ref);
              }
            });

    Set<Long> expiring = new LinkedHashSet<>(table.snapshots().keySet());
    expiring.removeIf(mayExpire.negate());
    if (erased.isPresent()) {
      expiring.retainAll(erased.get());
      refs.forEach(ref -> expiring.remove(ref.snapshot()));
    } else {
      expiring.removeAll(keptByIceberg(refs));
      expiring.removeAll(recentlySuperseded());
    }

    int beforeFlink = expiring.size();
    Set<String> flinkJobs = new TreeSet<>();
    for (Ref ref : refs) {
      if (ref.isBranch()) {
        List<Snapshot> line = table.ancestry(ref.snapshot());
        for (String pending : pendingFlinkJobs) {
          holdForFlink(line, pending::equals, expiring).ifPresent(flinkJobs::add);
        }
        holdForFlink(line, job -> true, expiring).ifPresent(flinkJobs::add);
      }
    }
    return new Expiry(expiring, dropped, beforeFlink - expiring.size(), flinkJobs);
  }

  private boolean hasOutlived(Ref ref) {
    long life =
        Optional.ofNullable(ref.lifeMillis())
            .or(() -> RetentionProperty.number(table.properties(), REF_AGE))
            .orElse(Long.MAX_VALUE);
    return now - requireNonNull(table.snapshots().get(ref.snapshot())).timestamp() > life;
  }

  private Set<Long> keptByIceberg(List<Ref> refs) {
    Set<Long> kept = new HashSet<>();
    Set<Long> referenced = new HashSet<>();
    for (Ref ref : refs) {
      kept.add(ref.snapshot());
      referenced.add(ref.snapshot());
      if (ref.isBranch()) {
        List<Snapshot> line = table.ancestry(ref.snapshot());
        line.forEach(snapshot -> referenced.add(snapshot.id()));
        keepOnBranch(ref, line, kept);
      }
    }
    // Staged and rolled-back snapshots are on no branch, and go by age alone.
    for (Snapshot snapshot : table.snapshots().values()) {
      if (!referenced.contains(snapshot.id()) && snapshot.timestamp() >= now - retainMillis) {
        kept.add(snapshot.id());
      }
    }
    return kept;
  }

  private void keepOnBranch(Ref branch, List<Snapshot> line, Set<Long> kept) {
    int least =
        Objects.requireNonNullElse(branch.keepSnapshots(), policy.number(PolicyKey.KEEP_SNAPSHOTS));
    long cutoff = now - Objects.requireNonNullElse(branch.retainMillis(), retainMillis);
    for (int index = 0; index < line.size(); index++) {
      if (index >= least && line.get(index).timestamp() < cutoff) {
        return;
      }
      kept.add(line.get(index).id());
    }
  }

  /** A snapshot stops being a head when it gets a child, or when main moves away from it. */
  private Set<Long> recentlySuperseded() {
    long cutoff = now - Math.min(READER_GRACE_MILLIS, retainMillis);
    Set<Long> recent = new HashSet<>();
    for (Snapshot snapshot : table.snapshots().values()) {
      if (snapshot.parent() != null && snapshot.timestamp() > cutoff) {
        recent.add(snapshot.parent());
      }
    }
    List<TableVersion.HeadChange> log = table.snapshotLog();
    for (int index = 1; index < log.size(); index++) {
      if (log.get(index).timestamp() > cutoff) {
        recent.add(log.get(index - 1).snapshot());
      }
    }
    if (!table.refs().containsKey(Ref.MAIN)) {
      // A replacement with no rows leaves no snapshot, and so no time but the metadata's own.
      if (table.lastUpdatedMillis() > cutoff) {
        (log.isEmpty() ? newestBefore(cutoff) : Optional.of(log.get(log.size() - 1).snapshot()))
            .ifPresent(recent::add);
      }
    } else if (!log.isEmpty() && log.get(0).timestamp() > cutoff && hasRootSince(cutoff)) {
      newestBefore(cutoff).ifPresent(recent::add);
    }
    return recent;
  }

  private boolean hasRootSince(long cutoff) {
    return table.snapshots().values().stream()
        .anyMatch(each -> each.parent() == null && each.timestamp() > cutoff);
  }

  /** Some writers clear the log when they replace a table, so its last head has to be guessed. */
  private Optional<Long> newestBefore(long cutoff) {
    return table.snapshots().values().stream()
        .filter(each -> each.timestamp() <= cutoff)
        .max(Comparator.comparingLong(Snapshot::timestamp))
        .map(Snapshot::id);
  }

  /** Flink finds its last commit by walking parents from the head, so the way there stays too. */
  private Optional<String> holdForFlink(
      List<Snapshot> line, Predicate<String> jobs, Set<Long> expiring) {
    for (int index = 0; index < line.size(); index++) {
      Optional<String> job =
          line.get(index).flinkJob().filter(id -> jobs.test(id) && !policy.retires(id));
      if (job.isPresent()) {
        int before = expiring.size();
        line.subList(0, index + 1).forEach(snapshot -> expiring.remove(snapshot.id()));
        return expiring.size() < before ? job : Optional.empty();
      }
    }
    return Optional.empty();
  }
}
