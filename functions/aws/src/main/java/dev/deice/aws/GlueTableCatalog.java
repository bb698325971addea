package dev.deice.aws;

import dev.deice.core.catalog.CatalogEntry;
import dev.deice.core.catalog.CatalogListingCache;
import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.PointerCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.ParallelTasks;
import java.time.Clock;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.GetTableOptimizerRequest;
import software.amazon.awssdk.services.glue.model.GetTableOptimizerResponse;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTablesRequest;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.glue.model.TableOptimizer;
import software.amazon.awssdk.services.glue.model.TableOptimizerConfiguration;
import software.amazon.awssdk.services.glue.model.TableOptimizerType;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

/** The Glue catalog. A commit changes two table parameters and keeps the rest of the entry. */
public final class GlueTableCatalog implements PointerCatalog {
  private static final String PREVIOUS_POINTER = "previous_metadata_location";
  private static final String POINTER = "metadata_location";
  private static final String ARN = "arn:aws:glue:*:*:";
  private static final String NOT_FOUND = "EntityNotFoundException";
  private static final ParallelTasks DATABASES_AT_ONCE = new ParallelTasks(4);

  private final CatalogListingCache listing =
      new CatalogListingCache(this::list, Clock.systemUTC());
  private final Supplier<GlueClient> glue;
  private final @Nullable String catalogId;
  private volatile boolean answered;

  GlueTableCatalog(Supplier<GlueClient> glue, @Nullable String catalogId) {
    this.glue = glue;
    this.catalogId = catalogId;
  }

  public static GlueTableCatalog open(Map<String, String> properties) {
    return new GlueTableCatalog(
        SdkClients.lazy(() -> client(properties)), properties.get("glue.id"));
  }

  private static GlueClient client(Map<String, String> properties) {
    return SdkClients.light(new ClientSettings(properties, "glue").configure(GlueClient.builder()));
  }

  @Override
  public TableName normalize(TableName name) {
    return new TableName(
        name.database().toLowerCase(Locale.ROOT), name.table().toLowerCase(Locale.ROOT));
  }

  @Override
  public List<CatalogEntry> entries() {
    return listing.fresh();
  }

  @Override
  public List<CatalogEntry> recentEntries() {
    return listing.recent();
  }

  private List<CatalogEntry> list() {
    Queue<CatalogEntry> entries = new ConcurrentLinkedQueue<>();
    Queue<DeiceException> denials = new ConcurrentLinkedQueue<>();
    forEachTable((entry, table) -> entries.add(entry), (name, denial) -> denials.add(denial));
    // A role may be denied some databases. If it sees no table, the overlap guard cannot work.
    if (entries.isEmpty() && !denials.isEmpty()) {
      throw denials.element();
    }
    return entries.stream().sorted(Comparator.comparing(CatalogEntry::name)).toList();
  }

  @Override
  public void visit(CatalogVisitor visitor) {
    forEachTable(
        (entry, table) -> {
          visitor.entry(entry);
          if (!isIceberg(table)) {
            TableName name = entry.name();
            var folders = new GlueFolders(folder -> visitor.folder(name, folder));
            folders.ofTable(table);
            if (!table.partitionKeys().isEmpty()) {
              unlessDenied(
                  name,
                  visitor::unread,
                  () ->
                      call(
                          "glue:GetPartitions",
                          arns(name),
                          client -> folders.ofPartitions(client, catalogId, name)));
            }
          }
        },
        visitor::unread);
  }

