package dev.deice.core.catalog;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Suggestions;
import dev.deice.core.storage.TemporaryFolder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.lang3.function.FailableFunction;
import org.jspecify.annotations.Nullable;

/**
 * Accesses a JDBC catalog written by Iceberg Java or PyIceberg. Their clients create and migrate
 * the catalog's tables on opening. This class only updates the two pointer columns.
 */
public final class JdbcTableCatalog implements PointerCatalog {
  private static final String SQLITE = "jdbc:sqlite:";
  private static final String ONE_TABLE =
      " WHERE catalog_name = ? AND table_namespace = ? AND table_name = ?";

  private final CatalogListingCache listing =
      new CatalogListingCache(this::list, Clock.systemUTC());
  private final SecretRedactor secrets;
  private final String url;
  private final Properties properties;
  private final String catalogName;

  private record Row(String catalog, TableName name, boolean table, @Nullable String pointer) {}

  /**
   * @param catalogName null for the only catalog in the database
   * @param catalogProperties those that start with {@code jdbc.} go to the driver
   */
  public JdbcTableCatalog(
      String url, @Nullable String catalogName, Map<String, String> catalogProperties) {
    this.url = url;
    this.secrets = new SecretRedactor(url, catalogProperties);
    this.properties = new Properties();
    if (url.startsWith(SQLITE)) {
      // Read-write with URI names, but not "create": a mistyped path must not create a database.
      properties.setProperty("open_mode", "66");
      properties.setProperty("busy_timeout", "30000");
    }
    if (url.startsWith("jdbc:postgresql:")) {
      // By default the driver waits forever for a server that accepts but never responds.
      properties.setProperty("loginTimeout", "20");
    }
    catalogProperties.forEach(
        (key, value) -> {
          if (key.startsWith("jdbc.")) {
            properties.setProperty(key.substring("jdbc.".length()), value);
          }
        });
    this.catalogName = choose(catalogName);
  }

  private String choose(@Nullable String wanted) {
    Set<String> names =
        rows("").stream().map(Row::catalog).collect(Collectors.toCollection(TreeSet::new));
    if (wanted == null && names.size() <= 1) {
      return names.stream().findFirst().orElse("");
    }
    if (wanted != null && names.contains(wanted)) {
      return wanted;
    }
    String held = wanted == null ? "several catalogs" : "no catalog " + Suggestions.quote(wanted);
    throw new DeiceException(
        ErrorCode.INVALID_INPUT,
        "The database holds %s. Give --catalog-name with one of: %s."
            .formatted(held, String.join(", ", names)));
  }

  @Override
  public TableName normalize(TableName name) {
    List<Row> exact = rows(ONE_TABLE, catalogName, name.database(), name.table());
    List<Row> known = exact.isEmpty() ? rows(" WHERE catalog_name = ?", catalogName) : exact;
    return name.spelledAsIn(known.stream().map(Row::name).toList());
  }

  /** Includes the database's other catalogs, whose tables may share a location with ours. */
  @Override
  public List<CatalogEntry> entries() {
    return listing.fresh();
  }

  @Override
  public List<CatalogEntry> recentEntries() {
    return listing.recent();
  }

  @Override
  public void visit(CatalogVisitor visitor) {
    entries().forEach(visitor::entry);
    if (url.startsWith(SQLITE)) {
      visitor.catalogFile(sqliteFile());
    }
  }

  private List<CatalogEntry> list() {
    return rows("").stream().map(this::entry).toList();
  }

  private CatalogEntry entry(Row row) {
    if (row.catalog().equals(catalogName)) {
      return new CatalogEntry(row.name(), row.table(), null, row.pointer());
    }
    var qualified = new TableName(row.catalog() + ":" + row.name().database(), row.name().table());
    return new CatalogEntry(qualified, false, null, row.pointer());
  }

  @Override
  public Optional<String> pointer(TableName name) {
    return rows(ONE_TABLE, catalogName, name.database(), name.table()).stream()
        .filter(Row::table)
        .findFirst()
        .map(Row::pointer);
  }

