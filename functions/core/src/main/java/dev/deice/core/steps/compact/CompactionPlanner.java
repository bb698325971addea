package dev.deice.core.steps.compact;

import dev.deice.core.policy.Policy;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.StorageFileIO;
import dev.deice.core.table.commit.CurrentFiles;
import dev.deice.core.table.contents.DeleteEstimates;
import dev.deice.core.table.contents.LiveFiles;
import dev.deice.core.table.rows.TableFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableMetadata;

/** Plans the file groups to rewrite in a branch's current snapshot. */
final class CompactionPlanner {
  private static final int MOST_LISTED = 20;

  /**
   * The parts of the run's state that planning needs.
   *
   * @param spent what the run has rewritten so far
   * @param unsupported the reason, by location, for each file that the run could not rewrite
   * @param workers how many processes can share one conversion
   */
  public record Inputs(
      Policy policy,
      String runId,
      long beganMillis,
      FileTotals spent,
      Map<String, String> unsupported,
      int workers) {}

  /** The file groups in priority order, and their expected result. */
  public record Plan(List<FileGroup> groups, CompactionResult expected) {}

  private CompactionPlanner() {}

  /** {@code table} must be the parsed form of {@code open}'s version. */
  public static Plan plan(
      OpenTable open,
      TableMetadata table,
      Inputs given,
      ParallelTasks tasks,
      ProgressListener listener) {
    CompactionOptions options = CompactionOptions.of(given.policy(), table);
    if (table.currentSnapshot() == null) {
      return new Plan(List.of(), CompactionResult.NONE.withReason(IdleReason.NO_DATA));
    }
    LiveFiles liveFiles =
        CurrentFiles.read(open, table, options.columns(table.schema()), tasks, listener);
    Inputs inputs = withObstacles(given, liveFiles);
    var ages =
        new FileAges(
            table,
            liveFiles,
            inputs.policy(),
            inputs.beganMillis(),
            new StorageFileIO(open.storage()),
            tasks);
    var deletes = new DeleteEstimates(liveFiles);
    var selector = new FileSelector(options, deletes, inputs.runId());
    var skipped = new SkippedFileCounter();

    var data = new DataGroupPlanner(table, inputs, liveFiles, ages, selector, skipped);
    List<FileSelector.Selection> worthwhile = data.selections();
    List<FileSelector.Selection> selected =
        new RewriteBudget(inputs, selector, skipped).select(worthwhile);
    List<FileGroup> groups = new ArrayList<>(selected.stream().map(data::group).toList());
    Set<DataFile> busy = Collections.newSetFromMap(new IdentityHashMap<>());
    selected.forEach(selection -> busy.addAll(selection.files()));
    groups.addAll(
        new DeleteGroupPlanner(table, inputs, options, deletes, skipped)
            .among(liveFiles, ages, busy));
    Set<DataFile> waiting = Collections.newSetFromMap(new IdentityHashMap<>());
    for (FileSelector.Selection selection : worthwhile) {
      // A sort of more than maxGroupSize may run after everything else.
      boolean late = FileSelector.bytes(selection.files()) > options.groupBytes();
      selection.files().stream().filter(file -> late || !busy.contains(file)).forEach(waiting::add);
    }
    groups.addAll(
        new ConversionPlanner(table, inputs, options, deletes, data, skipped)
            .among(liveFiles, ages, busy, waiting));
    CompactionResult expected = expected(groups, skipped).withLiveBefore(LiveTotals.of(liveFiles));
    return new Plan(
        groups,
        groups.isEmpty()
            ? expected.withReason(
                IdleReason.of(liveFiles, table.schema(), selector, !expected.leftAlone().isEmpty()))
            : expected);
  }

  /** Marks files as unsupported if their manifest cannot be rewritten, which removal requires. */
  private static Inputs withObstacles(Inputs inputs, LiveFiles liveFiles) {
    Map<String, String> obstacles = liveFiles.obstacles();
    Map<String, String> unsupported = new HashMap<>(inputs.unsupported());
    liveFiles
        .files()
        .filter(file -> obstacles.containsKey(file.manifestLocation()))
        .forEach(file -> unsupported.put(file.location(), obstacles.get(file.manifestLocation())));
    return new Inputs(
        inputs.policy(),
        inputs.runId(),
        inputs.beganMillis(),
        inputs.spent(),
        unsupported,
        inputs.workers());
  }

  private static CompactionResult expected(List<FileGroup> groups, SkippedFileCounter skipped) {
    CompactionResult sum = CompactionResult.NONE;
    for (FileGroup group : groups) {
      sum = sum.plus(expected(group));
    }
    // The groups of one conversion share their delete files.
    long converted =
        groups.stream()
            .filter(group -> group.kind() == FileGroup.Kind.CONVERT)
            .flatMap(group -> group.inputs().stream().map(TableFile::location))
            .distinct()
            .count();
    return sum.withConvertedDeleteFiles(converted)
        .withRemovedDeleteFiles(sum.removedDeleteFiles() + converted)
        .withFirstGroups(groups.stream().limit(MOST_LISTED).map(FileGroup::summary).toList())
        .withLeftAlone(skipped.first(MOST_LISTED));
  }

  private static CompactionResult expected(FileGroup group) {
    FileTotals input = group.summary().input();
    FileTotals output = group.summary().expected();
    if (group.kind() != FileGroup.Kind.DATA) {
      return CompactionResult.GROUP
          .withRemovedDeleteFiles(group.kind() == FileGroup.Kind.CONVERT ? 0 : input.files())
          .withWrittenDeleteFiles(output.files());
    }
    long rows = group.task().files().stream().mapToLong(TableFile::rows).sum();
    long deleted = Math.round(rows * (1 - (double) output.bytes() / Math.max(1, input.bytes())));
    long own = group.task().deletes().stream().filter(file -> file.target() != null).count();
    return CompactionResult.GROUP
        .withRewritten(input)
        .withWritten(output)
        .withDeletedRows(deleted)
        .withRemovedDeleteFiles(own);
  }
}