  private void forEachTable(
      BiConsumer<CatalogEntry, Table> action, BiConsumer<String, DeiceException> denied) {
    List<String> databases =
        call(
            "glue:GetDatabases",
            ARN + "catalog, " + ARN + "database/*",
            client ->
                client.getDatabasesPaginator(request -> request.catalogId(catalogId)).stream()
                    .flatMap(page -> page.databaseList().stream())
                    // A link would show its target's tables under a second name.
                    .filter(
                        database ->
                            database.targetDatabase() == null
                                && database.federatedDatabase() == null)
                    .map(Database::name)
                    .toList());
    DATABASES_AT_ONCE.forEach(
        databases,
        database ->
            unlessDenied(
                new TableName(database, "*"),
                denied,
                () ->
                    tables(database)
                        .forEach(table -> action.accept(entry(database, table), table))));
  }

  /** Also skips what has just been dropped. */
  private static void unlessDenied(
      TableName name, BiConsumer<String, DeiceException> denied, Runnable listing) {
    try {
      listing.run();
    } catch (DeiceException e) {
      if (e.code() == ErrorCode.PERMISSION_DENIED || e.code() == ErrorCode.LAKE_FORMATION) {
        denied.accept(name.toString(), e);
      } else if (!isNotFound(e)) {
        throw e;
      }
    }
  }

  private List<Table> tables(String database) {
    var request = GetTablesRequest.builder().catalogId(catalogId).databaseName(database).build();
    return call(
        "glue:GetTables",
        arns(new TableName(database, "*")),
        client ->
            client.getTablesPaginator(request).stream()
                .flatMap(page -> page.tableList().stream())
                .filter(table -> table.targetTable() == null)
                .toList());
  }

  private CatalogEntry entry(String database, Table table) {
    TableName name = normalize(new TableName(database, table.name()));
    String folder = table.storageDescriptor() == null ? null : table.storageDescriptor().location();
    return new CatalogEntry(name, isIceberg(table), folder, table.parameters().get(POINTER));
  }

  private static boolean isIceberg(Table table) {
    return "iceberg".equalsIgnoreCase(table.parameters().get("table_type"))
        && table.parameters().containsKey(POINTER)
        && table.targetTable() == null
        && !isView(table);
  }

  /** A materialized view is stored as an Iceberg table, but an update would lose its definition. */
  private static boolean isView(Table table) {
    return Boolean.TRUE.equals(table.isMaterializedView())
        || Boolean.TRUE.equals(table.isMultiDialectView())
        || table.viewDefinition() != null
        || StringUtils.isNotBlank(table.viewOriginalText())
        || String.valueOf(table.tableType()).toUpperCase(Locale.ROOT).endsWith("VIEW");
  }

  @Override
  public Optional<String> pointer(TableName name) {
    Optional<Table> found = find(name);
    if (found.isPresent() && !isIceberg(found.get())) {
      throw new DeiceException(
          ErrorCode.NOT_AN_ICEBERG_TABLE,
          name + " is a view, a link or a table of another format. Name an Iceberg table.");
    }
    return found.map(table -> table.parameters().get(POINTER));
  }

  @Override
  public Optional<String> previousPointer(TableName name) {
    return find(name).map(table -> table.parameters().get(PREVIOUS_POINTER));
  }

  @Override
  public String identity(TableName name) {
    // Without glue.id the credentials decide the account, and only Glue's response names it.
    return "glue %s %s"
        .formatted(
            glue.get().serviceClientConfiguration().region(),
            find(name).map(Table::catalogId).orElse(""));
  }

  Optional<Table> find(TableName name) {
    var request =
        GetTableRequest.builder()
            .catalogId(catalogId)
            .databaseName(name.database())
            .name(name.table())
            .build();
    return AwsFailures.unless(
        NOT_FOUND,
        () -> call("glue:GetTable", arns(name), client -> client.getTable(request)).table());
  }

  boolean hasOptimizer(@Nullable String account, TableName name, TableOptimizerType type) {
    var request =
        GetTableOptimizerRequest.builder()
            .catalogId(account)
            .databaseName(name.database())
            .tableName(name.table())
            .type(type)
            .build();
    return AwsFailures.unless(
            NOT_FOUND,
            () ->
                call(
                    "glue:GetTableOptimizer",
                    arns(name),
                    client -> client.getTableOptimizer(request)))
        .map(GetTableOptimizerResponse::tableOptimizer)
        .map(TableOptimizer::configuration)
        .map(TableOptimizerConfiguration::enabled)
        .orElse(false);
  }

