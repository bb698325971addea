package dev.deice.core.monitor.health;

import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Finding.Code;
import dev.deice.core.problem.Finding.Severity;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.figures.GrowthForecast;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.Reclaimable;
import dev.deice.core.table.figures.SizeFindings;
import dev.deice.core.table.figures.SnapshotFigures;
import dev.deice.core.table.figures.StoragePrices;
import dev.deice.core.table.figures.TableHealth;
import dev.deice.core.table.retention.ExpiryFindings;
import dev.deice.core.table.retention.ExpiryPlan;
import dev.deice.core.table.retention.Protection;
import dev.deice.core.table.retention.RetentionRules;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Produces the findings that expiry or a sweep can fix. A busy table has much metadata even when
 * well maintained, so size alone is only INFO. A finding is critical only if work is overdue.
 */
record MetadataFindings(
    TableVersion version,
    Measurement measured,
    TableHealth health,
    Optional<StorageInventory> inventory,
    Policy policy,
    long nowMillis) {
  private static final String RUN_DAILY = "Run deice daily.";

  List<Finding> all() {
    Severity limit = limit();
    Stream<Finding> single =
        Stream.of(
                bloat().map(found -> withEvidence(found.atMost(limit))),
                growth(limit),
                overdue(),
                keptByAthena(),
                frequentCommits(),
                orphans(),
                refsDue(),
                ForgottenRefs.finding(version, policy, nowMillis),
                Protection.until(version, nowMillis).map(Protection::finding))
            .flatMap(Optional::stream);
    return Stream.concat(single, holds().stream()).toList();
  }

  /** A small hold on expiry is only INFO, since an idle writer causes one after each compaction. */
  private List<Finding> holds() {
    ExpiryPlan expiry = new RetentionRules(version, policy, nowMillis).expiry(Set.of());
    boolean costly =
        expiry.holds().stream()
            .anyMatch(
                hold ->
                    hold.snapshots() >= policy.number(PolicyKey.SNAPSHOTS_WARNING)
                        || hold.bytes() >= size(PolicyKey.ORPHANS_WARNING));
    return ExpiryFindings.holds(expiry).stream()
        .map(hold -> costly ? hold : hold.atMost(Severity.INFO))
        .toList();
  }

  private Optional<Finding> refsDue() {
    long soon = nowMillis + policy.duration(PolicyKey.MAINTENANCE_DUE).toMillis();
    return ExpiryFindings.due(
        "Now or within %s, expiry will remove"
            .formatted(policy.get(PolicyKey.MAINTENANCE_DUE).value()),
        version,
        new RetentionRules(version, policy, soon).expiry(Set.of()));
  }

  /** Caps severity: critical if a run is overdue, a warning if none seems ever to have run. */
  private Severity limit() {
    if (Protection.until(version, nowMillis).isPresent()) {
      return Severity.INFO;
    }
    if (health.snapshots().overdue() > 0
        || inventory
            .filter(
                found ->
                    found.overdue().files() > 0
                        || found.removable().bytes() >= size(PolicyKey.GROWTH_WARNING))
            .isPresent()) {
      return Severity.CRITICAL;
    }
    long due = policy.duration(PolicyKey.MAINTENANCE_DUE).toSeconds();
    Long since = health.snapshots().secondsSinceMaintenance();
    if (since != null && since <= due) {
      return Severity.INFO;
    }
    boolean unmaintained =
        inventory
            .map(found -> since == null && found.wasNeverSwept())
            .orElseGet(
                () ->
                    Objects.requireNonNullElse(health.snapshots().oldestAgeSeconds(), 0L) > due
                        && version.snapshots().values().stream()
                            .anyMatch(snapshot -> snapshot.parent() == null));
    return unmaintained ? Severity.WARNING : Severity.INFO;
  }

  private Optional<Finding> bloat() {
    // In a table with much data, the ratio of metadata to data would hide the bloat.
    Optional<Finding> bySize =
        inventory
            .filter(found -> found.overdue().bytes() >= size(PolicyKey.METADATA_CRITICAL))
            .map(found -> SizeFindings.bloat(measured, Severity.WARNING));
    return SizeFindings.of(measured, policy).stream().findFirst().or(() -> bySize);
  }

  private Finding withEvidence(Finding bloat) {
    FileTotals superseded = inventory.map(StorageInventory::superseded).orElse(FileTotals.NONE);
    return new Finding(
        bloat.code(),
        bloat.severity(),
        superseded.files() == 0
            ? bloat.message()
            : "%s Nothing reads the %s in %s."
                .formatted(
                    bloat.message(),
                    Units.bytes(superseded.bytes()),
                    Units.count(superseded.files(), "superseded metadata file")),
        bloat.severity() == Severity.INFO
            ? "No maintenance is overdue. To store less, keep fewer snapshots or metadata files, set deleteAfterCommit, or commit less often."
            : bloat.remedy());
  }

  private Optional<Finding> growth(Severity limit) {
    GrowthForecast forecast = health.forecast();
    Severity severity =
        SizeFindings.severity(
            (double) forecast.in90Days().addedBytes(),
            (double) size(PolicyKey.GROWTH_WARNING),
            policy);
    if (!forecast.settled() || severity == Severity.INFO || limit == Severity.INFO) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
                Code.METADATA_GROWTH,
                severity,
                "At %s an hour and %s a snapshot, metadata will grow by %s in 30 days and by %s in 90."
                    .formatted(
                        commitsAnHour(),
                        Units.bytes(Objects.requireNonNullElse(forecast.bytesPerSnapshot(), 0L)),
                        StoragePrices.withCost(forecast.in30Days().addedBytes()),
                        StoragePrices.withCost(forecast.in90Days().addedBytes())),
                "%s Metadata files then level off at %s."
                    .formatted(
                        RUN_DAILY, StoragePrices.withCost(forecast.maintained().storedBytes())))
            .atMost(limit));
  }

  private Optional<Finding> overdue() {
    SnapshotFigures snapshots = health.snapshots();
    if (snapshots.overdue() == 0) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.SNAPSHOTS_OVERDUE,
            SizeFindings.severity(
                (double) snapshots.overdue(), policy.number(PolicyKey.SNAPSHOTS_WARNING), policy),
            "%s of %s should have expired over %s ago, under a retention of %s."
                .formatted(
                    Units.count(snapshots.overdue()),
                    Units.count(snapshots.count(), "snapshot"),
                    policy.get(PolicyKey.MAINTENANCE_DUE).value(),
                    policy.get(PolicyKey.RETAIN).value()),
            RUN_DAILY + " If they are wanted, raise retain."));
  }

  private Optional<Finding> keptByAthena() {
    return inventory
        .filter(found -> policy.engine() == Engine.ATHENA)
        .map(found -> found.superseded().bytes() - found.removable().bytes())
        .filter(kept -> kept >= size(PolicyKey.METADATA_CRITICAL))
        .map(
            kept ->
                new Finding(
                    Code.METADATA_KEPT_BY_ATHENA,
                    kept >= size(PolicyKey.GROWTH_WARNING) ? Severity.WARNING : Severity.INFO,
                    "VACUUM keeps %s of metadata files that nothing reads, since it keeps every file for as long as snapshots: %s."
                        .formatted(
                            StoragePrices.withCost(kept), policy.get(PolicyKey.RETAIN).value()),
                    "Use the native engine, which deletes them after metadataGrace."));
  }

  private Optional<Finding> frequentCommits() {
    GrowthForecast forecast = health.forecast();
    long kept = forecast.maintained().storedBytes();
    if (!forecast.settled()
        || forecast.alternatives().isEmpty()
        || kept < size(PolicyKey.METADATA_CRITICAL)) {
      return Optional.empty();
    }
    String savings =
        forecast.alternatives().stream()
            .map(other -> other.change() + " would save " + Units.bytes(kept - other.storedBytes()))
            .collect(Collectors.joining("; "));
    return Optional.of(
        Finding.info(
            Code.FREQUENT_COMMITS,
            "At %s an hour, metadata files reach %s even with daily maintenance."
                .formatted(commitsAnHour(), StoragePrices.withCost(kept)),
            "Of that, "
                + savings
                + ". In Firehose, the buffer interval sets how often it commits."));
  }

  private Optional<Finding> orphans() {
    Reclaimable reclaimable = health.reclaimable();
    FileTotals orphans = reclaimable == null ? null : reclaimable.orphans();
    if (orphans == null || orphans.files() <= 0) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.ORPHAN_FILES,
            orphans.bytes() >= size(PolicyKey.ORPHANS_WARNING) ? Severity.WARNING : Severity.INFO,
            "No snapshot reaches %s older than %s: %s."
                .formatted(
                    Units.count(orphans.files(), "file"),
                    policy.get(PolicyKey.ORPHAN_AGE).value(),
                    StoragePrices.withCost(orphans.bytes())),
            "Run the step sweep. A plan with --audit lists them first."));
  }

  private String commitsAnHour() {
    return String.format(Locale.ROOT, "%,.1f commits", health.forecast().commitsPerHour());
  }

  private long size(PolicyKey key) {
    return SizeFindings.size(policy, key);
  }
}
