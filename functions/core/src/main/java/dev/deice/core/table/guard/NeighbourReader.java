package dev.deice.core.table.guard;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Locations;
import dev.deice.core.table.MetadataHeader;
import dev.deice.core.table.MetadataName;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds where other tables keep files in the kind of storage that holds {@code table}. */
record NeighbourReader(OpenTable table) {
  // A metadata file never changes, so a neighbour is read again only when its pointer moves.
  private static final Cache<TableCatalog, Map<TableName, Declared>> OF_CATALOG =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  private record Declared(String pointer, String uuid, List<String> folders) {}

  /** Returns a failure to read the metadata file if it is lasting, and throws any other. */
  Neighbour read(CatalogEntry entry) {
    String pointer = entry.pointer();
    List<String> listed =
        resolve(
            Stream.concat(
                Stream.ofNullable(entry.location()),
                Stream.ofNullable(pointer).map(Locations::parent)));
    try {
      return Optional.ofNullable(pointer)
          .filter(this::isInSameStorage)
          .flatMap(file -> declared(entry.name(), file))
          .map(
              known ->
                  new Neighbour(
                      entry, listed, known.uuid(), resolve(known.folders().stream()), null))
          .orElseGet(() -> new Neighbour(entry, listed, null, List.of(), null));
    } catch (DeiceException e) {
      if (!e.isBadFile() && !isAccessFailure(e)) {
        throw e;
      }
      return new Neighbour(entry, listed, null, List.of(), e);
    }
  }

  /** Empty if the table has been dropped since the catalog was listed. */
  private Optional<Declared> declared(TableName name, String pointer) {
    Map<TableName, Declared> known =
        OF_CATALOG.get(table.catalog(), catalog -> new ConcurrentHashMap<>());
    Optional<Declared> declared =
        Optional.ofNullable(known.get(name))
            .filter(last -> last.pointer().equals(pointer) && MetadataName.isUnique(pointer))
            .or(() -> header(name, pointer).map(header -> declaredIn(pointer, header)));
    declared.ifPresent(read -> known.put(name, read));
    return declared;
  }

  private Optional<MetadataHeader> header(TableName name, String pointer) {
    return MetadataHeader.withProperties(table.storage(), pointer)
        // Its writer may have replaced the file and removed it.
        .or(() -> table.catalog().pointer(name).map(this::requireHeader));
  }

  private MetadataHeader requireHeader(String pointer) {
    return MetadataHeader.withProperties(table.storage(), pointer)
        .orElseThrow(
            () ->
                new DeiceException(
                    ErrorCode.FILE_CORRUPT,
                    pointer + " is missing, cut short, or not table metadata."));
  }

  private static Declared declaredIn(String pointer, MetadataHeader header) {
    return new Declared(
        pointer,
        header.uuid(),
        TableLayout.declaredFolders(header.location(), header.properties()));
  }

  private boolean isInSameStorage(String location) {
    return Locations.sameStorage(location, table.layout().location());
  }

  private List<String> resolve(Stream<String> folders) {
    return folders
        .filter(folder -> !folder.isBlank() && isInSameStorage(folder))
        .map(this::resolve)
        .toList();
  }

  /** A folder that cannot be resolved is compared as it is spelt. */
  private String resolve(String folder) {
    try {
      return table.storage().resolve(folder);
    } catch (DeiceException e) {
      if (!isAccessFailure(e)) {
        throw e;
      }
      return folder;
    }
  }

  /** A role may rightly be denied access to tables that it does not maintain. */
  private static boolean isAccessFailure(DeiceException e) {
    return e.code() == ErrorCode.PERMISSION_DENIED || e.code() == ErrorCode.STORAGE_ERROR;
  }
}
