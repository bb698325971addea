package dev.deice.core.steps.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.fixture.RunResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IncrementalAnalyzeTest extends AnalyzeTestBase {
  private DataFile analyzed(String... properties) {
    people = RowTable.people(warehouse, properties);
    append("a", 0, 100);
    DataFile second = append("b", 100, 200);
    assertThat(analyze().fullPassReason()).contains("no earlier snapshot");
    return second;
  }

  private void assertStartsAgain(String reason) {
    assertThat(analyze().fullPassReason()).contains(reason);
    assertSketchesAreOfTheRows();
  }

  @Test
  void anEmptyTableGetsNothing() {
    people = RowTable.people(warehouse);
    assertThat(figures(run().ok().changedNothing())).isEqualTo(AnalyzeResult.NONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "2"})
  void afterAppendsOnlyTheNewFilesAreRead(String format) {
    analyzed("format-version", format, "commit.manifest.min-count-to-merge", "2");
    DataFile fast = append("c", 190, 210);
    DataFile merged = people.write(RowTable.in("d", 300), FileFormat.AVRO);
    people.load().newAppend().appendFile(merged).commit();
    long bytes = fast.fileSizeInBytes() + merged.fileSizeInBytes();
    var expected = new AnalyzeResult("" + head(), 3, 0, 2, bytes, 21, null);

    assertThat(figures(run("dryRun", "true").ok().changedNothing())).isEqualTo(expected);
    assertThat(filesRead()).isEmpty();
    assertThat(analyze()).isEqualTo(expected);
    assertThat(filesRead()).containsExactlyInAnyOrder(fast.location(), merged.location());
    assertSketchesAreOfTheRows();
    assertThat(figures(run().ok().changedNothing())).isEqualTo(AnalyzeResult.NONE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterCompactionNothingIsRead(boolean byDeice) {
    analyzed();
    if (byDeice) {
      people.compact();
    } else {
      var rewrite = people.load().newRewrite();
      people.dataFiles().forEach(rewrite::deleteFile);
      var rows = people.dataFiles().stream().flatMap(file -> people.rowsOf(file).stream());
      rewrite.addFile(people.write(rows.toList(), FileFormat.PARQUET)).commit();
    }

    assertThat(analyze().files()).isZero();
    assertThat(filesRead()).isEmpty();
    assertSketchesAreOfTheRows();
  }

  @Test
  void newRowsAreFoundBetweenCompactions() {
    analyzed();
    DataFile early = append("c", 200, 210);
    people.compact();
    DataFile late = append("d", 210, 220);
    people.compact();

    assertThat(analyze().rows()).isEqualTo(20);
    assertThat(filesRead()).containsExactlyInAnyOrder(early.location(), late.location());
    assertSketchesAreOfTheRows();
  }

  @ParameterizedTest
  @CsvSource({"150, false", "300, false", "150, true", "300, true"})
  void aRewriteThatChangesTheRowsStartsAgain(int until, boolean thenCompacted) {
    DataFile second = analyzed();
    DataFile other =
        people.write(RowTable.in("c", IntStream.range(100, until).toArray()), FileFormat.PARQUET);
    people.load().newOverwrite().deleteFile(second).addFile(other).commit();
    String metadata = ((BaseTable) people.load()).operations().current().metadataFileLocation();
    String relabelled =
        new String(warehouse.read(metadata), UTF_8).replace("\"overwrite\"", "\"replace\"");
    warehouse.put(metadata, Duration.ZERO, relabelled.getBytes(UTF_8));
    if (thenCompacted) {
      people.compact();
    }

    assertStartsAgain("rewrite changed the number of rows");
  }

  @Test
  void anotherEnginesRewriteMayApplyDeletes() {
    people = RowTable.people(warehouse);
    DataFile file = append("a", 0, 10);
    DeleteFile delete = people.deleteAt(file, 0);
    analyze();
    DataFile rest = people.write(people.rowsOf(file).subList(1, 10), FileFormat.PARQUET);
    people
        .load()
        .newRewrite()
        .validateFromSnapshot(head())
        .deleteFile(file)
        .deleteFile(delete)
        .addFile(rest)
        .commit();

    assertThat(analyze().files()).isZero();
    assertSketchesAreOfTheRows();
  }

  @Test
  void aCherryPickedCommitCountsAndAnotherBranchDoesNot() {
    analyzed();
    DataFile staged = people.write(RowTable.in("staged", 300), FileFormat.PARQUET);
    var append = people.load().newAppend().appendFile(staged).stageOnly();
    long id = append.apply().snapshotId();
    append.commit();
    DataFile aside = people.write(RowTable.in("aside", 400), FileFormat.PARQUET);
    people.load().newAppend().appendFile(aside).toBranch("aside").commit();
    append("c", 200, 201);
    people.load().manageSnapshots().cherrypick(id).commit();

    assertThat(analyze().files()).isEqualTo(2);
    assertSketchesAreOfTheRows();
  }

  @Test
  void anExpiredSnapshotInBetweenStartsAgain() {
    analyzed();
    append("c", 200, 201);
    long middle = head();
    people.load().rewriteManifests().commit();
    people.load().expireSnapshots().expireSnapshotId(middle).cleanExpiredFiles(false).commit();

    assertStartsAgain("no earlier snapshot");
  }

  @Test
  void statisticsExpireWithTheirSnapshotHoweverLateTheyWereComputed() {
    people = RowTable.peopleByCity(warehouse);
    append("a", 0, 1);
    warehouse.objects.useClock(warehouse.services().clock()::millis);
    warehouse.tick(Duration.ofHours(3));
    analyze();
    List<String> late =
        List.of(statistics().path(), people.load().partitionStatisticsFiles().get(0).path());
    append("b", 1, 2);
    warehouse.tick(OLD);

    assertThat(run("steps", "expire").ok().after()).doesNotContainAnyElementsOf(late);
  }

  @Test
  void aNewColumnMayAlreadyBeInImportedFiles() {
    people = RowTable.people(warehouse);
    Schema wider =
        TypeUtil.join(RowTable.PEOPLE, new Schema(optional(4, "age", Types.IntegerType.get())));
    people.add(
        new RowTable(warehouse, "source", wider, PartitionSpec.unpartitioned())
            .write(List.of(RowTable.row(wider, 1, "one", "a", 40)), FileFormat.PARQUET));
    String mapping = NameMappingParser.toJson(MappingUtil.create(RowTable.PEOPLE));
    people.load().updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    analyze();
    people.load().updateSchema().addColumn("age", Types.IntegerType.get()).commit();

    assertStartsAgain("the column age");
    assertThat(estimates()).containsEntry("age", 1L);
  }

  @Test
  void afterARollbackItBuildsOnAnAncestor() {
    analyzed();
    long good = head();
    append("wrong", 500, 600);
    analyze();
    people.load().manageSnapshots().rollbackTo(good).commit();
    run().ok().changedNothing();
    append("c", 200, 201);

    assertThat(analyze().files()).isEqualTo(1);
    assertSketchesAreOfTheRows();
  }

  @Test
  void afterItsSnapshotExpiresItStartsAgainAndOnlyTheOldFileGoes() {
    analyzed();
    String old = statistics().path();
    append("c", 200, 201);
    warehouse.tick(OLD);
    assertThat(run("steps", "expire,sweep").ok().after()).doesNotContain(old);
    assertStartsAgain("no earlier snapshot");

    String replaced = statistics().path();
    append("d", 201, 202);
    RunResult all = run("steps", "compact,manifests,analyze").ok();
    assertThat(figures(all).files()).isEqualTo(1);
    warehouse.tick(OLD);
    assertThat(run("steps", "expire,sweep").ok().after())
        .filteredOn(file -> file.endsWith(".stats"))
        .containsExactly(statistics().path())
        .doesNotContain(replaced);
    assertSketchesAreOfTheRows();
  }

  @Test
  void columnsMayBeAddedRenamedAndDroppedWithoutARead() {
    analyzed();
    people
        .load()
        .updateSchema()
        .deleteColumn("name")
        .renameColumn("city", "town")
        .addColumn("age", Types.IntegerType.get())
        .commit();

    assertThat(analyze().files()).isZero();
    assertThat(estimates()).isEqualTo(Map.of("id", 200L, "town", 2L, "age", 0L));
    people.append(List.of(RowTable.row(people.load().schema(), 1, "a", 40)));
    assertThat(analyze().files()).isEqualTo(1);
    assertSketchesAreOfTheRows();
  }

  @Test
  void aWiderTypeOrADefaultStartsAgain() {
    analyzed("format-version", "3");
    people.load().updateSchema().updateColumn("id", Types.LongType.get()).commit();
    assertStartsAgain("the column id");
    people.load().updateSchema().addColumn("age", Types.IntegerType.get(), Literal.of(7)).commit();
    assertStartsAgain("the column age");
    assertThat(estimates()).containsEntry("age", 1L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sketch", "footer"})
  void damagedStatisticsAreComputedAgain(String part) {
    analyzed();
    String file = statistics().path();
    byte[] content = warehouse.read(file).clone();
    int from = part.equals("sketch") ? 4 : content.length - 8;
    IntStream.range(from, from + 8).forEach(at -> content[at] = -1);
    warehouse.put(file, Duration.ZERO, content);
    append("c", 200, 201);

    assertStartsAgain("cannot be read");
  }
}
