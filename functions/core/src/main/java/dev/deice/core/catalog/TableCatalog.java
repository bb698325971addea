package dev.deice.core.catalog;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Maps each table name to its current metadata file. To commit, an implementation is either a
 * {@link PointerCatalog} or a {@link CommittingCatalog}.
 */
public interface TableCatalog {
  /** Returns the name as the catalog spells it, or unchanged if there is no such table. */
  TableName normalize(TableName name);

  List<CatalogEntry> entries();

  /** Like {@link #entries}, but a large catalog may return a cached listing. */
  default List<CatalogEntry> recentEntries() {
    return entries();
  }

  /** Goes further than {@link #entries}: it has no limit, and names what it has to leave out. */
  default void visit(CatalogVisitor visitor) {
    entries().forEach(visitor::entry);
  }

  default List<TableName> tables() {
    return entries().stream().filter(CatalogEntry::maintainable).map(CatalogEntry::name).toList();
  }

  /** Returns the current metadata file's location, or empty for an unknown table. Never cached. */
  Optional<String> pointer(TableName name);

  /** Fails if a commit would be refused. Changes nothing. */
  void checkCommitAllowed(TableName name);

  /** Whether a service maintains the tables. Their storage is then hidden and read-only. */
  default boolean isManaged() {
    return false;
  }

  /** Whether the catalog has responded to this process at all, even with an error. */
  default boolean hasAnswered() {
    return true;
  }

  /** Returns the properties served with the last pointer, which may add to those in the file. */
  default Map<String, String> servedProperties(TableName name) {
    return Map.of();
  }
}
