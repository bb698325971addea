package dev.deice.core.catalog;

import dev.deice.core.storage.Locations;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a table or partition in Hive's model, which Glue shares, may keep its files. */
public final class HiveLocations {
  // Spark and Hudi may leave a placeholder as the location. The template is Athena's projection.
  private static final List<String> PARAMETERS = List.of("path", "storage.location.template");

  private HiveLocations() {}

  /** Returns the folders that the parameters of a table or of its SerDe name. */
  public static Stream<String> inParameters(@Nullable Map<String, String> parameters) {
    return parameters == null
        ? Stream.empty()
        : PARAMETERS.stream()
            .flatMap(key -> Stream.ofNullable(parameters.get(key)))
            .map(HiveLocations::fixedPart);
  }

  /** A symlink table's location holds only lists of files, which Delta and S3 put beside it. */
  public static Stream<String> of(@Nullable String location, @Nullable String inputFormat) {
    boolean symlinks = inputFormat != null && inputFormat.endsWith("SymlinkTextInputFormat");
    return Stream.ofNullable(location)
        .map(HiveLocations::fixedPart)
        .map(
            folder -> symlinks ? Locations.parent(Locations.withoutTrailingSlash(folder)) : folder);
  }

  /** The folder above the first variable or wildcard. */
  private static String fixedPart(String location) {
    String fixed = location.split("\\$\\{|\\*", 2)[0];
    return fixed.equals(location) ? location : Locations.parent(fixed);
  }
}
