package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.EraseRunner;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.steps.erase.MatchingFile;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.PartitionStatsHandler;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sketches hold hashes of values, and partition statistics hold partition values. */
class ErasedStatisticsTest extends AnalyzeTestBase {
  private static final String PRIVATE = "city = 'private'";

  private DataFile erased;

  private void fill(String... properties) {
    people = RowTable.peopleByCity(warehouse, properties);
    append("a", 0, 10);
    erased = append("private", 1000, 1001);
  }

  private TableReport erase(String where, boolean apply) {
    var request = warehouse.request("people", "where", where, "dryRun", "" + !apply);
    return new EraseRunner(warehouse.services(), request, false).run(cost -> {});
  }

  private List<String> statisticsStored() {
    return warehouse.files().stream()
        .filter(file -> file.endsWith(".stats") || file.contains("/partition-stats-"))
        .toList();
  }

  private String computeWithIceberg() throws IOException {
    Table table = people.load();
    PartitionStatisticsFile file = PartitionStatsHandler.computeAndWriteStatsFile(table);
    table.updatePartitionStatistics().setPartitionStatistics(file).commit();
    return file.path();
  }

  @Test
  void filesThatWereWrittenLongAfterTheirSnapshotGoAtOnce() {
    fill();
    warehouse.objects.useClock(warehouse.services().clock()::millis);
    warehouse.tick(Duration.ofHours(3));
    analyze();
    people.load().newDelete().deleteFile(erased).commit();

    assertThat(erase(PRIVATE, true).error()).isNull();
    assertThat(statisticsStored()).isEmpty();
    analyze();
    assertSketchesAreOfTheRows();
    assertThat(erase(PRIVATE, false).error()).isNull();
  }

  @Test
  void ownFilesThatNoSnapshotNamesGoAtOnce() {
    fill();
    analyze();
    people.load().updateStatistics().removeStatistics(head()).commit();
    people.load().updatePartitionStatistics().removePartitionStatistics(head()).commit();
    people.load().newDelete().deleteFile(erased).commit();

    assertThat(erase("id = 1000", true).error()).isNull();
    assertThat(statisticsStored()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro"})
  void icebergKeepsTheRowOfAnEmptiedPartition(String format) throws IOException {
    fill("write.format.default", format);
    computeWithIceberg();
    people.load().newDelete().deleteFile(erased).commit();
    computeWithIceberg();
    // Unlike a fast append, this leaves out the manifest that names the removed file.
    DataFile more = people.write(RowTable.in("a", 10), FileFormat.PARQUET);
    people.load().newAppend().appendFile(more).commit();
    String current = computeWithIceberg();
    long head = head();

    assertThat(erase(PRIVATE, false).erasure().found())
        .filteredOn(file -> file.kind() == MatchingFile.Kind.STATISTICS)
        .extracting(MatchingFile::location)
        .contains(current);
    assertThat(erase(PRIVATE, true).error()).isNull();
    assertThat(statisticsStored()).isEmpty();
    assertThat(people.load().snapshot(head)).isNotNull();
  }

  @Test
  void anotherEnginesUnreferencedFileIsReportedUntilItIsOld() throws IOException {
    fill();
    String uncommitted = PartitionStatsHandler.computeAndWriteStatsFile(people.load()).path();
    people.load().newDelete().deleteFile(erased).commit();

    TableReport report = erase(PRIVATE, true);
    assertThat(report.error().code()).isEqualTo(ErrorCode.ROWS_REMAIN);
    assertThat(report.erasure().remaining())
        .extracting(MatchingFile::location)
        .containsExactly(uncommitted);
    warehouse.tick(Duration.ofDays(4));
    assertThat(erase(PRIVATE, true).error()).isNull();
    assertThat(statisticsStored()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"city = 'other'", "city = 'a' AND id = 77", "id = 77"})
  void partitionStatisticsThatDoNotMatchStay(String where) throws IOException {
    fill();
    String file = computeWithIceberg();

    assertThat(erase(where, true).error()).isNull();
    assertThat(people.load().partitionStatisticsFiles()).hasSize(1);
    assertThat(statisticsStored()).containsExactly(file);
  }
}
