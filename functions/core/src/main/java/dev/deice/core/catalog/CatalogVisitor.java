package dev.deice.core.catalog;

import dev.deice.core.problem.DeiceException;

/** Receives every location that a catalog names. It is called from many threads. */
public interface CatalogVisitor {
  /** An Iceberg table may come without its pointer, which {@link TableCatalog#pointer} gives. */
  void entry(CatalogEntry entry);

  /** A further folder of a table that is not Iceberg's, such as a partition's. */
  void folder(TableName table, String location);

  /** A file that holds the catalog itself. */
  void catalogFile(String location);

  /** A database, namespace or table that could not be listed. */
  void unread(String name, DeiceException failure);
}
