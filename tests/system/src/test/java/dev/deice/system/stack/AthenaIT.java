package dev.deice.system.stack;

import static dev.deice.harness.QueryOutcome.moreRunsNeeded;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.AthenaStandIn.Query;
import dev.deice.harness.Await;
import dev.deice.harness.AwsProxy.Fault;
import dev.deice.harness.Execution;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.QueryOutcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Athena engine, against the stand-in. */
class AthenaIT extends StackTestBase {
  private static final String AGE = "history.expire.max-snapshot-age-ms";

  @Test
  @Tag("slow")
  void replaysTheNineRunsOfTheIncidentAsTwoExecutions() {
    // As on a busy table, a commit falls in the first hour of the retention, so VACUUM may run.
    Duration interval = Duration.ofDays(14).minusHours(2).minusMinutes(59).dividedBy(6);
    AgedTable table = AgedTable.create(cloud, "db.incident", 20, interval);
    var rows = table.rows();
    SortedMap<String, Long> gone = table.objects();
    cloud.athena().scriptVacuums(table.name(), QueryOutcome.incident(2));

    Execution first = deployment.run(table);

    assertThat(first.error()).isEqualTo("ATHENA_TIMEOUT");
    assertThat(first.cause()).contains("L-E80DC288", "native engine");
    assertThat(cloud.athena().vacuums(table.name())).hasSize(2);
    assertThat(deployment.report(first).at("/after/snapshots").asInt()).isEqualTo(7);
    assertThat(table.objects()).containsAllEntriesOf(gone);

    JsonNode report;
    List<Long> written = new ArrayList<>();
    try (var writer =
        cloud
            .proxy()
            .before(
                call -> call.action().equals("athena:StartQueryExecution"),
                () -> {
                  written.add(100L + written.size());
                  table.append(99L + written.size());
                })) {
      report = deployment.run(table).output().at("/tables/0");
    }

    assertThat(report.at("/status").asText()).isEqualTo("ok");
    assertThat(report.at("/run/rounds").asInt()).isEqualTo(7);
    assertThat(report.at("/run/queries").findValuesAsText("state"))
        .containsExactly("FAILED", "FAILED", "FAILED", "FAILED", "FAILED", "FAILED", "SUCCEEDED");
    assertThat(
            report.at("/run/queries").findValues("millis").stream()
                .mapToLong(JsonNode::asLong)
                .sum())
        .isEqualTo(17_743_529);
    assertThat(cloud.athena().vacuums(table.name()))
        .hasSize(9)
        .extracting(Query::workgroup)
        .containsOnly("AthenaWorkgroup");
    assertThat(table.objects().keySet()).isEqualTo(table.reachable());
    var after = table.rows();
    assertThat(after.get(table.load().currentSnapshot().snapshotId())).containsAll(written);
    after.keySet().retainAll(rows.keySet());
    assertThat(rows).containsAllEntriesOf(after);
    assertThat(after).hasSize(7);
    gone.keySet().removeAll(table.objects().keySet());
    assertThat(deployment.metric(table, "ReclaimedFiles")).isEqualTo(gone.size());
    assertThat(deployment.metric(table, "ReclaimedBytes")).isEqualTo(NativeIT.sum(gone));
    assertThat(deployment.metric(table, "Rounds")).isEqualTo(9);
    assertThat(deployment.metric(table, "RunFailed")).isEqualTo(1);
    assertThat(deployment.metric(table, "RunSucceeded")).isEqualTo(1);
  }

  @Test
  void expiresNativelyWhereVacuumWouldTakeTheSnapshotOfTwoWeeksAgo() {
    AgedTable table = AgedTable.create(cloud, "db.seldom", 10, Duration.ofDays(5));
    var rows = table.rows();

    JsonNode report = deployment.run(table).output().at("/tables/0");

    assertThat(report.at("/findings").findValuesAsText("code")).contains("NATIVE_EXPIRY");
    assertThat(report.at("/steps").findValuesAsText("engine")).containsOnly("native");
    assertThat(cloud.athena().vacuums(table.name())).isEmpty();
    assertThat(table.objects().keySet()).isEqualTo(table.reachable());
    assertThat(table.rows()).hasSize(4);
    assertThat(rows).containsAllEntriesOf(table.rows());
  }

  @Test
  void aMetadataWriteThatIsDeniedFailsAtOnce() {
    failsAtOnce(
        "db.no_put",
        QueryOutcome.metadataWriteDenied(),
        "PERMISSION_DENIED",
        "s3:PutObject on arn:aws:s3:::lake/db/no_put/metadata/*");
  }

  @Test
  void aResultWriteThatIsDeniedFailsAtOnce() {
    failsAtOnce(
        "db.no_result",
        QueryOutcome.resultWriteDenied("s3://enforced/results/1.csv"),
        "PERMISSION_DENIED",
        "s3:PutObject on arn:aws:s3:::enforced/results/*");
  }

  @Test
  void aSuccessThatDeletedNothingFailsAtOnce() {
    failsAtOnce(
        "db.no_delete", QueryOutcome.deleteDenied(), "ATHENA_UNKNOWN_FAILURE", "native engine");
  }

