package dev.deice.core.catalog.iceberg;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogListingCache;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.CommittingCatalog;
import dev.deice.core.catalog.SecretRedactor;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.ParallelTasks;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchIcebergTableException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/** Finds tables and classifies errors for the catalogs that use Iceberg's library. */
abstract class LibraryCatalog implements CommittingCatalog {
  // Each load costs a request. Overlap with any further tables is detected from storage alone.
  private static final int MOST_LOADED = 1000;
  private static final Set<ErrorCode> UNREADABLE =
      Set.of(ErrorCode.PERMISSION_DENIED, ErrorCode.NOT_AN_ICEBERG_TABLE, ErrorCode.STORAGE_ERROR);
  private static final Duration NO_RESPONSE_TTL = Duration.ofSeconds(2);
  private static final ParallelTasks AT_ONCE = new ParallelTasks(8);

  private final Identifiers identifiers = new Identifiers();
  private final CatalogListingCache entries =
      new CatalogListingCache(this::load, Clock.systemUTC());
  private final Map<TableName, Map<String, String>> served = new ConcurrentHashMap<>();
  private final String address;
  private final SecretRedactor secrets;
  private volatile boolean answered;
  private volatile @Nullable NoResponse noResponse;

  /** A cached failure to reach the catalog, so that the next tables skip the timeout. */
  private record NoResponse(DeiceException failure, Instant until) {}

  LibraryCatalog(String address, Map<String, String> properties) {
    this.address = address;
    this.secrets = new SecretRedactor(address, properties);
  }

  abstract List<Namespace> namespaces(Namespace parent);

  abstract List<TableIdentifier> tables(Namespace namespace);

  /** Loads the current metadata, which may omit some snapshots. */
  abstract TableMetadata metadata(TableIdentifier table);

  abstract void apply(TableIdentifier table, TableMetadata base, TableMetadata next);

  @Override
  public TableName normalize(TableName name) {
    try {
      return pointer(name).isPresent() ? name : name.spelledAsIn(tables());
    } catch (DeiceException e) {
      // The table's own run will hit the same error and report it.
      return name;
    }
  }

  @Override
  public List<TableName> tables() {
    return tables((namespace, denial) -> {});
  }

  private List<TableName> tables(BiConsumer<String, DeiceException> hidden) {
    return call(
        "list the tables",
        () ->
            identifiers.walk(
                parent ->
                    parent.isEmpty()
                        ? namespaces(parent)
                        : unlessHidden(parent, this::namespaces, hidden),
                namespace -> unlessHidden(namespace, this::tables, hidden)));
  }

  /** Skips a namespace that this principal may not list, or that has just been dropped. */
  private <T> List<T> unlessHidden(
      Namespace namespace,
      Function<Namespace, List<T>> listing,
      BiConsumer<String, DeiceException> hidden) {
    try {
      return listing.apply(namespace);
    } catch (ForbiddenException | NoSuchNamespaceException e) {
      hidden.accept(namespace + ".*", failure("list " + namespace, ErrorCode.CATALOG_ERROR, e));
      return List.of();
    }
  }

  @Override
  public void visit(CatalogVisitor visitor) {
    Set<TableName> seen = new HashSet<>();
    List<TableName> names = new ArrayList<>(tables(visitor::unread));
    call("list the tables", this::inNoNamespace).stream()
        .map(identifiers::remember)
        .filter(name -> !names.contains(name))
        .forEach(names::add);
    for (TableName name : names) {
      if (seen.add(name)) {
        visitor.entry(new CatalogEntry(name, true, null, null));
      } else {
        visitor.unread(
            name.toString(),
            new DeiceException(
                ErrorCode.CATALOG_ERROR,
                "Two tables have this name, because a namespace has a dot in it. deice can open only one. Rename the other."));
      }
    }
  }

  /** Lists the tables that no {@code database.table} names. REST has no path for them. */
  List<TableIdentifier> inNoNamespace() {
    return List.of();
  }

  @Override
  public List<CatalogEntry> entries() {
    return entries.fresh();
  }

  @Override
  public List<CatalogEntry> recentEntries() {
    return entries.recent();
  }

  private List<CatalogEntry> load() {
    List<TableName> names = tables();
    Map<TableName, CatalogEntry> loaded = new ConcurrentHashMap<>();
    AT_ONCE.forEach(
        names.subList(0, Math.min(names.size(), MOST_LOADED)),
        name -> {
          try {
            find(name)
                .map(
                    table ->
                        new CatalogEntry(
                            name, true, table.location(), table.metadataFileLocation()))
                .ifPresent(entry -> loaded.put(name, entry));
          } catch (DeiceException e) {
            // Overlap with a broken or forbidden table is still detected from storage.
            if (!e.isBadFile() && !UNREADABLE.contains(e.code())) {
              throw e;
            }
          }
        });
    return Stream.concat(
            names.stream()
                .map(name -> loaded.getOrDefault(name, new CatalogEntry(name, true, null, null))),
            call("list the tables", this::ofOtherFormats).stream())
        .toList();
  }

  /** Lists the tables that Iceberg's interfaces leave out. */
  List<CatalogEntry> ofOtherFormats() {
    return List.of();
  }

