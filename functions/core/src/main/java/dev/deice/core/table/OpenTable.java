package dev.deice.core.table;

import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.catalog.TableSelection;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import java.util.Optional;

/** A table in its catalog, at the version last read. */
public final class OpenTable {
  private final TableCatalog catalog;
  private final Storage storage;
  private final TableName name;
  private final TableLayout layout;
  private final ManifestCache cache;
  private TableVersion version;
  private boolean beingAdopted;

  private OpenTable(TableCatalog catalog, Storage storage, TableName name, TableVersion version) {
    this.catalog = catalog;
    this.storage = storage;
    this.name = name;
    this.version = version;
    this.layout = TableLayout.of(storage, version);
    this.cache = new ManifestCache(this, null);
  }

  private OpenTable(OpenTable plain, CacheStore store) {
    this.catalog = plain.catalog;
    this.name = plain.name;
    this.version = plain.version;
    this.layout = plain.layout;
    this.cache = new ManifestCache(plain, store);
    this.storage = cache.storage();
  }

  public static OpenTable open(TableCatalog catalog, Storage storage, TableName name) {
    String pointer = TableSelection.pointer(catalog, name);
    return new OpenTable(catalog, storage, name, load(catalog, storage, name, pointer));
  }

  private static TableVersion load(
      TableCatalog catalog, Storage storage, TableName name, String pointer) {
    try {
      return MetadataReader.read(storage, pointer);
    } catch (DeiceException e) {
      if (!e.isBadFile()) {
        throw e;
      }
      // A fast writer may have replaced the file and removed it since the pointer was read.
      if (!catalog.pointer(name).equals(Optional.of(pointer))) {
        throw new DeiceException(
            ErrorCode.COMMIT_CONFLICT, name + " changed while it was being read.", e);
      }
      throw new DeiceException(
          ErrorCode.TABLE_DAMAGED,
          "The catalog's pointer for %s does not load. %s".formatted(name, e.getMessage()),
          e);
    }
  }

  /** The table with a {@link ManifestCache}. Without one, every read goes to the file itself. */
  public OpenTable withCache(CacheStore store) {
    return new OpenTable(this, store);
  }

  /** The table at another version and through another storage, for reading. */
  public OpenTable asOf(TableVersion other, Storage through) {
    return new OpenTable(catalog, through, name, other);
  }

  /** Reloads the metadata if the catalog's pointer moved. Fails if the table has been replaced. */
  public TableVersion refresh() {
    String pointer = catalog.pointer(name).orElseThrow(() -> replaced("was dropped"));
    if (!pointer.equals(version.file())) {
      TableVersion next = load(catalog, storage, name, pointer);
      requireSame(version.uuid(), layout, next);
      version = next;
    }
    return version;
  }

  /** Fails unless this is still the table that a run started on. */
  public void requireSame(String uuid, TableLayout started) {
    requireSame(uuid, started, version);
  }

  private void requireSame(String uuid, TableLayout started, TableVersion now) {
    // Early format 1 tables gain a UUID in a commit. The metadata log must then show continuity.
    boolean gainedUuid =
        uuid.isEmpty() && (now.equals(version) || now.metadataFiles().contains(version.file()));
    if (!now.uuid().equals(uuid) && !gainedUuid) {
      throw replaced("was dropped and created again");
    }
    if (!TableLayout.of(storage, now).equals(started)) {
      throw replaced("changed its location or its data or metadata path");
    }
  }

  private DeiceException replaced(String how) {
    return new DeiceException(
        ErrorCode.TABLE_REPLACED,
        name + " " + how + " during the run, so deice stopped. Run again if that was intended.");
  }

  /** Whether the user gave {@code --adopt}, and the table does not record the adoption yet. */
  public boolean isBeingAdopted() {
    return beingAdopted;
  }

  public void setBeingAdopted(boolean value) {
    beingAdopted = value;
  }

  /** Resolves and normalizes a location. Use the result to keep a file, never to delete one. */
  public String normalize(String reference) {
    return Locations.normalized(storage.resolve(reference));
  }

  public TableCatalog catalog() {
    return catalog;
  }

  public Storage storage() {
    return storage;
  }

  public ManifestCache cache() {
    return cache;
  }

  public TableName name() {
    return name;
  }

  public TableLayout layout() {
    return layout;
  }

  public TableVersion version() {
    return version;
  }
}
