package dev.deice.core.steps.compact;

import dev.deice.core.policy.PolicyKey;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.contents.LiveFiles;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;

/** Says why a plan has no groups, in the terms of the policy keys that would change that. */
final class IdleReason {
  static final String NO_DATA = "The table has no data files.";

  private IdleReason() {}

  static String of(LiveFiles files, Schema schema, FileSelector selector, boolean skippedSome) {
    if (files.dataFiles().findAny().isEmpty()) {
      return NO_DATA;
    }
    if (skippedSome) {
      return "All the files worth rewriting were left alone.";
    }
    CompactionOptions options = selector.options();
    List<List<DataFile>> partitions =
        files.partitions().stream().map(each -> options.matching(each, schema)).toList();
    if (partitions.stream().allMatch(List::isEmpty)) {
      return "No data file matches where.";
    }
    long mostSmall =
        partitions.stream()
            .mapToLong(each -> each.stream().filter(selector::isSmall).count())
            .max()
            .orElse(0);
    String deletes =
        files.deleteFiles().findAny().isEmpty()
            ? ""
            : " No file's deleted rows reach deleteRatioThreshold (%s)."
                .formatted(options.policy().get(PolicyKey.DELETE_RATIO_THRESHOLD).value());
    return bySize(mostSmall, options) + deletes;
  }

  private static String bySize(long mostSmall, CompactionOptions options) {
    String small = "under minFileSize (%s)".formatted(Units.bytes(options.minBytes()));
    if (mostSmall == 0) {
      return "No data file is far enough from the target size.";
    }
    if (mostSmall == 1) {
      return "No partition has two files %s.".formatted(small);
    }
    return mostSmall < options.leastInputs()
        ? "A partition has at most %d files %s, and minInputFiles is %d."
            .formatted(mostSmall, small, options.leastInputs())
        : "Merging the files %s would gain too little.".formatted(small);
  }
}