  @Override
  public Optional<String> pointer(TableName name) {
    TableMetadata table = find(name).orElse(null);
    if (table == null) {
      return Optional.empty();
    }
    if (table.metadataFileLocation() == null) {
      throw new DeiceException(
          ErrorCode.CATALOG_ERROR,
          "The catalog names no metadata file for %s, so deice cannot read it. Maintain it with the catalog's own tools."
              .formatted(name));
    }
    served.put(name, table.properties());
    return Optional.of(table.metadataFileLocation());
  }

  @Override
  public Map<String, String> servedProperties(TableName name) {
    return served.getOrDefault(name, Map.of());
  }

  private Optional<TableMetadata> find(TableName name) {
    return call(
        "load " + name,
        () -> {
          try {
            return Optional.of(metadata(identifiers.of(name)));
          } catch (NoSuchIcebergTableException e) {
            throw new DeiceException(
                ErrorCode.NOT_AN_ICEBERG_TABLE,
                name + " is a view or a table of another format. Name an Iceberg table.",
                e);
          } catch (NoSuchTableException | NoSuchNamespaceException e) {
            return Optional.empty();
          }
        });
  }

  @Override
  public void commit(TableName name, TableMetadata base, TableMetadata next) {
    // Unless the catalog clearly refused the commit, the request may still be in flight.
    call(
        "commit to " + name,
        ErrorCode.SERVICE_UNAVAILABLE,
        () -> {
          apply(identifiers.of(name), base, next);
          return true;
        });
  }

  TableIdentifier identifier(TableName name) {
    return identifiers.of(name);
  }

  @Override
  public boolean hasAnswered() {
    return answered;
  }

  <T> T call(String what, Supplier<T> request) {
    return call(what, ErrorCode.CATALOG_ERROR, request);
  }

  private <T> T call(String what, ErrorCode otherwise, Supplier<T> request) {
    NoResponse known = noResponse;
    if (!answered && known != null && Instant.now().isBefore(known.until())) {
      throw known.failure();
    }
    try {
      T answer = request.get();
      answered = true;
      return answer;
    } catch (RuntimeException | LinkageError e) {
      if (answered || !isUnanswered(e)) {
        answered = true;
        throw failure(what, otherwise, e);
      }
      DeiceException failure = failure("reach anything", otherwise, e);
      noResponse = new NoResponse(failure, Instant.now().plus(NO_RESPONSE_TTL));
      throw failure;
    }
  }

  /** Omits the cause, since its stack trace would show the redacted secrets. */
  DeiceException failure(String what, ErrorCode otherwise, Throwable thrown) {
    if (thrown instanceof DeiceException ours) {
      return ours;
    }
    if (thrown instanceof NotFoundException && thrown.getCause() instanceof DeiceException ours) {
      return ours;
    }
    ErrorCode code = codeOf(thrown, otherwise);
    Throwable root = ExceptionUtils.getRootCause(thrown);
    String message = thrown.getMessage() + (root.equals(thrown) ? "" : " (" + root + ")");
    return new DeiceException(
        code,
        secrets.hide(
            "Could not %s in the catalog %s: %s. %s"
                .formatted(what, address, message, remedy(code))));
  }

  /** A DeiceException comes from storage, so the catalog has already answered with a file. */
  private static boolean isUnanswered(Throwable thrown) {
    List<Throwable> causes = ExceptionUtils.getThrowableList(thrown);
    return causes.stream().noneMatch(DeiceException.class::isInstance)
        && causes.stream()
            .anyMatch(
                cause ->
                    cause instanceof SocketException
                        || cause instanceof InterruptedIOException
                        || cause.getClass().getSimpleName().equals("NoHttpResponseException"));
  }

  private static ErrorCode codeOf(Throwable thrown, ErrorCode otherwise) {
    if (thrown instanceof NotFoundException) {
      return ErrorCode.FILE_NOT_FOUND;
    }
    if (thrown instanceof BadRequestException
        || thrown instanceof NoSuchTableException
        || thrown instanceof ValidationException
        || thrown instanceof IllegalArgumentException) {
      return ErrorCode.CATALOG_ERROR;
    }
    if (thrown instanceof CommitFailedException) {
      return ErrorCode.COMMIT_CONFLICT;
    }
    if (thrown instanceof NotAuthorizedException) {
      return ErrorCode.NO_CREDENTIALS;
    }
    if (thrown instanceof ForbiddenException) {
      return ErrorCode.PERMISSION_DENIED;
    }
    if (thrown instanceof CommitStateUnknownException
        || thrown instanceof ServiceFailureException
        || thrown instanceof ServiceUnavailableException
        || isUnanswered(thrown)) {
      return ErrorCode.SERVICE_UNAVAILABLE;
    }
    return String.valueOf(thrown.getMessage()).contains("(code: 429")
        ? ErrorCode.THROTTLED
        : otherwise;
  }

  private static String remedy(ErrorCode code) {
    return switch (code) {
      case COMMIT_CONFLICT -> "Another writer committed first.";
      case NO_CREDENTIALS -> "Check the token or credential property.";
      case PERMISSION_DENIED -> "Grant this principal the permission in the catalog.";
      case SERVICE_UNAVAILABLE, THROTTLED ->
          "Check the address and the network, or run again later.";
      default -> "Check its address, warehouse and properties.";
    };
  }
}