  @Override
  public Optional<String> previousPointer(TableName name) {
    return execute(
        "SELECT previous_metadata_location FROM iceberg_tables" + ONE_TABLE,
        statement -> {
          try (ResultSet row = statement.executeQuery()) {
            return Optional.ofNullable(row.next() ? row.getString(1) : null);
          }
        },
        catalogName,
        name.database(),
        name.table());
  }

  @Override
  public String identity(TableName name) {
    String database =
        url.startsWith(SQLITE)
            ? sqliteFile()
            : url.replaceFirst("[?;].*", "").replaceFirst(".*@", "");
    return database + " " + catalogName;
  }

  /** Asks SQLite for the path, which it gives as absolute, with links and escapes resolved. */
  private String sqliteFile() {
    return execute(
        "PRAGMA database_list",
        statement -> {
          try (ResultSet main = statement.executeQuery()) {
            main.next();
            return main.getString("file");
          }
        });
  }

  @Override
  public void swap(TableName name, String expected, String next) {
    String sql =
        "UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ?"
            + ONE_TABLE
            + " AND metadata_location = ?";
    if (update(sql, next, expected, catalogName, name.database(), name.table(), expected) == 0) {
      throw new DeiceException(
          ErrorCode.COMMIT_CONFLICT, "Another writer committed to " + name + " first.");
    }
  }

  @Override
  public void checkCommitAllowed(TableName name) {
    update("UPDATE iceberg_tables SET metadata_location = metadata_location WHERE 1 = 0");
  }

  private int update(String sql, String... arguments) {
    return execute(sql, PreparedStatement::executeUpdate, arguments);
  }

  private List<Row> rows(String where, String... arguments) {
    return execute("SELECT * FROM iceberg_tables" + where, JdbcTableCatalog::readRows, arguments);
  }

  private static List<Row> readRows(PreparedStatement statement) throws SQLException {
    try (ResultSet result = statement.executeQuery()) {
      boolean typed = hasTypeColumn(result.getMetaData());
      List<Row> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(
            new Row(
                result.getString("catalog_name"),
                new TableName(result.getString("table_namespace"), result.getString("table_name")),
                !typed || !"VIEW".equals(result.getString("iceberg_type")),
                result.getString("metadata_location")));
      }
      return rows;
    }
  }

  private static boolean hasTypeColumn(ResultSetMetaData columns) throws SQLException {
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      if (columns.getColumnName(column).equalsIgnoreCase("iceberg_type")) {
        return true;
      }
    }
    return false;
  }

  private <T> T execute(
      String sql, FailableFunction<PreparedStatement, T, SQLException> work, String... arguments) {
    try (Connection connection = DriverManager.getConnection(url, properties);
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < arguments.length; index++) {
        statement.setString(index + 1, arguments[index]);
      }
      return work.apply(statement);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private DeiceException failure(SQLException cause) {
    // SQLite's driver unpacks native code into the temporary folder, and hides why that failed.
    if (url.startsWith(SQLITE) && cause.getErrorCode() == 0) {
      Optional<DeiceException> folder = TemporaryFolder.unusable();
      if (folder.isPresent()) {
        return folder.get();
      }
    }
    String message = secrets.hide(String.valueOf(cause.getMessage()));
    String state = String.valueOf(cause.getSQLState());
    // A lost connection, a rolled-back transaction, or a server that is busy or shutting down.
    boolean isTransient =
        message.contains("SQLITE_BUSY") || state.matches("08(003|006|007|S01)|40...|53300|57P0.");
    return new DeiceException(
        isTransient
            ? ErrorCode.SERVICE_UNAVAILABLE
            : state.equals("42501") ? ErrorCode.PERMISSION_DENIED : ErrorCode.CATALOG_ERROR,
        "Could not use the catalog %s: %s. Check that the database exists, holds an Iceberg catalog and is writable."
            .formatted(secrets.hide(url), message));
  }
}
