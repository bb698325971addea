package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.AwsCall;
import dev.deice.harness.AwsProxy;
import dev.deice.harness.AwsStandIns;
import dev.deice.harness.RestServer;
import dev.deice.harness.Signatures;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;

/**
 * The stand-in is Iceberg's REST server behind a signature check, with storage that refuses all but
 * reads.
 */
class S3TablesIT extends CatalogTestBase {
  private static final List<String> BUCKET =
      List.of("--catalog=arn:aws:s3tables:us-east-1:123456789012:bucket/lake");

  @Test
  void isWatchedFromItsArnAloneAndNeverChanged() {
    AgedTable aged = agedTable();
    try (JdbcCatalog catalog = sqlite();
        var service = new RestServer(catalog, "/iceberg", Signatures.forService("s3tables"));
        AwsProxy.Rule unused =
            cloud
                .proxy()
                .fail(
                    call -> call.caller().equals("tables") && !call.action().equals("s3:GetObject"),
                    AwsProxy.Fault.ACCESS_DENIED);
        var tables = new WarmCli(environment(service))) {
      Table table = register(catalog, "db.t", aged);

      JsonNode probe = tables.report(0, BUCKET, "probe", "db.*");
      assertThat(probe.at("/before/snapshots").asInt()).isEqualTo(12);
      assertThat(probe.at("/health/dataFiles/files").asInt()).isEqualTo(10);
      assertThat(
              Stream.of("/before/metadataBytes", "/before/dataFiles", "/health/storage")
                  .map(probe::at))
          .allMatch(JsonNode::isNull);
      assertThat(probe.get("findings").findValuesAsText("code"))
          .doesNotContain("SERVICE_EXPIRY_OFF", "PLAN_REFUSED", "MAINTENANCE_OVERDUE");

      table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
      table.updateProperties().set("history.expire.max-snapshot-age-ms", "999999999999").commit();
      assertThat(
              tables.report(0, BUCKET, "probe", "db.t", "--reclaimable").get("findings").toString())
          .contains("SERVICE_EXPIRY_OFF", "the tag 'audit'", "history.expire.max-snapshot-age-ms");

      for (String command : List.of("plan", "run")) {
        assertThat(tables.report(1, BUCKET, command, "db.t").at("/error/code").asText())
            .isEqualTo("MANAGED_TABLE");
      }
      assertThat(
              tables
                  .report(1, BUCKET, "run", "db.t", "--steps=tag", "--keep-daily=7")
                  .at("/error/message")
                  .asText())
          .contains("S3 Tables", "a tag would stop");
      tables.report(0, BUCKET, "doctor", "db.t");
      tables.report(0, BUCKET, "verify", "db.t");
      cloud
          .minio()
          .put(AwsStandIns.BUCKET, aged.prefix() + "data/7.parquet", new byte[3], Instant.now());
      assertThat(tables.report(1, BUCKET, "verify", "db.t").at("/error/message").asText())
          .contains("7.parquet is shorter");

      assertThat(service.requests())
          .allMatch(request -> request.startsWith("GET "))
          .anyMatch(request -> request.contains("warehouse=arn"));
      assertThat(cloud.proxy().calls())
          .filteredOn(call -> call.caller().equals("tables"))
          .extracting(AwsCall::action)
          .containsOnly("s3:GetObject");
    }
  }

  private static Map<String, String> environment(RestServer service) {
    Map<String, String> environment = new HashMap<>(cloud.environment("tables"));
    environment.put("AWS_ENDPOINT_URL_S3TABLES", service.endpoint().toString());
    return environment;
  }
}
