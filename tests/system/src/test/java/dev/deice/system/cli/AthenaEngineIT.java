package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.harness.AgedTable;
import dev.deice.harness.AthenaStandIn;
import dev.deice.harness.AwsStandIns;
import dev.deice.harness.BackgroundProcess;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.QueryOutcome;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Against the stand-in for Athena. */
class AthenaEngineIT extends CloudTestBase {
  private static final String AGE = "vacuum_max_snapshot_age_seconds";
  private static final String STORED_AGE = "history.expire.max-snapshot-age-ms";

  private final AgedTable table = AgedTable.keepingFour(cloud, newName(), 12);

  @Test
  void loopsUntilVacuumSucceedsAndTakesBackAFlag() {
    var rows = table.rows();
    cloud.athena().createWorkgroup("upkeep", "s3://" + AwsStandIns.RESULTS + "/upkeep/");
    cloud.athena().scriptVacuums(table.name(), List.of(QueryOutcome.moreRunsNeeded(2)));

    String out = run().arguments("--workgroup=upkeep").run().orThrow().out();
    assertThat(out.replaceAll(" +", " "))
        .contains("Snapshots 12 4", "sweep athena 2 ", AGE + " unset 1123200 taken back")
        .containsSubsequence("VACUUM failed", "VACUUM succeeded");
    assertThat(cloud.athena().vacuums(table.name()))
        .extracting(AthenaStandIn.Query::workgroup)
        .containsExactly("upkeep", "upkeep");
    assertThat(table.load().properties()).doesNotContainKey(STORED_AGE);
    assertReclaimed(table, rows);
  }

  @Test
  void aVacuumThatDeletesNothingSuggestsTheNativeEngine() {
    cloud.athena().scriptVacuums(table.name(), List.of(QueryOutcome.deleteDenied()));
    assertThat(Launcher.report(run(), 1).at("/error/message").asText())
        .contains("native engine")
        .doesNotContain("s3:DeleteObject");
    assertThat(cloud.athena().vacuums(table.name())).hasSize(1);
  }

  /** SIGTERM takes the same way out as Ctrl-C, which a background build would ignore. */
  @Test
  void anInterruptionStopsTheQueryAndCleansUp() throws InterruptedException {
    cloud.athena().scriptVacuums(table.name(), List.of(QueryOutcome.neverEnding()));
    try (BackgroundProcess deice =
        run()
            .arguments("db.next", "--concurrency=1", "--json", "--metrics-file=run.prom")
            .start()) {
      deice.await("VACUUM runs", () -> !cloud.athena().vacuums(table.name()).isEmpty());
      assertThat(table.load().properties()).containsKey(STORED_AGE);
      deice.process().destroy();
      assertThat(deice.process().waitFor()).isEqualTo(143);
      assertThat(deice.log().lines()).hasSize(2).last().asString().contains("db.next: ABORTED");
      assertThat(folder.resolve("run.prom")).content().containsPattern("failed_tables\\S+ 2");
      assertThat(
              JsonTrees.parse(deice.log().lines().findFirst().orElseThrow())
                  .findValuesAsText("code"))
          .containsExactly("ABORTED", "ABORTED");
    }
    assertThat(cloud.athena().vacuums(table.name()))
        .extracting(AthenaStandIn.Query::state)
        .containsExactly("CANCELLED");
    assertThat(table.load().properties()).doesNotContainKey(STORED_AGE);
    assertThat(table.objects().keySet()).noneMatch(key -> key.contains(".deice-"));
  }

  private Command run() {
    return deice("run", table.name(), "--engine=athena", "--retain=13d");
  }
}
