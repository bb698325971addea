package dev.deice.core.table.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.TestTable;
import dev.deice.core.fixture.TestTable.Commit;
import dev.deice.core.problem.ErrorCode;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A catalog entry that another catalog has left behind, and what only looks like one. */
class MovedTableGuardTest extends MovedTableTestBase {

  @ParameterizedTest
  @ValueSource(ints = {2, 5})
  void stopsAtAStaleEntryForATableThatHasMoved(int commits) {
    bloat();
    String newest = commitElsewhere(table.pointer(), commits);
    table.age(OLD);
    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();
  }

  @Test
  void oneVersionAheadIsACommitInProgressOnlyForAnHour() {
    table.append();
    Set<String> before = warehouse.files();
    String ahead = commitElsewhere(table.pointer(), 1);
    table.run().ok().changedNothing();
    table.age(OLD);
    table.run().failed(ErrorCode.TABLE_MOVED, ahead, "--adopt").changedNothing();
    List<String> abandoned =
        warehouse.files().stream().filter(file -> !before.contains(file)).toList();
    table.run("acceptOrphans", "true").ok().deleted(abandoned);
  }

  @ParameterizedTest
  @CsvSource({"db.*, expire", "'db.junk,db.t', sweep", "db.t*, manifests"})
  void acceptingOrphansOfSeveralTablesLiftsTheCircuitBreakerOnly(String tables, String step) {
    TestTable junk = warehouse.create("junk");
    junk.append();
    bloat();
    commitElsewhere(table.pointer(), 1);
    table.age(OLD);
    Set<String> before = warehouse.files();
    IntStream.range(0, 101).forEach(number -> warehouse.put(junk.at("data/" + number), OLD));

    assertThat(warehouse.runAll(tables, "acceptOrphans", "true", "steps", step))
        .allSatisfy(
            report ->
                assertThat(report.error() == null ? null : report.error().code())
                    .isEqualTo(
                        report.table().toString().equals("db.t") ? ErrorCode.TABLE_MOVED : null));
    assertThat(warehouse.files())
        .containsAll(before)
        .hasSize(before.size() + (step.equals("sweep") ? 0 : 101));
  }

  @Test
  void whatOurOwnFailedCommitLeftIsAnOrphan() {
    Commit first = bloat();
    warehouse.calls.fail("swap", "", ErrorCode.PERMISSION_DENIED);
    table.run();
    List<String> left = warehouse.calls.targets("write", ".metadata.json");
    warehouse.calls.reset();
    table.age(OLD);
    table.run().ok().deleted(first.files(), left);
  }

  @Test
  void seesASecondLineOfCommitsThatOursKeptPaceWith() {
    bloat();
    String fork = table.pointer();
    table.append();
    table.append();
    String newest = commitElsewhere(fork, 2);
    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();
  }

  @Test
  void failedCommitsInARowAndALineGivenUpByHandAreNoMove() {
    table.append();
    commitElsewhere(table.pointer(), 2);
    table.age(Duration.ofHours(1));
    for (int commit = 0; commit < 3; commit++) {
      table.append();
    }
    table.run().ok().changedNothing();

    for (int commit = 0; commit < 2; commit++) {
      commitElsewhere(table.pointer(), 1);
      table.append();
    }
    table.run().ok().changedNothing();
  }

  @Test
  void seesAMoveThatHappensAfterTheListing() {
    bloat();
    warehouse.calls.before("read", "/snap-", () -> commitElsewhere(table.pointer(), 2));
    table.run().failed(ErrorCode.TABLE_MOVED).deleted();
  }

