package dev.deice.core.monitor.unowned;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.Problem;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.figures.StoragePrices;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The folders of a location that belong to no table, largest first.
 *
 * @param owner what owns the whole location, if anything does
 * @param tablesPresent how many tables of the catalog use the location
 * @param total the sum of {@code unowned} and {@code unverified}, of which one is empty
 * @param unverified the folders that would be unowned, but may belong to something {@code unread}
 */
public record UnownedReport(
    String location,
    String measuredAt,
    @Nullable String owner,
    int tablesPresent,
    Size stored,
    Size total,
    List<Folder> unowned,
    List<Folder> unverified,
    List<Unread> unread) {

  /** {@code share} is of the location's bytes. */
  public record Size(long files, long bytes, double share, double dollarsPerMonth) {
    static Size of(FileTotals part, FileTotals whole) {
      // Files may arrive between two listings.
      double share = Math.min(1, (double) part.bytes() / Math.max(1, whole.bytes()));
      return new Size(part.files(), part.bytes(), share, StoragePrices.perMonth(part.bytes()));
    }
  }

  /** {@code recent} says that it changed so lately that something may be using it. */
  public record Folder(
      String location,
      Size size,
      String lastModified,
      boolean recent,
      List<Format> formats,
      List<IcebergTable> icebergTables) {}

  /** A table format whose metadata is in a folder. */
  public enum Format {
    ICEBERG,
    DELTA,
    HUDI;

    @JsonValue
    String json() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** {@code copyOf} is the catalog's table with the same UUID. */
  public record IcebergTable(String metadataFile, @Nullable TableName copyOf) {}

  /** A table, database or file that could not be read. */
  public record Unread(String name, Problem error) {}
}
