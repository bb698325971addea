package dev.deice.core.table;

import dev.deice.core.storage.KeyRange;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The folders of a table, resolved and without a trailing slash.
 *
 * @param hashed whether data goes into hash folders, as in Iceberg's object-storage layout
 */
public record TableLayout(
    String location, String metadataFolder, String dataFolder, boolean hashed) {
  /** How Iceberg begins the name of a partition statistics file. */
  public static final String PARTITION_STATISTICS = "partition-stats-";

  /** The property that names a folder for Flink's pending manifests. */
  public static final String FLINK_FOLDER = "flink.manifests.location";

  private static final String LEASE = ".deice-claim";
  private static final String EXPIRY_MARKER = ".deice-expiry-";
  private static final String ERASURE = ".deice-erasure";
  private static final String OWN_PREFIX = ".deice-";
  private static final List<String> DATA_PATHS =
      List.of("write.data.path", "write.object-storage.path", "write.folder-storage.path");
  private static final Pattern MANIFEST =
      Pattern.compile("([\\p{XDigit}-]{36}-m\\d+|optimized-m-.*)\\.avro");
  private static final Pattern MANIFEST_LIST = Pattern.compile("snap--?\\d+-.*\\.avro");

  private static final Pattern OUTPUT =
      Pattern.compile("deice(-\\p{XDigit}{8}){2}-\\p{XDigit}{32}-\\d");

  public static TableLayout of(Storage storage, String location, Map<String, String> properties) {
    String base = Locations.withoutTrailingSlash(location);
    String data = dataPaths(properties).stream().findFirst().orElse(base + "/data");
    UnaryOperator<String> resolve =
        folder -> Locations.withoutTrailingSlash(storage.resolve(folder));
    return new TableLayout(
        resolve.apply(location),
        resolve.apply(declaredMetadataFolder(location, properties)),
        resolve.apply(data),
        Boolean.parseBoolean(properties.get("write.object-storage.enabled")));
  }

  public static TableLayout of(Storage storage, TableVersion version) {
    return of(storage, version.location(), version.properties());
  }

  /** The data paths in the properties. Iceberg writes to the first, but other writers differ. */
  public static List<String> dataPaths(Map<String, String> properties) {
    return DATA_PATHS.stream()
        .map(properties::get)
        .filter(path -> path != null && !path.isBlank())
        .toList();
  }

  /** Every folder that a writer of the table may use, as the table spells it. */
  public static List<String> declaredFolders(String location, Map<String, String> properties) {
    String base = Locations.withoutTrailingSlash(location);
    Stream<String> folders =
        base.isBlank()
            ? Stream.empty()
            : Stream.of(base, base + "/data", declaredMetadataFolder(base, properties));
    return Stream.concat(folders, dataPaths(properties).stream()).toList();
  }

  /** The metadata folder as the table spells it. Readers expect that spelling in the next file. */
  public static String declaredMetadataFolder(String location, Map<String, String> properties) {
    String custom = properties.getOrDefault("write.metadata.path", "");
    return custom.isBlank()
        ? Locations.withoutTrailingSlash(location) + "/metadata"
        : Locations.withoutTrailingSlash(custom);
  }

  /** The fewest folders that contain the location, the metadata folder and the data folder. */
  public List<String> roots() {
    List<String> folders = Stream.of(location, metadataFolder, dataFolder).distinct().toList();
    return folders.stream()
        .filter(folder -> folders.stream().noneMatch(other -> folder.startsWith(other + "/")))
        .toList();
  }

  public List<KeyRange> ranges() {
    return new ArrayList<>(roots().stream().map(KeyRange::folder).toList());
  }

  /** Whether a listing of the roots should show this file. */
  public boolean covers(String resolved) {
    return owns(resolved)
        || (Locations.isWithin(resolved, dataFolder) && !isAnotherTables(resolved));
  }

  /** In a shared data path, the last two folders of a table's location follow the hash. */
  private boolean isAnotherTables(String resolved) {
    if (!hashed || owns(resolved)) {
      return false;
    }
    String path = Locations.normalizedPath(location);
    String context = path.substring(Locations.parent(Locations.parent(path)).length());
    return !resolved.contains(context + "/");
  }

  /** Whether the file is in a folder that only this table should use. */
  public boolean owns(String resolved) {
    return Locations.isWithin(resolved, location) || Locations.isWithin(resolved, metadataFolder);
  }

  public boolean holdsMetadata(String resolved) {
    return Locations.isWithin(resolved, metadataFolder)
        && !(Locations.isWithin(resolved, dataFolder)
            && !Locations.isWithin(metadataFolder, dataFolder));
  }

  /** Whether the file is a folder marker, a record that deice keeps, or another table's. */
  public boolean ignores(String resolved) {
    String name = Locations.name(resolved);
    return name.isEmpty()
        || name.endsWith("_$folder$")
        || name.equals(LEASE)
        || name.equals(ERASURE)
        || name.startsWith(EXPIRY_MARKER)
        || isAnotherTables(resolved);
  }

  public FileKind kind(String resolved) {
    if (ignores(resolved)) {
      return FileKind.IGNORED;
    }
    if (!holdsMetadata(resolved)) {
      return FileKind.DATA;
    }
    String name = Locations.name(resolved);
    if (MetadataName.isMetadataFile(name)) {
      return FileKind.TABLE_METADATA;
    }
    if (MANIFEST_LIST.matcher(name).matches()) {
      return FileKind.MANIFEST_LIST;
    }
    if (MANIFEST.matcher(name).matches()) {
      return FileKind.MANIFEST;
    }
    return name.endsWith(".stats") || isPartitionStatistics(name)
        ? FileKind.STATISTICS
        : FileKind.DATA;
  }

  public String leaseFile() {
    return metadataFolder + "/" + LEASE;
  }

  /** The file that names what erasures could not remove. */
  public String erasureFile() {
    return metadataFolder + "/" + ERASURE;
  }

  /** The prefix of the marker files that record a pending expiry commit. */
  public String expiryMarkerPrefix() {
    return metadataFolder + "/" + EXPIRY_MARKER;
  }

  public static boolean isCompactionOutput(String location) {
    return OUTPUT.matcher(Locations.name(location)).lookingAt();
  }

  public static boolean isPartitionStatistics(String location) {
    return Locations.name(location).startsWith(PARTITION_STATISTICS);
  }

  public static String newMarker(String folder) {
    return folder + "/" + OWN_PREFIX + "check-" + UUID.randomUUID();
  }

  /** Whether this is one of deice's lease or marker files. */
  public static boolean isOwn(String location) {
    return location.startsWith(OWN_PREFIX, location.lastIndexOf('/') + 1);
  }
}
