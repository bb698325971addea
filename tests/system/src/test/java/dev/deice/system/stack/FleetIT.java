package dev.deice.system.stack;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.Execution;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.LambdaHost;
import dev.deice.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FleetIT extends StackTestBase {
  @AfterEach
  void reset() {
    deployment.clearPolicy();
    stack.functions().forEach(function -> cloud.lambda().throttle(function, 0));
  }

  @Test
  void aPolicyFileThatIsWrongIsNamedAndNothingRuns() {
    deployment.usePolicy("retian: 7d");
    Execution execution = stack.run("{}");

    assertThat(execution.error()).isEqualTo("INVALID_POLICY");
    assertThat(execution.cause()).contains("s3://athena-results/policy.yaml", "retain");
    assertThat(stack.children(execution)).isEmpty();
  }

  @Test
  void oneTablesFailureDoesNotStopTheOthers() {
    AgedTable first = deployment.table("db.fleet_first");
    AgedTable last = deployment.table("db.fleet_last");

    Execution execution =
        stack.run(
            """
            {"tables": ["db.fleet_first", "db.fleet_lost", "db.fleet_l*"], "engine": "native"}
            """);

    assertThat(execution.error()).isEqualTo("TABLE_NOT_FOUND");
    assertThat(execution.cause()).contains("1 of 3 tables", "db.fleet_lost");
    assertThat(stack.storedReport(execution).findValuesAsText("status"))
        .containsExactly("ok", "failed", "ok");
    for (AgedTable table : List.of(first, last)) {
      assertThat(table.load().snapshots()).hasSize(4);
      assertThat(table.objects().keySet()).isEqualTo(table.reachable());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"retian\": \"7d\"}   | INVALID_INPUT  | retain",
        "[]                     | INVALID_INPUT  | Expected keys",
        "{\"retain\": \"1h\"}   | INVALID_POLICY | orphanAge",
        "{\"table\": \"db.t\", \"maxRounds\": 251} | INVALID_INPUT | at most 250"
      })
  void badInputFailsBeforeAnyTable(String input, String error, String cause) {
    Execution execution = stack.run(input);

    assertThat(execution.error()).isEqualTo(error);
    assertThat(execution.cause()).contains(cause);
    assertThat(stack.children(execution)).isEmpty();
  }

  @Test
  @Tag("slow")
  void aRoundThatLambdaThrottlesPastEveryRetryIsTriedAgain() {
    AgedTable table = deployment.table("db.throttled");
    cloud.lambda().throttle("StartVacuum", 20);

    deployment.run(table, "engine", "native").output();

    assertThat(table.load().snapshots()).hasSize(4);
    assertThat(table.objects().keySet()).isEqualTo(table.reachable());
  }

  @Test
  void throttlingThatNeverEndsNamesTheQuota() {
    cloud.lambda().throttle("SnapshotProbe", Integer.MAX_VALUE);
    Execution execution = stack.run("{}");

    assertThat(execution.error()).isEqualTo("THROTTLED");
    assertThat(execution.cause()).contains("Concurrent executions");
  }

  @Test
  void everySampleEventRunsAndNoneChangesTheTable() throws IOException {
    AgedTable table = deployment.table("logs.requests");
    var objects = table.objects();
    // The stack's own tables would otherwise include those of every other test.
    deployment.usePolicy("{include: " + table.name() + ", repair: false}");
    Map<String, JsonNode> results = new HashMap<>();

    Map.of(
            "snapshot-probe", "SnapshotProbe",
            "start-vacuum", "StartVacuum",
            "classify-result", "ClassifyResult",
            "publish-metrics", "PublishMetrics")
        .forEach(
            (name, function) -> {
              LambdaHost.Response response =
                  cloud.lambda().invoke(function, Deployment.event(name));
              assertThat(response.failed()).as(response.payload()).isFalse();
              results.put(name, JsonTrees.parse(response.payload()));
            });
    Map.of(
            "schedule",
            "FleetMachine",
            "console",
            "FleetMachine",
            "probe",
            "FleetMachine",
            "alarm-critical",
            "FleetMachine",
            "execution-aborted",
            "TableMachine")
        .forEach(
            (name, machine) ->
                results.put(name, stack.start(machine, Deployment.event(name)).await().output()));

    results.put("object-created", JsonTrees.tree(deployment.announceCommit(table).size()));

    try (Stream<Path> files = Files.list(Project.file("events"))) {
      assertThat(files.map(file -> file.getFileName().toString().replace(".json", "")))
          .containsExactlyInAnyOrderElementsOf(results.keySet());
    }
    assertThat(results.get("snapshot-probe").at("/tables/0/before/dataFiles").asInt())
        .isEqualTo(10);
    assertThat(results.get("start-vacuum").at("/job/work/expiredSnapshots").asInt()).isEqualTo(6);
    assertThat(results.get("classify-result").at("/job/decision/error/code").asText())
        .isEqualTo("PERMISSION_DENIED");
    assertThat(results.get("publish-metrics").at("/tables/0/status").asText()).isEqualTo("ok");
    assertThat(results.get("schedule").at("/tables/0/steps/0/plannedSnapshots").asInt())
        .isEqualTo(6);
    assertThat(results.get("console").at("/tables/0/steps/0/plannedSnapshots").asInt())
        .isEqualTo(6);
    assertThat(results.get("console").at("/tables/0/run/policy/retain/value").asText())
        .isEqualTo("7d");
    assertThat(results.get("probe").at("/tables/0/health/dataFiles/files").asInt()).isEqualTo(8);
    assertThat(results.get("alarm-critical").at("/summary/mode").asText()).isEqualTo("repair");
    assertThat(table.objects()).isEqualTo(objects);
    assertThat(cloud.athena().queries(table.name())).isEmpty();
    assertThat(cloud.lambda().log("SnapshotProbe"))
        .contains("\"function_name\":\"SnapshotProbe\"", "\"Name\":\"StepDuration\"");

    assertThat(stack.run("{}").output().at("/tables/0/after/snapshots").asInt())
        .as("with what the schedule really sends")
        .isEqualTo(4);
  }
}