  @Test
  void refusesACopyThatStillPointsAtItsOriginal() {
    bloat();
    String copy =
        warehouse.put(
            "s3://other/t/metadata/00002-a.metadata.json", OLD, warehouse.read(table.pointer()));
    pointAt(copy);
    table.run().failed(ErrorCode.TABLE_MOVED, copy).changedNothing();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"tag", "rollback", "property", "schema", "partitions", "order", "statistics"})
  void aLoneCommitNeedNotAddASnapshot(String change) {
    Commit first = bloat();
    String theirs =
        commitElsewhere(
            table.pointer(),
            other -> {
              Table moved = other.load();
              switch (change) {
                case "tag" -> moved.manageSnapshots().createTag("audit", first.id()).commit();
                case "rollback" -> moved.manageSnapshots().rollbackTo(first.id()).commit();
                case "property" -> other.set("owner", "finance");
                case "schema" -> moved.updateSchema().addColumn("n", Types.LongType.get()).commit();
                case "partitions" -> moved.updateSpec().addField("id").commit();
                case "order" -> moved.replaceSortOrder().asc("id").commit();
                default -> other.addStatistics(first.id());
              }
            });
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, theirs).changedNothing();
  }

  @Test
  void anExpiryThroughTheNewCatalogIsNotOurFailedOne() {
    bloat();
    String stale = table.pointer();
    String theirs =
        commitElsewhere(
            stale,
            other -> {
              forget("t");
              other.run("steps", "expire").ok();
            });
    warehouse.catalog().registerTable(TableIdentifier.of("db", "t"), stale);
    table.age(OLD);

    table.runUnread().failed(ErrorCode.TABLE_MOVED, theirs).changedNothing();
  }

  @Test
  void aLoneCommitMayStartTheNumberingAgain() {
    bloat();
    String theirs = rename(commitElsewhere(table.pointer(), 1), "00000-a");
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, theirs).changedNothing();
  }

  @Test
  void seesASecondLineThatBeganBeforeOurLog() {
    String early = outgrowTheLog();
    table.age(Duration.ofDays(1));
    String newest = commitElsewhere(early, 2);
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();

    // Our own last commit may well be the later one.
    table.edit(root -> root.put("last-updated-ms", System.currentTimeMillis()));
    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();
  }

  @ParameterizedTest
  @CsvSource({"00000-a,false", "00000-a,true", "unnumbered,true"})
  void seesAMoveToACatalogThatNumbersItsOwnWay(String first, boolean neverCounts) {
    outgrowTheLog();
    table.age(Duration.ofDays(1));
    String newest = commitElsewhere(copy(table.pointer(), first), 2);
    if (neverCounts) {
      newest = rename(newest, first + "z");
    }
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();
  }

  @Test
  void aTableRestoredFromACopyHasItsFilesInAnyOrderAndHasNotMoved() {
    outgrowTheLog();
    long now = System.currentTimeMillis();
    List<String> files = List.copyOf(warehouse.files());
    IntStream.range(0, files.size())
        .forEach(index -> warehouse.setModified(files.get(index), now - 1000L * index));

    table.run().ok().changedNothing();
  }

  @Test
  void aSlowWriterThatLostToCommitsBeyondTheLogIsNoMove() {
    commitElsewhere(outgrowTheLog(), 1);

    table.run().ok().changedNothing();
  }

  @Test
  void ofTheAncestorsBeyondTheLogOnlyTheFirstIsRead() {
    outgrowTheLog();

    table.run().ok().changedNothing();

    assertThat(
            warehouse.calls.targets("read", "/metadata/0000").stream()
                .filter(file -> !file.equals(table.pointer())))
        .hasSize(1);
  }

  @Test
  void aLostRaceOnAVersionThatAWriterLeftOutOfTheLogIsNoMove() {
    table.append();
    table.age(Duration.ofHours(1));
    table.append();
    commitElsewhere(table.pointer(), 1);
    table.append();
    table.edit(root -> root.withArrayProperty("metadata-log").remove(2));

    table.run().ok().changedNothing();
  }

  @Test
  void besideAFileWithNoNumberOneCommitIsInProgressAndTwoAreAMove() {
    table.append();
    pointAt(rename(table.pointer(), "unnumbered"));
    table.age(Duration.ofMinutes(10));
    String first = commitElsewhere(table.pointer(), 1);
    table.run().ok().changedNothing();

    String second = commitElsewhere(first, 1);
    warehouse.remove(first);
    table.run().failed(ErrorCode.TABLE_MOVED, second).changedNothing();
  }
}
