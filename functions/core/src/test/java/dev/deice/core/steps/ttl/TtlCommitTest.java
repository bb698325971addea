package dev.deice.core.steps.ttl;

import static dev.deice.core.fixture.RowTable.locations;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.CallRecorder;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.RoundRunner;
import dev.deice.core.run.RunMeasurer;
import dev.deice.core.run.state.RunState;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Delete files, and writers that commit between ttl's plan and its commit. */
class TtlCommitTest extends TtlTestBase {

  private void meanwhile(Runnable writer) {
    warehouse.calls.before("swap", "", writer);
  }

  @Test
  void aDeleteFileGoesOnlyWithTheLastFileThatItAppliesTo() {
    createUnpartitioned();
    DataFile unpartitioned = append(day(-3), day(-3));
    logs.load().updateSpec().addField(Expressions.day("at")).commit();
    DataFile old = append(day(-3), day(-3), day(-3));
    DataFile oldMorning = append(day(0).minusHours(2), day(0).minusHours(2));
    DataFile evening = append(day(0).plusHours(2), day(0).plusHours(2), day(0).plusHours(2));
    logs.add(logs.equalityDelete(old, 3));
    logs.add(logs.positionDelete(1, old));
    List<DeleteFile> needed =
        List.of(
            logs.add(logs.positionDelete(0, oldMorning, evening)),
            logs.add(logs.equalityDelete(unpartitioned, 1, 9)));

    assertThat(figures(drop().ok()).deleteFiles()).isEqualTo(2);

    assertThat(logs.ids()).containsExactly(10);
    assertThat(locations(logs.deleteFiles()))
        .containsExactlyInAnyOrderElementsOf(locations(needed));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aVectorGoesWithItsFileEvenIfItArrivesDuringTheCommit(boolean replacesOne) {
    createByDay("format-version", "3");
    DataFile old = append(day(-3), day(-3), day(-3));
    DeleteFile needed = logs.deleteAt(append(day(3), day(3)), 0);
    if (replacesOne) {
      logs.deleteAt(old, 0);
    }
    meanwhile(() -> logs.deleteAt(old, 0, 1));

    drop().ok();

    assertThat(logs.ids()).containsExactly(5);
    assertThat(locations(logs.deleteFiles())).containsExactly(needed.location());
  }

  @Test
  void aFileThatArrivesInAnOldPartitionStays() {
    createByDay();
    logs.add(logs.equalityDelete(append(day(-3)), 2));
    meanwhile(() -> append(day(-3), day(3)));

    assertThat(figures(drop().ok()).files()).isEqualTo(1);

    assertThat(logs.ids()).containsExactly(2, 3);
  }

  @Test
  void aFileThatIsRewrittenMeanwhileIsJudgedAgain() {
    createUnpartitioned();
    DataFile old = append(day(-3));
    DataFile young = append(day(3));
    append(day(-3));
    meanwhile(() -> rewrite(List.of(old, young), 3));

    assertThat(figures(drop().ok()).rows()).isEqualTo(1);

    assertThat(logs.ids()).containsExactly(1, 2);
  }

  @Test
  void aDeleteStaysIfARewriteMovesAnOlderFileIntoItsPartition() {
    createUnpartitioned();
    DataFile moving = append(day(0).plusHours(1), day(0).plusHours(1));
    logs.load().updateSpec().addField(Expressions.day("at")).commit();
    DeleteFile delete = logs.add(logs.equalityDelete(append(day(0).minusHours(1)), 1));
    meanwhile(() -> rewrite(List.of(moving), 1));

    drop().ok();

    assertThat(locations(logs.deleteFiles())).containsExactly(delete.location());
    assertThat(logs.ids()).containsExactly(2);
  }

  private void rewrite(List<DataFile> inputs, long sequence) {
    var rewrite = logs.load().newRewrite().dataSequenceNumber(sequence);
    inputs.forEach(rewrite::deleteFile);
    var rows = inputs.stream().flatMap(file -> logs.rowsOf(file).stream()).toList();
    rewrite.addFile(logs.write(rows, FileFormat.PARQUET)).commit();
  }

  @Test
  void aRoundThatIsRepeatedAfterItsCommitReportsThatCommit() {
    createByDay();
    DataFile old = append(day(-3));
    append(day(3), day(3));
    long before = logs.load().currentSnapshot().snapshotId();
    logs.load().manageSnapshots().createTag("audit", before).commit();
    var rounds = new RoundRunner(warehouse.services());
    RunState begun =
        new RunMeasurer(warehouse.services())
            .begin(warehouse.request("logs", "steps", "ttl", "ttl", "10d"));

    TtlResult lost = figures(rounds.start(begun, Duration.ofMinutes(1)));
    TtlResult repeated = figures(rounds.start(begun, Duration.ofMinutes(1)));

    assertThat(lost.bytes()).isEqualTo(old.fileSizeInBytes());
    assertThat(lost.rollbackTo()).isEqualTo(Long.toString(before));
    assertThat(lost.holders()).isOne();
    assertThat(repeated).isEqualTo(lost);
    assertThat(logs.load().snapshots()).hasSize(3);
  }

  private static TtlResult figures(RunState state) {
    return state.work().rewrites().figures(Step.TTL, TtlResult.NONE);
  }

  @Test
  void aCommitWhoseReplyIsLostCountsOnce() {
    createByDay();
    append(day(-3));
    append(day(3));
    warehouse.calls.after("swap", "", () -> CallRecorder.raise(ErrorCode.SERVICE_UNAVAILABLE));

    assertThat(figures(run().ok()).rows()).isEqualTo(1);

    assertThat(logs.load().snapshots()).hasSize(3);
    assertThat(logs.ids()).containsExactly(2);
  }
}
