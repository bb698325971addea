package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.deice.core.fixture.ManifestEditor;
import dev.deice.core.fixture.RowTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deletes between two passes. */
class DeletedValuesTest extends AnalyzeTestBase {
  private DataFile small;

  /** Of 400 rows in the cities a and b, the small file has the last 20, in b. */
  private void fill(String... properties) {
    people = RowTable.peopleByCity(warehouse, properties);
    append("a", 0, 380);
    small = append("b", 380, 400);
  }

  private void assertStartsAgain(String reason) {
    assertThat(analyze().fullPassReason()).contains(reason);
    assertSketchesAreOfTheRows();
  }

  @ParameterizedTest
  @ValueSource(strings = {"position", "vector", "equality", "copy", "vector, compacted"})
  void aSmallDeleteReadsOnlyItsFiles(String kind) {
    fill("format-version", kind.startsWith("vector") ? "3" : "2");
    analyze();
    List<String> expected = new ArrayList<>(List.of(small.location()));
    switch (kind) {
      case "equality" -> expected.add(people.add(people.equalityDelete(small, 380)).location());
      case "copy" -> {
        DataFile copy = people.write(people.rowsOf(small).subList(1, 20), FileFormat.PARQUET);
        people.load().newOverwrite().deleteFile(small).addFile(copy).commit();
        expected.add(copy.location());
      }
      default -> expected.add(people.deleteAt(small, 0).location());
    }
    if (kind.endsWith("compacted")) {
      people.compact("deleteRatioThreshold", "1%");
    }

    assertThat(figures(run("dryRun", "true").ok().changedNothing()).files()).isPositive();
    assertThat(filesRead()).isEmpty();
    assertThat(analyze().fullPassReason()).isNull();
    assertThat(filesRead()).containsExactlyInAnyOrderElementsOf(expected);
    assertSketchesAreOfTheRows();
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "position", "equality"})
  void oneRowMayHoldAThirdOfAColumnsValues(String kind) {
    fill();
    DataFile tenant = append("c", 400, 401);
    analyze();
    switch (kind) {
      case "file" -> people.load().newDelete().deleteFile(tenant).commit();
      case "position" -> people.deleteAt(tenant, 0);
      default -> people.add(people.equalityDelete(tenant, 400));
    }

    assertStartsAgain("the column city may have lost");
  }

  @Test
  void aDroppedFileNeedsNoFullPassIfAnotherHasItsCommonValues() {
    fill();
    DataFile dropped = append("b", 400, 403);
    analyze();
    people.load().newDelete().deleteFile(dropped).commit();

    assertThat(analyze().fullPassReason()).isNull();
    assertSketchesAreOfTheRows();
  }

  @Test
  void lostValuesAddUpUntilItStartsAgain() {
    fill("format-version", "3");
    analyze();
    for (int deleted : List.of(3, 6)) {
      people.deleteAt(small, LongStream.range(0, deleted).toArray());
      assertThat(analyze().fullPassReason()).isNull();
      assertThat(estimates()).containsEntry("id", 400L - deleted);
    }
    people.deleteAt(small, LongStream.range(0, 9).toArray());

    assertStartsAgain("the column id may have lost");
  }

  @Test
  void aNewFilesDeletedRowsAreLeftOut() {
    fill();
    analyze();
    people.deleteAt(append("b", 400, 410), 0);

    assertThat(analyze().fullPassReason()).isNull();
    assertSketchesAreOfTheRows();
  }

  @Test
  void aValueThatComesBackCounts() {
    fill();
    DeleteFile delete = people.deleteAt(append("c", 400, 401), 0);
    analyze();
    people.load().newRowDelta().removeDeletes(delete).commit();

    assertStartsAgain("the column city");
  }

  @Test
  void aWrongCountHidesNoLoss() {
    fill();
    new ManifestEditor(warehouse, people)
        .editEntries(
            entry -> {
              var file = ManifestEditor.file(entry);
              if (file.get("file_path").toString().equals(small.location())) {
                file.put("record_count", 1L);
              }
            });
    analyze();
    people.load().newDelete().deleteFile(small).commit();

    assertStartsAgain("may have lost");
  }

  @Test
  void aLargeDeleteIsNotCompared() {
    fill();
    DataFile large = append("c", 400, 600);
    analyze();
    people.load().newDelete().deleteFile(large).commit();

    assertStartsAgain("deletes affect too much");
    assertThat(filesRead()).doesNotContain(large.location());
  }

  @Test
  void aRemovedFileMayBeGoneFromStorage() {
    fill();
    analyze();
    people.load().newDelete().deleteFile(small).commit();
    warehouse.remove(small.location());

    assertStartsAgain("cannot be read");
  }

  @Test
  void aComparisonThatFitsInNoRoundGivesWayToAFullPass() {
    fill();
    analyze();
    people.deleteAt(small, 0);
    warehouse.calls.reset();
    warehouse.calls.always(
        "read",
        small.location(),
        (call, real) -> {
          warehouse.tick(Duration.ofMinutes(13));
          return real.get();
        });

    assertThat(figures(runAsPrepared().ok()).fullPassReason()).contains("took too long");
    assertSketchesAreOfTheRows();
  }

  @Test
  @Tag("slow")
  void sampledSketchesStayWithinFivePercent() {
    people = RowTable.people(warehouse);
    append("a", 0, 32_000);
    DataFile file = append("a", 32_000, 40_000);
    analyze();
    for (int step = 1; step <= 2; step++) {
      long before = estimates().get("id");
      List<Record> rest = RowTable.in("a", IntStream.range(32_000 + 600 * step, 40_000).toArray());
      DataFile copy = people.write(rest, FileFormat.PARQUET);
      people.load().newOverwrite().deleteFile(file).addFile(copy).commit();
      file = copy;

      assertThat(analyze().fullPassReason() != null).isEqualTo(step == 2);
      assertThat(estimates().get("id"))
          .isLessThan(before)
          .isCloseTo(40_000L - 600L * step, withinPercentage(5));
    }
  }
}
