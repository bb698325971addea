package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.watch.OverdueMaintenance;
import dev.deice.core.policy.PolicyFile;
import dev.deice.core.problem.Finding;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.RunRequest;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.figures.TableHealth;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OverdueMaintenanceTest extends CronTestBase {
  @Test
  void overdueSnapshotsShowItAtTheFirstProbeAndARunClearsIt() {
    JsonNode finding = deice("probe", "--json").table().at("/findings/0");
    assertThat(finding.get("code").asText()).isEqualTo("MAINTENANCE_OVERDUE");
    assertThat(finding.get("message").asText()).startsWith("No successful run is on record");

    deice("run");

    assertThat(deice("probe", "--json").table().get("findings")).isEmpty();
  }

  @Test
  void otherwiseTheFirstProbeOrTheLastRunCounts() {
    String json = deice("probe", "--json", "--retain=100d").table().toString();
    TableReport never = Json.read(json.getBytes(StandardCharsets.UTF_8), TableReport.class);
    assertThat(messages(never, 0)).isEmpty();
    assertThat(messages(never, 48)).isEmpty();
    assertThat(messages(never, 49))
        .containsExactly("No run has succeeded for 49 hours, and maintenanceDue is 2d.");

    assertThat(messages(maintained(never, 48), 500)).isEmpty();
    assertThat(messages(maintained(never, 60), 500))
        .singleElement()
        .asString()
        .contains("60 hours");
  }

  private static TableReport maintained(TableReport probe, int hoursAgo) {
    TableHealth health = probe.health();
    return probe.withHealth(
        health.withSnapshots(health.snapshots().withSecondsSinceMaintenance(hoursAgo * 3600L)));
  }

  /** The findings of a command that starts at this hour. */
  private List<String> messages(TableReport probe, int hour) {
    var request =
        RunRequest.of(Map.of("table", probe.table()), "", PolicyFile.NONE, true)
            .tableRequest(TableName.parse(probe.table()), "probe", 0);
    var overdue =
        new OverdueMaintenance(
            new StateFolder(new LocalStorage(), folder.resolve("other-state").toString()),
            Clock.fixed(Instant.EPOCH.plus(Duration.ofHours(hour)), ZoneOffset.UTC),
            List.of(request));
    List<Finding> findings = overdue.addTo(probe).findings();
    overdue.save();
    return findings.stream().map(Finding::message).toList();
  }
}
