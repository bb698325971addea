package dev.deice.system.stack;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.AwsCall;
import dev.deice.harness.AwsProxy.Fault;
import dev.deice.harness.Command;
import dev.deice.harness.Execution;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Project;
import dev.deice.harness.QueryOutcome;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactionIT extends StackTestBase {
  private static final String AWKWARD = "l'Aquila \\ ${x} `é`";

  @Test
  @Tag("slow")
  void aSortDecayFindingIsCuredByTheRepairThatItTriggers() {
    UnsortedTable table = UnsortedTable.create(cloud, "db.decayed");
    table.append(5, "north", "south", "west");
    var before = table.rows();
    String probe =
        JsonTrees.object()
            .put("mode", "repair")
            .put("table", table.name())
            .put("engine", "native")
            .put("steps", "compact,expire,sweep")
            .put("quietPeriod", "0s")
            .put("maintenanceDue", "PT0.001S")
            .toString();

    Execution found = stack.run(probe);
    assertThat(found.output().at("/tables/0/findings").findValuesAsText("code"))
        .contains("SORT_DECAY");
    Execution repair = deployment.repairs(found);

    JsonNode steps = repair.output().at("/tables/0/steps");
    assertThat(steps.findValuesAsText("step")).containsExactly("compact");
    assertThat(steps.at("/0/compaction/groups").asInt()).isEqualTo(3);
    assertThat(steps.at("/0/compaction/commits").asInt()).isEqualTo(1);
    assertThat(Collections.frequency(deployment.tableStates(repair), "Rewrite")).isEqualTo(3);
    assertThat(table.rows())
        .hasSize(3)
        .allSatisfy(
            (place, rows) -> assertThat(rows).isEqualTo(UnsortedTable.sorted(before.get(place))));

    JsonNode next = stack.run(probe).output();
    assertThat(next.at("/tables/0/findings").findValuesAsText("code")).doesNotContain("SORT_DECAY");
    assertThat(next.at("/tables/0/health/sortOrder/maxDepth").asInt()).isEqualTo(1);
    assertThat(next.has("repairs")).isFalse();
  }

  @Test
  void aWorkerThatIsDeniedOrDiesFailsTheRunAndTheOthersAreCommitted() {
    UnsortedTable table = UnsortedTable.create(cloud, "db.half_done");
    table.append(5, "denied", "fine");
    var before = table.rows();

    Execution denied;
    try (var rule = cloud.proxy().fail(call -> writes(call, "place=denied"), Fault.ACCESS_DENIED)) {
      denied = compact(table, "2GB");
    }
    Execution died;
    try (var rule =
        cloud
            .proxy()
            .before(
                call -> writes(call, "place=denied"), () -> cloud.lambda().stop("RewriteGroups"))) {
      died = compact(table, "2GB");
    }

    assertThat(denied.error()).isEqualTo("PERMISSION_DENIED");
    assertThat(deployment.report(denied).at("/steps/0/compaction/groups").asInt()).isEqualTo(1);
    assertThat(died.error()).isEqualTo("FUNCTION_FAILED");
    assertThat(died.cause()).contains("Runtime.ExitError", "maxGroupSize");
    assertThat(table.rows())
        .isEqualTo(
            Map.of(
                "denied", before.get("denied"), "fine", UnsortedTable.sorted(before.get("fine"))));
  }

  private static boolean writes(AwsCall call, String folder) {
    return call.action().equals("s3:PutObject") && call.touches(folder);
  }

  @Test
  @Tag("slow")
  void sparkSortsThePartitionThatIsTooLargeForAWorkerAndNoOther() {
    UnsortedTable table = UnsortedTable.create(cloud, "db.large");
    table.append(5, AWKWARD);
    table.append(1, "elsewhere");
    var before = table.rows();

    JsonNode report = compact(table, "2kB").output().at("/tables/0");

    assertThat(report.at("/run/queries").findValuesAsText("statement")).containsExactly("SPARK");
    assertThat(report.at("/steps/0/compaction/rewritten/files").asInt()).isEqualTo(5);
    assertThat(report.at("/steps/0/compaction/written/files").asInt()).isEqualTo(1);
    assertThat(table.rows())
        .isEqualTo(
            Map.of(
                AWKWARD,
                UnsortedTable.sorted(before.get(AWKWARD)),
                "elsewhere",
                before.get("elsewhere")));
    assertThat(cloud.emr().requests())
        .last()
        .satisfies(
            request -> {
              assertThat(request.get("executionRoleArn").asText()).isEqualTo(Deployment.SPARK_ROLE);
              assertThat(request.get("executionTimeoutMinutes").asInt()).isEqualTo(300);
            });
  }

  @Test
  void aSparkJobIsCancelledWhenTheRunGivesUp() {
    Execution execution = giveUpOnSpark("db.starved");

    assertThat(execution.cause()).contains("emr-serverless:GetJobRun");
    assertThat(deployment.report(execution).at("/run/queries").findValuesAsText("state"))
        .containsExactly("CANCELLED");
  }

  static Execution giveUpOnSpark(String name) {
    UnsortedTable table = UnsortedTable.create(cloud, name);
    table.append(4, "north");
    cloud.emr().starve(true);
    try (var denied =
        cloud.proxy().fail(call -> call.caller().equals("ClassifyResult"), Fault.ACCESS_DENIED)) {
      return compact(table, "2kB");
    } finally {
      cloud.emr().starve(false);
    }
  }

  @Test
  void athenaOptimizesUntilItStopsAskingFromTheStackAndFromAShell(@TempDir Path home) {
    AgedTable table = deployment.table("db.optimized");
    List<Long> rows = table.rows().get(table.load().currentSnapshot().snapshotId());
    List<QueryOutcome> rounds = List.of(QueryOutcome.moreOptimizingNeeded(5));

    cloud.athena().scriptVacuums(table.name(), rounds);
    JsonNode fromStack = deployment.run(table, "steps", "compact").output();
    assertThat(table.rows().get(table.load().currentSnapshot().snapshotId())).isEqualTo(rows);
    table.restore();
    cloud.athena().scriptVacuums(table.name(), rounds);
    JsonNode fromShell =
        JsonTrees.parse(
            Command.of(
                    Project.file("deice"),
                    "run",
                    table.name(),
                    "--json",
                    "--engine",
                    "athena",
                    "--steps",
                    "compact")
                .environment(cloud.environment("shell"))
                .environment(
                    Map.of(
                        "XDG_STATE_HOME", home.toString(), "JAVA_OPTS", "-XX:TieredStopAtLevel=1"))
                .run()
                .orThrow()
                .out());

    for (JsonNode output : List.of(fromStack, fromShell)) {
      assertThat(output.at("/tables/0/run/queries").findValuesAsText("state"))
          .containsExactly("FAILED", "SUCCEEDED");
      assertThat(output.at("/tables/0/steps/0/compaction/rewritten/files").asInt())
          .as("five of eight, then four")
          .isEqualTo(9);
    }
    assertThat(table.load().currentSnapshot().summary()).containsEntry("total-data-files", "1");
  }

  /** A writer deletes a row while a worker sorts it, and the committing function follows it. */
  static void compactBesideADelete(String name) {
    UnsortedTable table = UnsortedTable.create(cloud, name);
    table.append(4, "north");
    var before = table.rows().get("north");
    var deleted = new AtomicBoolean();

    JsonNode done;
    try (var rule =
        cloud
            .proxy()
            .before(
                call -> writes(call, "place=north") && !deleted.getAndSet(true),
                table::deleteFirstRow)) {
      done = compact(table, "2GB").output().at("/tables/0/steps/0/compaction");
    }

    assertThat(done.get("conflicts").asInt()).isZero();
    assertThat(done.get("carriedDeletes").asInt()).isEqualTo(1);
    assertThat(table.rows().get("north"))
        .isEqualTo(UnsortedTable.sorted(before.subList(1, before.size())));
  }

  static Execution compact(UnsortedTable table, String maxGroupSize) {
    return stack.run(
        JsonTrees.object()
            .put("table", table.name())
            .put("engine", "native")
            .put("steps", "compact")
            .put("quietPeriod", "0s")
            .put("maxGroupSize", maxGroupSize)
            .toString());
  }
}
