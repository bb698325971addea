package dev.deice.core.steps.compact;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.rows.RewritePath;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What compaction committed or, in a dry run, what its first pass would commit.
 *
 * @param conflicts groups whose outputs were discarded because a writer changed their inputs
 * @param deletedRows deleted rows that the outputs leave out
 * @param convertedDeleteFiles the removed equality delete files that positions have replaced
 * @param carriedDeletes rows deleted during the rewrite, which the outputs' own deletes hide
 * @param firstGroups in a dry run, the groups that would be rewritten first
 * @param paths how the data files were rewritten
 * @param liveAfter null in a dry run, and until the step has finished
 * @param replacedExpireAt when the last snapshot with replaced files may expire; null if time alone
 *     does not allow it
 * @param reason why there was nothing to rewrite
 */
@RecordBuilder
public record CompactionResult(
    long groups,
    long commits,
    long conflicts,
    FileTotals rewritten,
    FileTotals written,
    long deletedRows,
    long carriedDeletes,
    long removedDeleteFiles,
    long writtenDeleteFiles,
    long convertedDeleteFiles,
    List<FileGroupSummary> firstGroups,
    List<SkippedFiles> leftAlone,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<RewritePath> paths,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable LiveTotals liveBefore,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable LiveTotals liveAfter,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String replacedExpireAt,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String reason)
    implements CompactionResultBuilder.With {
  public static final CompactionResult NONE =
      CompactionResultBuilder.builder()
          .rewritten(FileTotals.NONE)
          .written(FileTotals.NONE)
          .firstGroups(List.of())
          .leftAlone(List.of())
          .build();
  static final CompactionResult COMMIT = NONE.withCommits(1);
  public static final CompactionResult GROUP = NONE.withGroups(1);
  public static final CompactionResult CONFLICT = NONE.withConflicts(1);

  public CompactionResult {
    // Figures that release 0.1.0 stored have none.
    paths = Objects.requireNonNullElse(paths, List.of());
  }

  /** Adds the counts and paths of later work, and keeps this result's other lists. */
  public CompactionResult plus(CompactionResult more) {
    return new CompactionResult(
        groups + more.groups,
        commits + more.commits,
        conflicts + more.conflicts,
        rewritten.plus(more.rewritten),
        written.plus(more.written),
        deletedRows + more.deletedRows,
        carriedDeletes + more.carriedDeletes,
        removedDeleteFiles + more.removedDeleteFiles,
        writtenDeleteFiles + more.writtenDeleteFiles,
        convertedDeleteFiles + more.convertedDeleteFiles,
        firstGroups,
        leftAlone,
        RewritePath.merge(Stream.concat(paths.stream(), more.paths.stream())),
        liveBefore == null ? more.liveBefore : liveBefore,
        more.liveAfter == null ? liveAfter : more.liveAfter,
        null,
        more.groups == 0 ? reason : null);
  }
}
