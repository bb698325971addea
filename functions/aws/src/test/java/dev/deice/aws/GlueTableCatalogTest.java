package dev.deice.aws;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import dev.deice.core.catalog.CatalogVisitor;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.GlueServiceClientConfiguration;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.GetDatabasesRequest;
import software.amazon.awssdk.services.glue.model.GetDatabasesResponse;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableResponse;
import software.amazon.awssdk.services.glue.model.GetTablesRequest;
import software.amazon.awssdk.services.glue.model.GetTablesResponse;
import software.amazon.awssdk.services.glue.model.GlueException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;
import software.amazon.awssdk.services.glue.model.UpdateTableResponse;

/** What moto does not do: conditional updates, paging, links and denials. */
class GlueTableCatalogTest {
  private static final TableName NAME = TableName.parse("db.t");

  private final GlueClient glue = mock(GlueClient.class, CALLS_REAL_METHODS);
  private final GlueTableCatalog catalog = new GlueTableCatalog(() -> glue, null);
  private final List<UpdateTableRequest> updates = new ArrayList<>();

  @BeforeEach
  void answer() {
    doReturn(
            GetTableResponse.builder()
                .table(iceberg("t").versionId("7").owner("ops").description("Requests").build())
                .build())
        .when(glue)
        .getTable(any(GetTableRequest.class));
    doAnswer(
            call -> {
              updates.add(call.getArgument(0));
              return UpdateTableResponse.builder().build();
            })
        .when(glue)
        .updateTable(any(UpdateTableRequest.class));
  }

  @Test
  void aSwapIsConditionalUnarchivedAndChangesOnlyThePointers() {
    catalog.swap(NAME, "s3://b/1.json", "s3://b/2.json");

    UpdateTableRequest update = updates.get(0);
    assertThat(update.versionId()).isEqualTo("7");
    assertThat(update.skipArchive()).isTrue();
    assertThat(List.of(update.tableInput().owner(), update.tableInput().description()))
        .containsExactly("ops", "Requests");
    assertThat(update.tableInput().parameters())
        .isEqualTo(
            Map.of(
                "table_type",
                "iceberg",
                "metadata_location",
                "s3://b/2.json",
                "previous_metadata_location",
                "s3://b/1.json"));
  }

  @Test
  void theSameNameInAnotherAccountOrRegionIsAnotherEntry() {
    assertThat(identity("1", Region.US_EAST_1))
        .isEqualTo(identity("1", Region.US_EAST_1))
        .isNotEqualTo(identity("2", Region.US_EAST_1))
        .isNotEqualTo(identity("1", Region.EU_WEST_1));
  }

  private String identity(String account, Region region) {
    doReturn(GlueServiceClientConfiguration.builder().region(region).build())
        .when(glue)
        .serviceClientConfiguration();
    doReturn(GetTableResponse.builder().table(iceberg("t").catalogId(account).build()).build())
        .when(glue)
        .getTable(any(GetTableRequest.class));
    return catalog.identity(NAME);
  }

