package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.table.rows.TableFile;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotDeletesTest extends AnalyzeTestBase {
  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void theSameDeletesApplyWhetherOrNotAllFitInMemory(int mostEntries) {
    people = RowTable.peopleByCity(warehouse);
    DataFile file = append("a", 0, 3);
    DataFile other = append("b", 3, 6);
    var applying = List.of(people.deleteAt(file, 0), people.add(people.equalityDelete(file, 1)));
    people.deleteAt(other, 0);
    List<TableFile> data = List.of(TableFile.of(file, people.load().spec()));

    ScopedDeletes held = new SnapshotDeletes(currentFiles(), mostEntries).near(data);
    assertThat(held.over(data))
        .extracting(TableFile::location)
        .containsExactlyInAnyOrderElementsOf(RowTable.locations(applying));
    assertThat(held.mayApplyTo(TableFile.of(other, people.load().spec())))
        .isEqualTo(mostEntries == 3);
  }
}
