package dev.deice.core.table.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deice.core.fixture.TestTable.Commit;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that come from or go to a Hadoop catalog, and --adopt. */
class AdoptionTest extends MovedTableTestBase {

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
  void seesATableThatGoesOnAsAHadoopTable() {
    bloat();
    String next = copy(table.pointer(), "v1");
    table.run().failed(ErrorCode.TABLE_MOVED, next).changedNothing();

    pointAt(next);
    table.run().failed(ErrorCode.TABLE_MOVED, "Hadoop catalog").changedNothing();
    table.run("steps", "sweep").failed(ErrorCode.TABLE_MOVED, "Hadoop catalog").changedNothing();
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
}
