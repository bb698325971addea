package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NextCommandTest extends PastingTestBase {
  @Test
  void historyLeadsThroughADryRunToTheRollbackAndBack() throws IOException {
    table.overwriteByMistake();
    writer.append(5000, 5010);

    Invocation dryRun = paste(onlyCommand(deice("history")));
    assertThat(writer.ids()).hasSize(210);

    Invocation applied = paste(onlyCommand(dryRun));
    assertThat(table.readBack().current()).isEqualTo(1200);

    paste(onlyCommand(paste(onlyCommand(applied))));
    assertThat(writer.ids()).hasSize(210);
  }

  @Test
  void aTimeNeedsNoQuotesAndTheNextCommandNamesItsSnapshot() {
    long first = writer.load().history().get(0).snapshotId();
    Instant after =
        Instant.ofEpochMilli(writer.load().history().get(0).timestampMillis()).plusSeconds(60);
    var format = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS");

    assertThat(onlyCommand(deice("rollback --to " + format.format(after.atOffset(ZoneOffset.UTC)))))
        .contains("--to " + first + " --apply");
    assertThat(
            onlyCommand(
                deice(
                    "rollback --to="
                        + format.format(after.atOffset(ZoneOffset.ofHours(-5)))
                        + " -05:00")))
        .contains("--to " + first + " --apply");
  }

  @Test
  @Tag("slow")
  void anUnknownTargetLeadsToHistory() throws IOException {
    assertThat(paste(onlyCommand(deice("rollback --to 1"))).words()).contains("6 appends");
  }

  @Test
  @Tag("slow")
  void undoNamesTheRunThatItShowed() throws IOException {
    File backup = folder.resolve("backup").toFile();
    FileUtils.copyDirectory(table.location().toFile(), backup);
    String run = deice("run --json").table().at("/run/id").asText();
    FileUtils.copyDirectory(backup, table.location().toFile());

    String command = onlyCommand(deice("undo --run last --protect 3d"));

    assertThat(command).contains("--run " + run, "--protect 3d");
    assertThat(paste(command).status()).isZero();
    assertThat(writer.load().snapshots()).hasSize(6);
  }

  @Test
  @Tag("slow")
  void anErasureRepeatsItsFileButNeverItsPredicate() throws IOException {
    writer.delete(writer.append(2000, 2010), 0, 1);
    Path predicate = Files.writeString(folder.resolve("ids.sql"), "id = 2000");
    assertThat(deice("erase", "--where=id = 2000").out())
        .contains("ROWS_REMAIN")
        .doesNotContain("id = 2000");

    Invocation applied = paste(onlyCommand(deice("erase --where-file " + predicate)));

    assertThat(applied.out()).contains("No stored file holds a matching row");
    assertThat(writer.ids()).hasSize(1209);
  }
}
