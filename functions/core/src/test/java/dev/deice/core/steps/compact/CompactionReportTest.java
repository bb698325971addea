package dev.deice.core.steps.compact;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.fixture.WarehouseTestBase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Compaction reports the live files, when the replaced ones go, and why it did nothing. */
class CompactionReportTest extends WarehouseTestBase {
  private RowTable people;

  @BeforeEach
  void create() {
    people = RowTable.people(warehouse);
  }

  @Test
  void theReplacedFilesGoAtTheTimeReportedAndNotBefore() {
    DataFile first = people.append(1, 2);
    DataFile second = people.append(3);
    DeleteFile delete = people.add(people.positionDelete(0, first));
    List<String> replaced = RowTable.locations(List.of(first, second, delete));

    CompactionResult done = people.compact("retain", "7d").compaction();

    long bytes = first.fileSizeInBytes() + second.fileSizeInBytes() + delete.fileSizeInBytes();
    assertThat(done.liveBefore()).isEqualTo(new LiveTotals(2, 1, bytes));
    assertThat(done.liveAfter())
        .isEqualTo(new LiveTotals(1, 0, people.dataFiles().get(0).fileSizeInBytes()));
    assertThat(done.reason()).isNull();
    Instant due = Instant.parse(done.replacedExpireAt());
    warehouse.setTime(due.minus(Duration.ofMinutes(3)));
    people.run("steps", "expire,sweep", "retain", "7d").ok();
    assertThat(warehouse.files()).containsAll(replaced);
    warehouse.setTime(due);
    people.run("steps", "expire,sweep", "retain", "7d").ok();
    assertThat(warehouse.files()).doesNotContainAnyElementsOf(replaced);
    assertThat(people.ids()).containsExactly(2, 3);
  }

  @Test
  void noTimeIsGivenIfTimeAloneExpiresNothing() {
    people.append(1);
    people.append(2);

    CompactionResult done = people.compact("keepSnapshots", "5").compaction();

    assertThat(done.commits()).isOne();
    assertThat(done.replacedExpireAt()).isNull();
  }

  @Test
  void rewritingNothingHasAReason() {
    assertThat(reason()).contains("no data files");
    DataFile first = people.append(1, 2, 3, 4, 5);
    assertThat(reason()).contains("No partition has two files under minFileSize");
    people.append(6);
    assertThat(reason("minInputFiles", "5")).contains("at most 2 files", "minInputFiles is 5");
    assertThat(reason("minFileSize", "1B")).contains("from the target size");
    assertThat(reason("where", "id > 100")).contains("matches where");
    assertThat(reason("quietPeriod", "1h")).contains("left alone");
    people.add(people.positionDelete(0, first));
    assertThat(reason("minInputFiles", "5")).contains("deleteRatioThreshold");
  }

  private String reason(String... input) {
    return people.run(input).ok().changedNothing().compaction().reason();
  }
}
