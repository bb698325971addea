package dev.deice.core.monitor.unowned;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.catalog.TableSelection;
import dev.deice.core.monitor.unowned.UnownedReport.Unread;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.Services;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import dev.deice.core.table.ManifestScanner;
import dev.deice.core.table.MetadataHeader;
import dev.deice.core.table.MetadataReader;
import dev.deice.core.table.TableLayout;
import dev.deice.core.table.TableVersion;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a catalog's tables, and claims the folders that they use. */
final class OwnerReader implements CatalogVisitor {
  // Each holds a whole metadata file, which may take a tenth of the heap.
  private static final int TABLES_AT_ONCE = 8;
  private static final int FILES_AT_ONCE = 16;
  private static final int MOST_ATTEMPTS = 3;
  private static final Pattern ABSOLUTE = Pattern.compile("(?i)(file:(//(localhost)?)?+)?/");

  private final Services services;
  private final TableCatalog catalog;
  private final Storage storage;
  private final Claims claims;
  private final ManifestScanner scanner;
  private final Queue<CatalogEntry> entries = new ConcurrentLinkedQueue<>();
  private final Set<TableName> present = ConcurrentHashMap.newKeySet();
  private final Map<String, TableName> byUuid = new ConcurrentHashMap<>();
  private final Map<String, Unread> unread = new ConcurrentSkipListMap<>();

  OwnerReader(Services services, Storage storage, Claims claims) {
    this.services = services;
    this.catalog = services.catalog();
    this.storage = storage;
    this.claims = claims;
    this.scanner = new ManifestScanner(storage);
  }

  /** Claims the folders that tables declare, which takes one small read for each. */
  void readDeclared() {
    services.listener().update("reading the catalog", 0, 0);
    services
        .tasks()
        .atMost(MetadataHeader.MOST_AT_ONCE)
        .forEach(
            catalog.entries(),
            entry -> {
              try {
                claimFolder(entry.name(), entry.location());
                Optional.ofNullable(entry.pointer())
                    .flatMap(pointer -> MetadataHeader.withProperties(storage, pointer))
                    .ifPresent(
                        header ->
                            claimDeclared(entry.name(), header.location(), header.properties()));
              } catch (DeiceException e) {
                // If this leaves a folder unclaimed, readAll meets the failure again and records
                // it.
              }
            });
  }

  /** Lists the catalog afresh, and claims the folder of every file that any snapshot uses. */
  void readAll() {
    catalog.visit(this);
    List<CatalogEntry> all = List.copyOf(entries);
    var done = new AtomicLong();
    services
        .tasks()
        .atMost(TABLES_AT_ONCE)
        .forEach(
            all,
            entry -> {
              orUnread(entry.name().toString(), () -> read(entry));
              services.listener().update("reading tables", done.incrementAndGet(), all.size());
            });
  }

  private void read(CatalogEntry entry) {
    TableName name = entry.name();
    claimFolder(name, entry.location());
    String pointer = entry.pointer();
    if (pointer == null && entry.maintainable()) {
      pointer = TableSelection.pointer(catalog, name);
    }
    for (int attempt = 1; pointer != null; attempt++) {
      try {
        claimFile(name, pointer);
        if (entry.maintainable() || !isView(storage, pointer)) {
          claimFiles(name, MetadataReader.read(storage, pointer));
        }
        return;
      } catch (DeiceException e) {
        // A writer may have replaced a file and removed it since the pointer was read.
        boolean retry = e.isBadFile() && entry.maintainable() && attempt < MOST_ATTEMPTS;
        String next = retry ? catalog.pointer(name).orElse(pointer) : pointer;
        if (next.equals(pointer)) {
          String folder = Locations.parent(pointer);
          claimFolder(
              name, Locations.name(folder).equals("metadata") ? Locations.parent(folder) : folder);
          throw e;
        }
        pointer = next;
      }
    }
  }

  static boolean isView(Storage storage, String metadataFile) {
    return MetadataHeader.identity(storage, metadataFile)
            .filter(header -> header.uuid().isEmpty())
            .isPresent()
        && MetadataReader.readTree(storage, metadataFile).has("view-uuid");
  }

  private void claimFiles(TableName name, TableVersion version) {
    if (!version.uuid().isEmpty()) {
      byUuid.put(version.uuid(), name);
    }
    claimDeclared(name, version.location(), version.properties());
    claimDeclared(name, version.location(), catalog.servedProperties(name));
    version.metadataFiles().forEach(file -> claimFile(name, file));
    version.statistics().forEach(statistics -> claimFile(name, statistics.file()));
    ParallelTasks tasks = services.tasks().atMost(FILES_AT_ONCE);
    Map<String, ManifestScanner.Manifest> manifests = new ConcurrentHashMap<>();
    tasks.forEach(
        List.copyOf(version.snapshots().values()),
        snapshot -> {
          claimFile(name, snapshot.manifestList());
          scanner
              .of(snapshot)
              .forEach(manifest -> manifests.putIfAbsent(manifest.file(), manifest));
        });
    tasks.forEach(
        List.copyOf(manifests.values()),
        manifest -> {
          claimFile(name, manifest.file());
          scanner.read(
              manifest,
              file -> {
                if (file.live()) {
                  checkPlace(file.file(), manifest.file());
                  claimFile(name, file.file());
                }
              });
        });
  }

  /** A writer takes a relative path from its working folder, and a plain one from its own disk. */
  private void checkPlace(String file, String manifest) {
    boolean certain =
        !Locations.scheme(file).equals("file")
            || (Locations.scheme(manifest).equals("file") && ABSOLUTE.matcher(file).lookingAt());
    if (!certain && storage.find(file).isEmpty()) {
      throw new DeiceException(
          ErrorCode.FILE_NOT_FOUND,
          "Its file %s is not found from here, and the path does not say where it is. Run deice where the table was written, in the same working folder."
              .formatted(file));
    }
  }

  private void claimDeclared(TableName name, String location, Map<String, String> properties) {
    TableLayout.declaredFolders(location, properties).forEach(folder -> claimFolder(name, folder));
    claimFolder(name, properties.get(TableLayout.FLINK_FOLDER));
  }

  private void claimFolder(TableName name, @Nullable String folder) {
    if (folder != null && claims.folder(name.toString(), folder)) {
      present.add(name);
    }
  }

  private void claimFile(TableName name, @Nullable String file) {
    if (file != null && claims.file(name.toString(), file)) {
      present.add(name);
    }
  }

  @Override
  public void entry(CatalogEntry entry) {
    entries.add(entry);
  }

  @Override
  public void folder(TableName table, String location) {
    orUnread(
        table.toString(),
        () -> {
          if (claims.partition(table.toString(), location)) {
            present.add(table);
          }
        });
  }

  @Override
  public void catalogFile(String location) {
    claims.file("the catalog", location);
  }

  @Override
  public void unread(String name, DeiceException failure) {
    unread.putIfAbsent(name, new Unread(name, failure.problem()));
  }

  void orUnread(String name, Runnable reading) {
    try {
      reading.run();
    } catch (DeiceException e) {
      unread(name, e);
    }
  }

  List<Unread> failures() {
    return List.copyOf(unread.values());
  }

  /** How many tables use the location. */
  int tablesPresent() {
    return present.size();
  }

  Optional<TableName> withUuid(String uuid) {
    return Optional.ofNullable(byUuid.get(uuid));
  }
}
