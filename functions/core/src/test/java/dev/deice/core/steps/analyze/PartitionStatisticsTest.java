package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.ManifestEditor;
import dev.deice.core.fixture.RowTable;
import dev.deice.core.policy.Policy;
import dev.deice.core.problem.Finding;
import dev.deice.core.table.retention.VacuumLimits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionStatistics;
import org.apache.iceberg.PartitionStatsHandler;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionStatisticsTest extends AnalyzeTestBase {
  private List<String> stored() {
    return RowTable.all(people.load().newPartitionStatisticsScan().scan()).stream()
        .map(PartitionStatisticsTest::text)
        .toList();
  }

  private static String text(Object value) {
    return value instanceof StructLike row
        ? IntStream.range(0, row.size())
            .mapToObj(index -> text(row.get(index, Object.class)))
            .toList()
            .toString()
        : String.valueOf(value);
  }

  @ParameterizedTest
  @CsvSource({"1, avro", "2, parquet", "3, parquet"})
  void theyAreWhatIcebergComputes(int version, String format) throws IOException {
    people =
        RowTable.peopleByCity(
            warehouse, "format-version", "" + version, "write.format.default", format);
    DataFile file = append("b", 0, 3);
    append("a", 3, 5);
    append("b", 5, 6);
    append(null, 6, 7);
    if (version > 1) {
      people.deleteAt(file, 0);
      people.add(people.equalityDelete(file, 1, 2));
    }
    people.load().updateSpec().addField(Expressions.bucket("id", 4)).commit();
    append("a", 7, 8);

    assertThat(figures(run("dryRun", "true").ok().changedNothing()).partitions()).isEqualTo(4);
    assertThat(analyze().partitions()).isEqualTo(4);
    run().ok().changedNothing();
    List<String> own = stored();

    people.load().updatePartitionStatistics().removePartitionStatistics(head()).commit();
    Table table = people.load();
    var icebergs = PartitionStatsHandler.computeAndWriteStatsFile(table);
    table.updatePartitionStatistics().setPartitionStatistics(icebergs).commit();
    assertThat(own).hasSize(4).isEqualTo(stored());
    run().ok().changedNothing();
  }

  @Test
  void compactionIsCountedAnewAndExpiryTakesOnlyTheOldFile() {
    people = RowTable.peopleByCity(warehouse, "write.format.default", "orc");
    append("a", 0, 2);
    append("a", 2, 4);
    analyze();
    String old = people.load().partitionStatisticsFiles().get(0).path();
    assertThat(figures(run("steps", "compact,analyze").ok()))
        .isEqualTo(new AnalyzeResult("" + head(), 0, 1, 0, 0, 0, null));

    warehouse.tick(OLD);
    assertThat(run("steps", "expire,sweep").ok().after()).doesNotContain(old);
    assertThat(RowTable.all(people.load().newPartitionStatisticsScan().scan()))
        .singleElement()
        .returns(1, PartitionStatistics::dataFileCount)
        .returns(4L, PartitionStatistics::dataRecordCount);
  }

  @Test
  void aPartitionFieldWhoseColumnWasDroppedIsLeftOut() {
    people = RowTable.peopleByCity(warehouse);
    append("a", 0, 1);
    append("b", 1, 2);
    people.load().updateSpec().removeField("city").addField("name").commit();
    people.load().updateSchema().deleteColumn("city").commit();

    assertThat(analyze().partitions()).isEqualTo(1);
    assertThat(estimates()).isEqualTo(Map.of("id", 2L, "name", 2L));
  }

  @Test
  void anEntryWithoutACountOfRowsIsNamed() {
    people = RowTable.peopleByCity(warehouse);
    DataFile file = append("a", 0, 5);
    new ManifestEditor(warehouse, people)
        .editEntries(entry -> ManifestEditor.file(entry).put("record_count", -1L));

    run().ok().found(Finding.Code.STATISTICS_INCOMPLETE, file.location(), "no count of rows");
    assertThat(people.load().partitionStatisticsFiles()).isEmpty();
    assertSketchesAreOfTheRows();
  }

  @Test
  void morePartitionsThanFitInMemoryGiveTheSameRows() {
    people = RowTable.peopleByCity(warehouse);
    "edcbaace".chars().forEach(city -> append(Character.toString(city), 0, 1));
    TableMetadata metadata = ((BaseTable) people.load()).operations().current();
    SnapshotFiles files = currentFiles();
    List<String> inThreeRanges = new ArrayList<>();
    List<String> atOnce = new ArrayList<>();
    var type = Partitioning.partitionType(people.load());

    new PartitionTally(files, metadata, type, 2).forEach(row -> inThreeRanges.add(text(row)));
    new PartitionTally(files, metadata, type, 5).forEach(row -> atOnce.add(text(row)));
    assertThat(inThreeRanges).hasSize(5).isSorted().isEqualTo(atOnce);
  }

  @Test
  void vacuumIsNotTrustedWithThem() {
    people = RowTable.peopleByCity(warehouse);
    append("a", 0, 1);
    var policy = new Policy(Map.of());
    long now = warehouse.services().clock().millis();
    assertThat(new VacuumLimits(open().version(), policy, now).check()).isEmpty();

    analyze();
    assertThat(new VacuumLimits(open().version(), policy, now).check().map(Finding::code))
        .contains(Finding.Code.NATIVE_EXPIRY);
  }
}
