package dev.deice.core.monitor.health;

import dev.deice.core.policy.Policy;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.storage.ParallelLister;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.IntegrityCheck;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.StorageUsage;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.contents.LiveFiles;
import dev.deice.core.table.contents.LiveFilesReader;
import dev.deice.core.table.contents.SortKey;
import dev.deice.core.table.contents.TargetSizes;
import dev.deice.core.table.figures.DataFileFigures;
import dev.deice.core.table.figures.DeleteFigures;
import dev.deice.core.table.figures.MaintenanceHistory;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.MetadataFigures;
import dev.deice.core.table.figures.PartitionFigures;
import dev.deice.core.table.figures.ProbeDepth;
import dev.deice.core.table.figures.Reclaimable;
import dev.deice.core.table.figures.SnapshotFigures;
import dev.deice.core.table.figures.SortFigures;
import dev.deice.core.table.figures.TableHealth;
import dev.deice.core.table.guard.TableGuards;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Collects the measurements of one probe of one table, and derives findings from them. */
public final class HealthCheck {
  private static final Set<Finding.Code> EXPIRY_FINDINGS =
      Set.of(
          Finding.Code.FLINK_HOLDS_EXPIRY,
          Finding.Code.WRITER_HOLDS_EXPIRY,
          Finding.Code.REFS_EXPIRE,
          Finding.Code.REFS_FORGOTTEN);

  private final OpenTable table;
  private final TableVersion version;
  private final Policy policy;
  private final MaintenanceHistory history;
  private final long nowMillis;
  private final TargetSizes sizes;
  private final List<Finding> obstacles = new ArrayList<>();
  private Optional<StorageInventory> inventory = Optional.empty();
  private Optional<Live> live = Optional.empty();
  private @Nullable Reclaimable reclaimable;
  private boolean unreadableFormat;

  private record Live(LiveFiles liveFiles, Optional<SortKey> key, PartitionFigures partitions) {}

  public HealthCheck(OpenTable table, Policy policy, MaintenanceHistory history, long nowMillis) {
    this.table = table;
    this.version = table.version();
    this.policy = policy;
    this.history = history;
    this.nowMillis = nowMillis;
    this.sizes = TargetSizes.of(policy, version.properties());
    if (table.catalog().isManaged()) {
      S3TablesExpiry.finding(version).ifPresent(obstacles::add);
      return;
    }
    try {
      TableGuards.check(table);
    } catch (DeiceException e) {
      unreadableFormat = e.code() == ErrorCode.UNSUPPORTED_FORMAT;
      obstacles.add(refused(e.problem()).atMost(Finding.Severity.INFO));
    }
  }

  /** Lists the table, unless it is managed, and reads the current snapshot's manifests. */
  public void measureFiles(WorkLimits limits, int partitionsShown) {
    if (table.catalog().isManaged()) {
      readFiles(limits, partitionsShown);
      return;
    }
    // The listing comes first, because it says which cached manifests may be used.
    var found = new StorageInventory(table, policy, nowMillis);
    var listed = new LiveFileCheck.Listing();
    table
        .cache()
        .checkAgainst(cache -> list(limits, cache.andThen(found::add).andThen(listed::add)));
    inventory = Optional.of(found);
    readFiles(limits, partitionsShown)
        .flatMap(check -> check.missing(listed, again -> list(limits, again)))
        .map(this::missing)
        .ifPresent(obstacles::add);
  }

  private void list(WorkLimits limits, Consumer<StoredFile> action) {
    var count = new AtomicLong();
    new ParallelLister(table.storage(), limits.tasks(), table.layout().ranges())
        .run(
            limits.budget(),
            files -> {
              files.forEach(action);
              limits.listener().update("listing", count.addAndGet(files.size()), 0);
            });
  }

  /** Adds a finding, and returns nothing, if the manifests are broken or too large. */
  private Optional<LiveFileCheck> readFiles(WorkLimits limits, int partitionsShown) {
    if (unreadableFormat) {
      return Optional.empty();
    }
    try {
      TableMetadata outline = version.outline();
      Optional<SortKey> key = SortKey.of(outline.sortOrder(), outline.spec());
      Set<Integer> columns = key.map(by -> Set.of(by.fieldId())).orElse(Set.of());
      LiveFiles liveFiles = LiveFiles.EMPTY;
      SnapshotEntry head = version.current().orElse(null);
      if (head != null) {
        var reader =
            new LiveFilesReader(
                new IntegrityCheck(table).storageOf(head), limits.tasks(), limits.listener());
        liveFiles = reader.read(head, outline.specsById(), columns);
      }
      PartitionFigures partitions = PartitionFigures.of(liveFiles, sizes, key, partitionsShown);
      live = Optional.of(new Live(liveFiles, key, partitions));
      var check = new LiveFileCheck(table, liveFiles);
      check.duplicates().ifPresent(obstacles::add);
      return Optional.of(check);
    } catch (DeiceException e) {
      if (!e.isBadFile() && e.code() != ErrorCode.TABLE_TOO_LARGE) {
        throw e;
      }
      obstacles.add(unread(e));
      return Optional.empty();
    }
  }

