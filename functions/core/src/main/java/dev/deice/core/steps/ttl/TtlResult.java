package dev.deice.core.steps.ttl;

import dev.deice.core.runtime.text.Units;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * What the ttl step removed, or would remove. Fields may be added, never renamed or removed.
 *
 * @param assumesUtc whether the column's values may lack a zone
 * @param rows the rows of the dropped files, including any that deletes already hid
 * @param tableRows the same for all files, before the commit
 * @param nextDue the earliest time at which another of the files may go; null if none ever can
 * @param mixed only in a plan
 * @param rollbackTo the last snapshot with the rows, as text; null unless a run removed some
 * @param heldBy the first {@link #MOST_HOLDERS} of the {@code holders}
 */
@RecordBuilder
public record TtlResult(
    String column,
    boolean assumesUtc,
    String cutoff,
    long files,
    long rows,
    long bytes,
    long deleteFiles,
    long tableRows,
    @Nullable String nextDue,
    @Nullable Mixed mixed,
    @Nullable String rollbackTo,
    int holders,
    List<Holder> heldBy)
    implements TtlResultBuilder.With {

  static final TtlResult NONE =
      TtlResultBuilder.builder().column("").cutoff("").heldBy(List.of()).build();

  /** The figures are passed in a state machine's state, which must stay small. */
  static final int MOST_HOLDERS = 30;

  /** The files that stay because of a young or null value, and the old rows in them. */
  public record Mixed(long files, long oldRows) {}

  /** A tag or branch that still has old rows. {@code until} is null if it never lapses. */
  public record Holder(String name, String type, @Nullable String until) {
    private String describe() {
      return "%s '%s' (%s)".formatted(type, name, until == null ? "no end" : "until " + until);
    }
  }

  /** Takes what was removed from the summary of ttl's own commit. */
  TtlResult ofCommit(Snapshot made) {
    ToLongFunction<String> count = key -> PropertyUtil.propertyAsLong(made.summary(), key, 0);
    long removed = count.applyAsLong(SnapshotSummary.DELETED_RECORDS_PROP);
    return with()
        .files(count.applyAsLong(SnapshotSummary.DELETED_FILES_PROP))
        .rows(removed)
        .bytes(count.applyAsLong(SnapshotSummary.REMOVED_FILE_SIZE_PROP))
        .deleteFiles(count.applyAsLong(SnapshotSummary.REMOVED_DELETE_FILES_PROP))
        .tableRows(tableRows + removed)
        .rollbackTo(String.valueOf(made.parentId()))
        .build();
  }

  List<String> lines(boolean planned) {
    List<String> lines = new ArrayList<>();
    String rule = "%s is before %s".formatted(column, cutoff);
    if (files == 0) {
      lines.add("nothing removed: in no file every %s.".formatted(rule));
    } else {
      lines.add(
          "%s %s of %s, in %s (%s), whose %s."
              .formatted(
                  planned ? "would remove" : "removed",
                  Units.count(rows),
                  Units.count(tableRows, "row"),
                  Units.count(files, "file"),
                  Units.bytes(bytes),
                  rule));
    }
    if (assumesUtc) {
      lines.add("Values without a time zone count as UTC.");
    }
    if (deleteFiles > 0) {
      lines.add("Delete files that go with them: " + Units.count(deleteFiles) + ".");
    }
    if (mixed != null) {
      lines.add(
          "Old rows that remain, in files with young or null values: %s in %s."
              .formatted(Units.count(mixed.oldRows()), Units.count(mixed.files(), "file")));
    }
    if (files > 0) {
      lines.add(
          rollbackTo == null
              ? "The rows can be rolled back to until their snapshot expires."
              : "To bring the rows back, roll back to snapshot %s before it expires."
                  .formatted(rollbackTo));
    }
    if (holders > 0) {
      String more = holders > heldBy.size() ? ", and " + (holders - heldBy.size()) + " more" : "";
      lines.add(
          heldBy.stream()
              .map(Holder::describe)
              .collect(Collectors.joining(", ", "Old rows are held longer by ", more + ".")));
    }
    return lines;
  }
}
