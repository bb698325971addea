package dev.deice.core.catalog.iceberg;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogVisitor;
import java.util.List;

/** Lets a loaded catalog list its other tables, which may share files with an Iceberg table. */
public interface NonIcebergTables {
  List<CatalogEntry> tablesOfOtherFormats();

  /** Gives the visitor the same tables, with the folders of their partitions. */
  default void visitOtherFormats(CatalogVisitor visitor) {
    tablesOfOtherFormats().forEach(visitor::entry);
  }
}
