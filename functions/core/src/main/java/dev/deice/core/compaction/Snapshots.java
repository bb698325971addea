package dev.deice.core.compaction;

import static java.util.Objects.requireNonNull;

import dev.deice.core.guard.TableGuards;
import dev.deice.core.pacing.Sleeper;
import dev.deice.core.pacing.Workers;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.retention.MetadataCommit;
import dev.deice.core.table.Layout;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.StorageIo;
import dev.deice.core.table.TableVersion;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Has Iceberg write a snapshot, and commits it beside a live writer. Iceberg's own commit, with its
 * retries and its clean-up, never runs.
 */
public final class Snapshots {
  private static final int MOST_AT_ONCE = 64;
  private static final String CHANGE_ID = "deice.change-id";
  // Before each further look for a commit that may still be on its way.
  private static final List<Duration> PAUSES =
      List.of(Duration.ofSeconds(1), Duration.ofSeconds(2), Duration.ofSeconds(4));

  private final OpenTable table;
  private final Workers workers;
  private final Sleeper sleeper;
  private final String runId;

  /** A change that a writer's commit has ruled out. Nothing was committed. */
  static final class OvertakenException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OvertakenException(String why) {
      super(why, null, false, false);
    }
  }

  /** An earlier process made this very change, and was lost before it could say so. */
  private static final class RepeatedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RepeatedException() {
      super(null, null, false, false);
    }
  }

  /** One change, through all its attempts. */
  interface Change<U extends SnapshotUpdate<U>> {
    U begin(Table table);

    /** The same in each process that is asked to commit this change, if several may be. */
    default Optional<String> id() {
      return Optional.empty();
    }

    /** Called with the version that an attempt builds on. Gives it as Iceberg shall see it. */
    default TableMetadata admit(TableMetadata base) {
      return base;
    }

    /** The last look before the commit. */
    default void approve(Snapshot snapshot) {}
  }

  public Snapshots(OpenTable table, Workers workers, Sleeper sleeper, String runId) {
    this.table = table;
    this.workers = workers.atMost(MOST_AT_ONCE);
    this.sleeper = sleeper;
    this.runId = runId;
  }

  OpenTable table() {
    return table;
  }

  Workers workers() {
    return workers;
  }

  /** Throws {@link OvertakenException}, or fails as {@link Commits#commit} does. */
  <U extends SnapshotUpdate<U>> Snapshot commit(Change<U> change) {
    ExecutorService pool =
        workers.width() > 1 ? Executors.newFixedThreadPool(workers.width()) : new SameThread();
    var attempts = new Attempts<>(change, pool);
    try {
      new MetadataCommit(table, () -> TableGuards.refreshForChange(table), sleeper)
          .commit(
              attempts::isDue,
              (base, due) ->
                  due
                      ? Optional.<UnaryOperator<TableMetadata>>of(attempts::build)
                      : Optional.empty());
      return requireNonNull(attempts.snapshot);
    } catch (RepeatedException e) {
      return requireNonNull(attempts.snapshot);
    } catch (ValidationException e) {
      throw new OvertakenException(String.valueOf(e.getMessage()));
    } catch (DeiceException e) {
      if (e.code() == ErrorCode.COMMIT_UNKNOWN) {
        return awaitLanding(attempts, e);
      }
      if (!e.isBadFile()) {
        throw e;
      }
      // Another's expiry may remove a manifest while it is being read.
      if (!table.version().file().equals(table.refresh().file())) {
        throw new OvertakenException(String.valueOf(e.getMessage()));
      }
      throw Integrity.damaged(table, e);
    } finally {
      pool.shutdown();
    }
  }

  /** Only looks: the request is not sent again. */
  private Snapshot awaitLanding(Attempts<?> attempts, DeiceException unknown) {
    Snapshot sent = requireNonNull(attempts.snapshot);
    for (Duration pause : PAUSES) {
      sleeper.sleep(pause);
      TableVersion now;
      try {
        now = table.refresh();
      } catch (DeiceException e) {
        if (e.code() == ErrorCode.TABLE_REPLACED) {
          throw e;
        }
        continue;
      }
      if (attempts.hasLanded(now)) {
        return sent;
      }
      if (attempts.isRuledOut(now)) {
        throw new OvertakenException("The commit got no answer, and a writer's came first.");
      }
    }
    throw new DeiceException(
        ErrorCode.COMMIT_UNKNOWN,
        "%s The report's figures leave that commit out. If it landed, the table has snapshot %d."
            .formatted(unknown.getMessage(), sent.snapshotId()),
        unknown);
  }

  /**
   * The update is kept between attempts, so that a retry has little to write and wins the next gap.
   */
  private final class Attempts<U extends SnapshotUpdate<U>> {
    private final Change<U> change;
    private final Optional<String> id;
    private final ExecutorService pool;
    private @Nullable View view;
    private @Nullable U update;
    private @Nullable Snapshot snapshot;

    Attempts(Change<U> change, ExecutorService pool) {
      this.change = change;
      this.id = change.id();
      this.pool = pool;
    }

    boolean isDue(TableVersion base) {
      if (snapshot == null) {
        return true;
      }
      if (hasLanded(base)) {
        return false;
      }
      // Otherwise the last attempt may have landed and expired since, which releases its files.
      if (!base.metadataFiles().contains(requireNonNull(view).file)) {
        throw new OvertakenException("The table has moved on too far.");
      }
      return true;
    }

    /** A child shows it even once it has expired. */
    boolean hasLanded(TableVersion now) {
      Long sent = requireNonNull(snapshot).snapshotId();
      return now.snapshots().containsKey(sent)
          || now.snapshots().values().stream().anyMatch(each -> sent.equals(each.parent()));
    }

    /** Whether another snapshot has taken its place after the same parent. */
    boolean isRuledOut(TableVersion now) {
      Long parent = requireNonNull(snapshot).parentId();
      return now.current().stream()
          .flatMap(head -> now.ancestry(head.id()).stream())
          .anyMatch(each -> parent.equals(each.parent()));
    }

    private void stopIfRepeated(TableMetadata base, String known) {
      for (Snapshot each : base.snapshots()) {
        if (each.summary() != null && known.equals(each.summary().get(CHANGE_ID))) {
          snapshot = each;
          throw new RepeatedException();
        }
      }
    }

    TableMetadata build(TableMetadata base) {
      id.ifPresent(known -> stopIfRepeated(base, known));
      if (base.currentSnapshot() == null
          || (view != null && view.current().formatVersion() != base.formatVersion())) {
        throw new OvertakenException("The table was emptied or upgraded.");
      }
      // The kept update holds the specs of its first attempt.
      if (view != null && !view.current().specsById().keySet().equals(base.specsById().keySet())) {
        throw new OvertakenException("The partition specs have changed.");
      }
      new Integrity(table, base).check(base.currentSnapshot());
      TableMetadata admitted = change.admit(base);
      if (view == null) {
        view = new View(admitted);
      }
      view.metadata = admitted;
      view.file = table.version().file();
      if (update == null) {
        update =
            change
                .begin(new BaseTable(view, table.name().toString(), report -> {}))
                .set("deice.run-id", runId)
                .scanManifestsWith(pool)
                .writeManifestsWith(pool, 1);
        if (id.isPresent()) {
          update.set(CHANGE_ID, id.get());
        }
      }
      Snapshot next = update.apply();
      change.approve(next);
      snapshot = next;
      return TableMetadata.buildFrom(base)
          .setBranchSnapshot(next, SnapshotRef.MAIN_BRANCH)
          .build()
          .withUUID();
    }
  }

  /** The table at the version that an attempt builds on. */
  private final class View implements TableOperations {
    private final FileIO io = new StorageIo(table.storage());
    private TableMetadata metadata;
    private String file = "";

    View(TableMetadata metadata) {
      this.metadata = metadata;
    }

    @Override
    public TableMetadata current() {
      return metadata;
    }

    @Override
    public TableMetadata refresh() {
      return metadata;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata next) {
      throw new UnsupportedOperationException("Only Commits commits");
    }

    @Override
    public FileIO io() {
      return io;
    }

    @Override
    public String metadataFileLocation(String name) {
      return Layout.declaredMetadataFolder(metadata.location(), metadata.properties()) + "/" + name;
    }

    @Override
    public LocationProvider locationProvider() {
      return LocationProviders.locationsFor(metadata.location(), Map.of());
    }
  }
}
