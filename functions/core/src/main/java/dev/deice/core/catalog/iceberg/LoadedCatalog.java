package dev.deice.core.catalog.iceberg;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchIcebergTableException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;

/** Wraps any Iceberg catalog, loaded by class name. It uses deice's storage and cannot delete. */
public final class LoadedCatalog extends LibraryCatalog {
  private final Catalog catalog;

  public LoadedCatalog(
      String className, String name, Map<String, String> properties, FileIO files) {
    super(properties.getOrDefault("uri", className), properties);
    try {
      Class.forName(className, false, LoadedCatalog.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "The catalog class %s cannot be loaded. Put its jars in DEICE_CLASSPATH."
              .formatted(Suggestions.quote(className)),
          e);
    }
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(SharedFileIO.share(files));
    // Opening a catalog must not create its backing tables.
    all.putIfAbsent("jdbc.init-catalog-tables", "false");
    try {
      catalog = CatalogUtil.loadCatalog(className, name, all, null);
    } catch (RuntimeException | LinkageError e) {
      throw failure("connect", ErrorCode.CATALOG_ERROR, e);
    }
  }

  @Override
  List<Namespace> namespaces(Namespace parent) {
    return catalog instanceof SupportsNamespaces nested ? nested.listNamespaces(parent) : List.of();
  }

  @Override
  List<TableIdentifier> tables(Namespace namespace) {
    return catalog.listTables(namespace);
  }

  @Override
  List<TableIdentifier> inNoNamespace() {
    try {
      return tables(Namespace.empty()).stream().filter(table -> !table.hasNamespace()).toList();
    } catch (IllegalArgumentException
        | NoSuchNamespaceException
        | ValidationException unsupported) {
      return List.of();
    }
  }

  @Override
  TableMetadata metadata(TableIdentifier table) {
    return operations(table).current();
  }

  @Override
  void apply(TableIdentifier table, TableMetadata base, TableMetadata next) {
    TableOperations operations = operations(table);
    TableMetadata current = operations.current();
    if (!base.metadataFileLocation().equals(current.metadataFileLocation())) {
      throw new CommitFailedException("%s has changed", table);
    }
    operations.commit(current, next);
  }

  private TableOperations operations(TableIdentifier name) {
    // For "db.t.files", Iceberg returns a metadata table that commits to db.t.
    if (catalog.loadTable(name) instanceof BaseTable table) {
      return table.operations();
    }
    throw new NoSuchIcebergTableException("%s", name);
  }

  /** Does nothing, since Iceberg's interface cannot check a permission. */
  @Override
  public void checkCommitAllowed(TableName name) {}

  /** Assumes true unless the catalog is known to compare and swap the pointer. */
  @Override
  public boolean replaysChanges() {
    return !(catalog instanceof BaseMetastoreCatalog);
  }

  @Override
  public void visit(CatalogVisitor visitor) {
    super.visit(visitor);
    if (catalog instanceof NonIcebergTables others) {
      call(
          "list the partitions",
          () -> {
            others.visitOtherFormats(visitor);
            return true;
          });
    }
  }

  @Override
  List<CatalogEntry> ofOtherFormats() {
    return catalog instanceof NonIcebergTables others ? others.tablesOfOtherFormats() : List.of();
  }
}
