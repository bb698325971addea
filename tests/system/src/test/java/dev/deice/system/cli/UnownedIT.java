package dev.deice.system.cli;

import static dev.deice.harness.AwsStandIns.BUCKET;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.AwsStandIns;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.RestServer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.glue.model.Column;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.TableInput;

class UnownedIT extends CatalogTestBase {
  private static final String ROOT = "s3://" + BUCKET + "/";

  private static JsonNode report(Command.Result result, int status) {
    assertThat(result.status()).as("%s", result).isEqualTo(status);
    return JsonTrees.parse(result.out());
  }

  @Test
  void aRestCatalogThatRefusesANamespaceLeavesEveryFolderUnverified() {
    AgedTable live = AgedTable.create(cloud, newName(), 2, Duration.ofDays(9));
    AgedTable dropped = AgedTable.create(cloud, newName(), 2, Duration.ofDays(9));
    try (JdbcCatalog catalog = sqlite();
        var refusing =
            new JdbcCatalog() {
              @Override
              public List<TableIdentifier> listTables(Namespace namespace) {
                if (namespace.equals(Namespace.of("secret"))) {
                  throw new ForbiddenException("No");
                }
                return super.listTables(namespace);
              }
            }) {
      register(catalog, "db.t", live);
      Map<String, String> properties = new HashMap<>(cloud.icebergProperties());
      properties.putAll(
          Map.of(
              "uri",
              "jdbc:sqlite:" + folder.resolve("catalog.db"),
              "http-client.type",
              "urlconnection",
              "io-impl",
              S3FileIO.class.getName()));
      refusing.initialize(catalog.name(), properties);
      try (var server = new RestServer(refusing, "", (request, body) -> true)) {
        List<String> words = List.of("unowned", ROOT, "--json", "--catalog=" + server.endpoint());

        assertThat(report(cli.run(words), 0).get("unowned").findValuesAsText("location"))
            .contains(ROOT + dropped.prefix())
            .noneMatch((ROOT + live.prefix())::startsWith);

        register(catalog, "secret.t", dropped);
        JsonNode report = report(cli.run(words), 1);
        assertThat(report.get("unowned")).isEmpty();
        assertThat(report.get("unread").findValuesAsText("name")).containsExactly("secret.*");
      }
    }
  }

  /** On servers of its own, since other tests leave damaged tables in Glue. */
  @Test
  @Tag("slow")
  void glueTablesOfOtherFormatsOwnTheirFoldersAndPartitions() {
    try (AwsStandIns own = AwsStandIns.start()) {
      AgedTable.create(own, "db.t", 2, Duration.ofDays(9));
      AgedTable dropped = AgedTable.create(own, "db.t2", 2, Duration.ofDays(9));
      own.catalog().dropTable(TableIdentifier.parse("db.t2"), false);
      Stream.of("hive", "hive2", "partition", "spark", "projected/2026", "delta/day=1", "extra")
          .forEach(name -> own.minio().put(BUCKET, "x/" + name + "/f", new byte[1], Instant.now()));
      create(own, "hive", at("hive").additionalLocations(ROOT + "x/extra"), Map.of());
      create(
          own,
          "spark",
          at("spark-__PLACEHOLDER__")
              .serdeInfo(serde -> serde.parameters(Map.of("path", ROOT + "x/spark"))),
          Map.of());
      create(
          own,
          "projected",
          at("none"),
          Map.of("storage.location.template", ROOT + "x/projected/${year}/"));
      create(
          own,
          "delta",
          at("delta/_symlink_format_manifest/")
              .inputFormat("org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat"),
          Map.of());
      own.moto()
          .glue()
          .createPartition(
              request ->
                  request
                      .databaseName("db")
                      .tableName("hive")
                      .partitionInput(
                          input -> input.values("1").storageDescriptor(at("partition").build())));
      Map<String, Long> before = own.minio().sizes(BUCKET, "");

      JsonNode report =
          report(
              Launcher.in(folder, "unowned", ROOT, "--json")
                  .environment(own.environment("deice"))
                  .run(),
              0);

      assertThat(report.get("unowned").findValuesAsText("location"))
          .containsExactly(ROOT + dropped.prefix(), ROOT + "x/hive2/");
      assertThat(report.at("/unowned/0/size/bytes").asLong())
          .isEqualTo(dropped.objects().values().stream().mapToLong(Long::longValue).sum());
      assertThat(own.minio().sizes(BUCKET, "")).isEqualTo(before);
    }
  }

  private static StorageDescriptor.Builder at(String folder) {
    return StorageDescriptor.builder().location("s3a://" + BUCKET + "/x/" + folder);
  }

  private static void create(
      AwsStandIns servers,
      String name,
      StorageDescriptor.Builder storage,
      Map<String, String> parameters) {
    TableInput table =
        TableInput.builder()
            .name(name)
            .partitionKeys(Column.builder().name("day").type("string").build())
            .storageDescriptor(storage.build())
            .parameters(parameters)
            .build();
    servers.moto().glue().createTable(request -> request.databaseName("db").tableInput(table));
  }
}
