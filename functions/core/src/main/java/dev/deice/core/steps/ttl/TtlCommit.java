package dev.deice.core.steps.ttl;

import dev.deice.core.table.commit.CountedManifest;
import dev.deice.core.table.commit.ManifestWriters;
import dev.deice.core.table.commit.SnapshotCommitter;
import dev.deice.core.table.commit.SnapshotCommitter.ConcurrentCommitException;
import dev.deice.core.table.contents.DeleteEstimates;
import dev.deice.core.table.retention.Protection;
import dev.deice.core.table.rows.TableFile;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** Removes exactly the entries that were judged. Files that have arrived since then stay. */
final class TtlCommit implements SnapshotCommitter.Change {
  private static final String CUTOFF = "deice.ttl-cutoff";

  private final TtlPlanner plan;
  private final List<DeleteFile> deletes;
  private final Set<TableFile> entries;
  private final Set<String> locations;
  private final Set<Long> oldHashes;
  private final Set<Long> knownHashes;

  TtlCommit(TtlPlanner plan, List<DeleteFile> deletes) {
    this.plan = plan;
    this.deletes = deletes;
    this.entries =
        Stream.concat(plan.oldFiles().stream(), deletes.stream())
            .map(file -> TableFile.of(file, plan.table().spec(file.specId())))
            .collect(Collectors.toSet());
    this.locations = entries.stream().map(TableFile::location).collect(Collectors.toSet());
    this.oldHashes = hashes(plan.oldFiles().stream());
    this.knownHashes = deletes.isEmpty() ? Set.of() : hashes(plan.live().dataFiles());
  }

  /** The run's own commit, if a round made one and died before it could say so. */
  static Optional<Snapshot> madeBy(String runId, TableMetadata table) {
    return table.snapshots().stream()
        .filter(snapshot -> snapshot.summary() != null && snapshot.summary().containsKey(CUTOFF))
        .filter(snapshot -> runId.equals(snapshot.summary().get(SnapshotCommitter.RUN_ID)))
        .findFirst();
  }

  private static Set<Long> hashes(Stream<? extends ContentFile<?>> files) {
    return files.map(file -> CountedManifest.hash(file.location())).collect(Collectors.toSet());
  }

  @Override
  public List<CountedManifest> replaced(TableMetadata base, List<CountedManifest> current) {
    if (base.currentSchemaId() != plan.table().currentSchemaId()
        || !SnapshotUtil.isAncestorOf(
            base.currentSnapshot().snapshotId(),
            plan.table().currentSnapshot().snapshotId(),
            base::snapshot)) {
      throw new ConcurrentCommitException("The table's schema or history has changed.");
    }
    String protection = plan.table().properties().get(Protection.UNTIL);
    if (!Objects.equals(protection, base.properties().get(Protection.UNTIL))) {
      throw new ConcurrentCommitException("The table's protection has changed.");
    }
    long newestDelete = deletes.stream().mapToLong(DeleteEstimates::sequence).max().orElse(-1);
    for (CountedManifest manifest : current) {
      // A rewrite's output keeps an old sequence number, so a delete that was spent may apply to
      // it.
      if (manifest.totals().sequences().getMin() <= newestDelete
          && !manifest.dataHashes().allMatch(knownHashes::contains)) {
        throw new ConcurrentCommitException("A file has arrived that a delete may apply to.");
      }
      if (manifest.readsExactly() && manifest.deletes().stream().anyMatch(this::isNewVector)) {
        throw new ConcurrentCommitException("A vector has arrived, which must go with its file.");
      }
    }
    return current.stream()
        .filter(
            manifest ->
                manifest.dataHashes().anyMatch(oldHashes::contains)
                    || manifest.deletes().stream().anyMatch(entries::contains))
        .toList();
  }

  private boolean isNewVector(TableFile delete) {
    return delete.vector() != null
        && locations.contains(delete.target())
        && plan.table().lastSequenceNumber() < delete.sequence();
  }

  @Override
  public Map<String, String> write(
      TableMetadata base, List<CountedManifest> replaced, ManifestWriters writers) {
    SnapshotSummary.Builder summary = SnapshotSummary.builder();
    summary.set(CUTOFF, Instant.ofEpochMilli(plan.age().cutoffMillis()).toString());
    Set<TableFile> found = new HashSet<>();
    writers.carryOver(
        replaced,
        writers.keepingLargeApart(replaced),
        file -> {
          if (!locations.contains(file.location())) {
            return false;
          }
          TableFile entry = TableFile.of(file, base.spec(file.specId()));
          if (!entries.contains(entry)) {
            return false;
          }
          synchronized (found) {
            found.add(entry);
            summary.deletedFile(base.spec(file.specId()), file);
          }
          return true;
        });
    if (!found.equals(entries)) {
      throw new ConcurrentCommitException("A writer has removed or rewritten an old file.");
    }
    return summary.build();
  }

  @Override
  public String operation(TableMetadata base) {
    return DataOperations.DELETE;
  }
}
