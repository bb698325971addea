package dev.deice.core.steps.analyze;

import dev.deice.core.table.Erasures;
import java.util.Map;

/**
 * What the sketches of one file have seen. It is stored as JSON in the file's footer.
 *
 * @param types each column's type, by field id. A value's bytes depend on it
 * @param lastColumnId the table's, so a column with a higher id was in none of the files
 * @param erasures see {@link #erasures(Map)}
 * @param rows the rows that were read
 * @param doubtful for each column, the most values that its sketch lacks because of deletes
 * @param skippedRows the rows in files that could not be read
 */
record Coverage(
    Map<Integer, String> types,
    int lastColumnId,
    String erasures,
    long rows,
    Map<Integer, Long> doubtful,
    long skippedRows) {
  /** With the sketch's own error, this keeps an estimate within 5%. */
  private static final double TOLERANCE = 0.02;

  /** Returns a text that changes whenever an erasure begins or ends. */
  static String erasures(Map<String, String> properties) {
    return properties.getOrDefault(Erasures.RUNNING, "")
        + "/"
        + properties.getOrDefault(Erasures.ENDED, "");
  }

  static boolean isNegligible(long some, long all) {
    return some <= all * TOLERANCE;
  }

  Coverage plus(long read, long skipped) {
    return new Coverage(
        types, lastColumnId, erasures, rows + read, doubtful, skippedRows + skipped);
  }

  Coverage doubting(Map<Integer, Long> values) {
    return new Coverage(types, lastColumnId, erasures, rows, values, skippedRows);
  }
}
