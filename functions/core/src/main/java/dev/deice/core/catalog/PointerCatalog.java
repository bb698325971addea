package dev.deice.core.catalog;

/** A catalog for which deice writes the metadata file, and then swaps the pointer. */
public interface PointerCatalog extends TableCatalog {
  /**
   * Moves the pointer if it is still at {@code expected}, and otherwise fails with COMMIT_CONFLICT.
   * No failure proves that the pointer did not move.
   */
  void swap(TableName name, String expected, String next);

  /** Tells this catalog from any other that the table could move to. It holds no secret. */
  String identity(TableName name);
}
