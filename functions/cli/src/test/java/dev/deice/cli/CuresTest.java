package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.cli.shell.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CuresTest extends PastingTestBase {
  @ParameterizedTest
  @CsvSource({
    "SNAPSHOTS_OVERDUE, --retain 8d",
    "MAINTENANCE_OVERDUE, --maintenance-due 1d",
    "METADATA_BLOAT, --metadata-warning 1MB",
    "METADATA_GROWTH, --growth-warning 1kB",
    "METADATA_KEPT_BY_ATHENA, --engine athena --metadata-critical 1kB --keep-metadata 1 --retain 60d --metadata-grace 0s",
    "ORPHAN_FILES, --reclaimable",
    "SMALL_FILES, --files-warning 3",
    "SMALL_MANIFESTS, --manifests-warning 3",
    "DELETED_ROWS, --deleted-warning 1%",
    "MANY_DELETE_FILES, --files-warning 3",
    "DANGLING_DELETES, --retain 60d",
    "SORT_DECAY, --overlap-warning 2"
  })
  void pastingTheCommandEndsTheFindingAndKeepsEveryRow(String code, String options)
      throws IOException {
    cause(code);
    List<Integer> rows = writer.ids();
    String probe = "probe " + options;
    String command = finding(deice(probe, "--json"), code).get("command").asText();

    Invocation pasted = paste(command);

    assertThat(pasted.status()).as(pasted.out()).isZero();
    assertThat(finding(deice(probe, "--json"), code)).as(command).isEmpty();
    assertThat(writer.ids()).isEqualTo(rows);
    assertThat(state()).isNotEmptyDirectory();
  }

  private void cause(String code) throws IOException {
    switch (code) {
      case "METADATA_BLOAT" -> stray("metadata/left-over.avro", 2_000_000);
      case "ORPHAN_FILES" -> stray("data/orphan.parquet", 10);
      case "DELETED_ROWS" -> writer.delete(writer.append(2000, 2200), 0, 20);
      case "MANY_DELETE_FILES" -> {
        DataFile file = writer.append(2000, 2200);
        for (int row = 0; row < 5; row++) {
          writer.delete(file, row, row + 1);
        }
      }
      case "DANGLING_DELETES" -> {
        DataFile file = writer.append(2000, 2200);
        writer.delete(file, 0, 1);
        writer.load().newDelete().deleteFile(file).commit();
      }
      case "SORT_DECAY" -> {
        writer.load().replaceSortOrder().asc("id").commit();
        writer.append(0, 1200);
        writer.append(0, 1200);
      }
      default -> {}
    }
  }

  @ParameterizedTest
  @Tag("slow")
  @CsvSource({"TABLE_DAMAGED, verify", "DUPLICATE_FILES, probe", "WRONG_RECORDS, verify"})
  void damageLeadsToRecoverAndOnlyTheUserAcceptsALoss(String code, String check) throws Exception {
    DataFile file = writer.write(2000, 2010);
    long length = file.fileSizeInBytes() - (code.equals("WRONG_RECORDS") ? 1 : 0);
    DataFile recorded =
        DataFiles.builder(PartitionSpec.unpartitioned())
            .copy(file)
            .withFileSizeInBytes(length)
            .build();
    writer.load().newFastAppend().appendFile(recorded).commit();
    if (code.equals("DUPLICATE_FILES")) {
      writer.load().newFastAppend().appendFile(file).commit();
    } else if (code.equals("TABLE_DAMAGED")) {
      Files.delete(Path.of(file.location()));
    }
    long head = writer.load().currentSnapshot().snapshotId();

    String command = onlyCommand(deice(check));
    Invocation shown = paste(command);
    assertThat(writer.load().currentSnapshot().snapshotId()).isEqualTo(head);

    if (code.equals("WRONG_RECORDS")) {
      assertThat(paste(onlyCommand(shown)).status()).isZero();
      // The older snapshots keep the wrong length until they expire.
      Thread.sleep(1_000);
      assertThat(deice("run --retain 1s").status()).isZero();
    } else {
      assertThat(commands(shown)).isEmpty();
      assertThat(commands(paste(command + " --accept-loss"))).isEmpty();
      assertThat(paste(command + " --apply --accept-loss").status()).isZero();
    }
    assertThat(finding(deice(check, "--json"), code)).isEmpty();
  }

  @Test
  void theCommandKeepsThePolicyFileAndItsFlags() throws IOException {
    Path policy =
        Files.writeString(
            folder.resolve("p.yaml"),
            "retain: 22d\nsteps: ttl,tag,expire,sweep\nttl: 1d\nkeepDaily: 1");
    Path relative = Path.of("").toAbsolutePath().relativize(policy);

    String command =
        finding(
                deice("probe --json --keep-snapshots 2 --snapshots-warning 1 --policy " + relative),
                "SNAPSHOTS_OVERDUE")
            .get("command")
            .asText();

    assertThat(Shell.BASH.arguments(command))
        .containsExactly(
            "run",
            "logs.requests",
            "--steps",
            "tag,expire,sweep",
            "--keep-snapshots",
            "2",
            "--policy",
            relative.toAbsolutePath().toString(),
            "--catalog",
            table.catalogUrl(),
            "--state-dir",
            state().toString());
    assertThat(paste(command).status()).isZero();
    assertThat(writer.load().snapshots()).hasSize(5);
    assertThat(writer.ids()).hasSize(1200);
  }

  @Test
  void aPolicyThatExpiresNothingGetsAPlan() throws IOException {
    Invocation plan = paste(onlyCommand(deice("probe --steps compact")));
    assertThat(writer.load().snapshots()).hasSize(6);

    assertThat(paste(onlyCommand(plan)).status()).isZero();
    assertThat(writer.load().snapshots()).hasSizeLessThan(6);
  }

  @Test
  void aQuietPeriodThatTheUserSetStays() throws IOException {
    cause("DELETED_ROWS");
    assertThat(
            finding(deice("probe --json --deleted-warning 1% --quiet-period 2h"), "DELETED_ROWS")
                .get("command")
                .asText())
        .contains("--quiet-period 2h")
        .containsOnlyOnce("--quiet-period");
  }

  @Test
  void aTableThatARunWouldRefuseGetsNoCommand() {
    writer.load().updateProperties().set("gc.enabled", "false").commit();
    JsonNode overdue = finding(deice("probe --json"), "SNAPSHOTS_OVERDUE");
    assertThat(overdue.fieldNames()).toIterable().contains("remedy").doesNotContain("command");
  }

  @Test
  void tooManyOrphansLeadsToTheirListAndNoFurther() throws IOException {
    Path orphan = stray("data/orphan.parquet", 1_000_000);

    Invocation plan =
        paste(deice("run --orphan-floor 0 --json").table().at("/error/command").asText());

    assertThat(plan.status()).isZero();
    assertThat(plan.out()).contains(state().resolve("audit").toString());
    assertThat(commands(plan)).noneMatch(line -> line.contains("--accept-orphans"));
    assertThat(orphan).exists();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          logs    | a'; exit 7; echo '$(exit 7)`exit 7` \\ "!!" größe | true
          --apply | {a,b}? ~ &                                     | true
          logs    | a\tb                                           | false
          logs    | a\u202eb                                       | false
          """)
  void aHostileNameStaysTextOrGetsNoCommand(String database, String name, boolean typeable)
      throws IOException {
    writer.rename(database, name);
    JsonNode overdue = finding(on("*.*", "probe --json"), "SNAPSHOTS_OVERDUE");

    assertThat(overdue).isNotEmpty();
    assertThat(overdue.has("command")).isEqualTo(typeable);
    if (typeable) {
      JsonNode run = paste(overdue.get("command").asText() + " --json").table();
      assertThat(run.get("table").asText()).isEqualTo(database + "." + name);
      assertThat(run.at("/steps/0/expiredSnapshots").asInt()).isPositive();
    }
  }

  @Test
  void noOutputHasASecret() {
    String[] secrets = {"--property=jdbc.password=hunter2", "--warehouse=https://me:hunter2@host"};
    assertThat(List.of(deice("probe", secrets).out(), deice("probe --json", secrets).out()))
        .allSatisfy(
            out ->
                assertThat(out).contains("DEICE_JDBC_PASSWORD:?set it").doesNotContain("hunter2"));
  }
}
