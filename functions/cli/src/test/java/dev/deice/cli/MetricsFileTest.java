package dev.deice.cli;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricsFileTest extends CronTestBase {
  private static final String TABLE = "{table=\"logs.requests\"}";
  private static final String PROBE = "{command=\"probe\",file=\"deice.prom\"}";
  private static final String SUCCESS = "deice_last_success_timestamp_seconds" + PROBE;
  private static final String OVERDUE =
      "deice_finding_severity{code=\"MAINTENANCE_OVERDUE\",table=\"logs.requests\"}";

  @Test
  void aProbeAndARunShareAFileOrAFolder() throws IOException {
    JsonNode report = deice("probe", "--json", into("deice.prom")).table();
    Map<String, Double> probed = read("deice.prom");
    assertThat(probed)
        .containsEntry("deice_snapshots" + TABLE, 6.0)
        .containsEntry(
            "deice_metadata_bytes" + TABLE, report.at("/before/metadataBytes").asDouble())
        .containsEntry("deice_severity" + TABLE, 1.0)
        .containsEntry(OVERDUE, 1.0)
        .doesNotContainKey("deice_last_maintenance_timestamp_seconds" + TABLE);
    assertThat(probed.get(SUCCESS))
        .isCloseTo((double) Instant.now().getEpochSecond(), within(600.0));
    assertThat(Files.getPosixFilePermissions(folder.resolve("deice.prom")))
        .contains(PosixFilePermission.OTHERS_READ);

    deice("run", into("run.prom"));
    assertThat(read("run.prom")).containsEntry("deice_run_expired_snapshots" + TABLE, 3.0);
    assertThat(read("run.prom").keySet()).doesNotContainAnyElementsOf(probed.keySet());

    deice("run", into("deice.prom"));
    assertThat(read("deice.prom")).containsAllEntriesOf(probed);
    deice("probe", into("deice.prom"));
    assertThat(read("deice.prom"))
        .containsEntry("deice_snapshots" + TABLE, 3.0)
        .containsEntry("deice_run_snapshots" + TABLE, 3.0)
        .doesNotContainKey(OVERDUE);
  }

  @Test
  void failuresKeepTheLastSuccessAndTheFigures() throws IOException {
    without("catalog.db", () -> deice("probe", into("deice.prom")));
    assertThat(read("deice.prom")).containsEntry(SUCCESS, 0.0);
    deice("probe", into("deice.prom"));
    assertThat(read("deice.prom")).doesNotContainKey("deice_probe_failed{table=\"*.*\"}");
    Path file = folder.resolve("deice.prom");
    Files.writeString(
        file, Files.readString(file).replaceAll("(?m)^(deice_last_success\\S+) .*", "$1 7"));
    Map<String, Double> kept =
        Map.of(
            SUCCESS,
            7.0,
            "deice_snapshots" + TABLE,
            6.0,
            OVERDUE,
            1.0,
            "deice_failed_tables" + PROBE,
            1.0);

    without("catalog.db", () -> deice("probe", into("deice.prom")));
    assertThat(read("deice.prom"))
        .containsAllEntriesOf(kept)
        .containsEntry("deice_probe_failed{table=\"*.*\"}", 1.0);
    assertThat(deice("probe", "--retain=soon", into("deice.prom")).status()).isEqualTo(2);
    assertThat(read("deice.prom")).containsAllEntriesOf(kept);
    without("requests/metadata", () -> deice("probe", into("deice.prom")));
    assertThat(read("deice.prom"))
        .containsAllEntriesOf(kept)
        .containsEntry("deice_probe_failed" + TABLE, 1.0)
        .containsEntry("deice_severity" + TABLE, 2.0);
  }

  @Test
  void aSkippedTableKeepsItsSeriesAndAnExcludedOneLosesThem() throws IOException {
    deice("probe", "--scheduled", into("deice.prom"));
    Map<String, Double> first = read("deice.prom");
    JsonNode second = deice("probe", "--scheduled", "--json", into("deice.prom")).table();
    assertThat(second.at("/freshness/skipped").asBoolean()).isTrue();
    assertThat(read("deice.prom")).containsOnlyKeys(first.keySet());

    deice("probe", "logs.absent", "--exclude=logs.requests", into("deice.prom"));
    assertThat(read("deice.prom").keySet()).noneMatch(series -> series.contains("logs.requests"));
  }

  @Test
  void aWrongPathIsRefusedBeforeAnyWork() throws IOException {
    Path other = Files.writeString(folder.resolve("node.prom"), "node_boots 3\n");
    for (String name : List.of("absent/deice.prom", "requests", "node.prom", "catalog.db")) {
      Invocation run = deice("run", into(name));
      assertThat(run.status()).isEqualTo(2);
      assertThat(run.err()).contains(name, "Give --metrics-file a file");
    }
    assertThat(other).hasContent("node_boots 3");
    assertThat(folder.resolve("state")).doesNotExist();
  }

  private String into(String name) {
    return "--metrics-file=" + folder.resolve(name);
  }

  private Map<String, Double> read(String name) throws IOException {
    return Files.readAllLines(folder.resolve(name)).stream()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.split(" ", 2))
        .collect(toMap(words -> words[0], words -> Double.valueOf(words[1])));
  }
}
