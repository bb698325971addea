package dev.deice.core.table.guard;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.MetadataName;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableVersion;
import java.util.Optional;
import java.util.stream.Stream;

/** The guards that need only the table's own metadata. They stop both engines. */
public final class TableGuards {
  private static final int NEWEST_FORMAT = 3;
  private static final String GC_ENABLED = "gc.enabled";

  private TableGuards() {}

  public static void check(OpenTable table) {
    checkMayCommit(table);
    checkMayDelete(table);
  }

  public static void checkMayCommit(OpenTable table) {
    TableVersion version = table.version();
    if (version.formatVersion() > NEWEST_FORMAT || version.formatVersion() < 1) {
      throw new DeiceException(
          ErrorCode.UNSUPPORTED_FORMAT,
          "%s has format version %d. deice knows which files are live in versions 1 to %d only, so it changes nothing. Use a newer deice."
              .formatted(table.name(), version.formatVersion(), NEWEST_FORMAT));
    }
    if (version.properties().containsKey("encryption.key-id")) {
      throw new DeiceException(
          ErrorCode.UNSUPPORTED_FORMAT,
          table.name()
              + " uses Iceberg's own encryption, so deice cannot read its manifests. Maintain it"
              + " with an engine that holds the key.");
    }
    if (table.catalog().isManaged()) {
      throw new DeiceException(
          ErrorCode.MANAGED_TABLE,
          table.name()
              + " is in S3 Tables, which maintains it, so deice changes nothing. Even a tag would stop that service's snapshot expiry. Use probe or report to watch it.");
    }
    MirroredTableGuard.check(table);
    if (!table.layout().owns(table.storage().resolve(version.file()))) {
      throw new DeiceException(
          ErrorCode.TABLE_MOVED,
          "The catalog points to %s, but that file places the table at %s. It looks like a copy whose original may still be in use. Register the metadata file that is in the table's location."
              .formatted(version.file(), version.location()));
    }
  }

  private static void checkMayDelete(OpenTable table) {
    // Nessie sets this only in its response, because its other branches share the files.
    String collection =
        Stream.of(table.version().properties(), table.catalog().servedProperties(table.name()))
            .map(properties -> properties.getOrDefault(GC_ENABLED, "true"))
            .filter(value -> !Boolean.parseBoolean(value))
            .findFirst()
            .orElse("true");
    if (!Boolean.parseBoolean(collection)) {
      throw new DeiceException(
          ErrorCode.GC_DISABLED,
          "%s has %s=%s, which says that its files may belong to another table. Nothing was expired or deleted. Set it to true only if this table owns all its files."
              .formatted(table.name(), GC_ENABLED, collection));
    }
  }

  /** Reports a table at the root of a bucket, where files may belong to anyone. */
  public static Optional<Problem> bucketRoot(OpenTable table) {
    return Stream.of(table.layout().location(), table.layout().metadataFolder())
        .filter(folder -> Locations.normalizedPath(folder).isEmpty())
        .findFirst()
        .map(
            folder ->
                new Problem(
                    ErrorCode.BUCKET_ROOT,
                    "The location of %s is the root %s/, where unreferenced files may be anyone's and Athena's VACUUM fails. Move the table into a folder, or run only the expire step on the native engine."
                        .formatted(table.name(), folder)));
  }

  /** Audit trails and checkpoints inside a table would be swept as orphans. */
  public static void checkOutside(OpenTable table, StateFolder state) {
    if (table.layout().owns(state.storage().resolve(state.root()))) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "The state folder %s lies inside %s. Choose one outside every table."
              .formatted(state.root(), table.name()));
    }
  }

  /** Stops expiry too: a table converted or copied in place reads the files that expiry frees. */
  static DeiceException sharedFilesError(OpenTable table, String evidence) {
    return new DeiceException(
        ErrorCode.SHARED_LOCATION,
        "%s does not have %s to itself: %s, which may read the same data files. Nothing was expired or deleted. Drop or move that table first."
            .formatted(table.name(), table.layout().location(), evidence));
  }

  /**
   * Refuses a Hadoop catalog's table. There the files are the catalog, so a commit through this
   * catalog would fork the table, and the Hadoop catalog's commits would look like orphans.
   */
  public static void checkCommitsGoThroughCatalog(OpenTable table) {
    if (MetadataName.of(table.version().file()).byRename()
        && !table.isBeingAdopted()
        && !table.version().properties().containsKey(OwnershipProperties.FILE)) {
      throw new DeiceException(
          ErrorCode.TABLE_MOVED,
          "%s was written by a Hadoop catalog, which may still own %s. If nothing writes through it any more, make sure that this catalog has the highest v-number in that folder, then run once on %s alone with --adopt. For a damaged table, give --adopt to recover instead."
              .formatted(table.version().file(), table.name(), table.name()));
    }
  }

  public static TableVersion refreshForChange(OpenTable table) {
    TableVersion version = table.refresh();
    check(table);
    checkCommitsGoThroughCatalog(table);
    return version;
  }

  static Problem shared(OpenTable table, String evidence) {
    return new Problem(
        ErrorCode.SHARED_LOCATION,
        "%s does not have %s to itself: %s. Unreferenced files there may be another table's, so none are removed. Give each table a folder of its own, or move a dropped table's leftovers away."
            .formatted(table.name(), table.layout().location(), evidence));
  }
}
