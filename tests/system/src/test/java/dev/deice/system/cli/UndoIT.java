package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AwsProxy.Fault;
import dev.deice.harness.PyIceberg;
import dev.deice.harness.RestServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.s3.model.LifecycleRule;

class UndoIT extends CatalogTestBase {
  private static final String ORPHAN = "t/data/a b+c%20#größe?.parquet";

  private final String name = newName();
  private final String bucket = "undo-" + name.substring(3);
  private final PyIceberg python = PyIceberg.onGlue(cloud);
  private final List<String> state = List.of("--state-dir=s3://" + bucket + "/state");

  @BeforeEach
  void createBucket() {
    cloud.minio().createBucket(bucket);
    cloud
        .minio()
        .s3()
        .putBucketVersioning(
            request ->
                request
                    .bucket(bucket)
                    .versioningConfiguration(versions -> versions.status("Enabled")));
  }

  private void writeTable() {
    cloud.ensureDatabase("db");
    python
        .code(
            """
            import pyarrow as pa
            table = catalog.create_table("%s", pa.schema({"id": pa.int64()}), location="s3://%s/t")
            for id in range(8):
                table.append(pa.table({"id": [id]}))
                if id == 0:
                    first = table.current_snapshot().snapshot_id
                    table.manage_snapshots().create_tag(first, "first", max_ref_age_ms=1).commit()
                if id == 3:
                    table.delete("id < 2")
            """
                .formatted(name, bucket))
        .run()
        .orThrow();
    cloud.minio().put(bucket, ORPHAN, new byte[] {1}, Instant.now().minus(Duration.ofDays(9)));
  }

  private Map<String, Long> objects() {
    return cloud.minio().sizes(bucket, "t/");
  }

  private String text(int status, String... words) {
    var result = cli.run(Stream.concat(Stream.of(words), state.stream()).toList());
    assertThat(result.status()).as("%s", result).isEqualTo(status);
    return result.out();
  }

  @Test
  void aRunSaysThatDeletingFreesNothingYetAndAnIdleOneDoesNotAsk() {
    writeTable();

    assertThat(text(0, "run", name, "--steps=sweep")).contains("frees nothing yet", "(1 B)");
    assertThat(cli.report(0, state, "run", name, "--steps=sweep").has("undoWindow")).isFalse();
  }

  @Test
  void aRunOfEveryStepIsUndoneByMarkersAndThenByCopies() {
    writeTable();
    Map<Long, List<String>> rows = python.rows(name);
    Map<String, Long> stored = objects();
    assertThat(text(0, "plan", name)).contains("can be undone at any time", "\"Prefix\":\"t/\"");
    String[] run = {
      "run",
      name,
      "--steps=compact,manifests,expire,sweep",
      "--retain=1s",
      "--quiet-period=0s",
      "--keep-metadata=1",
      "--metadata-grace=0s"
    };

    JsonNode report = cli.report(0, state, run);
    assertThat(report.at("/steps/0/compaction/commits").asInt()).isPositive();
    assertThat(Launcher.total(report, "expiredSnapshots")).isGreaterThanOrEqualTo(8);
    assertThat(objects()).doesNotContainKey(ORPHAN);
    assertThat(report.at("/undoWindow/versioned").asBoolean()).isTrue();
    long head = cloud.table(name).currentSnapshot().snapshotId();
    Map<String, Long> swept = objects();
    assertThat(text(0, "undo", name, "--run=last")).contains("1 ref: first", "Nothing was changed");
    assertThat(objects()).isEqualTo(swept);

    JsonNode undo =
        cli.report(
            0, List.of(), "undo", name, "--run", report.at("/run/auditTrail").asText(), "--apply");

    assertThat(undo.at("/undo/files/files").asLong())
        .isEqualTo(Launcher.total(report, "deletedFiles"));
    assertThat(objects()).containsAllEntriesOf(stored);
    assertThat(
            cloud
                .minio()
                .s3()
                .listObjectVersions(list -> list.bucket(bucket).prefix(ORPHAN))
                .versions())
        .hasSize(1);
    assertThat(cloud.table(name).currentSnapshot().snapshotId()).isEqualTo(head);
    JsonNode next = cli.report(0, state, run);
    assertThat(Launcher.total(next, "deletedFiles") + Launcher.total(next, "expiredSnapshots"))
        .isZero();

    cloud.table(name).updateProperties().remove("deice.protected-until").commit();
    assertThat(Launcher.total(cli.report(0, state, run), "deletedFiles"))
        .isGreaterThanOrEqualTo(Launcher.total(report, "deletedFiles"));
    try (var denying =
        cloud.proxy().fail(call("s3:DeleteObject", bucket + "/t/data/"), Fault.ACCESS_DENIED)) {
      assertThat(text(0, "undo", name, "--run=last", "--apply"))
          .contains("Undid run", "Runs expire and delete nothing until");
    }
    assertThat(objects()).containsAllEntriesOf(stored);
    assertThat(
            cloud
                .minio()
                .s3()
                .listObjectVersions(list -> list.bucket(bucket).prefix(ORPHAN))
                .versions())
        .hasSize(2);
    assertThat(python.rows(name)).containsAllEntriesOf(rows);
    assertThat(cloud.table(name).refs()).containsKey("first");
    cli.report(0, state, "verify", name);
  }

