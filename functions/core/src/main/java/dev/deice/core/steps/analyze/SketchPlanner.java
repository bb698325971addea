package dev.deice.core.steps.analyze;

import com.carrotsearch.hppc.LongHashSet;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.commit.OwnStatistics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a snapshot's sketches can build on those of an ancestor. Only deice's own serve,
 * because other engines do not record how many of their rows have been deleted.
 */
final class SketchPlanner {
  /** Each takes a few requests in turn, and all must fit in one round. */
  private static final int MOST_COMPARISONS = 200;

  private static final String MANY_DELETES = "deletes affect too much of the table";

  private static final Set<Type.TypeID> NOT_COUNTED =
      Set.of(Type.TypeID.GEOMETRY, Type.TypeID.GEOGRAPHY, Type.TypeID.UNKNOWN);

  private final AnalyzedSnapshot target;
  private final List<Types.NestedField> columns;
  private final Map<Integer, String> types = new TreeMap<>();
  private final String erasures;

  private enum Change {
    WRITE,
    REWRITE,
    OWN_REWRITE;

    static Change of(SnapshotEntry commit) {
      if (!commit.rewritesOnly()) {
        return WRITE;
      }
      return commit.isByDeice() ? OWN_REWRITE : REWRITE;
    }
  }

  /** Consecutive commits of one kind. */
  private record Span(SnapshotEntry before, SnapshotEntry last, Change change) {}

  SketchPlanner(AnalyzedSnapshot target) {
    this.target = target;
    columns =
        target.table().schema().columns().stream()
            .filter(field -> field.type().isPrimitiveType())
            .filter(field -> !NOT_COUNTED.contains(field.type().typeId()))
            .toList();
    columns.forEach(field -> types.put(field.fieldId(), field.type().toString()));
    erasures = Coverage.erasures(target.version().properties());
  }

  /** Empty if the snapshot has current sketches, or no column to count. */
  Optional<SketchPlan> plan() {
    if (columns.isEmpty()) {
      return Optional.empty();
    }
    Map<Long, StatisticsFile> own = new HashMap<>();
    target.table().statisticsFiles().stream()
        .filter(file -> OwnStatistics.isSketchFile(file.path()))
        .forEach(file -> own.put(file.snapshotId(), file));
    List<SnapshotEntry> line = target.version().ancestry(target.id());
    for (int back = 0; back < line.size(); back++) {
      StatisticsFile file = own.get(line.get(back).id());
      if (file != null) {
        return from(file, line.subList(0, back + 1));
      }
    }
    return Optional.of(all("no earlier snapshot has deice's statistics"));
  }

  /** {@code line} goes from the target back to the snapshot of {@code stored}. */
  private Optional<SketchPlan> from(StatisticsFile stored, List<SnapshotEntry> line) {
    SketchFile base = SketchFile.of(target.context().table().storage(), stored);
    Coverage seen =
        base.state(Coverage.class)
            .filter(each -> each.types() != null && each.doubtful() != null)
            .orElse(null);
    if (seen == null) {
      return Optional.of(all("the last statistics cannot be read"));
    }
    List<Span> spans = spans(line);
    String obstacle = obstacle(seen, spans);
    if (obstacle != null) {
      return Optional.of(all(obstacle));
    }
    if (seen.skippedRows() > 0 && !isOnlyAppendedTo(stored, line)) {
      return Optional.of(all("the last pass could not read some files"));
    }
    if (line.size() == 1 && seen.types().equals(types)) {
      return Optional.empty();
    }
    return Optional.of(
        base.forEach(blob -> blob.type().equals(ColumnSketch.TYPE), ColumnSketch::check)
            ? added(base, seen, spans)
            : all("the last statistics cannot be read"));
  }

  /** Otherwise a file may have been replaced by one that can be read. */
  private static boolean isOnlyAppendedTo(StatisticsFile stored, List<SnapshotEntry> line) {
    return stored.blobMetadata().stream()
            .anyMatch(blob -> blob.sourceSnapshotId() == stored.snapshotId())
        && line.subList(0, line.size() - 1).stream().allMatch(SnapshotEntry::appendsOnly);
  }

  private @Nullable String obstacle(Coverage seen, List<Span> spans) {
    if (!erasures.equals(seen.erasures())) {
      return "rows have been erased";
    }
    // An imported file may have held a column before the table did.
    boolean imports = target.table().properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
    for (Types.NestedField column : columns) {
      boolean nullUntilNow =
          column.fieldId() > seen.lastColumnId() && column.initialDefault() == null && !imports;
      if (!nullUntilNow && !column.type().toString().equals(seen.types().get(column.fieldId()))) {
        return "the column %s is new or has a new type".formatted(column.name());
      }
    }
    return spans.size() > MOST_COMPARISONS
        ? "writes and rewrites have alternated over " + MOST_COMPARISONS + " times"
        : null;
  }

  /**
   * Rewrites change no value, so their files are not read. The files that they replaced are still
   * stored, and are never more than the new rows. deice's own rewrites need no comparison.
   */
  private static List<Span> spans(List<SnapshotEntry> line) {
    List<Span> spans = new ArrayList<>();
    int start = line.size() - 1;
    for (int index = line.size() - 2; index >= 0; index--) {
      Change change = Change.of(line.get(index));
      if (index == 0 || Change.of(line.get(index - 1)) != change) {
        if (change != Change.OWN_REWRITE) {
          spans.add(new Span(line.get(start), line.get(index), change));
        }
        start = index;
      }
    }
    return spans;
  }

  private SketchPlan added(SketchFile base, Coverage seen, List<Span> spans) {
    List<FileSource> sources = new ArrayList<>();
    List<SnapshotDiff> deletions = new ArrayList<>();
    for (Span span : spans) {
      SnapshotFiles before = target.filesOf(span.before());
      SnapshotFiles after = target.filesOf(span.last());
      if (span.change() == Change.REWRITE) {
        if (!RowCounts.fitRewrite(before, after)) {
          return all("another engine's rewrite changed the number of rows");
        }
        continue;
      }
      SnapshotDiff diff = SnapshotDiff.between(before, after).orElse(null);
      if (diff == null) {
        return all(MANY_DELETES);
      }
      sources.addAll(diff.added());
      if (!diff.affected().isEmpty()) {
        deletions.add(diff);
      }
    }
    Coverage coverage = coverage(seen.rows(), seen.doubtful(), seen.skippedRows());
    var plan = new SketchPlan(columns, base, coverage, sources, deletions, Map.of(), null);
    return deletions.isEmpty() || DeletedValues.areWorthFinding(plan) ? plan : all(MANY_DELETES);
  }

  SketchPlan all(String reason) {
    SnapshotFiles files = target.files();
    List<FileSource> sources =
        FileSource.of(files, files.manifests(ManifestContent.DATA), new LongHashSet());
    return new SketchPlan(
        columns, null, coverage(0, Map.of(), 0), sources, List.of(), Map.of(), reason);
  }

  private Coverage coverage(long rows, Map<Integer, Long> doubtful, long skipped) {
    return new Coverage(types, target.table().lastColumnId(), erasures, rows, doubtful, skipped);
  }
}
