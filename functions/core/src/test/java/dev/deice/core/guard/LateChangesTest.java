package dev.deice.core.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.lake.LakeTest;
import dev.deice.core.lake.RowTable;
import dev.deice.core.lake.TestTable;
import dev.deice.core.problem.ErrorCode;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What forbids a run although the table's metadata allowed it at the start. */
class LateChangesTest extends LakeTest {
  /** Registers a copy of the current metadata file, named as a Hadoop catalog would. */
  private String handToHadoop(TestTable moved, String name) {
    String file =
        lake.put(moved.at("metadata/v1.metadata.json"), Duration.ZERO, lake.read(moved.pointer()));
    lake.catalog().dropTable(TableIdentifier.of("db", name), false);
    lake.catalog().registerTable(TableIdentifier.of("db", name), file);
    return file;
  }

  @ParameterizedTest
  @EnumSource(
      value = ErrorCode.class,
      names = {"GC_DISABLED", "TABLE_MOVED"})
  void aGuardThatTripsDuringARewriteStopsItsCommit(ErrorCode code) {
    RowTable people = RowTable.people(lake);
    people.append(1);
    people.append(2);
    var same = new TestTable(lake, "people");
    lake.calls.after(
        "upload",
        "",
        () -> {
          if (code == ErrorCode.GC_DISABLED) {
            same.set("gc.enabled", "false");
          } else {
            handToHadoop(same, "people");
          }
        });

    people.run().failed(code).deleted();

    assertThat(lake.calls.targets("swap", "")).isEmpty();
    assertThat(people.dataFiles()).hasSize(2);
  }

  @Test
  void theCatalogAloneMayForbidCollection() {
    bloat();
    lake.calls.always("servedProperties", "", (call, real) -> Map.of("gc.enabled", "false"));

    table.run().failed(ErrorCode.GC_DISABLED).changedNothing();
  }

  @Test
  void seesAHandOverToHadoopAfterTheListing() {
    table.append();
    stray();
    lake.calls.before("read", "/snap-", () -> handToHadoop(table, "t"));

    table.run("steps", "sweep").failed(ErrorCode.TABLE_MOVED, "Hadoop catalog").deleted();
  }

  @Test
  void seesAHadoopTableThatGoesOnInAnotherCatalog() {
    table.append();
    stray();
    String current = handToHadoop(table, "t");
    TableIdentifier elsewhere = TableIdentifier.of("db", "elsewhere");
    lake.catalog().registerTable(elsewhere, current);
    new TestTable(lake, "elsewhere").append();
    lake.catalog().dropTable(elsewhere, false);
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, current).changedNothing();
  }
}