  @Override
  public void swap(TableName name, String expected, String next) {
    Table table =
        find(name)
            .filter(found -> isIceberg(found) && expected.equals(found.parameters().get(POINTER)))
            .orElseThrow(() -> conflict(name, null));
    Map<String, String> parameters = new HashMap<>(table.parameters());
    parameters.put(POINTER, next);
    parameters.put(PREVIOUS_POINTER, expected);
    update(name, input(table).parameters(parameters).build(), table.versionId());
  }

  /** Sends an update with a stale version. Glue checks the permission, then rejects the update. */
  @Override
  public void checkCommitAllowed(TableName name) {
    Optional<Table> table = find(name).filter(GlueTableCatalog::isIceberg);
    try {
      table.ifPresent(found -> update(name, input(found).build(), previous(found.versionId())));
    } catch (DeiceException e) {
      if (e.code() != ErrorCode.COMMIT_CONFLICT && !isNotFound(e)) {
        throw e;
      }
    }
  }

  /** A first version has no predecessor. Its update then succeeds, but changes no field. */
  private static String previous(String version) {
    return version != null && version.matches("[1-9]\\d{0,17}")
        ? Long.toString(Long.parseLong(version) - 1)
        : version;
  }

  private void update(TableName name, TableInput input, String version) {
    var request =
        UpdateTableRequest.builder()
            .catalogId(catalogId)
            .databaseName(name.database())
            .tableInput(input)
            .versionId(version)
            .skipArchive(true)
            .build();
    try {
      call("glue:UpdateTable", arns(name), client -> client.updateTable(request));
    } catch (DeiceException e) {
      throw switch (AwsFailures.serviceCode(e)) {
        case "ConcurrentModificationException", "VersionMismatchException" -> conflict(name, e);
        case "ResourceNumberLimitExceededException" ->
            new DeiceException(
                ErrorCode.GLUE_VERSION_LIMIT,
                "Glue holds too many versions of %s. Delete old ones with BatchDeleteTableVersion, or have the quota raised."
                    .formatted(name),
                e);
        default -> e;
      };
    }
  }

  /** UpdateTable replaces the entry, so every field that a table has is carried over. */
  private static TableInput.Builder input(Table table) {
    TableInput.Builder input = TableInput.builder();
    for (SdkField<?> field : input.sdkFields()) {
      if (!field.memberName().equals("ViewDefinition")) {
        table
            .getValueForField(field.memberName(), Object.class)
            .ifPresent(value -> field.set(input, value));
      }
    }
    return input;
  }

  private <T> T call(String action, String resource, Function<GlueClient, T> request) {
    try {
      T answer =
          AwsFailures.call(
              action, resource, ErrorCode.CATALOG_ERROR, () -> request.apply(glue.get()));
      answered = true;
      return answer;
    } catch (DeiceException e) {
      if (AwsFailures.httpStatus(e) != 0) {
        answered = true;
      }
      throw e;
    }
  }

  @Override
  public boolean hasAnswered() {
    return answered;
  }

  private static boolean isNotFound(DeiceException failure) {
    return AwsFailures.serviceCode(failure).equals(NOT_FOUND);
  }

  /** Glue checks the catalog and the database as well as the table. */
  private static String arns(TableName name) {
    return String.join(
        ", ",
        ARN + "catalog",
        ARN + "database/" + name.database(),
        ARN + "table/" + name.database() + "/" + name.table());
  }

  private static DeiceException conflict(TableName name, @Nullable Throwable cause) {
    return new DeiceException(
        ErrorCode.COMMIT_CONFLICT, "Another writer committed to " + name + " first.", cause);
  }
}
