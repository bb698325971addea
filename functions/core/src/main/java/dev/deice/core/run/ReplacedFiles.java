package dev.deice.core.run;

import dev.deice.core.policy.Policy;
import dev.deice.core.runtime.FirstChange;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.retention.RetentionRules;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;

/** Asks the retention rules when the files that the latest rewrite replaced can go. */
final class ReplacedFiles {
  private static final Duration HORIZON = Duration.ofDays(36_500);

  private ReplacedFiles() {}

  /** Empty if the snapshot before the rewrite is kept for as long as nobody commits. */
  static Optional<Instant> expireAt(TableVersion table, Policy policy, long nowMillis) {
    return table.snapshots().values().stream()
        .filter(each -> each.rewritesOnly() && each.claimedRemovedFiles().orElse(0) > 0)
        .max(Comparator.comparingLong(SnapshotEntry::timestamp))
        .map(SnapshotEntry::parent)
        .flatMap(parent -> expireAt(parent, table, policy, nowMillis));
  }

  private static Optional<Instant> expireAt(long id, TableVersion table, Policy policy, long now) {
    if (!table.snapshots().containsKey(id)) {
      return Optional.of(Instant.ofEpochMilli(now));
    }
    long horizon = now + HORIZON.toMillis();
    long kept =
        FirstChange.between(
            now,
            horizon,
            time ->
                new RetentionRules(table, policy, time).expiry(Set.of()).snapshots().contains(id));
    // The search may end a minute early, and the minute named must not.
    return kept == horizon
        ? Optional.empty()
        : Optional.of(Instant.ofEpochMilli(kept).truncatedTo(ChronoUnit.MINUTES).plusSeconds(120));
  }
}