  private static void failsAtOnce(String name, QueryOutcome outcome, String error, String words) {
    AgedTable table = deployment.table(name);
    cloud.athena().scriptVacuums(name, List.of(outcome));

    Execution execution = deployment.run(table);

    assertThat(execution.error()).isEqualTo(error);
    assertThat(execution.cause()).contains(words);
    assertThat(cloud.athena().vacuums(name)).hasSize(1);
    assertThat(deployment.report(execution).at("/status").asText()).isEqualTo("failed");
    assertThat(deployment.metric(table, "RunFailed")).isEqualTo(1);
    assertThat(deployment.metric(table, "ReclaimedBytes")).isZero();
  }

  @Test
  void stopsAtTheRoundLimit() {
    AgedTable table = deployment.table("db.endless");
    cloud.athena().scriptVacuums(table.name(), Collections.nCopies(9, moreRunsNeeded(1)));

    Execution execution = deployment.run(table, "maxRounds", "3");

    assertThat(execution.error()).isEqualTo("UNFINISHED");
    assertThat(deployment.report(execution).at("/status").asText()).isEqualTo("unfinished");
    assertThat(cloud.athena().vacuums(table.name())).hasSize(3);
    assertThat(deployment.metric(table, "ReclaimedFiles")).isEqualTo(3);
  }

  @Test
  void backsOffFromThrottlingAndConflictsButShowsAnUnknownFailureVerbatim() {
    AgedTable table = deployment.table("db.contended");
    cloud
        .athena()
        .scriptVacuums(
            table.name(),
            List.of(
                QueryOutcome.refused("TooManyRequestsException", "Too many queries"),
                QueryOutcome.failed("Rate exceeded", 1, 1401),
                QueryOutcome.failed("ICEBERG_COMMIT_ERROR: Failed to commit", 2, 233),
                QueryOutcome.failed("NOVEL_ERROR: {\"it's\": \"100%s\"}", 3, 4242)));

    Execution execution = deployment.run(table);

    assertThat(execution.error()).isEqualTo("ATHENA_UNKNOWN_FAILURE");
    assertThat(execution.cause()).contains("NOVEL_ERROR: {\"it's\": \"100%s\"}");
    assertThat(Collections.frequency(deployment.tableStates(execution), "Back off"))
        .isGreaterThanOrEqualTo(2);
  }

  @Test
  void stopsItsQueryAndTakesBackAOneOffValueWhenItGivesUp() {
    AgedTable table = deployment.table("db.given_up");
    cloud.athena().scriptVacuums(table.name(), List.of(QueryOutcome.neverEnding()));

    Execution execution;
    try (var denied =
        cloud.proxy().fail(call -> call.caller().equals("ClassifyResult"), Fault.ACCESS_DENIED)) {
      execution = deployment.run(table, "retain", "60d");
    }

    assertThat(execution.cause()).contains("athena:GetQueryExecution");
    assertCleanedUp(table);
  }

  @Test
  void cleansUpAfterAnAbortedExecution() {
    AgedTable table = deployment.table("db.aborted");
    cloud.athena().scriptVacuums(table.name(), List.of(QueryOutcome.neverEnding()));
    Execution fleet = stack.start("FleetMachine", Deployment.input(table, "retain", "60d"));
    Await.until("VACUUM has started", () -> !cloud.athena().vacuums(table.name()).isEmpty());
    Execution child = stack.children(fleet).get(0);
    Await.until("it is being polled", () -> child.states().contains("Wait for query"));
    assertThat(deployment.run(table).output().at("/tables/0/status").asText()).isEqualTo("skipped");

    child.abort();

    assertThat(child.await().status()).isEqualTo("ABORTED");
    assertThat(fleet.await().status()).isEqualTo("FAILED");
    assertThat(table.load().properties()).containsKey(AGE);

    Execution cleanUp = stack.start("TableMachine", abortOf(child)).await();

    assertThat(cleanUp.error()).isEqualTo("ABORTED");
    assertThat(deployment.report(cleanUp).at("/run/queries").findValuesAsText("state"))
        .contains("CANCELLED");
    assertCleanedUp(table);
    assertThat(stack.start("TableMachine", abortOf(cleanUp)).await().states())
        .as("a clean-up is never cleaned up after")
        .doesNotContain("Clean up")
        .endsWith("Succeeded");
  }

  /** The event that the template's rule passes on. moto sends none itself. */
  static String abortOf(Execution execution) {
    JsonNode event = JsonTrees.parse(Deployment.event("execution-aborted"));
    ((ObjectNode) event.get("detail"))
        .put("executionArn", execution.arn())
        .put("input", execution.describe().input());
    return event.toString();
  }

  private static void assertCleanedUp(AgedTable table) {
    assertThat(cloud.athena().vacuums(table.name()))
        .extracting(Query::state)
        .containsExactly("CANCELLED");
    assertThat(table.load().properties()).doesNotContainKey(AGE);
    assertThat(table.objects().keySet()).as("no claim is left").isEqualTo(table.reachable());
    assertThat(deployment.metric(table, "RunFailed")).isEqualTo(1);
  }
}