  @Test
  void aPointerThatHasMovedIsNotOverwritten() {
    assertFails(
        () -> catalog.swap(NAME, "s3://b/0.json", "s3://b/2.json"), ErrorCode.COMMIT_CONFLICT);
    assertThat(updates).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "ConcurrentModificationException,400,COMMIT_CONFLICT",
    "ResourceNumberLimitExceededException,400,GLUE_VERSION_LIMIT",
    "AccessDeniedException,400,PERMISSION_DENIED",
    "ThrottlingException,400,THROTTLED",
    "InternalServiceException,500,SERVICE_UNAVAILABLE",
    "OperationTimeoutException,400,SERVICE_UNAVAILABLE",
    "ExpiredTokenException,400,NO_CREDENTIALS",
    "InvalidInputException,400,CATALOG_ERROR"
  })
  void eachRefusalHasItsCode(String said, int status, ErrorCode code) {
    doThrow(refusal(said, status)).when(glue).updateTable(any(UpdateTableRequest.class));
    assertFails(() -> catalog.swap(NAME, "s3://b/1.json", "s3://b/2.json"), code);
  }

  @ParameterizedTest
  @CsvSource({
    "GlueEncryptionException, CATALOG_ERROR, kms:Decrypt",
    "InvalidInputException, CATALOG_ERROR, InvalidInputException",
    "ResourceNumberLimitExceededException, GLUE_VERSION_LIMIT, BatchDeleteTableVersion",
    "AccessDeniedException, PERMISSION_DENIED, glue:UpdateTable"
  })
  void theTrialCommitReportsEveryRefusalButTheOneThatItAsksFor(
      String said, ErrorCode code, String words) {
    doThrow(refusal("ConcurrentModificationException", 400))
        .doThrow(refusal(said, 400))
        .when(glue)
        .updateTable(any(UpdateTableRequest.class));

    catalog.checkCommitAllowed(NAME);

    assertThatThrownBy(() -> catalog.checkCommitAllowed(NAME))
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(DeiceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  static Stream<Table.Builder> views() {
    return Stream.of(
        iceberg("t").isMaterializedView(true),
        iceberg("t").isMultiDialectView(true),
        iceberg("t").viewDefinition(view -> view.definer("role")),
        iceberg("t").viewOriginalText("SELECT 1"),
        iceberg("t").tableType("MATERIALIZED_VIEW"));
  }

  @ParameterizedTest
  @MethodSource("views")
  void aViewStoredAsAnIcebergTableIsSkippedAndNeverUpdated(Table.Builder view) {
    doReturn(
            GetDatabasesResponse.builder()
                .databaseList(Database.builder().name("db").build())
                .build())
        .when(glue)
        .getDatabases(any(GetDatabasesRequest.class));
    doReturn(GetTablesResponse.builder().tableList(view.build(), iceberg("plain").build()).build())
        .when(glue)
        .getTables(any(GetTablesRequest.class));
    doReturn(GetTableResponse.builder().table(view.build()).build())
        .when(glue)
        .getTable(any(GetTableRequest.class));

    assertThat(catalog.tables()).map(TableName::toString).containsExactly("db.plain");
    assertThat(catalog.entries()).as("its files are still a neighbour's").hasSize(2);
    assertFails(() -> catalog.pointer(NAME), ErrorCode.NOT_AN_ICEBERG_TABLE);
    assertFails(
        () -> catalog.swap(NAME, "s3://b/1.json", "s3://b/2.json"), ErrorCode.COMMIT_CONFLICT);
    catalog.checkCommitAllowed(NAME);
    assertThat(updates).isEmpty();
  }

  @Test
  void discoveryFollowsPagesAndSkipsWhatIsNoIcebergTable() {
    doAnswer(
            call ->
                call.<GetDatabasesRequest>getArgument(0).nextToken() == null
                    ? GetDatabasesResponse.builder()
                        .databaseList(
                            Database.builder().name("secret").build(),
                            Database.builder()
                                .name("link")
                                .targetDatabase(target -> target.databaseName("db"))
                                .build())
                        .nextToken("more")
                        .build()
                    : GetDatabasesResponse.builder()
                        .databaseList(Database.builder().name("db").build())
                        .build())
        .when(glue)
        .getDatabases(any(GetDatabasesRequest.class));
    doAnswer(
            call -> {
              GetTablesRequest request = call.getArgument(0);
              if (request.databaseName().equals("secret")) {
                throw refusal("AccessDeniedException", 400);
              }
              return switch (String.valueOf(request.nextToken())) {
                case "null" ->
                    GetTablesResponse.builder()
                        .tableList(iceberg("a").build(), Table.builder().name("hive").build())
                        .nextToken("empty")
                        .build();
                case "empty" -> GetTablesResponse.builder().nextToken("last").build();
                default ->
                    GetTablesResponse.builder()
                        .tableList(
                            iceberg("b").build(),
                            iceberg("link").targetTable(target -> target.name("a")).build(),
                            Table.builder()
                                .name("view")
                                .tableType("VIRTUAL_VIEW")
                                .parameters(
                                    Map.of(
                                        "table_type",
                                        "iceberg-view",
                                        "metadata_location",
                                        "s3://b/v.json"))
                                .build())
                        .build();
              };
            })
        .when(glue)
        .getTables(any(GetTablesRequest.class));

    assertThat(catalog.tables()).map(TableName::toString).containsExactly("db.a", "db.b");
    CatalogVisitor visitor = mock(CatalogVisitor.class);
    catalog.visit(visitor);
    verify(visitor).unread(eq("secret.*"), any());
  }

  private static Table.Builder iceberg(String name) {
    return Table.builder()
        .name(name)
        .parameters(Map.of("table_type", "iceberg", "metadata_location", "s3://b/1.json"));
  }

  private static RuntimeException refusal(String code, int status) {
    return GlueException.builder()
        .statusCode(status)
        .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).errorMessage("No").build())
        .build();
  }

  private static void assertFails(Runnable action, ErrorCode code) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(DeiceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
