package dev.deice.core.table.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deice.core.fixture.TestTable;
import dev.deice.core.fixture.TestTable.Commit;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A catalog entry that another catalog has left behind, and what only looks like one. */
class MovedTableGuardTest extends WarehouseTestBase {
  /** Commits through another name, which the catalog then forgets. */
  private String commitElsewhere(String from, Consumer<TestTable> commits) {
    warehouse.catalog().registerTable(TableIdentifier.of("db", "elsewhere"), from);
    TestTable elsewhere = new TestTable(warehouse, "elsewhere");
    commits.accept(elsewhere);
    String pointer = elsewhere.pointer();
    forget("elsewhere");
    return pointer;
  }

  private String commitElsewhere(String from, int commits) {
    return commitElsewhere(from, elsewhere -> append(elsewhere, commits));
  }

  private static void append(TestTable to, int commits) {
    IntStream.range(0, commits).forEach(commit -> to.append());
  }

  private void forget(String name) {
    warehouse.catalog().dropTable(TableIdentifier.of("db", name), false);
  }

  private void pointAt(String file) {
    forget("t");
    warehouse.catalog().registerTable(TableIdentifier.of("db", "t"), file);
  }

  private String rename(String file, String name) {
    String renamed = copy(file, name);
    warehouse.remove(file);
    return renamed;
  }

  private String copy(String file, String name) {
    return warehouse.put(
        file.replaceFirst("[^/]+$", name + ".metadata.json"), Duration.ZERO, warehouse.read(file));
  }

  /** Leaves the table with a log of three, far from its first versions, and gives one of those. */
  private String outgrowTheLog() {
    table.set("write.metadata.previous-versions-max", "3");
    table.append();
    String early = table.pointer();
    append(table, 8);
    return early;
  }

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
  void adoptingPassesAFailedCommitButNotALineThatGoesOn() {
    table.append();
    String failed = commitElsewhere(table.pointer(), 1);
    table.age(Duration.ofHours(2));
    table.run().failed(ErrorCode.TABLE_MOVED, failed);
    table.run("adopt", "true").ok().deleted().found(Finding.Code.TABLE_ADOPTED);
    table.run().ok().changedNothing();

    String later = commitElsewhere(failed, 1);
    table.run().failed(ErrorCode.TABLE_MOVED, later).changedNothing();
    table.run("adopt", "true").failed(ErrorCode.TABLE_MOVED, later).changedNothing();
  }

  @ParameterizedTest
  @ValueSource(strings = {"expire,sweep", "compact,manifests,expire,sweep"})
  void anAdoptedHadoopTableIsMaintainedUntilALaterVersionAppears(String steps) {
    table.set("write.metadata.previous-versions-max", "1");
    Commit first = bloat();
    String registered = rename(table.pointer(), "v5");
    byte[] content = warehouse.read(registered);
    pointAt(registered);
    table
        .run("steps", steps)
        .failed(ErrorCode.TABLE_MOVED, "db.t alone with --adopt")
        .changedNothing();
    table
        .run("steps", steps, "adopt", "true", "dryRun", "true")
        .ok()
        .found(Finding.Code.TABLE_ADOPTED, "would")
        .changedNothing();

    table.run("steps", steps, "adopt", "true").ok().found(Finding.Code.TABLE_ADOPTED, "now");
    assertThat(warehouse.files()).doesNotContainAnyElementsOf(first.files());
    // The log forgets the adopted file, and the property does not.
    append(table, 3);
    table.run("steps", steps, "adopt", "true").ok();
    assertThat(table.load().properties()).containsEntry("deice.adopted.file", "v5.metadata.json");

    String later = warehouse.put(table.at("metadata/v6.metadata.json"), Duration.ZERO, content);
    table.run("steps", steps).failed(ErrorCode.TABLE_MOVED, later).changedNothing();
  }

  @Test
  void aStaleHadoopVersionIsNotAdopted() {
    table.append();
    String registered = rename(table.pointer(), "v5");
    String newer = rename(commitElsewhere(registered, 1), "v6");
    pointAt(registered);
    table.run("adopt", "true").failed(ErrorCode.TABLE_MOVED, newer).changedNothing();
  }

  @ParameterizedTest
  @ValueSource(strings = {"db.*", "db.t,db.u"})
  void adoptingTakesOneName(String tables) {
    assertThatThrownBy(() -> warehouse.runAll(tables, "adopt", "true"))
        .hasMessageContaining("exactly one table");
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
  void seesATableThatGoesOnAsAHadoopTable() {
    bloat();
    String next = copy(table.pointer(), "v1");
    table.run().failed(ErrorCode.TABLE_MOVED, next).changedNothing();

    pointAt(next);
    table.run().failed(ErrorCode.TABLE_MOVED, "Hadoop catalog").changedNothing();
    table.run("steps", "sweep").failed(ErrorCode.TABLE_MOVED, "Hadoop catalog").changedNothing();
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

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void seesThatAHadoopTableWentOnBeforeOurFirstCommit(int commits) {
    table.append();
    String registered = rename(table.pointer(), "v50");
    String newest = registered;
    for (int commit = 1; commit <= commits; commit++) {
      newest = rename(commitElsewhere(newest, 1), "v" + (50 + commit));
    }
    pointAt(registered);
    table.set("owner", "finance");
    table.age(OLD);

    table.run().failed(ErrorCode.TABLE_MOVED, newest).changedNothing();
  }

  @ParameterizedTest
  @CsvSource({"false,1", "false,3", "false,5", "true,0", "true,1", "true,5"})
  void aHadoopTableThatCameOverWholeHasNotMoved(boolean asACopy, int commits) {
    table.set("write.metadata.previous-versions-max", "3");
    pointAt(rename(table.pointer(), "v49"));
    table.append();
    String last = rename(table.pointer(), "v50");
    pointAt(asACopy ? copy(last, "00000-a") : last);
    append(table, commits);

    table.run().ok().changedNothing();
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