  @Test
  void aRestCatalogGetsTheObjectsOnly() {
    writeTable();
    Map<String, Long> stored = objects();
    try (JdbcCatalog catalog = sqlite();
        var server = new RestServer(catalog, "", RestServer.tokens("secret", "token"))) {
      catalog.createNamespace(Namespace.of("db"));
      Table table = catalog.registerTable(TableIdentifier.parse(name), pointer(cloud.table(name)));
      List<String> options =
          List.of("--catalog=" + server.endpoint(), "--property=token=token", state.get(0));
      assertThat(cli.report(0, options, "doctor", name).at("/undoWindow/message").asText())
          .contains("no snapshots");
      cli.report(0, options, "run", name, "--retain=1s");
      assertThat(objects()).doesNotContainKey(ORPHAN);

      JsonNode undo = cli.report(0, options, "undo", name, "--run=last", "--apply");

      assertThat(undo.get("findings").findValuesAsText("code"))
          .containsExactly("UNDO_OBJECTS_ONLY");
      assertThat(undo.at("/undo/snapshots").asInt()).isZero();
      assertThat(objects()).containsAllEntriesOf(stored);
      table.refresh();
      assertThat(table.snapshots()).hasSizeLessThan(3);
      assertThat(Launcher.total(cli.report(0, options, "run", name, "--retain=1s"), "deletedFiles"))
          .isZero();
    }
  }

  @Test
  void doctorPrintsARuleThatTheBucketTakesAndThenGivesItsDays() {
    cloud.ensureDatabase("db");
    cloud
        .catalog()
        .buildTable(TableIdentifier.parse(name), new Schema())
        .withLocation("s3://" + bucket + "/t")
        .create();
    JsonNode printed = cli.report(0, state, "doctor", name).at("/undoWindow/lifecycleRules/0");
    LifecycleRule rule =
        LifecycleRule.builder()
            .id(printed.get("ID").asText())
            .status(printed.get("Status").asText())
            .filter(filter -> filter.prefix(printed.at("/Filter/Prefix").asText()))
            .noncurrentVersionExpiration(
                expiry ->
                    expiry.noncurrentDays(
                        printed.at("/NoncurrentVersionExpiration/NoncurrentDays").asInt()))
            .expiration(
                expiry ->
                    expiry.expiredObjectDeleteMarker(
                        printed.at("/Expiration/ExpiredObjectDeleteMarker").asBoolean()))
            .build();
    cloud
        .minio()
        .s3()
        .putBucketLifecycleConfiguration(
            request -> request.bucket(bucket).lifecycleConfiguration(rules -> rules.rules(rule)));

    assertThat(text(0, "doctor", name))
        .contains("can be undone for 7 days")
        .doesNotContain("NoncurrentDays", "BUCKET_VERSIONING", "LIFECYCLE_EXPIRY");
  }
}
