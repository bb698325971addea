package dev.deice.core.steps.erase;

import dev.deice.core.steps.StepContext;
import dev.deice.core.storage.KeyRange;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.ParallelLister;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.FileDeleter;
import dev.deice.core.table.FileKind;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableChanges;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.commit.OwnStatistics;
import dev.deice.core.table.guard.TableGuards;
import dev.deice.core.table.retention.MetadataCommit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;

/**
 * Removes the statistics that may hold erased values: all of deice's sketches, and the partition
 * statistics that match. Their files need not wait for {@code orphanAge}. Each was either
 * committed, or written by an analysis that the erasure's mark keeps from committing.
 */
public record StatisticsErasure(StepContext context, List<StoredFile> stored) {
  /** Call before {@link ErasureMark#begin}. An analysis that starts after that may still commit. */
  public static StatisticsErasure list(StepContext context) {
    OpenTable table = context.table();
    Set<String> committed = names(table.refresh());
    List<StoredFile> stored = new ArrayList<>();
    if (!table.catalog().isManaged()) {
      ParallelLister.forEachFile(
          table.storage(),
          context.limits().tasks(),
          KeyRange.folder(table.layout().metadataFolder()),
          file ->
              committed.contains(Locations.name(file.location()))
                  || OwnStatistics.isOwn(file.location()),
          stored::add);
    }
    stored.removeIf(file -> table.layout().kind(file.location()) != FileKind.STATISTICS);
    return new StatisticsErasure(context, stored);
  }

  /** Takes them out of the table. */
  public void drop(Matches found) {
    Set<String> matching = found.locations(MatchingFile.Kind.STATISTICS);
    Predicate<String> goes = file -> OwnStatistics.isSketchFile(file) || matching.contains(file);
    var unused =
        MetadataCommit.guarded(context.table(), context.changes(), context.sleeper())
            .commit(
                base -> base.statistics().stream().anyMatch(each -> goes.test(each.file())),
                (base, any) -> any ? Optional.of(table -> without(table, goes)) : Optional.empty());
  }

  private static TableMetadata without(TableMetadata table, Predicate<String> goes) {
    TableMetadata.Builder next = TableMetadata.buildFrom(table);
    table.statisticsFiles().stream()
        .filter(file -> goes.test(file.path()))
        .forEach(file -> next.removeStatistics(file.snapshotId()));
    table.partitionStatisticsFiles().stream()
        .filter(file -> goes.test(file.path()))
        .forEach(file -> next.removePartitionStatistics(file.snapshotId()));
    return next.build();
  }

  /** Deletes the listed files that the table no longer names. Call before the expiry. */
  public void delete(Consumer<StoredFile> deleted) {
    List<TableChanges.Deletion> due =
        unnamed(
            stored.stream().map(file -> new TableChanges.Deletion(file, "unreferenced")).toList());
    if (due.isEmpty()) {
      return;
    }
    List<Storage.DeleteFailure> refused = context.changes().delete(due, this::unnamed, deleted);
    if (!refused.isEmpty()) {
      throw FileDeleter.refused(
          refused.subList(0, 1), refused.size(), context.table().layout().metadataFolder());
    }
  }

  private List<TableChanges.Deletion> unnamed(List<TableChanges.Deletion> files) {
    Set<String> named = names(TableGuards.refreshForChange(context.table()));
    return files.stream()
        .filter(each -> !named.contains(Locations.name(each.file().location())))
        .toList();
  }

  /** A name matches under every spelling of its folder. */
  private static Set<String> names(TableVersion version) {
    return version.statistics().stream()
        .map(each -> Locations.name(each.file()))
        .collect(Collectors.toSet());
  }
}
