package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.CallRecorder;
import dev.deice.core.fixture.RowTable;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BlobMetadata;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.GenericBlobMetadata;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The step beside time limits, failures, writers and other engines. */
class ConcurrentAnalyzeTest extends AnalyzeTestBase {
  private static final String OTHERS = "s3://bucket/wh/people/metadata/others.stats";

  private DataFile first;

  @BeforeEach
  void fill() {
    people = RowTable.peopleByCity(warehouse);
    first = append("a", 0, 100);
    append("b", 100, 200);
    append("c", 200, 300);
  }

  private void fitOneFileInARound() {
    warehouse.calls.reset();
    warehouse.calls.always(
        "read",
        "/data/",
        (call, real) -> {
          warehouse.tick(Duration.ofMinutes(13));
          return real.get();
        });
  }

  @Test
  void aLongPassGoesOnOverRoundsAndRunsAndThenCatchesUp() {
    fitOneFileInARound();
    runAsPrepared("maxRounds", "2").failed(ErrorCode.UNFINISHED);
    assertThat(people.load().statisticsFiles()).isEmpty();
    List<String> before = filesRead();
    assertThat(before).isNotEmpty().hasSizeLessThan(3);
    append("d", 300, 310);

    fitOneFileInARound();
    assertThat(figures(runAsPrepared().ok()).files()).isEqualTo(4 - before.size());
    assertThat(warehouse.calls.targets("read", "/data/"))
        .doesNotHaveDuplicates()
        .doesNotContainAnyElementsOf(before);
    assertSketchesAreOfTheRows();
    run().ok().changedNothing();
    var state = warehouse.services().state();
    String sketches = state.locate("checkpoints", "db.people", "analyze.0");
    assertThat(state.readIfPresent(sketches).orElseThrow()).isEmpty();
  }

  @Test
  void aCheckpointOfOtherColumnsIsNotUsed() {
    fitOneFileInARound();
    runAsPrepared("maxRounds", "2").failed(ErrorCode.UNFINISHED);
    people.load().updateSchema().deleteColumn("name").commit();

    assertThat(analyze().files()).isEqualTo(3);
    assertSketchesAreOfTheRows();
  }

  @Test
  void afterAFailedRequestTheFilesThatWereDoneAreNotReadAgain() {
    warehouse.calls.once(
        "read", first.location(), (call, real) -> CallRecorder.raise(ErrorCode.THROTTLED));

    assertThat(figures(runAsPrepared().ok()).rows()).isEqualTo(300);
    assertThat(warehouse.calls.targets("read", "/data/")).hasSize(4);
    assertSketchesAreOfTheRows();
  }

  @Test
  void aCommitDuringThePassGetsStatisticsToo() {
    warehouse.calls.before("swap", "", () -> append("d", 300, 310));

    assertThat(figures(runAsPrepared().ok()).files()).isEqualTo(4);
    assertSketchesAreOfTheRows();
  }

  @Test
  void statisticsOfASnapshotThatExpiredMeanwhileAreDiscarded() {
    long expiring = head();
    warehouse.calls.before(
        "swap",
        "",
        () -> {
          append("d", 300, 310);
          people
              .load()
              .expireSnapshots()
              .expireSnapshotId(expiring)
              .cleanExpiredFiles(false)
              .commit();
        });

    runAsPrepared().ok().found(Finding.Code.STATISTICS_INCOMPLETE, "discarded");
    assertThat(people.load().statisticsFiles())
        .extracting(StatisticsFile::snapshotId)
        .doesNotContain(expiring);
  }

  private void addOtherEnginesStatistics() throws IOException {
    PuffinWriter writer = Puffin.write(people.load().io().newOutputFile(OTHERS)).build();
    try (writer) {
      ByteBuffer content = ByteBuffer.wrap(new byte[] {7});
      writer.add(
          new Blob(ColumnSketch.TYPE, List.of(1), head(), 3, content, null, Map.of("ndv", "9")));
      writer.add(new Blob("histogram", List.of(99), head(), 3, content));
    }
    var blobs = GenericBlobMetadata.from(writer.writtenBlobsMetadata());
    var file =
        new GenericStatisticsFile(head(), OTHERS, writer.fileSize(), writer.footerSize(), blobs);
    people.load().updateStatistics().setStatistics(file).commit();
  }

  @Test
  void anotherEnginesSketchesAreReplacedAndItsOtherBlobsKept() throws IOException {
    analyze();
    append("d", 300, 310);
    addOtherEnginesStatistics();

    assertThat(analyze().files()).isEqualTo(1);
    assertThat(estimates()).containsEntry("id", 310L);
    assertThat(statistics().blobMetadata())
        .extracting(BlobMetadata::type)
        .hasSize(4)
        .contains("histogram");
    assertThat(blobs().get(99)).containsExactly(7);
  }

  @Test
  void aFileWhoseOtherBlobsCannotBeCopiedStays() throws IOException {
    addOtherEnginesStatistics();
    warehouse.put(OTHERS, Duration.ZERO);

    run().ok().found(Finding.Code.STATISTICS_INCOMPLETE, OTHERS);
    assertThat(statistics().path()).isEqualTo(OTHERS);
  }
}
