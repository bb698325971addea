package dev.deice.core.steps.analyze;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.runtime.TableScope;
import dev.deice.core.table.rows.TableFile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/**
 * Finds the values that deletes may have taken, by reading the affected files as they were and as
 * they are. A few rows can hold most of a column's values, so no count of rows can tell.
 *
 * <p>A value that is not seen again leaves the sketch, which so keeps no hash of a deleted value.
 * An unread file may still hold it, so such values add up to the most that an estimate is too low.
 */
final class DeletedValues {
  /** Two sketches of each column take up to 140 MB. */
  private static final int MOST_COLUMNS = 256;

  /** The affected files are read twice, so above this share a full pass costs little more. */
  private static final double LARGEST_SHARE = 0.25;

  private static final int OLD_FILES_CONSULTED = 4;

  private final AnalyzedSnapshot target;
  private final SketchPlan plan;
  private final Consumer<AnalyzeResult> figures;
  private final Map<Integer, ValueSet> gone = new HashMap<>();
  private final Map<Integer, Long> doubtful;

  DeletedValues(AnalyzedSnapshot target, SketchPlan plan, Consumer<AnalyzeResult> figures) {
    this.target = target;
    this.plan = plan;
    this.figures = figures;
    doubtful = new TreeMap<>(plan.coverage().doubtful());
  }

  /** Whether that is much less work than a full pass, and likely to fit in one round. */
  static boolean areWorthFinding(SketchPlan plan) {
    List<TableFile> files =
        plan.deletions().stream().flatMap(diff -> diff.affected().stream()).toList();
    return plan.columns().size() <= MOST_COLUMNS
        && files.size() <= SketchScan.BATCH_FILES
        && files.stream().mapToDouble(TableFile::bytes).sum() <= SketchScan.BATCH_BYTES
        && files.stream().mapToDouble(TableFile::rows).sum() <= plan.expectedRows() * LARGEST_SHARE;
  }

  /** Returns why a full pass is due, if it is. */
  Optional<String> find() {
    TableScope.current().share().holdAll();
    Map<Integer, Long> counted = new HashMap<>();
    plan.baseSketches(plan.coverage().types().keySet())
        .forEach((id, sketch) -> counted.put(id, sketch.values().estimate()));
    for (SnapshotDiff diff : plan.deletions()) {
      if (!compare(diff)) {
        return Optional.of("a file that lost rows cannot be read");
      }
      for (Types.NestedField column : plan.columns()) {
        long lost = doubtful.getOrDefault(column.fieldId(), 0L);
        if (!Coverage.isNegligible(lost, counted.getOrDefault(column.fieldId(), 0L))) {
          return Optional.of(
              "the column %s may have lost over 2%% of its values".formatted(column.name()));
        }
      }
    }
    // A pause just after this would repeat the comparison in every round, and nothing else.
    target.context().limits().budget().pauseIfSpent();
    return Optional.empty();
  }

  /** Call after {@link #find}. */
  SketchPlan plan() {
    return plan.without(gone, doubtful);
  }

  /** Returns false if a file cannot be read. */
  private boolean compare(SnapshotDiff diff) {
    List<ColumnSketch> then = newSketches();
    List<ColumnSketch> now = newSketches();
    if (!read(diff.affected(), diff.before(), then) || !read(diff.changed(), diff.after(), now)) {
      return false;
    }
    // Rows come back if their delete file is removed.
    for (int index = 0; index < now.size(); index++) {
      doubt(index, now.get(index).values().minus(then.get(index).values()));
    }
    if (!read(likelyHolders(diff), diff.after(), now)) {
      return false;
    }
    for (int index = 0; index < now.size(); index++) {
      ValueSet lost = then.get(index).values().minus(now.get(index).values());
      doubt(index, lost);
      gone.merge(
          plan.columns().get(index).fieldId(),
          lost,
          (some, more) -> some.plus(more.hashes(), more.hasEmpty()));
    }
    return true;
  }

  private void doubt(int column, ValueSet values) {
    if (values.estimate() > 0) {
      doubtful.merge(plan.columns().get(column).fieldId(), values.estimate(), Long::sum);
    }
  }

  /** New files hold the rows that were updated or copied. Any file has the common values. */
  private List<TableFile> likelyHolders(SnapshotDiff diff) {
    Stream<TableFile> files =
        diff.added().isEmpty() && !diff.removed().isEmpty()
            ? diff.after().someDataFiles(OLD_FILES_CONSULTED).stream()
            : diff.added().stream().flatMap(source -> source.list().stream());
    Set<List<?>> partitions =
        diff.affected().stream().map(TableFile::partition).collect(Collectors.toSet());
    Set<TableFile> done = Set.copyOf(diff.changed());
    List<TableFile> nearestFirst =
        files
            .filter(file -> !done.contains(file))
            .limit(SnapshotDiff.MOST_LISTED)
            .sorted(Comparator.comparing(file -> !partitions.contains(file.partition())))
            .toList();
    // All the comparisons together read about one batch.
    int shares = plan.deletions().size();
    return SketchScan.batches(nearestFirst, file -> shares, file -> file.bytes() * shares).stream()
        .findFirst()
        .orElse(List.of());
  }

  private List<ColumnSketch> newSketches() {
    return Stream.generate(ColumnSketch::new).limit(plan.columns().size()).toList();
  }

  private boolean read(List<TableFile> files, SnapshotFiles snapshot, List<ColumnSketch> sketches) {
    var scan = new SketchScan(target, new Schema(plan.columns()), sketches, ScanProgress.NONE);
    try {
      scan.run(files, snapshot);
      return scan.progress().skipped() == null;
    } catch (DeiceException e) {
      // A file may have been removed from the table because it was lost.
      if (e.isBadFile()) {
        return false;
      }
      throw e;
    } finally {
      figures.accept(AnalyzeResult.read(ScanProgress.NONE, scan.progress()));
    }
  }
}
