package dev.deice.core.steps.erase;

import static java.util.Objects.requireNonNull;

import dev.deice.core.policy.Policy;
import dev.deice.core.runtime.text.Suggestions;
import dev.deice.core.table.OrphanFolders;
import dev.deice.core.table.RefEntry;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.CleanupOptions;
import dev.deice.core.table.retention.ExpiryFindings;
import dev.deice.core.table.retention.ExpiryPlan;
import dev.deice.core.table.retention.OwnTags;
import dev.deice.core.table.retention.RetentionRules;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The result of one search, and what it means for the table's snapshots.
 *
 * @param files the matching locations, to pass to a later search
 */
public record Matches(
    TableVersion version,
    OrphanFolders folders,
    Set<Long> staged,
    List<FileMatch> all,
    Set<String> files,
    long examined,
    long ruledOut) {
  private static final int MOST_IDS = 20;

  /** Returns the matching files of one kind in the main branch's current snapshot. */
  public Set<String> current(MatchingFile.Kind kind) {
    Optional<Long> head = version.current().map(snapshot -> snapshot.id());
    return all.stream()
        .filter(seen -> seen.kind() == kind && head.filter(seen.snapshots()::contains).isPresent())
        .map(FileMatch::location)
        .collect(Collectors.toSet());
  }

  Set<String> locations(MatchingFile.Kind kind) {
    return all.stream()
        .filter(seen -> seen.kind() == kind)
        .map(FileMatch::location)
        .collect(Collectors.toSet());
  }

  /** Returns the unstaged snapshots with a matching file. Unreadable files do not count. */
  public Set<Long> snapshots() {
    return all.stream()
        .filter(seen -> seen.kind() != MatchingFile.Kind.UNREADABLE)
        .flatMap(seen -> seen.snapshots().stream())
        .filter(id -> !staged.contains(id))
        .collect(Collectors.toSet());
  }

  public CleanupOptions.Erased erased() {
    return new CleanupOptions.Erased(
        snapshots(), all.stream().map(FileMatch::location).collect(Collectors.toSet()));
  }

  /** Returns deice's own tags that reach a matching file. An erasure drops them. */
  public Map<String, RefEntry> ownTags() {
    Set<Long> matching = snapshots();
    Map<String, RefEntry> tags = new TreeMap<>(version.refs());
    tags.entrySet()
        .removeIf(
            ref ->
                !OwnTags.isOwn(ref.getKey(), ref.getValue())
                    || !matching.contains(ref.getValue().snapshot()));
    return tags;
  }

  /** Returns the writers' holds that keep {@link #snapshots} from expiring, and what each keeps. */
  public Map<ExpiryPlan.Hold, Set<Long>> holds(Policy policy, long nowMillis) {
    Map<ExpiryPlan.Hold, Set<Long>> holds = new LinkedHashMap<>();
    new RetentionRules(version, policy, nowMillis, Optional.of(snapshots()))
        .expiry(Set.of())
        .holds()
        .forEach(hold -> holds.put(hold, hold.ancestry(version)));
    return holds;
  }

  /** Main's current snapshot counts, as the rewrite supersedes it. Other refs and holds do not. */
  public ErasureReceipt.Cost cost(Map<ExpiryPlan.Hold, Set<Long>> holds) {
    Set<Long> lost = new HashSet<>(snapshots());
    holds.values().forEach(lost::removeAll);
    version.refs().entrySet().stream()
        .filter(ref -> !ref.getKey().equals(RefEntry.MAIN))
        .filter(ref -> !OwnTags.isOwn(ref.getKey(), ref.getValue()))
        .forEach(ref -> lost.remove(ref.getValue().snapshot()));
    List<String> times =
        lost.stream()
            .map(this::timeOf)
            .sorted()
            .map(millis -> Instant.ofEpochMilli(millis).toString())
            .toList();
    return new ErasureReceipt.Cost(
        lost.size(),
        version.snapshots().size(),
        times.isEmpty() ? null : times.get(0),
        times.isEmpty() ? null : times.get(times.size() - 1));
  }

  private long timeOf(long snapshot) {
    return requireNonNull(version.snapshots().get(snapshot)).timestamp();
  }

  /** {@code unsupported} gives the reason for each file that could not be rewritten. */
  public List<MatchingFile> matchingFiles(
      boolean applied, Map<String, String> unsupported, Map<ExpiryPlan.Hold, Set<Long>> holds) {
    return all.stream()
        .map(
            seen -> {
              List<String> refs =
                  version.refs().entrySet().stream()
                      .filter(ref -> seen.snapshots().contains(ref.getValue().snapshot()))
                      .map(Map.Entry::getKey)
                      .toList();
              List<String> newest =
                  seen.snapshots().stream()
                      .sorted(Comparator.comparingLong(this::timeOf).reversed())
                      .limit(MOST_IDS)
                      .map(String::valueOf)
                      .toList();
              return new MatchingFile(
                  seen.location(),
                  seen.versionId(),
                  seen.kind(),
                  seen.rows(),
                  seen.snapshots().size(),
                  newest,
                  refs,
                  unsupported.getOrDefault(seen.location(), why(seen, refs, applied, holds)));
            })
        .toList();
  }

  private String why(
      FileMatch seen,
      List<String> allRefs,
      boolean applied,
      Map<ExpiryPlan.Hold, Set<Long>> holds) {
    List<String> refs =
        allRefs.stream()
            .filter(name -> !OwnTags.isOwn(name, requireNonNull(version.refs().get(name))))
            .toList();
    List<String> others =
        refs.stream().filter(name -> !name.equals(RefEntry.MAIN)).map(Suggestions::quote).toList();
    if (seen.kind() == MatchingFile.Kind.UNREADABLE) {
      return seen.obstacle() + " Look at it yourself.";
    }
    if (!seen.obstacle().isEmpty()) {
      return seen.obstacle();
    }
    if (seen.kind() == MatchingFile.Kind.STATISTICS) {
      return applied
          ? "These partition statistics were written during the erasure. Erase again."
          : "Partition statistics name a matching partition, or cannot be read. --apply removes them.";
    }
    if (!Collections.disjoint(seen.snapshots(), staged)) {
      return "A staged snapshot holds it, and has rows that are not published yet. Publish or expire that, and erase again.";
    }
    if (seen.kind() == MatchingFile.Kind.NONCURRENT) {
      return "The bucket keeps noncurrent versions, and deice deletes none. Delete this version by its id, or let a lifecycle rule expire it.";
    }
    if (seen.kind() == MatchingFile.Kind.ORPHAN) {
      return folders.mayHoldOrphan(seen.location())
          ? "No snapshot reaches it. A sweep removes it once it is older than orphanAge, since until then a writer may still commit it."
          : "No snapshot reaches it, and it may not be the table's: it lies outside the data and metadata folders of its location, or under a name that starts with _ or a dot. deice leaves it, so delete it yourself.";
    }
    if (!others.isEmpty()) {
      return String.join(", ", others)
          + " holds it, and deice drops no tag or branch but its own. Drop or move that, and erase again.";
    }
    List<ExpiryPlan.Hold> blocking =
        holds.entrySet().stream()
            .filter(hold -> !Collections.disjoint(hold.getValue(), seen.snapshots()))
            .map(Map.Entry::getKey)
            .toList();
    if (!blocking.isEmpty()) {
      return "A snapshot with it is held: %s. Erase again after that writer's next commit. %s"
          .formatted(ExpiryFindings.describe(blocking), blocking.get(0).remedy());
    }
    if (applied && refs.size() < allRefs.size()) {
      return "A rollback tagged a snapshot that holds it during the erasure. Erase again.";
    }
    if (!applied) {
      return refs.isEmpty()
          ? "Earlier snapshots hold it. --apply expires them."
          : "The current snapshot holds it. Once the rows are deleted, --apply rewrites it.";
    }
    return refs.isEmpty()
        ? "A Flink job with a pending checkpoint needs a snapshot that holds it, or a writer committed meanwhile. Erase again after the next commit."
        : "A writer changed it during the rewrite, or a related data or delete file could not be rewritten. Erase again.";
  }
}