  private Finding unread(DeiceException cause) {
    String message = "The current snapshot's files were not measured. " + cause.getMessage();
    if (cause.code() != ErrorCode.FILE_NOT_FOUND) {
      return Finding.warning(
          Finding.Code.NOT_CHECKED,
          message,
          cause.isBadFile()
              ? RepairSteps.RECOVER
              : "Give deice more memory, or probe without the listing.");
    }
    return missing(message);
  }

  private Finding missing(String message) {
    // Under a short retention, another run may have expired the snapshot since it was read.
    Optional<Long> head = version.current().map(SnapshotEntry::id);
    if (head.filter(table.refresh().snapshots()::containsKey).isPresent()) {
      return Finding.damage(message);
    }
    return Finding.info(
        Finding.Code.NOT_CHECKED, message, "The snapshot expired during the probe. Probe again.");
  }

  public void planned(Reclaimable found) {
    reclaimable = found;
  }

  public void planRefused(Problem refusal) {
    obstacles.removeIf(finding -> finding.code() == Finding.Code.PLAN_REFUSED);
    obstacles.add(refused(refusal));
  }

  private static Finding refused(Problem refusal) {
    return Finding.warning(
        Finding.Code.PLAN_REFUSED,
        "Maintenance would stop with %s. %s".formatted(refusal.code(), refusal.message()),
        "Remove that cause, or exclude the table in the policy.");
  }

  public Measurement measurement() {
    Measurement plain = Measurement.of(version, nowMillis);
    return inventory.map(found -> plain.with(found.usage())).orElse(plain);
  }

  public TableHealth health(ProbeDepth depth) {
    SnapshotFigures snapshots = SnapshotFigures.of(version, policy, history, nowMillis);
    Long age = snapshots.oldestAgeSeconds();
    Optional<LiveFiles> liveFiles = live.map(Live::liveFiles);
    return new TableHealth(
        Instant.ofEpochMilli(nowMillis).toString(),
        depth,
        snapshots,
        metadata(),
        GrowthModel.of(version, snapshots.commitsPerHour())
            .forecast(
                policy,
                age != null && age >= Duration.ofDays(1).toSeconds(),
                inventory.map(found -> found.usage().metadata().bytes()).orElse(null)),
        inventory.map(StorageInventory::figures).orElse(null),
        liveFiles.map(files -> DataFileFigures.of(files, sizes)).orElse(null),
        live.map(Live::partitions).orElse(null),
        liveFiles.map(DeleteFigures::of).orElse(null),
        live.flatMap(
                files ->
                    files.key().map(key -> SortFigures.of(files.liveFiles(), key, file -> true)))
            .orElse(null),
        reclaimable);
  }

  private MetadataFigures metadata() {
    Optional<StorageUsage> usage = inventory.map(StorageInventory::usage);
    return new MetadataFigures(
        version.formatVersion(),
        version.fileBytes(),
        usage.map(StorageUsage::metadata).orElse(null),
        usage
            .map(
                all ->
                    (double) all.metadata().bytes()
                        / Math.max(1, all.metadata().bytes() + all.data().bytes()))
            .orElse(null),
        inventory.map(StorageInventory::superseded).orElse(null),
        live.map(files -> files.liveFiles().manifests())
            .map(
                manifests ->
                    new FileTotals(
                        manifests.size(), manifests.stream().mapToLong(ManifestFile::length).sum()))
            .orElse(null));
  }

  /** Returns the findings, most severe first. */
  public List<Finding> findings(TableHealth health) {
    List<Finding> findings =
        new ArrayList<>(
            new MetadataFindings(version, measurement(), health, inventory, policy, nowMillis)
                .all());
    if (live.isPresent() && inventory.isPresent()) {
      findings.addAll(
          new FileFindings(
                  live.get().liveFiles(), live.get().key(), health, inventory.get(), sizes, policy)
              .all());
      new DeleteFileCheck(version, live.get().liveFiles(), inventory.get(), policy)
          .finding(nowMillis)
          .ifPresent(findings::add);
    }
    // The service expires a managed table's snapshots by its own rules.
    if (table.catalog().isManaged()) {
      findings.removeIf(finding -> EXPIRY_FINDINGS.contains(finding.code()));
    }
    // A critical finding starts a repair, which is pointless if maintenance would be refused.
    if (table.catalog().isManaged()
        || obstacles.stream().anyMatch(obstacle -> obstacle.code() != Finding.Code.NOT_CHECKED)) {
      findings.replaceAll(finding -> finding.atMost(Finding.Severity.WARNING));
    }
    findings.addAll(obstacles);
    new SilentWriterCheck(version, history, policy).finding(nowMillis).ifPresent(findings::add);
    findings.sort(Comparator.comparing(Finding::severity).reversed().thenComparing(Finding::code));
    return findings;
  }
}
