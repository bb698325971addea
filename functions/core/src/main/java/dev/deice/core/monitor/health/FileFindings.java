package dev.deice.core.monitor.health;

import static java.util.Objects.requireNonNull;

import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Finding.Code;
import dev.deice.core.problem.Finding.Severity;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.contents.LiveFiles;
import dev.deice.core.table.contents.SortKey;
import dev.deice.core.table.contents.TargetSizes;
import dev.deice.core.table.figures.DataFileFigures;
import dev.deice.core.table.figures.DeleteFigures;
import dev.deice.core.table.figures.PartitionFigures;
import dev.deice.core.table.figures.SizeFindings;
import dev.deice.core.table.figures.SortFigures;
import dev.deice.core.table.figures.TableHealth;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;

/**
 * Produces the findings that compaction or a manifest rewrite can fix. Writers create small files
 * constantly, so only files older than {@code maintenanceDue} count towards a severity.
 */
record FileFindings(
    LiveFiles liveFiles,
    Optional<SortKey> key,
    TableHealth health,
    StorageInventory inventory,
    TargetSizes sizes,
    Policy policy) {
  static final String COMPACT = "Add compact to the steps.";
  static final String COMPACT_ALL_DELETES =
      COMPACT + " With deleteFileThreshold at 1 it rewrites every file that has deletes.";

  List<Finding> all() {
    DeleteFigures deletes = requireNonNull(health.deletes());
    return Stream.of(
            smallFiles(),
            smallManifests(),
            deletedRows(deletes),
            dangling(deletes),
            key.flatMap(this::sortDecay))
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<Finding> smallFiles() {
    int threshold = policy.number(PolicyKey.FILES_WARNING);
    if (mergeable(file -> true) < threshold) {
      return Optional.empty();
    }
    DataFileFigures files = requireNonNull(health.dataFiles());
    PartitionFigures.Partition worst = requireNonNull(health.partitions()).worst().get(0);
    return Optional.of(
        new Finding(
            Code.SMALL_FILES,
            SizeFindings.severity((double) mergeable(this::isOverdue), threshold, policy),
            "%s of %s are small for the target size of %s. After merging there would be %s fewer.%s"
                .formatted(
                    Units.count(files.smallFiles()),
                    Units.count(files.files(), "data file"),
                    Units.bytes(files.targetBytes()),
                    Units.count(files.excessFiles()),
                    worst.name().isEmpty()
                        ? ""
                        : " The worst partition is %s, with %s."
                            .formatted(worst.name(), Units.count(worst.smallFiles()))),
            COMPACT));
  }

  /** Counts the excess files in partitions that have enough small files to be compacted. */
  private long mergeable(Predicate<DataFile> counted) {
    int least = policy.number(PolicyKey.MIN_INPUT_FILES);
    return liveFiles.partitions().stream()
        .map(
            partition ->
                partition.dataFiles().stream().filter(sizes::isSmall).filter(counted).toList())
        .filter(small -> small.size() >= least)
        .mapToLong(sizes::excess)
        .sum();
  }

  private Optional<Finding> smallManifests() {
    int threshold = policy.number(PolicyKey.MANIFESTS_WARNING);
    long excess = excessManifests(manifest -> true);
    if (excess < threshold) {
      return Optional.empty();
    }
    long overdue = excessManifests(manifest -> inventory.isOverdue(manifest.path()));
    int count = liveFiles.manifests().size();
    return Optional.of(
        new Finding(
            Code.SMALL_MANIFESTS,
            SizeFindings.severity((double) overdue, threshold, policy),
            "Every query plans over %s, where %s would do."
                .formatted(Units.count(count, "manifest"), Units.count(count - excess)),
            "Add manifests to the steps."));
  }

  private long excessManifests(Predicate<ManifestFile> counted) {
    long target = sizes.manifestBytes();
    var byKind =
        liveFiles.manifests().stream()
            .filter(counted.and(manifest -> manifest.length() < target / 2))
            .collect(Collectors.groupingBy(file -> file.content() + " " + file.partitionSpecId()));
    return byKind.values().stream()
        .map(alike -> alike.stream().mapToLong(ManifestFile::length))
        .mapToLong(lengths -> TargetSizes.excess(lengths, target))
        .sum();
  }

  /** Never critical, since compaction decides file by file whether deletes justify a rewrite. */
  private Optional<Finding> deletedRows(DeleteFigures deletes) {
    if (!areManyDeletes(file -> true)) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.DELETED_ROWS,
            areManyDeletes(this::isOverdue) ? Severity.WARNING : Severity.INFO,
            "Readers apply %s, which hide about %d%% of the rows."
                .formatted(
                    Units.count(deletes.files() - deletes.dangling().files(), "delete file"),
                    Math.round(100 * Objects.requireNonNullElse(deletes.deletedShare(), 0.0))),
            COMPACT_ALL_DELETES));
  }

  private boolean areManyDeletes(Predicate<DeleteFile> counted) {
    DeleteFigures.Files all = DeleteFigures.sum(liveFiles.deleteFiles().filter(counted));
    DeleteFigures.Files dangling = DeleteFigures.sum(liveFiles.dangling().stream().filter(counted));
    long rows = all.records() - dangling.records();
    // A few deletes per file are normal in a large table. More delete than data files are not.
    long files = all.files() - dangling.files();
    DataFileFigures data = requireNonNull(health.dataFiles());
    return files >= Math.max(policy.number(PolicyKey.FILES_WARNING), data.files() + 1)
        || (rows > 0 && rows >= data.records() * policy.share(PolicyKey.DELETED_WARNING));
  }

  private Optional<Finding> dangling(DeleteFigures deletes) {
    if (liveFiles.dangling().isEmpty()) {
      return Optional.empty();
    }
    long waiting = liveFiles.dangling().stream().filter(this::isOverdue).count();
    return Optional.of(
        new Finding(
            Code.DANGLING_DELETES,
            waiting >= policy.number(PolicyKey.FILES_WARNING) ? Severity.WARNING : Severity.INFO,
            "No live data file needs %s (%s) that the table still lists."
                .formatted(
                    Units.count(deletes.dangling().files(), "delete file"),
                    Units.bytes(deletes.dangling().bytes())),
            COMPACT));
  }

  /** Never critical, since a partition larger than one file group cannot be fully sorted. */
  private Optional<Finding> sortDecay(SortKey by) {
    SortFigures all = requireNonNull(health.sortOrder());
    boolean keepsOwnOrder =
        policy.given(PolicyKey.SORT_BY).isEmpty()
            && policy.given(PolicyKey.STRATEGY).orElse("sort").equals("sort");
    if (!keepsOwnOrder || !isDecayed(all)) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.SORT_DECAY,
            isDecayed(SortFigures.of(liveFiles, by, this::isOverdue))
                ? Severity.WARNING
                : Severity.INFO,
            String.format(
                Locale.ROOT,
                "Files overlap %.1f deep on %s, and %d deep at worst, so a query for one value reads up to that many in a partition.",
                all.meanDepth(),
                all.key(),
                all.maxDepth()),
            COMPACT + " It sorts by the table's order."));
  }

  private boolean isDecayed(SortFigures figures) {
    Double depth = figures.meanDepth();
    return depth != null && depth >= policy.number(PolicyKey.OVERLAP_WARNING);
  }

  private boolean isOverdue(ContentFile<?> file) {
    return inventory.isOverdue(file.location());
  }
}
