package dev.deice.core.monitor.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.deice.core.catalog.TableName;
import dev.deice.core.fixture.TestTable;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.monitor.TableInspector;
import dev.deice.core.problem.Finding;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.contents.LiveFiles;
import dev.deice.core.table.contents.LiveFilesReader;
import dev.deice.core.table.figures.ProbeDepth;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

class LiveFileCheckTest extends WarehouseTestBase {
  private List<Finding> probe(String name) {
    return new TableInspector(warehouse.services())
        .probe(warehouse.request(name), ProbeDepth.FILES)
        .findings();
  }

  @Test
  void reportsMissingFilesWithoutARequestForEach() {
    table.append();
    IntStream.range(0, 5).forEach(index -> warehouse.remove(table.append().data()));

    assertThat(probe("t"))
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.code()).isEqualTo(Finding.Code.TABLE_DAMAGED);
              assertThat(finding.message()).contains("lacks 5 files");
              assertThat(finding.remedy()).contains("recover the table");
            });
    assertThat(warehouse.calls.targets("find", ".parquet")).hasSize(1);
    assertThat(warehouse.calls.targets("read", ".parquet")).isEmpty();
  }

  @Test
  void listsAgainIfTheListingWasTooLongToHold() {
    IntStream.range(0, 3).forEach(index -> table.append());
    String lost = table.append().data();
    warehouse.remove(lost);
    OpenTable open = warehouse.services().open(TableName.parse("db.t"));
    LiveFiles live =
        new LiveFilesReader(open.storage(), new ParallelTasks(1), ProgressListener.SILENT)
            .read(open.version().current().orElseThrow(), table.load().specs(), Set.of());
    var listing = new LiveFileCheck.Listing(1);
    warehouse.stored().forEach(listing::add);

    assertThat(new LiveFileCheck(open, live).missing(listing, warehouse.stored()::forEach))
        .contains("Storage lacks 1 file of the current snapshot, such as " + lost + ".");
  }

  @Test
  void reportsAFileThatWasCommittedTwice() {
    DataFile file = table.write();
    table.append(file);
    table.append(TestTable.spelt(file, file.location().replace("s3:", "s3a:")));

    assertThat(probe("t"))
        .extracting(Finding::code, Finding::severity)
        .containsExactly(tuple(Finding.Code.DUPLICATE_FILES, Finding.Severity.CRITICAL));
  }

  @Test
  void acceptsOtherSpellingsAndImportedFiles() {
    table.append(table.write("s3://other/imported.parquet"));
    table.append(
        TestTable.spelt(table.write(table.at("data/a.parquet")), table.at("data//a.parquet")));
    table.append(TestTable.spelt(table.write(table.at("data/b")), table.at("data/b#1.parquet")));

    assertThat(probe("t")).isEmpty();
  }

  @Test
  void aSnapshotThatExpiresDuringTheProbeIsNotDamage() {
    String released = table.append().data();
    warehouse.calls.before(
        "list",
        table.load().location(),
        () -> {
          table.replace();
          table.load().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
          warehouse.remove(released);
        });

    assertThat(probe("t")).extracting(Finding::code).containsExactly(Finding.Code.NOT_CHECKED);
  }
}
